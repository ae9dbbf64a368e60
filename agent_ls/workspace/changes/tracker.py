"""Finds what changed in the workspace while a call ran."""

import contextlib
import functools
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent_ls.editor import Buffers
from agent_ls.workspace.changes.attribution import is_dated_before, own_changes
from agent_ls.workspace.changes.by_git import with_gits_own_marked
from agent_ls.workspace.changes.entry import (
    EMPTY_DIGEST,
    Change,
    Entry,
    ReadCopy,
    is_in_git_folder,
    is_same,
    read_entry,
)
from agent_ls.workspace.changes.scope import Scope
from agent_ls.workspace.changes.snapshot import Snapshot
from agent_ls.workspace.changes.store import SnapshotStore
from agent_ls.workspace.git.repositories import Head, Repositories, top_of

_COLLECT_EVERY_SECONDS = 3600


@dataclass(eq=False)
class Watch:
    """The time in which one call, or the hooks after it, may change files."""

    # None watches only `files`.
    scope: Scope | None
    # The real paths of files to watch even if the scope leaves them out.
    files: Sequence[str] = ()
    command: str = ""
    # No guard judges what it finds, so it must take no file from a call that is judged.
    is_exempt: bool = False
    # Whether the sandbox keeps the call from a path, so that a change there is the user's.
    cannot_write: Callable[[str], bool] = lambda _: False
    # When it began, in nanoseconds.
    started: int = 0
    is_over: bool = False
    # Another chat's call ran at the same time.
    is_shared: bool = False
    heads: dict[str | None, Head] = field(default_factory=dict)
    changes: dict[str, Change] = field(default_factory=dict)

    def add(self, change: Change) -> None:
        earlier = self.changes.get(change.path, change)
        self.changes[change.path] = replace(earlier, after=change.after)

    def names(self, path: str) -> bool:
        return path in self.files or os.path.basename(path) in self._words

    @functools.cached_property
    def _words(self) -> set[str]:
        return set(re.split(r"""[\s/\\"'`=<>|&;(),]+""", self.command))


@dataclass(frozen=True)
class Tracked:
    """What a watch found."""

    changes: list[Change]
    # Why each of these folders was not covered.
    gaps: Mapping[str, str]
    # Why contents could not be stored.
    failure: OSError | None = None


