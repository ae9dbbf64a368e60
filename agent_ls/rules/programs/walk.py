"""Lists the files under a folder that a recursive command would read."""

import collections
import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.programs.effect import UnknownFiles

MAX_WALKED_ENTRIES = 200_000


def _any_name(name: str) -> bool:
    return True


@dataclass(frozen=True)
class Walk:
    """A `Search` that we can do ourselves, since only the names of files and folders steer it."""

    top: Path
    follows_links: bool
    keeps_file: Callable[[str], bool] = _any_name
    enters_folder: Callable[[str], bool] = _any_name
    # The names go through xargs, which takes one with a space for two.
    is_split: bool = False
    runs_in: None = None

    def files(self, env: Mapping[str, str], *, may_have_changed: bool) -> Iterator[str]:
        """Yields each file, the nearest first. A link's target follows the link."""
        tops = dict.fromkeys((os.path.normpath(self.top), os.path.realpath(self.top)))
        folders, seen, count = collections.deque(tops), set(tops), 0
        while folders:
            for entry in _entries(folders.popleft()):
                if (count := count + 1) > MAX_WALKED_ENTRIES:
                    raise UnknownFiles
                is_link = entry.is_symlink()
                if is_link and not self.follows_links:
                    continue
                target = os.path.realpath(entry.path) if is_link else entry.path
                if not (os.path.isdir(target) if is_link else entry.is_dir()):
                    if self.keeps_file(entry.name):
                        self._check_split(entry.path)
                        yield from dict.fromkeys((entry.path, target))
                elif self.enters_folder(entry.name) and target not in seen:
                    seen.add(target)
                    folders.append(target)

    def _check_split(self, path: str) -> None:
        below_top = os.path.relpath(path, self.top) if self.is_split else ""
        if re.search(r"[\s'\"\\]", below_top.replace(os.sep, "/")):
            raise UnknownFiles


def name_test(glob: str, *, ignores_case: bool = False) -> Callable[[str], bool]:
    """Returns a test of a file's name against a glob, as grep and find match it."""
    from wcmatch import fnmatch

    case = fnmatch.IGNORECASE if ignores_case else fnmatch.CASE
    return fnmatch.compile(glob, flags=fnmatch.DOTMATCH | case).match


def _entries(folder: str) -> list[os.DirEntry[str]]:
    # What we may not list, the command may not either.
    with contextlib.suppress(OSError, ValueError), os.scandir(folder) as entries:
        return list(entries)
    return []
