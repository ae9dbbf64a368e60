"""Words calls, hooks and notices as lines for a terminal. `run` and `chat` share it."""

import itertools
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agent_ls.frontends.cli.console import printable
from agent_ls.frontends.wording import changed_files, sandbox_lines, summarize
from agent_ls.protocol.events import (
    Envelope,
    Event,
    HookStarted,
    LengthContinued,
    Notice,
    ToolCalled,
    ToolFinished,
)
from agent_ls.util.text import clip

_STYLES = {"info": "cyan", "warning": "yellow", "error": "red"}


class Line(NamedTuple):
    """Printable text, which may have line breaks, and its style in rich's words."""

    text: str
    style: str


class EventLines:
    """Words one chat's events, and indents those of a sub-agent under its call."""

    def __init__(self, root: Path, call_marker: str = ">", failure_lines: int = 3) -> None:
        """`failure_lines` is how much of the end of a failed call's output is shown."""
        self._root, self._call_marker, self._failure_lines = root, call_marker, failure_lines
        self._depths: dict[str | None, int] = {None: 0}

    def of(self, envelope: Envelope, event: Event) -> list[Line]:
        """Returns the event's lines. The model's text and a command's live output have none."""
        depth = self._depths.get(envelope.parent_call_id, 0)
        if isinstance(event, ToolCalled):
            self._depths[event.call_id] = depth + 1
            return [_line(f"{self._call_marker} {event.title}", "bold", depth)]
        return [_line(text, style, depth + 1) for text, style in self._remarks(event)]

    def _remarks(self, event: Event) -> Iterator[tuple[str, str]]:
        match event:
            case ToolFinished():
                if event.status != "ok" and not event.is_repeat:
                    yield f"{event.status}: {_last_lines(event, self._failure_lines)}", "red"
                is_notable = event.sandbox == "outside" or event.refusals
                if lines := sandbox_lines(event):
                    yield "\n".join(lines), "yellow" if is_notable else "dim"
                if lines := changed_files(event, self._root):
                    yield "\n".join(lines), "dim"
            case HookStarted():
                yield f"{event.shown_name}: {event.message}", "dim"
            case LengthContinued():
                pass  # The answer goes on in the same line.
            case _ if summary := summarize(event):
                yield _fitted(event, summary.text), _STYLES[summary.severity]


def _line(text: str, style: str, depth: int) -> Line:
    return Line(textwrap.indent(printable(text), "  " * depth), style)


def _fitted(event: Event, summary: str) -> str:
    """Clips what may quote a hook's flood. The answer to a command such as /help stays whole."""
    return summary if isinstance(event, Notice) and event.is_answer else clip(summary, 4000)


def _last_lines(result: ToolFinished, count: int) -> str:
    """Returns the end of a failure's output, where a test run, for one, says what matters."""
    lines = [line for line in result.shown_output.split("\n") if line.strip()]
    if result.refusals:  # They are shown apart, and would push out the command's own words.
        first_note = f"[{result.refusals[0]}]"
        own = itertools.takewhile(lambda line: line != first_note, lines)
        lines = [*own, *(line for line in lines[-1:] if not line.startswith("["))]
    return clip(
        "\n".join(lines if len(lines) <= count + 1 else ["…", *lines[-count:]]), count * 200
    )