class ChangeTracker:
    """Compares the workspace before and after calls, for all the chats of a project.

    Its methods block, so call them in a thread. It never writes to the workspace.
    """

    def __init__(self, store: Path, repositories: Repositories, buffers: Buffers) -> None:
        self.repositories, self._buffers = repositories, buffers
        self._store = SnapshotStore(store)
        self._snapshot: Snapshot | None = None
        self._watches: list[Watch] = []
        self._lock = threading.Lock()
        self._next_collection = 0.0

    @property
    def repository_tops(self) -> list[str] | None:
        """The repositories that the last look at the workspace found, if there has been one."""
        return snapshot.tree.repository_tops if (snapshot := self._snapshot) else None

    def read(self, digest: str) -> bytes | None:
        """Returns a content that a watch has just found, unless it has no copy."""
        return self._store.read(digest)

    def begin(self, watch: Watch) -> None:
        """Starts a watch. Setting its `is_over` abandons it, even while this is at work."""
        with self._lock:
            # Not earlier, so that the order of two watches' starts is that of their first looks.
            watch.started = time.time_ns()
            self._watches = [other for other in self._watches if not other.is_over]
            if watch.scope:
                self._catch_up(watch, watch.scope)
            if watch.scope and self._snapshot:
                tops = self._snapshot.tree.repository_tops
                watch.heads = {top: self.repositories.head(top) for top in tops}
            for path in watch.files:
                watch.heads[top_of(path)] = self.repositories.head(top_of(path))
                entry = self._copy(path)
                watch.add(Change(path, entry, entry))
            for other in self._watches:
                other.is_shared = watch.is_shared = True
            self._watches.append(watch)

    def end(self, watch: Watch, hides: Callable[[Path], bool] | None) -> Tracked:
        """Returns the changes that count as the call's. `hides` tests a path by the Read rules."""
        with self._lock:
            snapshot = self._snapshot if watch.scope else None
            # A folder that was renamed has not lost its files.
            is_in_place = not watch.scope or watch.scope.folders[0].is_dir()
            if snapshot and is_in_place:
                self._update(snapshot)
            for path in watch.files if is_in_place else ():
                watch.add(Change(path, None, self._copy(path)))
            watch.is_over = True
            if changes := self._changes_of(watch):
                changes = own_changes(changes, watch.started, self._buffers, self._store)
                changes = self._with_secrets_marked(self._with_heads(changes, watch), hides)
                changes = self._with_moves_marked(changes, watch.started)
                claimed = [c for c in changes if not watch.is_exempt or watch.names(c.path)]
                with contextlib.suppress(OSError):
                    self._store.add_claims(claimed, watch.started)
            if not snapshot:
                return Tracked(changes, {})
            return Tracked(changes, dict(snapshot.tree.gaps), snapshot.failure)

    def claim(self, changes: Sequence[Change], read: ReadCopy) -> None:
        """Declares writes that we make ourselves, so that no running call is blamed for them.

        Call it both before and after the writes, since a watch can begin or end between.
        """
        if not self._store.path.exists():  # Then no process has a watch.
            return
        with contextlib.suppress(OSError):
            for entry in filter(None, (entry for change in changes for entry in change.files)):
                if (data := read(entry.digest)) is not None:
                    self._store.add({entry.digest: data})
            self._store.add_claims(changes, time.time_ns())

    @contextlib.contextmanager
    def claiming(self, paths: Sequence[Path]) -> Iterator[None]:
        """Declares whatever we write to these paths meanwhile, if a call may be running."""
        watched = [os.path.realpath(path) for path in paths] if self._store.path.exists() else []
        before = {path: self._copy(path) for path in watched}
        yield
        changes = [Change(path, entry, self._copy(path)) for path, entry in before.items()]
        self.claim([c for c in changes if not is_same(c.before, c.after)], self.read)

    def delete_store(self) -> None:
        with self._lock:
            self._snapshot = None
            self._store.close()
            self._store.path.unlink(missing_ok=True)

    def _catch_up(self, watch: Watch, scope: Scope) -> None:
        """Brings the snapshot up to date, or takes a new one if other files are to be tracked."""
        snapshot = self._snapshot
        if snapshot and any(other.scope for other in self._watches):
            self._update(snapshot)  # Their changes must be measured against the same files.
            return
        if snapshot and snapshot.tree.scope == scope and not snapshot.failure:
            self._update(snapshot)
            if not snapshot.is_outdated():
                self._collect_garbage()
                return
        self._snapshot, snapshot = None, Snapshot(scope, self.repositories, self._store)
        snapshot.update(is_cancelled=lambda: watch.is_over)
        self._snapshot = None if watch.is_over else snapshot
        self._collect_garbage()

    def _update(self, snapshot: Snapshot) -> None:
        for change in snapshot.update():
            for watch in self._watches:
                if watch.scope and not watch.is_over:
                    watch.add(change)

    def _changes_of(self, watch: Watch) -> list[Change]:
        """Returns a watch's changes, less the files that are left to another running command."""
        others = [other for other in self._watches if other.scope and not other.is_over]
        gives_way = watch.is_exempt and not all(other.is_exempt for other in others)
        return [
            change
            for path, change in sorted(watch.changes.items())
            if not (is_same(change.before, change.after) or watch.cannot_write(path))
            and (watch.names(path) or not (gives_way or any(other.names(path) for other in others)))
        ]

    def _with_heads(self, changes: Sequence[Change], watch: Watch) -> list[Change]:
        """Returns the changes, each with its repository's commit, and marked if Git made it."""
        top_in = functools.cache(lambda folder: top_of(os.path.join(folder, "_")))
        by_top: dict[str | None, list[Change]] = {}
        for change in changes:
            top = top_in(os.path.dirname(change.path))
            head = watch.heads.get(top, Head()).commit
            by_top.setdefault(top, []).append(replace(change, head=head))
        marked = by_top.pop(None, [])
        for top, own in by_top.items():
            ids = self.repositories.changed_by_moving(top or "", watch.heads.get(top, Head()))
            marked += with_gits_own_marked(own, ids, self.read)
        return sorted(marked, key=lambda change: change.path)

    def _with_secrets_marked(
        self, changes: list[Change], hides: Callable[[Path], bool] | None
    ) -> list[Change]:
        """Marks each change to a file that the rules hide, and to an exact copy of one."""
        if not hides:
            return changes
        states = [(c.path, entry.digest) for c in changes for entry in c.files if entry]
        if self._snapshot:
            states += self._snapshot.paths_with({digest for _, digest in states} - {EMPTY_DIGEST})
        paths = {path for path in {path for path, _ in states} if hides(Path(path))}
        digests = {digest for path, digest in states if path in paths} - {EMPTY_DIGEST}
        hidden = paths | {path for path, digest in states if digest in digests}
        return [replace(change, is_hidden=change.path in hidden) for change in changes]

    def _with_moves_marked(self, changes: list[Change], started: int) -> list[Change]:
        """Marks each new file that has an old date, unless a tracked file had the same content."""
        old = {
            change.path: change.after.digest
            for change in changes
            if change.kind == "created" and change.after and change.is_of_a_file
            if is_dated_before(change.path, started)
        }
        if not (old and self._snapshot):
            return changes
        known = {EMPTY_DIGEST, *(change.before.digest for change in changes if change.before)}
        known |= {d for path, d in self._snapshot.paths_with({*old.values()}) if path not in old}
        # Undo cannot take the rest of a repository back to where it was.
        moved = {path for path, d in old.items() if d not in known or is_in_git_folder(path)}
        return [replace(change, is_moved_in=change.path in moved) for change in changes]

    def _copy(self, path: str) -> Entry | None:
        entry = None
        with contextlib.suppress(OSError):
            entry, data = read_entry(path)
            if entry and data is not None:
                self._store.add({entry.digest: data})
        return entry

    def _collect_garbage(self) -> None:
        if time.monotonic() >= self._next_collection:
            self._next_collection = time.monotonic() + _COLLECT_EVERY_SECONDS
            with contextlib.suppress(OSError):
                self._store.collect_garbage()
