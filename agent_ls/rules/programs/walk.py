"""Lists the files under a folder that a recursive command would read."""

import collections
import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.programs.effect import Changes, UnknownFiles

MAX_WALKED_ENTRIES = 200_000


def _any_path(path: str) -> bool:
    return True


@dataclass(frozen=True)
class Walk:
    """A `Search` that we can do ourselves, since only the names of files and folders steer it."""

    top: Path
    follows_links: bool
    # Both get the path below the top, with slashes.
    keeps_file: Callable[[str], bool] = _any_path
    enters_folder: Callable[[str], bool] = _any_path
    # If not, only a link to a file is followed.
    follows_folder_links: bool = True
    # The names go through xargs, which takes one with a space for two.
    is_split: bool = False
    runs_in: None = None

    def files(self, root: Path, env: Mapping[str, str], earlier_changes: Changes) -> Iterator[str]:
        """Yields each file, the nearest first. A link's target follows the link."""
        tops = dict.fromkeys((os.path.normpath(self.top), os.path.realpath(self.top)))
        folders, seen, count = collections.deque((top, "") for top in tops), set(tops), 0
        while folders:
            folder, start = folders.popleft()
            for entry in _entries(folder):
                if (count := count + 1) > MAX_WALKED_ENTRIES:
                    raise UnknownFiles
                is_link, below = entry.is_symlink(), start + entry.name
                if is_link and not self.follows_links:
                    continue
                target = os.path.realpath(entry.path) if is_link else entry.path
                is_followed = is_link and self.follows_folder_links
                if os.path.isdir(target) if is_followed else entry.is_dir(follow_symlinks=False):
                    if self.enters_folder(below) and target not in seen:
                        seen.add(target)
                        folders.append((target, f"{below}/"))
                elif self.keeps_file(below):
                    if self.is_split and is_split_by_xargs(below):
                        raise UnknownFiles
                    yield from dict.fromkeys((entry.path, target))


def is_split_by_xargs(path: str) -> bool:
    """Returns whether xargs, without `-0`, would take the path for other names."""
    return bool(re.search(r"[\s'\"\\]", path))


@functools.lru_cache(maxsize=256)
def name_test(glob: str, *, ignores_case: bool = False) -> Callable[[str], bool]:
    """Returns a test of a path's last name against a glob, as grep and find match it."""
    from wcmatch import fnmatch

    case = fnmatch.IGNORECASE if ignores_case else fnmatch.CASE
    pattern = fnmatch.compile(glob, flags=fnmatch.DOTMATCH | case)
    return lambda path: pattern.match(path.rpartition("/")[2])


def _entries(folder: str) -> list[os.DirEntry[str]]:
    # What we may not list, the command may not either.
    with contextlib.suppress(OSError, ValueError), os.scandir(folder) as entries:
        return list(entries)
    return []
