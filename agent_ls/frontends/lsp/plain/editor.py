"""The Editor for a client that knows only standard LSP."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agent_ls.editor import Buffers, NoView, View
from agent_ls.frontends.lsp.diagnostics import Diagnostics
from agent_ls.frontends.lsp.plain.document import ChatDocument
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.frontends.wording import summarize
from agent_ls.protocol.events import (
    Envelope,
    Event,
    HookRun,
    Notice,
    ToolCalled,
    TurnEnded,
    TurnStarted,
)
from agent_ls.protocol.questions import Answer, Option, Question
from agent_ls.util.text import clip, timestamp

# How long to wait for a client that has not said that it can ask, and may never answer.
SILENCE_SECONDS = 30
_MAX_MESSAGE_CHARS = 2000
# The commands only ever add to the newest chat, so older ones need not stay in memory.
_MAX_DOCUMENTS = 5


class PlainEditor:
    """Shows chats as Markdown files and asks by `window/showMessageRequest`, for one connection."""

    def __init__(
        self, rpc: Rpc, buffers: Buffers, diagnostics: Diagnostics, folder_of: Callable[[str], Path]
    ) -> None:
        self.is_attended = True
        self.buffers = buffers
        self.view: View = NoView()
        self._rpc, self._diagnostics, self._folder_of = rpc, diagnostics, folder_of
        self._documents: dict[str, ChatDocument] = {}
        # The session of each turn that has a progress bar, whose token is the turn's id.
        self.running: dict[str, str] = {}

    def emit(self, envelope: Envelope, event: Event) -> None:
        self._document(envelope.session_id).add(envelope, event)
        if isinstance(event, TurnStarted):
            self.is_attended = True
        if isinstance(event, HookRun):
            self._diagnostics.publish_run(event)
        elif summary := summarize(event):
            self._rpc.show_message(summary.severity, clip(summary.text, _MAX_MESSAGE_CHARS))
        if envelope.turn_id:
            self._show_progress(envelope.turn_id, envelope.session_id, event)

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        if session_id:  # The document has in full what the editor's prompt may cut short.
            await self._document(session_id).until_current()
        lines = (question.title, question.message, question.command, question.diff)
        text = "\n".join(filter(None, lines))
        try:
            chosen = await self._ask(text, question.options, question.question_id)
            if chosen and chosen.id == "allowAlways" and not await self._confirm(question, chosen):
                return None
            return Answer(option_id=chosen.id) if chosen else None
        except (JsonRpcException, TimeoutError):
            if self._rpc.can_ask:  # Neovim answers CTRL-C with an error.
                return None
        self.is_attended = False
        message = (
            f"This editor cannot answer a question, so the answer is no: {question.title} "
            "Use an allow rule or another mode for what should run unasked."
        )
        self._rpc.show_message("warning", message)
        if session_id:
            # It belongs in the document alone, so it has no place in the session's numbering.
            envelope = Envelope(session_id=session_id, seq=0, time=timestamp())
            self._document(session_id).add(envelope, Notice(severity="warning", message=message))
        return None

    async def _confirm(self, question: Question, lasting: Option) -> bool:
        """Asks again before an answer that lasts beyond the chat.

        The editor's prompt may have taken keys that were meant for a file.
        """
        no, yes = Option(id="deny", label="No"), Option(id="allow", label="Yes")
        text = f"This answer lasts beyond this chat. Do you mean it?\n{lasting.label}"
        return await self._ask(text, [no, yes], f"{question.question_id}-again") is yes

    async def _ask(self, text: str, options: Sequence[Option], request_id: str) -> Option | None:
        params = types.ShowMessageRequestParams(
            types.MessageType.Warning,
            clip(text, _MAX_MESSAGE_CHARS),
            [types.MessageActionItem(option.label) for option in options],
        )
        timeout = None
        if not self._rpc.can_ask:
            # After one unanswered question, the rest of the turn does not wait.
            timeout = SILENCE_SECONDS if self.is_attended else 0
        async with asyncio.timeout(timeout):
            chosen = await self._rpc.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, params, request_id)
        return next((option for option in options if chosen and option.label == chosen.title), None)

    def _document(self, session_id: str) -> ChatDocument:
        """Returns the session's document, and drops those that were used longest ago."""
        document = self._documents.pop(session_id, None) or ChatDocument(
            self._rpc, self._folder_of(session_id) / "agent-chat.md"
        )
        self._documents[session_id] = document
        for older in list(self._documents)[:-_MAX_DOCUMENTS]:
            del self._documents[older]
        return document

    def _show_progress(self, turn_id: str, session_id: str, event: Event) -> None:
        window, progress = self._rpc.client_capabilities.window, self._rpc.work_done_progress
        if isinstance(event, TurnStarted) and window and window.work_done_progress:
            self.running[turn_id] = session_id
            self._rpc.protocol.send_request(
                types.WINDOW_WORK_DONE_PROGRESS_CREATE, types.WorkDoneProgressCreateParams(turn_id)
            )
            progress.begin(turn_id, types.WorkDoneProgressBegin("agent-ls", cancellable=True))
        elif isinstance(event, ToolCalled) and turn_id in self.running:
            progress.report(
                turn_id, types.WorkDoneProgressReport(cancellable=True, message=event.title)
            )
        elif isinstance(event, TurnEnded) and self.running.pop(turn_id, None):
            progress.end(turn_id, types.WorkDoneProgressEnd(message=event.reason))
            progress.tokens.pop(turn_id, None)
