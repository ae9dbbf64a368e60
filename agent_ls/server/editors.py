"""The client as an Editor: one that speaks our protocol, or one that knows only LSP."""

import asyncio
from typing import Any

from lsprotocol import types
from pydantic import ValidationError
from pygls.exceptions import JsonRpcException

from agent_ls.editor import Buffers, View
from agent_ls.protocol.events import Envelope, Event, HookRun, event_to_wire
from agent_ls.protocol.methods import APPROVE, EVENT, ApproveParams
from agent_ls.protocol.news import news_of
from agent_ls.protocol.questions import Answer, Question
from agent_ls.server.diagnostics import Diagnostics
from agent_ls.server.rpc import Rpc

_MESSAGE_TYPES = {
    "info": types.MessageType.Info,
    "warning": types.MessageType.Warning,
    "error": types.MessageType.Error,
}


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
            return Answer.model_validate(await _ask(self._rpc, APPROVE.name, params, question))
        except ValidationError:
            return None


class PlainEditor:
    is_attended = True

    def __init__(self, rpc: Rpc, buffers: Buffers, view: View, diagnostics: Diagnostics) -> None:
        self._rpc, self.buffers, self.view, self._diagnostics = rpc, buffers, view, diagnostics

    def emit(self, envelope: Envelope, event: Event) -> None:
        if isinstance(event, HookRun):
            self._diagnostics.take_from(event)
        if news := news_of(event):
            severity, message = news
            self._rpc.window_show_message(
                types.ShowMessageParams(_MESSAGE_TYPES[severity], message)
            )

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        lines = (question.title, question.message, question.command, question.diff)
        params = types.ShowMessageRequestParams(
            types.MessageType.Warning,
            "\n".join(filter(None, lines)),
            [types.MessageActionItem(option.label) for option in question.options],
        )
        chosen = await _ask(self._rpc, types.WINDOW_SHOW_MESSAGE_REQUEST, params, question)
        ids = (option.id for option in question.options if chosen and option.label == chosen.title)
        return next((Answer(option_id=option_id) for option_id in ids), None)


async def _ask(rpc: Rpc, method: str, params: Any, question: Question) -> Any:
    try:
        return await rpc.protocol.send_request_async(method, params, msg_id=question.question_id)
    except JsonRpcException:
        return None
    except asyncio.CancelledError:
        rpc.protocol.notify(types.CANCEL_REQUEST, types.CancelParams(id=question.question_id))
        if (task := asyncio.current_task()) and not task.cancelling():
            return None  # Not our turn's cancellation: the client cancelled our request.
        raise
