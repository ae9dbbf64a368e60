"""The Editor for a client that speaks our protocol."""

import asyncio
from collections.abc import Callable, Container

from pydantic import ValidationError
from pygls.exceptions import JsonRpcException

from agent_ls.editor import Buffers, View
from agent_ls.frontends.choices import with_shown_choices
from agent_ls.frontends.lsp.hooks.reports import HookReports
from agent_ls.frontends.lsp.language_servers import LspLanguageServers
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.frontends.lsp.view import LspView
from agent_ls.frontends.wording import summarize, summarize_cost
from agent_ls.protocol.events import (
    Envelope,
    Event,
    FilesReviewed,
    ToolFinished,
    Undone,
    Usage,
    event_to_wire,
    events_from_wire,
)
from agent_ls.protocol.methods import APPROVE, EVENT, ApproveParams, LoadSessionResult
from agent_ls.protocol.private import SummarizedSession, Summary
from agent_ls.protocol.questions import Answer, Question
from agent_ls.util.jsonc import Json


class AgentEditor:
    """Sends events as `agent/event` and questions as `agent/approve`, for one connection."""

    is_attended = True

    def __init__(
        self, rpc: Rpc, buffers: Buffers, reports: HookReports, features: Container[str]
    ) -> None:
        """`features` are those that the client announced under `agentLs`."""
        self.buffers = buffers
        self._language_servers = LspLanguageServers(rpc)
        self.view: View = LspView(rpc, features, self._language_servers)
        # Called before the client hears of anything that may have made or removed a file.
        self.on_files_touched: Callable[[], None] = lambda: None
        self._rpc = rpc
        self._reports = reports
        self._wants_summaries = "summaries" in features
        # Built now, so that `with_summaries` does not build it on a thread.
        Summary.model_rebuild()

    def emit(self, envelope: Envelope, event: Event) -> None:
        self._reports.follow(envelope, event)
        if isinstance(event, ToolFinished | FilesReviewed | Undone):
            self.on_files_touched()
        if isinstance(event, ToolFinished):
            self._language_servers.watch(file.uri for file in event.changes or ())
        wire = event_to_wire(envelope, event) | self._worded_fields(event)
        cost = summarize_cost(event.chat_cost) if isinstance(event, Usage) else None
        if cost and self._wants_summaries:
            wire["_costSummary"] = cost.to_wire()
        self._rpc.protocol.notify(EVENT.name, wire)

    async def with_summaries(self, loaded: LoadSessionResult) -> LoadSessionResult:
        """Returns a stored session with the sentences that `emit` adds to live events."""
        if not self._wants_summaries:
            return loaded
        events = events_from_wire(loaded.events)

        def add_summaries() -> list[Json]:
            by_seq = {envelope.seq: self._worded_fields(event) for envelope, event in events}
            return [wire | by_seq.get(wire["seq"], {}) for wire in loaded.events]

        session = SummarizedSession(**dict(loaded), cost_summary=summarize_cost(loaded.chat_cost))
        return session.model_copy(update={"events": await asyncio.to_thread(add_summaries)})

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        question = with_shown_choices(question) if self._wants_summaries else question
        params = ApproveParams(session_id=session_id, **dict(question)).to_wire()
        try:
            return Answer.model_validate(
                await self._rpc.ask(APPROVE.name, params, question.question_id)
            )
        except (JsonRpcException, ValidationError):
            return None

    def _worded_fields(self, event: Event) -> Json:
        """Returns the fields that our own clients get in words for people."""
        if self._wants_summaries and isinstance(event, Question):
            return {"options": [option.to_wire() for option in with_shown_choices(event).options]}
        summary = summarize(event) if self._wants_summaries else None
        return {"_summary": summary.to_wire()} if summary else {}
