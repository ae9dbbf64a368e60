"""The Editor for a terminal. The answer goes to stdout, and all else to stderr."""

import asyncio
import contextlib
import json
import os
import sys
import textwrap
import threading

from agent_ls.editor import Buffers, NoBuffers, NoView, View
from agent_ls.frontends.cli import console
from agent_ls.frontends.wording import summarize
from agent_ls.protocol.events import (
    Envelope,
    Event,
    HookStarted,
    LengthContinued,
    TextDelta,
    ToolCalled,
    ToolFinished,
    ToolOutput,
    TurnEnded,
    Usage,
    event_to_wire,
)
from agent_ls.protocol.questions import Answer, Question
from agent_ls.util.system import discard_typed_input
from agent_ls.util.text import clip, one_line

_STYLES = {"info": "cyan", "warning": "yellow", "error": "red"}


class Terminal:
    """Draws the events of one `agent-ls run`, and asks its questions one at a time.

    It also keeps what the command reports at the end: how the turn ended, and what was denied.
    """

    def __init__(self, *, as_json: bool) -> None:
        self.is_attended = console.is_attended()
        self.buffers: Buffers = NoBuffers()
        self.view: View = NoView()
        self._question_lock = asyncio.Lock()
        self._is_mid_output = False
        self.ending: TurnEnded | None = None
        self.denied: list[str] = []
        # A model has replied, so the chat is worth resuming.
        self.has_progress = False
        self._as_json = as_json
        self._titles: dict[str, str] = {}
        self._depths: dict[str | None, int] = {None: 0}
        self._open_message: str | None = None

    def emit(self, envelope: Envelope, event: Event) -> None:
        depth = self._depths.get(envelope.parent_call_id, 0)
        self.has_progress |= isinstance(event, Usage)
        match event:
            case ToolCalled():
                self._titles[event.call_id] = event.title
                self._depths[event.call_id] = depth + 1
            case ToolFinished(status="denied"):
                self.denied.append(f"{self._titles[event.call_id]}: {one_line(event.output, 200)}")
            case TurnEnded():
                self.ending = event
        if self._as_json:
            console.write(sys.stdout, json.dumps(event_to_wire(envelope, event)) + "\n")
        else:
            self._draw(event, depth)

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        async with self._question_lock:
            return await self._ask(question)

    async def _ask(self, question: Question) -> Answer | None:
        self._end_line()
        if not self.is_attended:
            is_new = question.message and not question.is_repeat
            why = f"\n{textwrap.indent(question.message, '    ')}" if is_new else ""
            console.tell(f"  {question.title} No: there is no terminal to ask on.{why}")
            return None
        console.tell(f"\n{question.title}", "bold yellow")
        if question.message:
            console.tell(question.message)
        if question.command:
            console.tell(f"$ {question.command}")
        if question.diff:
            console.tell_diff(question.diff)
        for number, option in enumerate(question.options, 1):
            console.tell(f"  {number}. {option.label}", "bold")
        # Keys that were pressed before the question appeared are no answer to it.
        discard_typed_input()
        console.write(
            sys.stderr,
            "Your choice, or words for the model with a no [1]: "
            if question.call_id
            else "Your choice [1]: ",
        )
        typed = (await _read_line()).strip()
        ids = {str(number): option.id for number, option in enumerate(question.options, 1)}
        ids |= {"y": "allow", "yes": "allow", "n": "deny", "no": "deny"}
        if typed.lower() in ids:
            return Answer(option_id=ids[typed.lower()])
        return Answer(option_id="deny", note=typed) if typed and question.call_id else None

    def _draw(self, event: Event, depth: int) -> None:
        match event:
            case TextDelta() if depth == 0:
                self._stream(event)
            case ToolCalled():
                self._tell(f"> {event.title}", "bold", depth)
            case ToolFinished(is_repeat=True) | TurnEnded(is_repeat=True):
                self._end_line()
            case ToolFinished() if event.status != "ok":
                self._tell(f"{event.status}: {_last_lines(event.output)}", "red", depth + 1)
            case ToolOutput() if self.is_attended:
                console.write(sys.stderr, console.printable(event.text))
                self._is_mid_output = not event.text.endswith("\n")
            case HookStarted():
                self._tell(f"{event.hook}: {event.message}", "dim", depth + 1)
            case LengthContinued():
                pass  # The answer goes on in the same line.
            case _ if summary := summarize(event):
                self._tell(clip(summary.text, 4000), _STYLES[summary.severity], depth + 1)
            case TurnEnded():
                self._end_line()

    def _stream(self, delta: TextDelta) -> None:
        if delta.replace or self._is_mid_output or delta.message_id != self._open_message:
            self._end_line()
        if delta.text and not delta.replace:
            self._open_message = delta.message_id
            console.write(sys.stdout, console.printable(delta.text.removesuffix("\r")))

    def _tell(self, text: str, style: str, depth: int) -> None:
        self._end_line()
        console.tell(textwrap.indent(console.printable(text), "  " * depth), style)

    def _end_line(self) -> None:
        """Ends any line that streamed output or a streamed answer has left open."""
        if self._is_mid_output:
            self._is_mid_output = False
            console.write(sys.stderr, "\n")
        if self._open_message:
            self._open_message = None
            console.write(sys.stdout, "\n")


def _last_lines(output: str) -> str:
    """Returns the end of a failure's output, where a test run, for one, says what matters."""
    lines = [line for line in output.split("\n") if line.strip()]
    return clip("\n".join(lines if len(lines) <= 4 else ["…", *lines[-3:]]), 600)


async def _read_line() -> str:
    """Reads a line from stdin without blocking the event loop.

    It uses a daemon thread, which unlike an executor's does not hold up the exit after Ctrl+C.
    """
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        line = b""
        with contextlib.suppress(OSError):
            line = os.read(sys.stdin.fileno(), 1024)
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return (await lines.get()).decode(errors="replace")
