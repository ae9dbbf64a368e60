"""Recognises what Git itself writes when it sets up a repository, a worktree or a branch."""

import re
from collections.abc import Iterator
from pathlib import Path

from agent_ls.workspace.changes.entry import Change, ReadCopy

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


def is_routine_setup(change: Change, read: ReadCopy) -> bool:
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
