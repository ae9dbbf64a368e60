"""What one command does to files, as far as its arguments tell."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

NO_FILES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")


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

    def files(self, env: Mapping[str, str], *, may_have_changed: bool) -> Iterator[str]:
        """Yields the files' absolute paths. Raises UnknownFiles.

        `may_have_changed` says that an earlier command of the line may change files first.
        """
        ...


@dataclass(frozen=True)
class Effect:
    # It is known to change nothing, to run no other code and to use no network.
    is_read_only: bool = False
    # The paths of which it shows at most the name and status, as `ls` does.
    looks_at: Sequence[Path] = ()
    # The files whose content it reads.
    reads: Sequence[Path] = ()
    # For a program that we do not know: whatever its arguments may name.
    is_given: Sequence[Path] = ()
    searches: Sequence[Search] = ()
    # It may show files that are none of these.
    may_read_more: bool = False


def paths_in(folder: Path, names: Iterable[str]) -> list[Path]:
    """Returns the paths that these operands name, without those that stand for no file."""
    return [folder / name for name in names if name not in ("", "-", *NO_FILES)]
