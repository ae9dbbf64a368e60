"""Finds the tracked paths that may have changed, with one `lstat` for each."""

import os
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.util.stamps import Stamp, is_settled, stamp_of
from agent_ls.workspace.changes.scope import CACHE_MARKERS, Scope, is_cache
from agent_ls.workspace.git.repositories import Repositories, top_of
from agent_ls.workspace.ignores import Ignores

MAX_FILES = 200_000
MAX_SCAN_SECONDS = 30

# No file has this stamp, so one that is given it is reported by the next scan.
UNSETTLED: Stamp = (0, 0, -1, 0)


@dataclass(slots=True, eq=False)
class _Folder:
    path: str
    # None if the folder is left out, and listed only for the exceptions in it.
    ignores: Ignores | None
    # None until it has been listed.
    stamp: Stamp | None = None
    files: list[str] = field(default_factory=list)
    stamps: list[Stamp | None] = field(default_factory=list)
    folders: dict[str, "_Folder"] = field(default_factory=dict)
    # The files and folders that are left out, so that no pattern is matched twice.
    left_out: set[tuple[str, bool]] = field(default_factory=set)


class Tree:
    """The tracked files and folders, as the last scan saw them.

    It reads each ignore file once. So a command cannot hide its changes by ignoring them, and
    files that it stops ignoring do not look new. When `is_outdated`, make another.
    """

    def __init__(self, scope: Scope, repositories: Repositories) -> None:
        self.scope, self._repositories = scope, repositories
        # Why each of these folders is not covered.
        self.gaps: dict[str, str] = {}
        self._given_up = {str(path) for path in scope.own_data}
        self._ignore_files: dict[str, Stamp | None] = {}
        self._has_new_ignore_file = False
        # By each repository's top folder, the files that it tracks although they are ignored.
        self._forced: dict[str, set[str]] = {}
        self._forced_folders: set[str] = set()
        self._roots = [_Folder(str(top), self._ignores_around(top)) for top in scope.folders]

    @property
    def repository_tops(self) -> list[str]:
        return list(self._forced)

    def is_outdated(self) -> bool:
        """Returns whether what Git ignores may differ by now."""
        forced_in = self._repositories.tracked_although_ignored
        return (
            self._has_new_ignore_file
            or any(_stamp(path) != stamp for path, stamp in self._ignore_files.items())
            or any(forced_in(top) != files for top, files in self._forced.items())
        )

    def scan(self) -> dict[str, Stamp | None]:
        """Returns the paths that may have changed since the last scan, and at first all of them.

        Each file that is there has its stamp. Shallow folders come first, in case a limit is met.
        """
        found: dict[str, Stamp | None] = {}
        # Files that are left out are counted apart, so that they crowd no tracked folder out.
        waiting, counts = deque(self._roots), Counter[bool]()
        deadline = time.monotonic() + MAX_SCAN_SECONDS
        while waiting:
            folder = waiting.popleft()
            if folder.path in self._given_up:
                continue
            is_left_out = folder.ignores is None
            if time.monotonic() > deadline:
                self._give_up(folder, f"a look at the files takes over {MAX_SCAN_SECONDS} s")
            elif counts[is_left_out] > MAX_FILES and folder.stamp is None:
                self._give_up(folder, f"the workspace has over {MAX_FILES:,} files")
            else:
                self._visit(folder, found)
                counts[is_left_out] += len(folder.files) + is_left_out * len(folder.left_out)
                waiting += folder.folders.values()
        return found

    def _visit(self, folder: _Folder, found: dict[str, Stamp | None]) -> None:
        try:
            if (stamp := stamp_of(os.lstat(folder.path))) != folder.stamp:
                settled = _settled(stamp)
                if folder.stamp and folder.ignores and folder not in self._roots:
                    found[folder.path] = None  # Its mode may have changed.
                self._list(folder, found)
                folder.stamp = settled
                self.gaps.pop(folder.path, None)
            stamps = _stamps(folder.files)
        except (FileNotFoundError, NotADirectoryError):
            return  # It went during this scan, and the next one sees that.
        except OSError:
            self.gaps[folder.path] = "the folder cannot be read"
            if folder.stamp is None:  # Its files would look new once it can be read.
                self._given_up.add(folder.path)
            return
        if stamps != folder.stamps:
            for index, (path, stamp) in enumerate(zip(folder.files, stamps, strict=True)):
                if stamp != folder.stamps[index]:
                    found[path], folder.stamps[index] = stamp, stamp and _settled(stamp)

    def _list(self, folder: _Folder, found: dict[str, Stamp | None]) -> None:
        with os.scandir(folder.path) as listing:
            entries = {e.name: (e.path, e.is_dir(follow_symlinks=False)) for e in listing}
        self._read_ignores(folder, set(entries))
        old_files = dict(zip(folder.files, folder.stamps, strict=True))
        old_folders, files, folders, left_out = folder.folders, {}, {}, set()
        for name, (path, is_folder) in entries.items():
            if (name, is_folder) in folder.left_out:
                left_out.add((name, is_folder))
            elif not is_folder and (path in old_files or self._tracks(folder, name, path)):
                files[path] = old_files.pop(path, UNSETTLED)
            elif is_folder and (inner := old_folders.pop(path, None) or self._new(folder, path)):
                folders[path] = inner
                if inner.stamp is None and inner.ignores and path not in self._given_up:
                    found[path] = None
            else:
                left_out.add((name, is_folder))
        found.update(dict.fromkeys(old_files))
        for gone in old_folders.values():
            self._forget(gone, found)
        folder.files, folder.stamps = list(files), list(files.values())
        folder.folders, folder.left_out = folders, left_out

    def _tracks(self, folder: _Folder, name: str, path: str) -> bool:
        if is_cache(name, is_folder=False):
            return False
        # An ignore file that ignored itself could hide a whole new folder.
        if folder.ignores and (name == ".gitignore" or not folder.ignores.match(path)):
            return True
        return self.scope.keeps(path) or any(path in files for files in self._forced.values())

    def _new(self, parent: _Folder, path: str) -> _Folder | None:
        """Returns a folder that was just found, or None if nothing in it is tracked."""
        name = os.path.basename(path)
        is_left_out = name == ".git" or is_cache(name, is_folder=True)
        if parent.ignores and not (is_left_out or parent.ignores.match(f"{path}/")):
            return _Folder(path, parent.ignores)
        leads_on = path in self._forced_folders or self.scope.leads_on(path)
        return _Folder(path, None) if leads_on else None

    def _forget(self, folder: _Folder, found: dict[str, Stamp | None]) -> None:
        """Reports all that was in a folder that is gone."""
        self._forced.pop(folder.path, None)
        if folder.path not in self._given_up:
            found.update(dict.fromkeys([folder.path, *folder.files]))
            for inner in folder.folders.values():
                self._forget(inner, found)

    def _give_up(self, folder: _Folder, reason: str) -> None:
        self._given_up.add(folder.path)
        self.gaps[folder.path] = reason

    def _read_ignores(self, folder: _Folder, names: set[str]) -> None:
        """Reads a folder's own patterns when it is first listed. Later, it only notes new ones."""
        if folder.ignores is None:
            return
        is_new_top = ".git" in names and folder.path not in self._forced
        if folder.stamp is not None:
            is_unread = os.path.join(folder.path, ".gitignore") not in self._ignore_files
            self._has_new_ignore_file |= is_new_top or (".gitignore" in names and is_unread)
        elif names & CACHE_MARKERS and folder not in self._roots:
            folder.ignores = None
        else:
            outer = self._enter_repository(folder.path) if is_new_top else folder.ignores
            folder.ignores = self._adding(outer, folder.path, list(names & {".gitignore"}))

    def _ignores_around(self, root: Path) -> Ignores:
        """Returns the patterns of a repository that the root is inside of, and not ignored by."""
        if (root / ".git").exists() or not (top := top_of(str(root))):
            return Ignores()
        ignores = self._enter_repository(top)
        for folder in reversed([f for f in root.parents if f.is_relative_to(top)]):
            ignores = self._adding(ignores, str(folder), [".gitignore"])
        return Ignores() if ignores.match(f"{root}/") else ignores

    def _enter_repository(self, top: str) -> Ignores:
        forced = self._forced[top] = self._repositories.tracked_although_ignored(top)
        self._forced_folders |= {str(folder) for path in forced for folder in Path(path).parents}
        return self._adding(Ignores(), top, self._repositories.exclude_files(top))

    def _adding(self, outer: Ignores, folder: str, names: list[str]) -> Ignores:
        for path in (os.path.join(folder, name) for name in names):
            self._ignore_files[path] = _stamp(path)
        return outer.adding(folder, names)


def _stamps(paths: list[str]) -> list[Stamp | None]:
    try:
        return list(map(stamp_of, map(os.lstat, paths)))
    except FileNotFoundError:
        return list(map(_stamp, paths))


def _stamp(path: str) -> Stamp | None:
    try:
        return stamp_of(os.lstat(path))
    except OSError:
        return None


def _settled(stamp: Stamp) -> Stamp:
    return stamp if is_settled(stamp) else UNSETTLED
