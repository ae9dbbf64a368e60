"""Streams a reply from the Gemini API."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncGenerator, Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote

from agent_ls.models import http
from agent_ls.models.base import Progress, Reply, Request, TransientError
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.gemini import sdk
from agent_ls.models.gemini.reply import ReplyBuilder
from agent_ls.models.gemini.request import OPTIONS, body, translate
from agent_ls.models.messages import Message, Text
from agent_ls.models.refusals import Option
from agent_ls.models.remote import RemoteModel
from agent_ls.util.jsonc import Json

if TYPE_CHECKING:
    from google import genai

_API_VERSION = "v1beta"
# Each request of one reply is paid for, and `limits.steps` does not count them.
_MAX_REQUESTS = 16


class Gemini(RemoteModel):
    """A model on Google's Gemini API."""

    context_tokens = 1_048_576
    _client: "genai.Client | None" = None

    def import_sdk(self) -> None:
        sdk.load()

    async def warm_up(self) -> None:
        await super().warm_up()
        await asyncio.to_thread(sdk.build_types)

    async def list_names(self) -> list[str]:
        return [
            str(entry.get("name")).removeprefix("models/")
            for entry in http.records(await self._get("models?pageSize=1000"), "models")
            if "generateContent" in str(entry.get("supportedGenerationMethods"))
        ]

    async def describe(self) -> Json:
        return await self._get(f"models/{quote(self.name, safe='')}")

    def adopt(self, description: Json) -> int | None:
        return http.count(description.get("inputTokenLimit"))

    @property
    def options(self) -> Sequence[Option]:
        return OPTIONS

    def translate(self, messages: Sequence[Message]) -> list[Json]:
        return translate(messages)

    def body(self, request: Request, history: list[Json]) -> Json:
        return body(request, history)

    async def send(self, request: Request, wire: Json) -> AsyncGenerator[Progress | Reply]:
        """Sends the request, and then goes on from each new checkpoint until the reply ends."""
        builder = ReplyBuilder(self.endpoint.label)
        for number in range(1, _MAX_REQUESTS + 1):
            token, fault = builder.token, None
            try:
                async with contextlib.aclosing(self._hop(request.model, wire, builder)) as pieces:
                    async for piece in pieces:
                        yield piece
            except TransientError as error:
                fault = error
            if not builder.can_go_on or builder.token == token or number == _MAX_REQUESTS:
                if fault:
                    raise fault
                break
            if builder.tokens.input:
                yield builder.tokens
            for piece in builder.return_to_checkpoint():
                yield piece
        yield builder.finish()

    async def client(self) -> "genai.Client":
        """Returns the SDK's client, ready for a request."""
        self._client = self._client or await asyncio.to_thread(_shared_client, self.endpoint)
        return self._client

    async def _hop(self, model: str, wire: Json, builder: ReplyBuilder) -> AsyncGenerator[Progress]:
        """Makes one of a reply's requests."""
        wire = wire | {"continuationToken": builder.token} if builder.token else wire
        with http.explained(self.endpoint):
            chunks = sdk.chunks(await self.client(), self.endpoint, model, wire)
            async with contextlib.aclosing(chunks):
                async for chunk in chunks:
                    for piece in builder.add(chunk) or [Text(text="")]:
                        yield piece

    async def _get(self, route: str) -> Json:
        """Fetches a route without the SDK, which may still be loading."""
        own = {"x-goog-api-key": self.endpoint.key} if self.endpoint.key else {}
        url, headers = self.endpoint.url(route, _API_VERSION), self.endpoint.headers_over(own)
        return await http.fetch(self.endpoint, url, headers)


@functools.lru_cache(maxsize=4)
def _shared_client(endpoint: Endpoint) -> "genai.Client":
    # With no key of ours, the SDK would send the one in GEMINI_API_KEY to this address.
    return sdk.new_client(endpoint, _API_VERSION, vertexai=False, api_key=endpoint.key or "none")
