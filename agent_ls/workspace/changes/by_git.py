"""Recognises the changes that Git itself makes, as it moves between commits or sets things up."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from agent_ls.workspace.changes.entry import Change, Entry, ReadCopy

# None of these keys names a program or another file to read.
_VALUE = r" = [^\\]*"
_OF_ANY_REPOSITORY = re.compile(
    rf'(\[branch "[^"\\]*"\] (remote|merge|rebase)|\[user\] (name|email)){_VALUE}'
)
_OF_A_NEW_REPOSITORY = re.compile(
    r"(\[core\] (repositoryformatversion|filemode|bare|logallrefupdates|symlinks|ignorecase"
    rf'|precomposeunicode)|\[remote "[^"\\]*"\] (url|fetch|tagopt)){_VALUE}'
)
_POINTER = re.compile(rb"gitdir: .*/\.git/(worktrees|modules)/.+\n")


def with_gits_own_marked(
    changes: Sequence[Change], ids: Mapping[str, tuple[str, str]], read: ReadCopy
) -> list[Change]:
    """Returns one repository's changes, with `is_by_git` set on those that Git made.

    `ids` has the old and new object id of each file that a move of HEAD has changed.
    """
    own = {
        change.path
        for change in changes
        if _is_routine_setup(change, read)
        or (
            change.path in ids
            and all(map(_is_object, change.files, ids[change.path], (read, read)))
        )
    }
    folders = {str(folder) for path in own for folder in Path(path).parents}
    return [
        replace(change, is_by_git=change.path in (own if change.is_of_a_file else folders))
        for change in changes
    ]


def _is_object(entry: Entry | None, object_id: str, read: ReadCopy) -> bool:
    """Returns whether a file has the content of Git's object. An id of zeros is no file."""
    if not (entry and object_id.strip("0")):
        return not (entry or object_id.strip("0"))
    if (data := read(entry.digest)) is None:
        return False
    algorithm = "sha1" if len(object_id) == 40 else "sha256"
    pointer = "version https://git-lfs.github.com/spec/v1\n"
    pointer += f"oid sha256:{entry.digest}\nsize {len(data)}\n"
    # Git stores other bytes under `autocrlf` and LFS.
    return any(
        hashlib.new(algorithm, b"blob %d\0%b" % (len(stored), stored)).hexdigest() == object_id
        for stored in (data, data.replace(b"\r\n", b"\n"), pointer.encode())
    )


def _is_routine_setup(change: Change, read: ReadCopy) -> bool:
    """Returns whether the change is that of `git init`, `clone`, `push -u` or a new author."""
    (before, after), parts = change.files, Path(change.path).parts
    if not (after and after.kind == "file" and ".git" in parts[-2:]):
        return False
    old, new = read(before.digest) if before else b"", read(after.digest)
    if old is None or new is None:
        return False
    if parts[-1] == ".git":
        return not before and bool(_POINTER.fullmatch(new))
    return parts[-1] == "config" and all(
        _OF_ANY_REPOSITORY.fullmatch(line) or (not before and _OF_A_NEW_REPOSITORY.fullmatch(line))
        for line in set(_settings(old)) ^ set(_settings(new))
    )


def _settings(config: bytes) -> Iterator[str]:
    """Yields each line of a config file after its section's header."""
    section = ""
    for line in map(str.strip, config.decode(errors="replace").split("\n")):
        if re.fullmatch(r"\[[^\]]*\]", line):
            section = line
        elif line:
            yield f"{section} {line}"
