"""A client that speaks our protocol, as an Editor."""

from pydantic import ValidationError
from pygls.exceptions import JsonRpcException

from agent_ls.editor import Buffers, View
from agent_ls.protocol.events import Envelope, Event, HookRun, event_to_wire
from agent_ls.protocol.methods import APPROVE, EVENT, ApproveParams
from agent_ls.protocol.questions import Answer, Question
from agent_ls.server.diagnostics import Diagnostics
from agent_ls.server.rpc import Rpc


class AgentEditor:
    is_attended = True

    def __init__(self, rpc: Rpc, buffers: Buffers, view: View, diagnostics: Diagnostics) -> None:
        self._rpc, self.buffers, self.view, self._diagnostics = rpc, buffers, view, diagnostics

    def emit(self, envelope: Envelope, event: Event) -> None:
        if isinstance(event, HookRun):
            self._diagnostics.take_from(event)
        self._rpc.protocol.notify(EVENT.name, event_to_wire(envelope, event))

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        params = ApproveParams(session_id=session_id, **dict(question)).to_wire()
        try:
            return Answer.model_validate(
                await self._rpc.ask(APPROVE.name, params, question.question_id)
            )
        except (JsonRpcException, ValidationError):
            return None
