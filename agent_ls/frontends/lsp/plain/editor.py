"""The Editor for a client that knows only standard LSP."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from agent_ls.editor import Buffers, NoView, View
from agent_ls.frontends.choices import with_shown_choices
from agent_ls.frontends.lsp.hooks.reports import HookReports
from agent_ls.frontends.lsp.plain.document import ChatDocument
from agent_ls.frontends.lsp.plain.picker import MAX_MESSAGE_CHARS, CannotAsk, ask_at_once
from agent_ls.frontends.lsp.plain.waiting import (
    ACTION_TITLE,
    WaitingQuestion,
    announcement,
    takes_keyboard,
)
from agent_ls.frontends.lsp.progress import ProgressBar
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.frontends.wording import summarize
from agent_ls.protocol.events import (
    Envelope,
    Event,
    HookRun,
    QuestionAnswered,
    ToolCalled,
    TurnEnded,
    TurnStarted,
)
from agent_ls.protocol.questions import Answer, Question
from agent_ls.util import files
from agent_ls.util.text import clip

# After this long with no answer, the user is reminded, or a client counts as unable to ask.
SILENCE_SECONDS = 30
# The commands only ever add to the newest chat, so older ones need not stay in memory.
_MAX_DOCUMENTS = 5


class PlainEditor:
    """Shows chats as Markdown files and asks by `window/showMessageRequest`, for one connection."""

    def __init__(
        self, rpc: Rpc, buffers: Buffers, reports: HookReports, folder_of: Callable[[str], Path]
    ) -> None:
        self.is_attended = True
        self.buffers = buffers
        self.view: View = NoView()
        self._rpc, self._reports, self._folder_of = rpc, reports, folder_of
        self._documents: dict[str, ChatDocument] = {}
        # Each running turn's session and progress bar, by the turn's id, which is the bar's token.
        self._running: dict[str, tuple[str, ProgressBar]] = {}
        self._waiting = WaitingQuestion(rpc)
        self._question_lock = asyncio.Lock()

    def emit(self, envelope: Envelope, event: Event) -> None:
        self._document(envelope.session_id).add(envelope, event)
        if isinstance(event, TurnStarted):
            self.is_attended = True
        self._reports.follow(envelope, event)
        if not isinstance(event, HookRun) and (summary := summarize(event)):
            self._rpc.show_message(summary.severity, clip(summary.text, MAX_MESSAGE_CHARS))
        if envelope.turn_id:
            self._show_progress(envelope.turn_id, envelope.session_id, event)

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        question = with_shown_choices(question)
        if question.kind == "trust" and question.diff:
            question = await self._with_details(session_id, question, question.diff)
        # Outside a chat no code action opens a question, and the user's own command led to it.
        if session_id and takes_keyboard(self._rpc):
            async with self._question_lock:
                self._show_waiting(session_id, question)
                return await self._waiting.until_answered(question, SILENCE_SECONDS)
        if session_id:  # The document has in full what the editor's prompt may cut short.
            await self._document(session_id).until_current()
        # After one unanswered question, the rest of the turn does not wait.
        silence = SILENCE_SECONDS if self.is_attended else 0
        try:
            return await ask_at_once(self._rpc, question, silence)
        except CannotAsk:
            self.is_attended = False
        message = (
            f"This editor cannot answer a question, so nothing was approved: {question.title} "
            "Use an allow rule or another mode for what should run unasked."
        )
        self._rpc.show_message("warning", message)
        self._add_notice(session_id, message)
        return None

    def session_running(self, turn_id: str) -> str | None:
        """Returns the id of the session in which that turn is running, if it is."""
        return self._running[turn_id][0] if turn_id in self._running else None

    def _show_waiting(self, session_id: str, question: Question) -> None:
        """Says that a question waits, in the chat and in the turn's progress."""
        self._add_notice(session_id, f'To answer, run the code action "{ACTION_TITLE}".')
        for session, bar in self._running.values():
            if session == session_id:
                bar.report(announcement(question))

    async def _with_details(self, session_id: str, question: Question, diff: str) -> Question:
        """Puts a long diff in a file, and returns the question to ask.

        The chat names the file. If there is no chat, the question does.
        """
        path = self._folder_of(session_id) / "trust.diff"
        try:
            await asyncio.to_thread(files.make_private_folder, path.parent)
            await asyncio.to_thread(files.write_bytes, path, diff.encode(errors="replace"), 0o600)
        except OSError:  # What follows the answer reports a full disk.
            return question
        # A notice's second line is shown as code, so the editor can open the path as it is.
        where = f"The details are in this file:\n{path}"
        if session_id:
            self._add_notice(session_id, where)
            return question
        return question.model_copy(update={"message": f"{question.message}\n{where}"})

    def _add_notice(self, session_id: str, message: str) -> None:
        if session_id:
            self._document(session_id).add_hint(message)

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
        if isinstance(event, TurnStarted):
            self._running[turn_id] = session_id, ProgressBar(self._rpc, turn_id, "agent-ls")
        if turn_id not in self._running:
            return
        _, bar = self._running[turn_id]
        match event:
            case ToolCalled():
                bar.report(event.title)
            case QuestionAnswered():
                bar.report("Working")
            case TurnEnded():
                del self._running[turn_id]
                bar.end(event.reason)
