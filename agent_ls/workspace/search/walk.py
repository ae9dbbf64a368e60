"""Lists a tree in the order of its names, with what it passes over."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from agent_ls.util.files import read_bytes
from agent_ls.workspace.ignores import SEARCH_IGNORE_FILES, Ignores
from agent_ls.workspace.search.query import Record

# The weakest comes first.
IGNORE_FILES = (".gitignore", *SEARCH_IGNORE_FILES)


class Walk:
    """One walk of a folder. It enters no ignored folder, no link and no `.git`."""

    def __init__(
        self, top: Path, global_ignore_file: str, *, no_ignore: bool, root: str = ""
    ) -> None:
        """`root` is the workspace's folder that holds `top`, if there is one."""
        self._top, self._global_ignore_file = os.path.join(top, ""), global_ignore_file
        self._outer = Ignores() if no_ignore else self._around(top, root)
        # Whoever names an ignored folder means all of it, such as the dist/ of a dependency.
        self._ignores_nothing = no_ignore or self._outer.match(self._top)

    def __iter__(self) -> Iterator[Record]:
        # A stack, since a tree can be deeper than Python's recursion.
        stack = [self._entries("", Ignores() if self._ignores_nothing else self._outer)]
        while stack:
            for record in stack[-1]:
                if record.kind == "folder":
                    yield Record("folder", record.name)
                    stack.append(self._entries(record.name, record.detail))
                    break
                yield record
            else:
                stack.pop()

    def _entries(self, folder: str, ignores: Ignores) -> Iterator[Record]:
        """Yields what is directly in a folder. A folder in it has its ignores as the detail."""
        path = self._top + folder
        try:
            with os.scandir(path) as listed:
                entries = {
                    f"{entry.name}/" if entry.is_dir(follow_symlinks=False) else entry.name: entry
                    for entry in listed
                }
        except OSError:
            yield Record("unreadable", folder or "./")
            return
        is_repository = any([entries.pop(".git/", None), entries.pop(".git", None)])
        if not self._ignores_nothing:
            ignores = self._of_repository(path) if is_repository else ignores
            ignores = ignores.adding(path, [name for name in IGNORE_FILES if name in entries])
        for name, entry in sorted(entries.items()):
            if ignores.tests and ignores.match(path + name):
                yield Record("ignored", folder + name)
            elif entry.is_file(follow_symlinks=False):
                yield Record("file", folder + name)
            elif name.endswith("/"):
                yield Record("folder", folder + name, ignores)
            elif entry.is_symlink() and os.path.exists(entry):
                yield Record("link", folder + name + ("/" if os.path.isdir(entry) else ""))

    def _around(self, top: Path, root: str) -> Ignores:
        """Returns the patterns of the folders above, as far up as the repository goes."""
        repository = next((f for f in (top, *top.parents) if os.path.exists(f / ".git")), None)
        ignores = self._of_repository(str(repository or top))
        for folder in [*reversed(top.parents), top]:
            # A repository of dotfiles can ignore a whole project, whose own patterns still count.
            if str(folder) == root and ignores.match(os.path.join(folder, "")):
                ignores = Ignores()
            if folder != top and (not repository or folder.is_relative_to(repository)):
                ignores = ignores.adding(str(folder), IGNORE_FILES)
        return ignores

    def _of_repository(self, top: str) -> Ignores:
        # In a worktree or submodule, files lead to the repository's data.
        data = _followed(os.path.join(top, ".git"), top) or os.path.join(top, ".git")
        shared = _followed(os.path.join(data, "commondir"), data) or data
        return Ignores().adding(
            top, [self._global_ignore_file, os.path.join(shared, "info/exclude")]
        )


def _followed(pointer: str, start: str) -> str | None:
    """Returns the folder that one of Git's files names, if it is such a file."""
    with contextlib.suppress(OSError):
        name = os.fsdecode(read_bytes(Path(pointer), 4096)).removeprefix("gitdir:").strip()
        return None if "\0" in name else os.path.join(start, name)
    return None
