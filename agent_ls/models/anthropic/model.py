"""Streams a reply from the Messages API."""

import contextlib
import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from urllib.parse import quote

from agent_ls.models import http
from agent_ls.models.anthropic.binding import ThoughtBinding
from agent_ls.models.anthropic.reply import ReplyBuilder
from agent_ls.models.anthropic.request import OPTIONS, SAMPLING, body, translate
from agent_ls.models.anthropic.traits import Traits, traits_of
from agent_ls.models.base import BadRequestError, ModelError, Progress, Reply, Request
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.errors import from_stream
from agent_ls.models.messages import Message
from agent_ls.models.refusals import Option
from agent_ls.models.remote import RemoteModel
from agent_ls.util.jsonc import Json

_API_VERSION = "2026-10-21"
_MIN_OUTPUT_LIMIT = 4096


class Anthropic(RemoteModel):
    """A model on Anthropic's Messages API."""

    context_tokens = 200_000

    def __init__(self, endpoint: Endpoint, name: str) -> None:
        super().__init__(endpoint, name)
        self._binding = ThoughtBinding()
        # By model, where the server has said more than the name does.
        self._learnt: dict[str, Traits] = {}

    async def list_names(self) -> list[str]:
        listed = http.records(await self._get("models?limit=1000"), "data")
        return [str(entry.get("id")) for entry in listed if entry.get("lifecycle") != "retired"]

    async def describe(self) -> Json:
        return await self._get(f"models/{quote(self.name, safe='')}")

    def adopt(self, description: Json) -> int | None:
        traits = traits_of(self.name)
        if limit := http.count(description.get("max_tokens")):
            traits = replace(traits, max_output_tokens=limit)
        match description:
            case {"capabilities": {"thinking": {"types": {"adaptive": {"supported": bool(can)}}}}}:
                traits = replace(traits, thinks_adaptively=can)
        self._learnt[self.name] = traits
        return http.count(description.get("max_input_tokens"))

    @property
    def options(self) -> Sequence[Option]:
        return OPTIONS

    def known_refusals(self, model: str) -> Sequence[str]:
        traits = self._traits(model)
        refused = [] if traits.takes_sampling else list(SAMPLING)
        return refused if traits.takes_forced_call else [*refused, "tool_choice"]

    def has_effort(self, wire: Json) -> bool:
        return "budget_tokens" in wire.get("thinking", {}) or super().has_effort(wire)

    def history(self, request: Request) -> Sequence[Message]:
        if self._traits(request.model).binds_thoughts:
            return self._binding.without_stale_thoughts(request)
        return request.messages

    def translate(self, messages: Sequence[Message]) -> list[Json]:
        return translate(messages)

    def body(self, request: Request, history: list[Json]) -> Json:
        return body(request, history, self._traits(request.model))

    async def send(self, request: Request, wire: Json) -> AsyncGenerator[Progress | Reply]:
        # Nothing is awaited between `history` and this, so no other agent's request came between.
        bound_to = self._binding.digest if self._traits(request.model).binds_thoughts else None
        builder = ReplyBuilder(self.endpoint.label, bound_to)
        events = http.events(self.endpoint, self._url("messages"), self._headers, wire)
        async with contextlib.aclosing(events):
            async for event in events:
                if event.get("error"):
                    raise from_stream(self.endpoint, request.model, event)
                yield builder.add(event)
        yield builder.finish()

    def adapt(self, error: ModelError, request: Request, wire: Json) -> bool:
        """Also learns the output limit, from a refusal of a higher one."""
        sent = wire["max_tokens"]
        is_about_limit = re.search(r"(?i)max(imum)?.?(output.?)?tokens", error.detail)
        if isinstance(error, BadRequestError) and is_about_limit and sent > _MIN_OUTPUT_LIMIT:
            numbers = map(int, re.findall(r"(?<![\w-])\d{4,6}\b", error.detail))
            limit = max((number for number in numbers if number < sent), default=sent // 2)
            traits = replace(self._traits(request.model), max_output_tokens=limit)
            self._learnt[request.model] = traits
            return True
        return super().adapt(error, request, wire)

    def _traits(self, model: str) -> Traits:
        return self._learnt.get(model) or traits_of(model)

    @property
    def _headers(self) -> dict[str, str]:
        own = self.endpoint.bearer | {"anthropic-version": _API_VERSION}
        return self.endpoint.headers_over(own)

    def _url(self, route: str) -> str:
        return self.endpoint.url(route, "v1")

    async def _get(self, route: str) -> Json:
        return await http.fetch(self.endpoint, self._url(route), self._headers)
