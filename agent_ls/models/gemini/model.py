"""Streams a reply through google-genai."""

import asyncio
import functools
import warnings
from collections.abc import AsyncGenerator, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from agent_ls.models import http
from agent_ls.models.base import BadReplyError, Reply, Request
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.errors import from_api
from agent_ls.models.gemini.reply import ReplyBuilder
from agent_ls.models.gemini.request import body, translate
from agent_ls.models.messages import Message, Text, Thought
from agent_ls.models.remote import RemoteModel
from agent_ls.models.translation import Translation
from agent_ls.util.http import certificates, offline_client
from agent_ls.util.jsonc import Json
from agent_ls.util.startup import loading

if TYPE_CHECKING:
    from google import genai

    from agent_ls.util.http import Client

_API_VERSION = "v1beta"
# The SDK also sends this to the server as a deadline. The caller has the idle timer.
_READ_TIMEOUT_MS = 3_600_000


class Gemini(RemoteModel):
    """A model on Google's Gemini API."""

    context_tokens = 1_048_576
    _signs_all_steps = False

    def load(self) -> None:
        _client(self.endpoint)

    async def warm_up(self) -> None:
        await self.connect()
        await asyncio.to_thread(_build_sdk_types, self.endpoint)

    async def list_names(self) -> list[str]:
        return [
            str(entry.get("name")).removeprefix("models/")
            for entry in http.records(await self._get("models?pageSize=1000"), "models")
            if "generateContent" in str(entry.get("supportedGenerationMethods"))
        ]

    async def describe(self) -> Json:
        return await self._get(f"models/{quote(self.name, safe='')}")

    def adopt(self, description: Json) -> None:
        self.context_tokens = http.count(description.get("inputTokenLimit")) or self.context_tokens

    def translate(self, messages: Sequence[Message]) -> list[Json]:
        return translate(messages, sign_all_steps=self._signs_all_steps)

    async def pieces(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        from google.genai import errors

        builder = ReplyBuilder()
        http.opened.set(responses := [])
        wire = body(request, self.translation.of(request.messages))
        chunks = await _send(_client(self.endpoint), request.model, wire)
        try:
            async for chunk in chunks:
                plain = chunk.model_dump(mode="json", by_alias=True, exclude_none=True)
                for piece in builder.add(plain) or [Text(text="")]:
                    yield piece
        except errors.APIError as error:
            if "missing a thought_signature" in (error.message or "") and not self._signs_all_steps:
                self._sign_all_steps()
                raise BadReplyError("Gemini wants a signature on an earlier call") from None
            delay = responses[-1].headers.get("retry-after") if responses else None
            raise from_api(self.endpoint, request.model, error.code, error.details, delay) from None
        finally:
            for response in responses:
                await response.aclose()
            await chunks.aclose()
        if builder.finish_reason == "MISSING_THOUGHT_SIGNATURE":
            self._sign_all_steps()
        yield builder.finish()

    def _sign_all_steps(self) -> None:
        """Puts a placeholder signature on each unsigned step from here on, as Gemini demanded."""
        self._signs_all_steps = True
        self.translation = Translation(self.translate)

    async def _get(self, route: str) -> Json:
        """Fetches a route without the SDK, which takes a second to load."""
        url = f"{self.endpoint.base_url}/{_API_VERSION}/{route}"
        return await http.fetch(self.endpoint, url, {"x-goog-api-key": self.endpoint.key})


async def _send(client: "genai.Client", model: str, wire: Json) -> Any:
    # The body goes as `extra_body`, which replaces the empty content: the SDK's typed route
    # blocks the event loop for hundreds of milliseconds on a long history.
    return await client.aio.models.generate_content_stream(
        model=model,
        contents={"parts": []},
        config={
            "automatic_function_calling": {"disable": True},
            "http_options": {"extra_body": wire},
        },
    )


@functools.cache
def _build_sdk_types(endpoint: Endpoint) -> None:
    """Runs one exchange in memory, since the SDK builds its types slowly on first use."""
    reply = 'data: {"candidates": [{"content": {"parts": [{"text": ""}]}}]}\n\n'

    async def exchange() -> None:
        client = _sdk_client(endpoint, offline_client(reply))
        async for _ in await _send(client, "none", {}):
            pass

    asyncio.run(exchange())


@functools.lru_cache(maxsize=4)
def _client(endpoint: Endpoint) -> "genai.Client":
    with loading():
        return _sdk_client(endpoint, http.client())


def _sdk_client(endpoint: Endpoint, sender: "Client") -> "genai.Client":
    from google import genai

    # We report an unknown finish reason ourselves.
    warnings.filterwarnings("ignore", module=r"google\.genai")
    options = genai.types.HttpOptions(
        api_version=_API_VERSION,
        base_url=endpoint.base_url,
        timeout=_READ_TIMEOUT_MS,
        httpx_async_client=sender,
        # The SDK makes clients of its own beside ours, which never send anything. This keeps
        # them from loading the certificates again, and from failing over a proxy variable.
        client_args={"verify": certificates(), "trust_env": False},
        async_client_args={"ssl": certificates()},
    )
    return genai.Client(vertexai=False, api_key=endpoint.key, http_options=options)
