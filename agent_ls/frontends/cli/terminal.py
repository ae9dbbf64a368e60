"""The Editor for a terminal. The answer goes to stdout, and all else to stderr."""

import asyncio
import contextlib
import json
import os
import sys
import textwrap
import threading
from pathlib import Path
from typing import Literal

from agent_ls.editor import Buffers, NoBuffers, NoView, View
from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.event_lines import EventLines
from agent_ls.frontends.cli.questions import QuestionDialog
from agent_ls.frontends.cli.result import TurnResult
from agent_ls.frontends.wording import shown_message
from agent_ls.protocol.events import (
    Envelope,
    Event,
    TextDelta,
    ToolFinished,
    ToolOutput,
    TurnEnded,
    event_to_wire,
)
from agent_ls.protocol.questions import Answer, Question
from agent_ls.util.system import discard_typed_input

# What stdout gets: the model's text, each event, or nothing before the result.
Printed = Literal["text", "events", "result"]
# More than a terminal lets one line have, so a line is always read whole.
_MAX_LINE_BYTES = 65536


class Terminal:
    """Draws the events of one `agent-ls run`, and asks its questions one at a time."""

    def __init__(self, root: Path, result: TurnResult, prints: Printed) -> None:
        """`result` gets every event too."""
        self.is_attended = console.is_attended()
        self.buffers: Buffers = NoBuffers()
        self.view: View = NoView()
        self._question_lock = asyncio.Lock()
        self._is_mid_output = False
        self._result, self._prints = result, prints
        self._text_stream = sys.stdout if prints == "text" else sys.stderr
        self._lines = EventLines(root)
        self._open_message: str | None = None

    def emit(self, envelope: Envelope, event: Event) -> None:
        self._result.add(envelope, event)
        if self._prints == "events":
            console.write(sys.stdout, json.dumps(event_to_wire(envelope, event)) + "\n")
        else:
            self._draw(envelope, event)

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        async with self._question_lock:
            return await self._ask(question)

    async def _ask(self, question: Question) -> Answer | None:
        self._end_line()
        if not self.is_attended:
            is_new = question.message and not question.is_repeat
            why = f"\n{textwrap.indent(shown_message(question), '    ')}" if is_new else ""
            console.tell(f"  {question.title} No: there is no terminal to ask on.{why}")
            return None
        dialog = QuestionDialog(console.tell, console.tell_diff, _read_reply)
        if not (answer := await dialog.ask(question)):
            console.tell("\nNot answered.")
        return answer

    def _draw(self, envelope: Envelope, event: Event) -> None:
        match event:
            case TextDelta() if not envelope.parent_call_id:
                self._stream(event)
            case ToolOutput() if self.is_attended and event.text:
                console.write(sys.stderr, console.printable(event.text))
                self._is_mid_output = not event.text.endswith("\n")
            case ToolFinished(is_repeat=True) | TurnEnded():
                self._end_line()
        for line in self._lines.of(envelope, event):
            self._end_line()
            console.tell(*line)

    def _stream(self, delta: TextDelta) -> None:
        if delta.replace or self._is_mid_output or delta.message_id != self._open_message:
            self._end_line()
        if delta.text and not delta.replace:
            self._open_message = delta.message_id
            console.write(self._text_stream, console.printable(delta.text.removesuffix("\r")))

    def _end_line(self) -> None:
        """Ends any line that streamed output or a streamed answer has left open."""
        if self._is_mid_output:
            self._is_mid_output = False
            console.write(sys.stderr, "\n")
        if self._open_message:
            self._open_message = None
            console.write(self._text_stream, "\n")


async def _read_reply(prompt: str) -> str | None:
    # Keys that were pressed before the prompt appeared are no answer to it.
    discard_typed_input()
    console.write(sys.stderr, prompt)
    line = await _read_line()
    # Ctrl+D hands over what was typed so far, with no line feed.
    return line.strip() if line.endswith("\n") else None


async def _read_line() -> str:
    """Reads a line from stdin without blocking the event loop.

    It uses a daemon thread, which unlike an executor's does not hold up the exit after Ctrl+C.
    """
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        line = b""
        with contextlib.suppress(OSError):
            line = os.read(sys.stdin.fileno(), _MAX_LINE_BYTES)
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return (await lines.get()).decode(errors="replace")
