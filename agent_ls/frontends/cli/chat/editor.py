"""The Editor for `agent-ls chat`."""

import asyncio
from pathlib import Path

from agent_ls.editor import Buffers, NoBuffers, NoView, View
from agent_ls.frontends.cli.chat.screen import Screen
from agent_ls.frontends.cli.chat.transcript import Transcript
from agent_ls.frontends.cli.chat.usage import ChatUsage
from agent_ls.frontends.cli.questions import QuestionDialog
from agent_ls.frontends.cli.sessions import short_id
from agent_ls.frontends.wording import summarize
from agent_ls.protocol.events import Envelope, Event, TurnEnded, events_from_wire
from agent_ls.protocol.methods import LoadSessionResult
from agent_ls.protocol.questions import Answer, Question


class ChatEditor:
    """Draws events on the screen, and asks questions there one at a time."""

    def __init__(self, root: Path, screen: Screen) -> None:
        self.is_attended = True
        self.buffers: Buffers = NoBuffers()
        self.view: View = NoView()
        # Of the chat on screen. One that the user has left may still have background commands.
        self.session_id = ""
        self.usage = ChatUsage()
        self.has_turn_ended = asyncio.Event()
        self._screen = screen
        self.transcript = Transcript(root, screen.printer, screen.activity)
        self._question_lock = asyncio.Lock()

    def emit(self, envelope: Envelope, event: Event) -> None:
        if envelope.session_id == self.session_id:
            self.usage.note(envelope, event)
        elif summarize(event):
            self._name_other_chat(envelope.session_id)
        self.transcript.draw(envelope, event)
        if isinstance(event, TurnEnded):
            self.has_turn_ended.set()
        self._screen.redraw()

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        screen = self._screen
        dialog = QuestionDialog(
            screen.printer.tell,
            self.transcript.results.print_diff,
            screen.read_answer,
            screen.inputs.put_back,
        )
        async with self._question_lock:
            screen.ring()
            if session_id not in ("", self.session_id):
                self._name_other_chat(session_id)
            return await dialog.ask(question)

    async def show(self, session_id: str, stored: LoadSessionResult) -> None:
        """Turns to another chat, and draws the end of it."""
        events = await asyncio.to_thread(list, events_from_wire(stored.events))
        self.session_id, self.usage = session_id, ChatUsage.of(events, stored.chat_cost)
        self.transcript.replay(events)

    def _name_other_chat(self, session_id: str) -> None:
        self._screen.printer.tell(f"\nIn the chat {short_id(session_id)}:", "dim")
