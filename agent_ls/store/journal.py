"""Records a session's changes to files, with the copies that undo needs."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path

from agent_ls.protocol.events import MAX_LISTED_FILES, FilesChanged, NetChange
from agent_ls.store.log import SessionLog
from agent_ls.workspace.changes.contents import texts_of
from agent_ls.workspace.changes.copies import Copies
from agent_ls.workspace.changes.entry import Change, Entry, by_path, inverse, is_same, read_entry
from agent_ls.workspace.changes.steps import Conflict, state_after
from agent_ls.workspace.changes.tracker import ChangeTracker
from agent_ls.workspace.git.repositories import top_of


class UndoJournal:
    """Adds a session's changes to its log. Undo reads only that, so it works after a restart."""

    def __init__(self, log: SessionLog, tracker: ChangeTracker) -> None:
        self._log, self._tracker = log, tracker
        self.copies = Copies(log.folder / "undo", tracker.read)
        self._of_this_turn: list[Change] = []

    @contextlib.asynccontextmanager
    async def writing(self, path: Path, old: bytes | None, new: bytes) -> AsyncIterator[None]:
        """Records a write before it happens, so that no crash leaves one that cannot be undone."""
        changes = await asyncio.to_thread(self._prepare_write, os.path.realpath(path), old, new)
        self._log.add_changes(changes)
        yield
        self._of_this_turn += changes
        await asyncio.to_thread(self._tracker.claim, changes, self.copies.read)

    def keep_copies(self, changes: Sequence[Change]) -> None:
        """Copies both sides of what the tracker found. Raises OSError. Call it in a thread."""
        for entry in filter(None, (entry for change in changes for entry in change.files)):
            if (data := self._tracker.read(entry.digest)) is not None:
                self.copies.save(data)

    def add(self, changes: Sequence[Change]) -> None:
        """Records changes that have been made."""
        self._log.add_past_changes(changes)
        self._of_this_turn += changes

    def folders_made_for(self, changes: Sequence[Change]) -> list[Change]:
        """Returns this turn's creations of the folders that hold these files."""
        parents = {str(folder) for change in changes for folder in Path(change.path).parents}
        return [c for c in self._of_this_turn if c.path in parents and c.before is None]

    @property
    def has_turn_written(self) -> bool:
        return bool(self._of_this_turn)

    async def end_turn(self) -> FilesChanged:
        """Returns the net difference of the turn that is ending."""
        changes, self._of_this_turn = self._of_this_turn, []
        return await asyncio.to_thread(self._summarize, changes)

    def _net_change(self, steps: Sequence[Change]) -> Change:
        """Returns one file's steps as one, without what Git or the user did between them."""
        steps = [step for step in steps if not step.is_by_git] or steps
        before, after = steps[0].before, steps[-1].after
        with contextlib.suppress(Conflict, OSError):
            before = state_after(after, inverse(steps), self.copies)
        is_hidden = any(step.is_hidden for step in steps)
        return replace(steps[0], before=before, after=after, is_hidden=is_hidden)

    def _summarize(self, changes: Sequence[Change]) -> FilesChanged:
        merged = (self._net_change(steps) for _, steps in sorted(by_path(changes).items()))
        net = [change for change in merged if not (change.is_by_git or is_same(*change.files))]
        files = []
        for change in net[:MAX_LISTED_FILES]:
            added, removed = texts_of(change, self.copies.read).line_counts()
            uri = Path(change.path).as_uri()
            files.append(NetChange(uri=uri, kind=change.kind, added=added, removed=removed))
        return FilesChanged(files=files, omitted=len(net) - len(files) or None)

    def _prepare_write(self, path: str, old: bytes | None, new: bytes) -> list[Change]:
        """Returns a write's changes, with the folders that it makes, and keeps both contents."""
        current, head = read_entry(path, 0)[0], self._tracker.repositories.head(top_of(path)).commit
        file = current or Entry("file", "")
        before = (
            None if old is None else replace(file, digest=self.copies.save(old, is_synced=True))
        )
        folders = [str(folder) for folder in reversed(Path(path).parents) if not folder.exists()]
        changes = [Change(folder, None, Entry("folder", ""), head) for folder in folders]
        changes.append(Change(path, before, replace(file, digest=self.copies.save(new)), head))
        self._tracker.claim(changes, self.copies.read)
        return changes
