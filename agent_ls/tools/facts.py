"""What a tool found out, beside its text. Dialects build their `tool_response` from these."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CommandRan:
    # None if it was ended.
    exit_code: int | None
    stdout: str
    stderr: str


@dataclass(frozen=True)
class FileRead:
    path: Path
    text: str
    first_line: int
    line_count: int
    total_lines: int


@dataclass(frozen=True)
class FileChange:
    path: Path
    # The path as the user is shown it.
    name: str
    # None for a new file.
    old: str | None
    new: str


@dataclass(frozen=True)
class Matches:
    names: tuple[str, ...]
    is_truncated: bool


@dataclass(frozen=True)
class Fetched:
    url: str
    size: int


Facts = CommandRan | FileRead | FileChange | Matches | Fetched
