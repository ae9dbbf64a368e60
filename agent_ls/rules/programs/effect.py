"""What one command does to files, as far as its arguments tell."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Protocol

from agent_ls.util.paths import native

NO_FILES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")


class Changes(IntEnum):
    """What a command may change. Each value includes those before it."""

    NONE = 0
    FILES = 1
    GIT_INDEX = 2  # Git may start to track more files.


class UnknownFiles(Exception):
    """It cannot be found out which files a command reads."""


class Search(Protocol):
    """The files that a command finds by itself and then reads, as `grep -r` does."""

    @property
    def follows_links(self) -> bool:
        """Whether a link can lead it out of the folders that it was given."""
        ...

    @property
    def runs_in(self) -> Path | None:
        """The folder in which `files` starts a program, which may obey that folder's settings."""
        ...

    def files(self, root: Path, env: Mapping[str, str], earlier_changes: Changes) -> Iterator[str]:
        """Yields the files' absolute paths. `root` is the project's. Raises UnknownFiles."""
        ...


@dataclass(frozen=True)
class Effect:
    """What one command does to files. By default, it may change anything."""

    # It is known to change nothing, to run no other code and to use no network.
    is_read_only: bool = False
    # The paths of which it shows at most the name and status, as `ls` does.
    looks_at: Sequence[Path] = ()
    # The files whose content it reads.
    reads: Sequence[Path] = ()
    # For a program that we do not know: whatever its arguments may name.
    mentions: Sequence[Path] = ()
    searches: Sequence[Search] = ()
    # It may show files that are none of these.
    may_read_more: bool = False


def combined(effects: Sequence[Effect]) -> Effect:
    """Returns the effect of doing all of these."""
    return Effect(
        all(effect.is_read_only for effect in effects),
        [path for effect in effects for path in effect.looks_at],
        [path for effect in effects for path in effect.reads],
        [path for effect in effects for path in effect.mentions],
        [search for effect in effects for search in effect.searches],
        any(effect.may_read_more for effect in effects),
    )


def paths_in(folder: Path, names: Iterable[str]) -> list[Path]:
    """Returns the paths that these operands name, without those that stand for no file."""
    return [folder / native(name) for name in names if name not in ("", "-", *NO_FILES)]
