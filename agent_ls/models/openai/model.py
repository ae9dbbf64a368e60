"""Streams a reply from a server that speaks Chat Completions."""

import contextlib
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from agent_ls.models import http
from agent_ls.models.base import ModelError, Reply, Request
from agent_ls.models.errors import from_api
from agent_ls.models.messages import Message, Text, Thought
from agent_ls.models.openai.reply import ReplyBuilder
from agent_ls.models.openai.request import body, translate
from agent_ls.models.remote import RemoteModel
from agent_ls.models.size import tokens_of_request
from agent_ls.util.jsonc import Json

OPENAI_URL = "https://api.openai.com/v1"
_MAX_OPENAI_TOOLS = 128


class ChatCompletions(RemoteModel):
    """A model on any server that speaks OpenAI's Chat Completions."""

    context_tokens = 128_000

    async def list_names(self) -> list[str]:
        return [str(entry.get("id")) for entry in await self._entries()]

    async def describe(self) -> Json:
        entries = await self._entries()
        # llama.cpp serves its one model under any name.
        entry = next((e for e in entries if e.get("id") == self.name or len(entries) == 1), {})
        if entry.get("owned_by") == "llamacpp":
            with contextlib.suppress(ModelError):
                props = await self._get(f"{self.endpoint.base_url.removesuffix('/v1')}/props")
                match props:
                    case {"default_generation_settings": {"n_ctx": window}}:
                        return {"context_length": window}
        return entry

    def adopt(self, description: Json) -> None:
        keys = ("max_model_len", "context_length", "context_window", "max_input_tokens")
        self.context_tokens = http.count(*map(description.get, keys)) or self.context_tokens

    def translate(self, messages: Sequence[Message]) -> list[Json]:
        return translate(messages, self.provider)

    async def pieces(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        endpoint, builder = self.endpoint, ReplyBuilder(self.endpoint)
        # OpenAI refuses the old key for most models, and Ollama ignores the new one.
        limit_key = "max_completion_tokens" if endpoint.base_url == OPENAI_URL else "max_tokens"
        if endpoint.base_url == OPENAI_URL and len(request.tools) > _MAX_OPENAI_TOOLS:
            raise ModelError(
                f"There are too many tools: OpenAI takes {_MAX_OPENAI_TOOLS}, and this chat has "
                f'{len(request.tools)}. Set "includeTools" on an MCP server, or turn one off.',
                remedy="retry",
            )
        wire = body(request, self.translation.of(request.messages), limit_key)
        chunks = http.events(endpoint, self._chat_url, self._headers, wire)
        async with contextlib.aclosing(chunks):
            async for chunk in chunks:
                pieces = builder.add(chunk)
                if failure := chunk.get("error"):
                    code = failure.get("code") if isinstance(failure, dict) else None
                    error = from_api(endpoint, request.model, http.count(code) or 500, chunk)
                    error.tokens = builder.tokens if builder.tokens.input else None
                    raise error
                for piece in pieces or [Text(text="")]:
                    yield piece
        yield _warn_if_input_dropped(builder.finish(), request, endpoint.label)

    @property
    def _chat_url(self) -> str:
        return f"{self.endpoint.base_url}/chat/completions"

    @property
    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.endpoint.key}"} if self.endpoint.key else {}

    async def _entries(self) -> list[Json]:
        return http.records(await self._get(f"{self.endpoint.base_url}/models"), "data")

    async def _get(self, url: str) -> Json:
        return await http.fetch(self.endpoint, url, self._headers)


def _warn_if_input_dropped(reply: Reply, request: Request, label: str) -> Reply:
    """Returns the reply, with a warning if the server seems to have dropped part of the input."""
    # Without the tools, which some chat templates leave out or shorten.
    sent, counted = tokens_of_request(replace(request, tools=())), reply.tokens.input
    if not 0 < counted < sent / 3:
        return reply
    warning = (
        f"{label} counted far fewer tokens than were sent, so it may be dropping part of the chat. "
        'Give the server a larger context window, or set "limits.contextTokens" to the real one.'
    )
    return replace(reply, warning=warning)
