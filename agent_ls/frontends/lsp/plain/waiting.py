"""Keeps a question out of the editor's picker until the user asks for it."""

import asyncio
import contextlib

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agent_ls.frontends.lsp.plain.picker import pick
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.protocol.questions import Answer, Question
from agent_ls.util.text import one_line

_ANSWER = "agent-ls.answer"
ACTION_TITLE = "Agent: answer"
ANSWER_ACTION = types.CodeAction(ACTION_TITLE, command=types.Command(ACTION_TITLE, _ANSWER))
# LSP has no capability for this. Any other client may be a program, which expects to be asked.
_TAKE_KEYBOARD = ("neovim", "eglot", "helix")
# Eglot closes a picker that opens before it has handled the reply to the command.
_OPEN_DELAY_SECONDS = 0.2
# With its name for the server, this fits one line of Neovim. More stops it at a hit-enter prompt.
_MAX_ANNOUNCEMENT_CHARS = 52


def takes_keyboard(rpc: Rpc) -> bool:
    """Returns whether the editor has a picker that would take keys meant for something else."""
    return rpc.can_ask and rpc.client_name in _TAKE_KEYBOARD


def announcement(question: Question) -> str:
    """Returns one short line that says what is asked, and how to answer it."""
    return one_line(f"Answer by code action: {question.title}", _MAX_ANNOUNCEMENT_CHARS)


class WaitingQuestion:
    """Holds one question at a time, and serves the command that opens it, for one connection."""

    def __init__(self, rpc: Rpc) -> None:
        self._rpc = rpc
        self._waiting: tuple[Question, asyncio.Queue[Answer]] | None = None
        self._picker: asyncio.Task[None] | None = None
        rpc.offer_command(_ANSWER, self._open)

    async def until_answered(self, question: Question, remind_seconds: float) -> Answer:
        """Says that the question waits, and returns once the user has opened and answered it.

        It says so again after `remind_seconds`, and then ever more rarely, since in these editors
        the next key or message wipes a message.
        """
        answers: asyncio.Queue[Answer] = asyncio.Queue()
        self._waiting = question, answers
        try:
            while True:
                if not self._picker or self._picker.done():
                    self._rpc.show_message("warning", announcement(question))
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(remind_seconds):
                        return await answers.get()
                remind_seconds *= 2
        finally:
            self._waiting = None
            self._withdraw_picker()

    async def _open(self) -> None:
        """Opens the picker and returns at once, since Eglot blocks until a command returns."""
        if not self._waiting:
            self._rpc.show_message("info", "No question is waiting.")
            return
        # An editor may never reply about a picker that the user has left.
        self._withdraw_picker()
        self._picker = asyncio.create_task(self._pick(*self._waiting))

    async def _pick(self, question: Question, answers: asyncio.Queue[Answer]) -> None:
        await asyncio.sleep(_OPEN_DELAY_SECONDS)
        with contextlib.suppress(JsonRpcException):  # Neovim answers CTRL-C with an error.
            if chosen := await pick(self._rpc, question):
                answers.put_nowait(Answer(option_id=chosen.id))
                return
        self._rpc.show_message("info", "The question is still waiting.")

    def _withdraw_picker(self) -> None:
        if self._picker:
            self._picker.cancel()
            self._picker = None
