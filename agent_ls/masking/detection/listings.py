"""Finds the files that match globs, and lists a folder again only when it has changed."""

import os
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.masking.detection.globs import Glob
from agent_ls.util.stamps import Stamp, is_settled, stamp_of

MAX_FOLDERS = 10_000
_SKIPPED = re.compile(
    r"\.(?:git|hg|svn|jj|(?:\w+_)?cache|hypothesis|[tn]ox|gradle|next|nuxt|turbo|yarn|pnpm-store)"
    r"|node_modules|bower_components|site-packages|__pycache__"
)
# A folder with one of these is a virtualenv, a conda environment or a cache.
_MARKERS = frozenset(("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"))


@dataclass(frozen=True)
class _Listing:
    # None if the folder could change again without a change to this.
    stamp: Stamp | None
    folders: list[str]
    files: list[Path]


class FileFinder:
    """Finds the matching files below one folder. It lives as long as its globs are in force."""

    def __init__(self, top: Path, globs: Sequence[Glob], depth: int | None) -> None:
        self.top = top
        self._globs = globs
        self._depth = depth
        self._listings: dict[str, _Listing] = {}
        self._found: tuple[list[Path], bool] | None = None

    def find(self) -> tuple[list[Path], bool]:
        """Returns the files, and whether all folders were searched. The nearest come first."""
        if not (self._found and self._is_unchanged()):
            self._found = self._walk()
        return self._found

    def _is_unchanged(self) -> bool:
        try:
            return all(
                stamp_of(os.stat(folder)) == known.stamp for folder, known in self._listings.items()
            )
        except OSError:
            return False

    def _walk(self) -> tuple[list[Path], bool]:
        listings: dict[str, _Listing] = {}
        files: list[Path] = []
        waiting = deque([(str(self.top), 0)])
        while waiting and len(listings) < MAX_FOLDERS:
            folder, depth = waiting.popleft()
            try:
                listing = listings[folder] = self._listing(folder, is_top=depth == 0)
            except OSError:
                # It is not there, or the agent's tools cannot list it either. That can change.
                listings[folder] = _Listing(None, [], [])
                continue
            files += listing.files
            if listing.folders and depth != self._depth:
                waiting.extend((inner, depth + 1) for inner in listing.folders)
        self._listings = listings
        return files, not waiting

    def _listing(self, folder: str, *, is_top: bool) -> _Listing:
        stamp, known = stamp_of(os.stat(folder)), self._listings.get(folder)
        if known and known.stamp == stamp:
            return known
        if not is_settled(stamp):
            stamp = None
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        if not is_top and any(entry.name in _MARKERS for entry in entries):
            return _Listing(stamp, [], [])
        folders, files = [], []
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not _SKIPPED.fullmatch(entry.name):
                    folders.append(entry.path)
            elif self._matches(entry):
                files.append(Path(entry.path))
        return _Listing(stamp, folders, files)

    def _matches(self, entry: os.DirEntry[str]) -> bool:
        return any(
            glob.matches(Path(entry.path)) if glob.base else glob.pattern.match(entry.name)
            for glob in self._globs
        )
