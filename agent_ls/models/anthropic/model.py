"""Streams a reply from the Messages API."""

import contextlib
import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from urllib.parse import quote

from agent_ls.models import http
from agent_ls.models.anthropic.reply import ReplyBuilder
from agent_ls.models.anthropic.request import body, translate
from agent_ls.models.base import BadReplyError, ModelError, Reply, Request
from agent_ls.models.errors import from_api
from agent_ls.models.messages import Message, Text, Thought
from agent_ls.models.remote import RemoteModel
from agent_ls.util.jsonc import Json

_API_VERSION = "2026-10-21"
# More would only shrink the room for input, and count against the rate limit.
_MAX_OUTPUT_TOKENS = 32_000
_STATUS_OF_ERROR = {"overloaded_error": 529, "rate_limit_error": 429, "invalid_request_error": 400}


class Anthropic(RemoteModel):
    """A model on Anthropic's Messages API."""

    context_tokens = 200_000
    _output_tokens = 8192
    _can_think = False
    # The thoughts that the API no longer takes back, as after a hook has edited what led to them.
    _stale_thoughts: frozenset[Thought] = frozenset()

    async def list_names(self) -> list[str]:
        listed = http.records(await self._get("models?limit=1000"), "data")
        return [str(entry.get("id")) for entry in listed if entry.get("lifecycle") != "retired"]

    async def describe(self) -> Json:
        return await self._get(f"models/{quote(self.name, safe='')}")

    def adopt(self, description: Json) -> None:
        self.context_tokens = http.count(description.get("max_input_tokens")) or self.context_tokens
        model_limit = http.count(description.get("max_tokens")) or self._output_tokens
        self._output_tokens = min(model_limit, _MAX_OUTPUT_TOKENS)
        match description:
            case {"capabilities": {"thinking": {"types": {"adaptive": {"supported": True}}}}}:
                self._can_think = True

    def translate(self, messages: Sequence[Message]) -> list[Json]:
        return translate(messages)

    async def pieces(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        request, builder = self._without_stale_thoughts(request), ReplyBuilder()
        messages = self.translation.of(request.messages)
        wire = body(request, messages, self._output_tokens, can_think=self._can_think)
        events = http.events(self.endpoint, self._url("messages"), self._headers, wire)
        try:
            async with contextlib.aclosing(events):
                async for event in events:
                    if event.get("type") == "error":
                        code = _STATUS_OF_ERROR.get(event["error"].get("type"), 500)
                        raise from_api(self.endpoint, request.model, code, event)
                    yield builder.add(event)
        except ModelError as error:
            signed = {t for m in request.messages for t in m.only(Thought) if t.signature}
            if not (signed and re.search(r"\(400\).*thinking.* block", str(error))):
                raise
            self._stale_thoughts |= signed
            raise BadReplyError("Anthropic no longer takes its earlier thoughts back") from None
        yield builder.finish()

    def _without_stale_thoughts(self, request: Request) -> Request:
        if not (stale := self._stale_thoughts):
            return request
        messages = [
            m.with_parts(p for p in m.parts if not (isinstance(p, Thought) and p in stale))
            for m in request.messages
        ]
        return replace(request, messages=messages)

    @property
    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.endpoint.key}", "anthropic-version": _API_VERSION}

    def _url(self, route: str) -> str:
        return f"{self.endpoint.base_url.removesuffix('/v1')}/v1/{route}"

    async def _get(self, route: str) -> Json:
        return await http.fetch(self.endpoint, self._url(route), self._headers)
