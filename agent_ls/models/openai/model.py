"""Streams a reply from a server that speaks Chat Completions or the Responses API."""

import contextlib
import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from agent_ls.models import http
from agent_ls.models.base import (
    BadRequestError,
    ModelError,
    NotFoundError,
    Progress,
    Reply,
    Request,
)
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.errors import from_stream
from agent_ls.models.messages import Message, Text
from agent_ls.models.openai.chat import reply as chat_reply
from agent_ls.models.openai.chat import request as chat
from agent_ls.models.openai.responses import reply as responses_reply
from agent_ls.models.openai.responses import request as responses
from agent_ls.models.refusals import Option
from agent_ls.models.remote import RemoteModel
from agent_ls.models.size import tokens_of_request
from agent_ls.util.jsonc import Json

_MAX_OPENAI_TOOLS = 128
_WANTS_RESPONSES = re.compile(r"/responses\b(?!/)|Responses API")


class OpenAI(RemoteModel):
    """A model on any server that speaks one of OpenAI's APIs.

    It moves from Chat Completions to the Responses API if the server asks for that.
    """

    context_tokens = 128_000

    def __init__(self, endpoint: Endpoint, name: str) -> None:
        super().__init__(endpoint, name)
        self._habits = chat.Habits.of(endpoint, name)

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

    def adopt(self, description: Json) -> int | None:
        keys = ("max_model_len", "context_length", "max_context_length", "context_window")
        return http.count(*map(description.get, (*keys, "max_input_tokens")))

    @property
    def options(self) -> Sequence[Option]:
        return chat.OPTIONS if self._is_chat else responses.OPTIONS

    def known_refusals(self, model: str) -> Sequence[str]:
        return () if self._is_chat else responses.known_refusals(model)

    def translate(self, messages: Sequence[Message]) -> list[Json]:
        return chat.translate(messages) if self._is_chat else responses.translate(messages)

    def body(self, request: Request, history: list[Json]) -> Json:
        if not self._is_chat:
            return responses.body(request, history)
        if self.endpoint.is_openai_itself and len(request.tools) > _MAX_OPENAI_TOOLS:
            raise ModelError(
                f"There are too many tools: OpenAI takes {_MAX_OPENAI_TOOLS}, and this chat has "
                f'{len(request.tools)}. Set "includeTools" on an MCP server, or turn one off.',
                remedy="retry",
            )
        return chat.body(request, history, self._habits)

    async def send(self, request: Request, wire: Json) -> AsyncGenerator[Progress | Reply]:
        endpoint = self.endpoint
        builder = (chat_reply if self._is_chat else responses_reply).ReplyBuilder(endpoint.label)
        url = self._url("chat/completions" if self._is_chat else "responses")
        events = http.events(endpoint, url, self._headers, wire)
        async with contextlib.aclosing(events):
            async for event in events:
                pieces = builder.add(event)
                if builder.failure:
                    error = from_stream(endpoint, request.model, {"error": builder.failure})
                    error.tokens = builder.tokens
                    raise error
                for piece in pieces or [Text(text="")]:
                    yield piece
        yield _warn_if_input_dropped(builder.finish(), request, endpoint.label)

    def adapt(self, error: ModelError, request: Request, wire: Json) -> bool:
        if not isinstance(error, BadRequestError | NotFoundError):
            return super().adapt(error, request, wire)
        # By the request, since another agent's may have made the move in the meantime.
        if "messages" in wire and _WANTS_RESPONSES.search(str(error)):
            self.api = "openai-responses"
            return True
        if isinstance(error, NotFoundError) and self.api != self.endpoint.api:
            self.api = self.endpoint.api
            self._translation.clear()
            raise ModelError(
                f"{request.model} takes tools only through the Responses API, which is not at "
                f"{self._url('responses').partition('?')[0]}. "
                f'Correct the "model" setting or {self.endpoint.address_source}.',
                remedy="chooseModel",
            ) from None
        habits = self._habits.after(error.detail) if self._is_chat else self._habits
        is_changed, self._habits = habits != self._habits, habits
        return is_changed or super().adapt(error, request, wire)

    @property
    def _is_chat(self) -> bool:
        return self.api != "openai-responses"

    @property
    def _headers(self) -> dict[str, str]:
        return self.endpoint.headers_over(self.endpoint.bearer)

    def _url(self, route: str) -> str:
        return self.endpoint.url(route)

    async def _entries(self) -> list[Json]:
        return http.records(await self._get(self._url("models")), "data")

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
    return replace(reply, warnings=(warning,))
