"""What is wrong in a settings file, and where. The chat and the editor both show these."""

from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from agent_ls.util.text import closest, did_you_mean, explain_problem

# Keys and indexes, from the top of the file.
KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Fix:
    """A change that an editor can offer for a finding."""

    title: str
    # It replaces the text that the finding points at. With `key`, it is that key's value, and
    # a dot in `key` leads into a new object.
    value: str | float | bool = ""
    key: str | None = None
    # Or the key that the finding points at is removed, with its value.
    removes_key: bool = False
    # Or this script gets its run bit and plain line endings.
    script: Path | None = None
    # With `script`: that file is created with this text.
    starter: str | None = None


@dataclass(frozen=True)
class Finding:
    """One problem in a settings file, with where it is."""

    severity: Literal["error", "warning", "hint"]
    message: str
    key_path: KeyPath = ()
    _: KW_ONLY
    # It is about the key, and not its value.
    is_on_key: bool = False
    # The part of a string that it is about.
    within: str = ""
    # Where a syntax error or an invalid byte is. Both count from 1.
    line_and_column: tuple[int, int] | None = None
    fix: Fix | None = None
    # A less likely one, which is offered after `fix`.
    other_fix: Fix | None = None
    # Whether a turn must ask before going on: because a guard may be hidden, or because a value
    # is bad, which matters only if the file's powers are in force.
    stops: Literal["always", "if in force"] | None = None

    @property
    def fixes(self) -> list[Fix]:
        return [fix for fix in (self.fix, self.other_fix) if fix]


def change_to(word: str | None) -> Fix | None:
    """Returns the fix that puts this word in, if there is a word."""
    return Fix(f'Change to "{word}"', word) if word else None


def unknown_key(key_path: KeyPath, known: Collection[str], what: str) -> Finding:
    """Returns a warning with the message `what`, which suggests the closest known key."""
    key = str(key_path[-1])
    fix = change_to(closest(key, known))
    return Finding("warning", what + did_you_mean(key, known), key_path, is_on_key=True, fix=fix)


def invalid(error: ValidationError, under: KeyPath) -> Iterator[tuple[KeyPath, str, Fix | None]]:
    """Yields the key path, message and fix of each problem in a value that is at `under`."""
    for problem in error.errors():
        key_path = (*under, *problem["loc"])
        choices = str(problem.get("ctx", {}).get("expected", "")).split("'")[1::2]
        fix = change_to(closest(str(problem["input"]), choices, 0.6)) if choices else None
        yield key_path, explain_problem(problem), fix


def written(key_path: KeyPath) -> str:
    """Returns a key path as people write it, such as `hooks.Stop[0]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in key_path)
    return "".join(steps).removeprefix(".")
