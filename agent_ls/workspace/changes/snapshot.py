"""The state of every tracked path, with a copy of each file's content."""

import contextlib
import os
import time
from collections.abc import Callable, Mapping

from agent_ls.util.stamps import Stamp, is_settled
from agent_ls.workspace.changes.entry import (
    MAX_COPIED_BYTES,
    Change,
    Entry,
    is_real,
    is_same,
    read_entry,
    stamp_text,
)
from agent_ls.workspace.changes.scope import Scope
from agent_ls.workspace.changes.store import Index, SnapshotStore
from agent_ls.workspace.changes.tree import UNSETTLED, Tree
from agent_ls.workspace.git.repositories import Repositories

# For one update, of which the first is by far the largest.
MAX_TOTAL_BYTES = 1_000_000_000
MAX_COPY_SECONDS = 60
_BATCH_BYTES = 8_000_000


class Snapshot:
    """Follows the workspace from one update to the next. Its methods block."""

    def __init__(self, scope: Scope, repositories: Repositories, store: SnapshotStore) -> None:
        self.tree, self._store = Tree(scope, repositories), store
        self._entries: dict[str, Entry] = {}
        self._is_first, self._generation = True, 0
        # Why some copies could not be stored. The next call then takes a new snapshot.
        self.failure: OSError | None = None

    def update(self, is_cancelled: Callable[[], bool] = lambda: False) -> list[Change]:
        """Returns what has changed since the last update, and at first nothing.

        Once `is_cancelled`, it stops early, and the snapshot is of no further use.
        """
        found, stored = self.tree.scan(), {}
        if self._is_first:
            with contextlib.suppress(OSError):  # Every file is then read again.
                stored = self._store.load_index()
        read = self._read(found, stored, is_cancelled)
        changes = []
        for path, entry in read.items():
            old, stamp = self._entries.pop(path, None), found[path]
            if entry:
                self._entries[path] = entry
            is_first_copy = old and stamp and old.digest == stamp_text(stamp)
            if not (self._is_first or is_first_copy or is_same(old, entry)):
                changes.append(Change(path, old, entry))
        if self._is_first:
            self._is_first, self._generation = False, self._store.generation
        return changes

    def is_outdated(self) -> bool:
        """Returns whether its copies may be lost, or other files are to be tracked by now."""
        is_stored = self._store.path.exists() and self._store.generation == self._generation
        return bool(self.failure) or not is_stored or self.tree.is_outdated()

    def paths_with(self, digests: set[str]) -> list[tuple[str, str]]:
        """Returns each file that has one of these contents, with its digest."""
        return [(path, e.digest) for path, e in self._entries.items() if e.digest in digests]

    def _read(
        self, found: Mapping[str, Stamp | None], stored: Index, is_cancelled: Callable[[], bool]
    ) -> dict[str, Entry | None]:
        """Returns the entry of each path, and stores the contents that are new."""
        entries: dict[str, Entry | None] = {}
        contents: dict[str, bytes] = {}
        to_index: Index = {}
        total = pending = 0
        deadline = time.monotonic() + MAX_COPY_SECONDS
        # Small files first, so that a limit leaves out media and not source code.
        for path, stamp in sorted(found.items(), key=lambda item: (item[1] or UNSETTLED)[2]):
            if is_cancelled():
                return entries
            size = stamp[2] if stamp and stamp[2] <= MAX_COPIED_BYTES else 0
            total += size
            # A folder that is gone may have a link in its place, which leads to other files.
            if not (stamp or is_real(os.path.dirname(path))):
                entries[path] = None
                continue
            if stamp and path in stored and stored[path][0] == stamp_text(stamp):
                entries[path] = stored[path][1]
                continue
            has_room = total <= MAX_TOTAL_BYTES and time.monotonic() < deadline
            was_settled = stamp and is_settled(stamp)
            try:
                entry, data = read_entry(path, MAX_COPIED_BYTES if has_room else 0)
            except OSError:
                entry, data = stamp and Entry("file", stamp_text(stamp)), None
            entries[path] = entry
            if entry and data is not None:
                contents[entry.digest], pending = data, pending + size
                # The index has no inodes, so a hard-linked file is read again after a restart.
                is_reusable = was_settled and not entry.inode
                to_index[path] = stamp_text(stamp) if stamp and is_reusable else "", entry
            if pending > _BATCH_BYTES:
                self._save(contents, to_index, [])
                contents, to_index, pending = {}, {}, 0
        gone = [path for path in (*stored, *entries) if not entries.get(path)]
        if to_index or gone:
            self._save(contents, to_index, gone)
        return entries

    def _save(self, contents: Mapping[str, bytes], to_index: Index, gone: list[str]) -> None:
        try:
            self._store.add(contents)
            self._store.update_index(to_index, gone)
        except OSError as error:
            self.failure = error
