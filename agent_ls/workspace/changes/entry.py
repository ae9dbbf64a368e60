"""What is at a path, and a change from one such state to another."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from agent_ls.protocol.events import ChangeKind
from agent_ls.util.stamps import Stamp, stamp_of
from agent_ls.util.system import comparable

MAX_COPIED_BYTES = 20_000_000
# All empty files share it, so it is no sign that one was copied or moved from another.
EMPTY_DIGEST = hashlib.sha256(b"").hexdigest()

# Returns the content that has this digest, or None if there is no copy of it.
ReadCopy = Callable[[str], bytes | None]


@dataclass(frozen=True, slots=True)
class Entry:
    """A file, link or folder at one moment. A link's content is its target."""

    kind: Literal["file", "link", "folder"]
    # The SHA-256 of the content, or "" for a folder. Without a copy, it is the `stamp_text`.
    digest: str
    # The permission bits. None if they do not matter, or are not known.
    mode: int | None = None
    # Only for a file that has other hard links.
    inode: int | None = None

    @property
    def is_copied(self) -> bool:
        return not self.digest.startswith("?")


@dataclass(frozen=True)
class Change:
    """One path going from one state to another. None stands for nothing being there."""

    path: str
    before: Entry | None
    after: Entry | None
    # The commit that its repository was at before, or "" for none. None if that is not known.
    head: str | None = None
    # Git made it, by moving between commits or by setting up a repository or a branch.
    is_by_git: bool = False
    # A `Read` rule keeps its content from being shown.
    is_hidden: bool = False
    # The file came from where nothing is tracked, so it may be the only copy.
    is_moved_in: bool = False

    @property
    def files(self) -> tuple[Entry | None, Entry | None]:
        """Both states, with a folder counting as no file."""
        before, after = (e if e and e.kind != "folder" else None for e in (self.before, self.after))
        return before, after

    @property
    def is_of_a_file(self) -> bool:
        return any(self.files)

    @property
    def kind(self) -> ChangeKind:
        before, after = self.files
        return "created" if not before else "modified" if after else "deleted"

    def inverted(self) -> "Change":
        return replace(self, before=self.after, after=self.before)


def inverse(changes: Iterable[Change]) -> list[Change]:
    """Returns the changes that take these back."""
    return [change.inverted() for change in changes][::-1]


def by_path(changes: Iterable[Change]) -> dict[str, list[Change]]:
    grouped: dict[str, list[Change]] = {}
    for change in changes:
        grouped.setdefault(change.path, []).append(change)
    return grouped


def has_same_content(one: Entry | None, other: Entry | None) -> bool:
    return (one.kind, one.digest) == (other.kind, other.digest) if one and other else one is other


def is_same(one: Entry | None, other: Entry | None) -> bool:
    """Returns whether the content is the same, and the mode too where both are known."""
    modes = {entry.mode for entry in (one, other) if entry} - {None}
    return has_same_content(one, other) and len(modes) < 2


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def stamp_text(stamp: Stamp) -> str:
    return "?{}-{}-{}-{}".format(*stamp)


def is_real(folder: str) -> bool:
    """Returns whether no link is on the way to the folder."""
    return comparable(os.path.realpath(folder)) == comparable(folder)


def is_in_git_folder(path: str) -> bool:
    return ".git" in Path(path).parts


def read_entry(path: str, max_bytes: int = MAX_COPIED_BYTES) -> tuple[Entry | None, bytes | None]:
    """Returns what is at the path, and its content unless that is too large or unreadable.

    A pipe, socket or device counts as nothing. Raises OSError if the path cannot be looked at.
    """
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None, None
    mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISDIR(status.st_mode):
        return Entry("folder", "", mode), None
    if stat.S_ISLNK(status.st_mode):
        target = os.fsencode(os.readlink(path))
        return Entry("link", digest_of(target)), target
    if not stat.S_ISREG(status.st_mode):
        return None, None
    inode = status.st_ino if status.st_nlink > 1 else None
    if status.st_size <= max_bytes and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            data = file.read()
        return Entry("file", digest_of(data), mode, inode), data
    return Entry("file", stamp_text(stamp_of(status)), mode, inode), None
