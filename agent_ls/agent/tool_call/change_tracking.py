"""Finds, shows and judges what one call, and the hooks after it, change in the workspace."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.tool_call import change_listing
from agent_ls.agent.tool_call.change_judge import ChangeJudge, ChangeSource
from agent_ls.protocol.events import MAX_LISTED_FILES, ChangedFile
from agent_ls.rules.access import Runs
from agent_ls.tools.facts import FileChange
from agent_ls.util.process import uninterrupted
from agent_ls.workspace.changes.entry import Change
from agent_ls.workspace.changes.tracker import Watch


@dataclass
class CallChanges:
    """What one call has changed so far. It lasts for that call, and is true however it ends."""

    source: ChangeSource
    root: Path
    # For the model.
    notes: list[str] = field(default_factory=list)
    # The turn ended before the guards had seen what the call changed.
    are_unjudged: bool = False
    # The files that the call itself changed, other than by a file tool.
    _of_call: list[Change] = field(default_factory=list)
    _listed: list[ChangedFile] = field(default_factory=list)
    _count: int = 0
    _put_back: set[str] = field(default_factory=set)
    _edited: list[str] = field(default_factory=list)

    @property
    def listed(self) -> list[ChangedFile] | None:
        return [
            file.model_copy(update={"is_put_back": True})
            if file.uri in self._put_back and not file.is_by_hook
            else file
            for file in self._listed[:MAX_LISTED_FILES]
        ] or None

    @property
    def omitted(self) -> int | None:
        return max(0, self._count - MAX_LISTED_FILES) or None

    @property
    def text(self) -> str:
        return "".join(f"\n\n[{note}]" for note in self.notes)

    def add_edit(self, edit: FileChange) -> None:
        """Lists what a file tool wrote, which the journal has recorded already."""
        kind = "created" if edit.old is None else "modified"
        self._listed.append(ChangedFile(uri=edit.path.as_uri(), kind=kind))
        self._count += 1
        self._edited.append(os.path.realpath(edit.path))

    async def add_edits(self, edits: Sequence[FileChange]) -> None:
        """Does what `add_edit` does for a call's several files, and gives each its own diff."""
        start = len(self._listed)
        for edit in edits:
            self.add_edit(edit)
        if edits:
            self._listed[start:] = await asyncio.to_thread(change_listing.listed_edits, edits)

    @contextlib.asynccontextmanager
    async def tracking_call(
        self, judge: ChangeJudge, cannot_write: Callable[[str], bool]
    ) -> AsyncIterator[None]:
        """Finds what a call changes, and has that judged. Raises TurnStopped if the turn ends."""
        use, policy = judge.version.use, judge.permissions.policy()
        command = use.access.command if isinstance(use.access, Runs) else str(use.args)
        is_exempt = await asyncio.to_thread(self.source.rules().exempts, use.access, policy)
        watch = Watch(
            self.source.scope(), command=command, is_exempt=is_exempt, cannot_write=cannot_write
        )
        try:
            async with self._watching(watch, is_by_hook=False):
                yield
            if self._of_call:
                await judge.run(self._of_call, is_shared=watch.is_shared)
        except (asyncio.CancelledError, TurnStopped):
            if self._of_call:
                await uninterrupted(judge.stop(self._of_call))
            raise
        finally:
            self.are_unjudged = bool(self._of_call) and not judge.has_judged
            self.notes += judge.notes
            self._put_back = {Path(path).as_uri() for path in judge.put_back}

    @contextlib.asynccontextmanager
    async def tracking_hooks(self) -> AsyncIterator[None]:
        watch = Watch(self.source.scope(), self._edited, is_exempt=True)
        async with self._watching(watch, is_by_hook=True):
            yield

    @contextlib.asynccontextmanager
    async def _watching(self, watch: Watch, *, is_by_hook: bool) -> AsyncIterator[None]:
        if not (watch.scope or watch.files):
            yield
            return
        await self.source.begin(watch)
        try:
            yield
        finally:
            # Also when the turn is stopped, since undo needs what a half-finished command did.
            await uninterrupted(self._end(watch, is_by_hook))

    async def _end(self, watch: Watch, is_by_hook: bool) -> None:
        if changes := [change for change in await self.source.end(watch) if change.is_of_a_file]:
            await asyncio.to_thread(self._describe, changes, is_by_hook)
            if not is_by_hook:
                self._of_call = changes

    def _describe(self, changes: Sequence[Change], is_by_hook: bool) -> None:
        root, read = self.root, self.source.read
        self._listed += change_listing.listed(changes, root, read, is_by_hook=is_by_hook)
        self._count += len(changes)
        if is_by_hook:
            self.notes.append(change_listing.note_on_hooks(changes, self._edited, root, read))
        else:
            self.notes.append(change_listing.note_on_call(changes, root))
