"""The Editor for a terminal. The answer goes to stdout, and all else to stderr."""

import asyncio
import contextlib
import itertools
import json
import os
import re
import sys
import textwrap
import threading
from pathlib import Path

from agent_ls.editor import Buffers, NoBuffers, NoView, View
from agent_ls.frontends.choices import with_shown_choices
from agent_ls.frontends.cli import console
from agent_ls.frontends.wording import changed_files, sandbox_lines, shown_message, summarize
from agent_ls.protocol.events import (
    ChatCost,
    Envelope,
    Event,
    HookStarted,
    LengthContinued,
    Notice,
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
# More than a terminal lets one line have, so a line is always read whole.
_MAX_LINE_BYTES = 65536


class Terminal:
    """Draws the events of one `agent-ls run`, and asks its questions one at a time.

    It also keeps what the command reports at the end: the turn's ending, denials and cost.
    """

    def __init__(self, root: Path, *, as_json: bool) -> None:
        self.is_attended = console.is_attended()
        self.buffers: Buffers = NoBuffers()
        self.view: View = NoView()
        self._question_lock = asyncio.Lock()
        self._is_mid_output = False
        self.ending: TurnEnded | None = None
        self.denied: list[str] = []
        # A model has replied, so the chat is worth resuming.
        self.has_progress = False
        self.turn_cost = ChatCost()
        self.chat_cost: ChatCost | None = None
        self._root, self._as_json = root, as_json
        self._titles: dict[str, str] = {}
        self._depths: dict[str | None, int] = {None: 0}
        self._open_message: str | None = None

    def emit(self, envelope: Envelope, event: Event) -> None:
        depth = self._depths.get(envelope.parent_call_id, 0)
        match event:
            case ToolCalled():
                self._titles[event.call_id] = event.title
                self._depths[event.call_id] = depth + 1
            case ToolFinished(status="denied"):
                why = one_line(event.shown_output, 200)
                self.denied.append(f"{self._titles[event.call_id]}: {why}")
            case Usage():
                self.has_progress = True
                self.turn_cost = self.turn_cost.plus(event.cost_usd)
                self.chat_cost = event.chat_cost
            case TurnEnded():
                self.ending = event
        if self._as_json:
            console.write(sys.stdout, json.dumps(event_to_wire(envelope, event)) + "\n")
        else:
            self._draw(event, depth)
            if isinstance(event, ToolFinished):
                self._tell_effects(event, depth + 1)

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        async with self._question_lock:
            return await self._ask(with_shown_choices(question))

    async def _ask(self, question: Question) -> Answer | None:
        self._end_line()
        if not self.is_attended:
            is_new = question.message and not question.is_repeat
            why = f"\n{textwrap.indent(shown_message(question), '    ')}" if is_new else ""
            console.tell(f"  {question.title} No: there is no terminal to ask on.{why}")
            return None
        if question.kind == "agent":
            return await _ask_for_the_model(question)
        _show(question)
        while (typed := await _read_choice(question)) is not None:
            if _has_details(question) and typed.lower() == "d":
                console.tell_diff(question.diff or "")
                _show(question)
            elif answer := _answer_of(question, typed):
                return answer
            else:
                console.tell(f"Type a number from 1 to {len(question.options)}.")
        console.tell("\nNot answered.")
        return None

    def _draw(self, event: Event, depth: int) -> None:
        match event:
            case TextDelta() if depth == 0:
                self._stream(event)
            case ToolCalled():
                self._tell(f"> {event.title}", "bold", depth)
            case ToolFinished(is_repeat=True):
                self._end_line()
            case ToolFinished() if event.status != "ok":
                self._tell(f"{event.status}: {_last_lines(event)}", "red", depth + 1)
            case ToolOutput() if self.is_attended and event.text:
                console.write(sys.stderr, console.printable(event.text))
                self._is_mid_output = not event.text.endswith("\n")
            case HookStarted():
                self._tell(f"{event.shown_name}: {event.message}", "dim", depth + 1)
            case LengthContinued():
                pass  # The answer goes on in the same line.
            case _ if summary := summarize(event):
                self._tell(_fitted(event, summary.text), _STYLES[summary.severity], depth + 1)
            case TurnEnded():
                self._end_line()

    def _tell_effects(self, result: ToolFinished, depth: int) -> None:
        is_notable = result.sandbox == "outside" or result.refusals
        if lines := sandbox_lines(result):
            self._tell("\n".join(lines), "yellow" if is_notable else "dim", depth)
        if lines := changed_files(result, self._root):
            self._tell("\n".join(lines), "dim", depth)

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


def _fitted(event: Event, summary: str) -> str:
    """Clips what may quote a hook's flood. The answer to a command such as /help stays whole."""
    return summary if isinstance(event, Notice) and event.is_answer else clip(summary, 4000)


def _has_details(question: Question) -> bool:
    """Returns whether the diff is printed only on request. One about trust can be very long."""
    return question.kind == "trust" and bool(question.diff)


def _show(question: Question) -> None:
    console.tell(f"\n{question.title}", "bold yellow")
    if question.message:
        console.tell(shown_message(question))
    if question.command:
        console.tell(f"$ {question.command}")
    if question.diff and not _has_details(question):
        console.tell_diff(question.diff)
    for number, option in enumerate(question.options, 1):
        console.tell(f"  {number}. {option.label}", "bold")


async def _read_choice(question: Question) -> str | None:
    """Prompts for a line and returns it, or None at the end of input."""
    other = ""
    if _has_details(question):
        other = ", or d for the details"
    elif question.kind == "plan":
        other = ", or what to change in the plan"
    elif question.kind == "changes":
        other = ", or words for the model, which put the files back"
    elif question.call_id:
        other = ", or words for the model with a no"
    return await _read_reply(f"Your choice{other} [1]: ")


async def _ask_for_the_model(question: Question) -> Answer | None:
    """Asks the model's own question. Its options go by letter, since a number may be an answer."""
    console.tell(f"\n{question.title}", "bold cyan")
    console.tell(question.message)
    for option in question.choices:
        console.tell(f"  {option.label}", "bold")
    ids = {option.label[0].lower(): option.id for option in question.choices} | {"skip": "deny"}
    prompt = f'{"A letter, your" if question.choices else "Your"} own words, or "skip": '
    while (typed := await _read_reply(prompt)) == "":
        pass
    if typed is None:
        console.tell("\nNot answered.")
        return None
    chosen = ids.get(typed.lower().removesuffix("."))
    return Answer(option_id=chosen) if chosen else Answer(option_id="allow", note=typed)


async def _read_reply(prompt: str) -> str | None:
    # Keys that were pressed before the prompt appeared are no answer to it.
    discard_typed_input()
    console.write(sys.stderr, prompt)
    line = await _read_line()
    # Ctrl+D hands over what was typed so far, with no line feed.
    return line.strip() if line.endswith("\n") else None


def _answer_of(question: Question, typed: str) -> Answer | None:
    """Returns the answer that a typed line stands for, or None if it stands for none."""
    ids: dict[str, str | None] = {
        str(number): option.id for number, option in enumerate(question.options, 1)
    }
    ids[""] = ids["1"]
    if question.kind == "changes":
        # "Put it back?" has two kinds of no, and neither may put the files back as a note does.
        keep = "allow" if "allow" in ids.values() else None
        ids |= {"y": "putBack", "yes": "putBack", "put back": "putBack"}
        ids |= {"keep": keep, "stop": "deny"}
        if re.match(r"(n|no|keep|stop|leave)\b", typed.lower()):
            ids.setdefault(typed.lower(), None)
    else:
        ids |= {"y": "allow", "yes": "allow", "n": "deny", "no": "deny"}
    if typed.lower() in ids:
        return Answer(option_id=chosen) if (chosen := ids[typed.lower()]) else None
    takes_note = question.call_id or question.kind == "plan"
    # A number that is not on the list is a slip, and no note.
    if not takes_note or typed.isdigit():
        return None
    return Answer(option_id="putBack" if question.kind == "changes" else "deny", note=typed)


def _last_lines(result: ToolFinished) -> str:
    """Returns the end of a failure's output, where a test run, for one, says what matters."""
    lines = [line for line in result.shown_output.split("\n") if line.strip()]
    if result.refusals:  # They are shown apart, and would push out the command's own words.
        first_note = f"[{result.refusals[0]}]"
        own = itertools.takewhile(lambda line: line != first_note, lines)
        lines = [*own, *(line for line in lines[-1:] if not line.startswith("["))]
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
            line = os.read(sys.stdin.fileno(), _MAX_LINE_BYTES)
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return (await lines.get()).decode(errors="replace")
