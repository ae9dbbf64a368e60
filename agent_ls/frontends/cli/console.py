"""Writes to the terminal, so that text from a model, tool or hook cannot control it."""

import contextlib
import functools
import os
import re
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, TextIO

from agent_ls.util.system import discard_typed_input

if TYPE_CHECKING:
    from rich.console import Console

USAGE_EXIT_CODE = 2
# Escape sequences, a bare CR and direction marks could hide part of a command from its reader.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def printable(text: str) -> str:
    """Returns the text with its control characters written as visible escapes."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def write(stream: TextIO, text: str) -> None:
    """Writes and flushes the text as it is. After a closed pipe, output is discarded."""
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:  # As in `agent-ls run ... | head`. The turn still ends in good order.
        discard(stream)


def discard(stream: TextIO) -> None:
    """Sends what the stream still holds, and all that follows, nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_line(text: str) -> None:
    """Prints a line on stdout."""
    write(sys.stdout, printable(text) + "\n")


def tell(text: str, style: str = "") -> None:
    """Prints a line on stderr, with the style only if that is a terminal."""
    if sys.stderr.isatty():
        _console().print(printable(text), style=style)
    else:
        write(sys.stderr, printable(text) + "\n")


def refuse(problem: object) -> int:
    """Prints a mistake in the arguments or the settings, and returns the exit code for it."""
    tell(f"agent-ls: {problem}", "red")
    return USAGE_EXIT_CODE


def tell_diff(diff: str) -> None:
    """Prints a unified diff on stderr, in colour on a terminal."""
    for line, style in diff_lines(diff):
        tell(line, style)


def diff_lines(diff: str) -> list[tuple[str, str]]:
    """Returns each line of a unified diff with its style."""
    lines = diff.replace("\r\n", "\n").rstrip("\n").split("\n")
    return [(line, _DIFF_STYLES.get(line[:1], "")) for line in lines]


def is_attended() -> bool:
    """Returns whether somebody at a terminal can see a question and answer it."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def has_screen() -> bool:
    """Returns whether stdout is that terminal too, and it can move its cursor, as a chat needs."""
    return is_attended() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def ask(question: str) -> str:
    """Asks on stderr, and returns the line that the user types, in lower case."""
    # Keys that were pressed before the question appeared are no answer to it.
    discard_typed_input()
    write(sys.stderr, question)
    with interruptible():
        return sys.stdin.readline().strip().lower()


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Lets Ctrl+C end a blocking read. An event loop's handler would wait for Enter."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@functools.cache
def _console() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
