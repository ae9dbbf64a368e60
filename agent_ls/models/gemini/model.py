"""Streams a reply through google-genai."""

import functools
import warnings
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from agent_ls.messages import Json, Text, Thought
from agent_ls.models import http
from agent_ls.models.base import BadReplyError, Reply, Request
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.errors import from_api
from agent_ls.models.gemini.reply import ReplyBuilder
from agent_ls.models.gemini.request import body
from agent_ls.models.remote import RemoteModel

if TYPE_CHECKING:
    from google import genai

_API_VERSION = "v1beta"
# The SDK also sends this to the server as a deadline. The caller has the idle timer.
_READ_TIMEOUT_MS = 3_600_000


class Gemini(RemoteModel):
    context_tokens = 1_048_576
    _sign_all_steps = False

    def load(self) -> None:
        _client(self.endpoint)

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

    async def pieces(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        from google.genai import errors

        builder = ReplyBuilder()
        http.opened.set(responses := [])
        # The body goes as `extra_body`, which replaces the placeholder: the SDK's typed route
        # blocks the event loop for hundreds of milliseconds on a long history.
        chunks: Any = await _client(self.endpoint).aio.models.generate_content_stream(
            model=request.model,
            contents="placeholder",
            config={
                "automatic_function_calling": {"disable": True},
                "http_options": {"extra_body": body(request, sign_all_steps=self._sign_all_steps)},
            },
        )
        try:
            async for chunk in chunks:
                wire = chunk.model_dump(mode="json", by_alias=True, exclude_none=True)
                for piece in builder.add(wire) or [Text(text="")]:
                    yield piece
        except errors.APIError as error:
            if "missing a thought_signature" in (error.message or "") and not self._sign_all_steps:
                self._sign_all_steps = True
                raise BadReplyError("Gemini wants a signature on an earlier call") from None
            delay = responses[-1].headers.get("retry-after") if responses else None
            raise from_api(self.endpoint, request.model, error.code, error.details, delay) from None
        finally:
            for response in responses:
                await response.aclose()
            await chunks.aclose()
        self._sign_all_steps |= builder.finish_reason == "MISSING_THOUGHT_SIGNATURE"
        yield builder.finish()

    async def _get(self, route: str) -> Json:
        """Without the SDK, which takes a second to load."""
        url = f"{self.endpoint.base_url}/{_API_VERSION}/{route}"
        return await http.fetch(self.endpoint, url, {"x-goog-api-key": self.endpoint.key})


@functools.lru_cache(maxsize=4)
def _client(endpoint: Endpoint) -> "genai.Client":
    from google import genai

    # We report an unknown finish reason ourselves.
    warnings.filterwarnings("ignore", module=r"google\.genai")
    options = genai.types.HttpOptions(
        api_version=_API_VERSION,
        base_url=endpoint.base_url,
        timeout=_READ_TIMEOUT_MS,
        httpx_async_client=http.client(),
    )
    return genai.Client(vertexai=False, api_key=endpoint.key, http_options=options)
