"""Finds, shows and judges what one call, and the hooks after it, change in the workspace."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.agent.tool_call import change_listing
from agent_ls.agent.tool_call.change_review import ChangeReview, ChangeSource
from agent_ls.hooks.events import ToolUse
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
    # The files that the call itself changed, other than by a file tool.
    of_call: list[Change] = field(default_factory=list)
    # Another chat's call ran at the same time.
    is_shared: bool = False
    # The rules and guards have yet to see `of_call`.
    are_unjudged: bool = False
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

    @contextlib.asynccontextmanager
    async def watching_call(self, use: ToolUse) -> AsyncIterator[None]:
        command = use.access.command if isinstance(use.access, Runs) else str(use.args)
        async with self._watching(Watch(self.source.scope(), command=command), is_by_hook=False):
            yield

    @contextlib.asynccontextmanager
    async def watching_hooks(self) -> AsyncIterator[None]:
        async with self._watching(Watch(self.source.scope(), self._edited), is_by_hook=True):
            yield

    async def judge(self, review: ChangeReview) -> None:
        """Has the call's changes judged. Raises TurnStopped if that ends the turn."""
        try:
            await review.run(self.of_call, is_shared=self.is_shared)
        finally:
            self.are_unjudged &= not review.has_judged
            self.notes += review.notes
            self._put_back = {Path(path).as_uri() for path in review.put_back}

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
                self.of_call, self.is_shared = changes, watch.is_shared
                self.are_unjudged = self.source.rules().policy in ("ask", "enforce")

    def _describe(self, changes: Sequence[Change], is_by_hook: bool) -> None:
        root, read = self.root, self.source.read
        self._listed += change_listing.listed(changes, root, read, is_by_hook=is_by_hook)
        self._count += len(changes)
        if is_by_hook:
            self.notes.append(change_listing.note_on_hooks(changes, self._edited, root, read))
        else:
            self.notes.append(change_listing.note_on_call(changes, root))
