"""The structured results of tools, beside their text.

Dialects build their `tool_response` from these.
"""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CommandRan:
    """A command's exit code and output."""

    # None if it did not exit by itself, as after a timeout.
    exit_code: int | None
    stdout: str
    stderr: str


@dataclass(frozen=True)
class FileRead:
    """The lines that were read from a file."""

    path: Path
    text: str
    first_line: int
    line_count: int
    total_lines: int


@dataclass(frozen=True)
class FileChange:
    """A file's whole text before and after an edit."""

    path: Path
    # The path as the user is shown it.
    name: str
    # None for a new file.
    old: str | None
    new: str


@dataclass(frozen=True)
class Matches:
    """The files that a search or a listing returned."""

    names: tuple[str, ...]
    is_truncated: bool


@dataclass(frozen=True)
class Fetched:
    """A fetched web page's address and size."""

    url: str
    size: int


Facts = CommandRan | FileRead | FileChange | Matches | Fetched
