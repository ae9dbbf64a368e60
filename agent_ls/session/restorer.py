"""Puts a session's files back, for undo, redo, a revert or an objection."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent_ls.protocol.private import RestoreReport, SkippedFile
from agent_ls.util.process import uninterrupted
from agent_ls.workspace.changes.contents import name_of
from agent_ls.workspace.changes.copies import Copies
from agent_ls.workspace.changes.entry import Change
from agent_ls.workspace.changes.plan import Plan, Planner
from agent_ls.workspace.changes.restore import Restoration
from agent_ls.workspace.changes.tracker import ChangeTracker
from agent_ls.workspace.workspace import Workspace


@dataclass(frozen=True)
class Restorer:
    """Applies changes to the files as they are now. It keeps no state.

    If the disk is full, its methods raise OSError, and no file has changed.
    """

    workspace: Workspace
    tracker: ChangeTracker
    copies: Copies

    async def plan(self, steps: Sequence[Change]) -> Plan:
        planner = Planner(self.copies, self.workspace.buffers, self.tracker.repositories)
        return await asyncio.to_thread(planner.plan, steps)

    async def apply(self, steps: Sequence[Change], record: Callable[[Plan], None]) -> Plan:
        """Returns the plan as it was carried out. `record` is called before any file changes."""
        async with self.workspace.write_lock:
            return await uninterrupted(self._apply(await self.plan(steps), record))

    def report(self, plan: Plan) -> RestoreReport:
        root = self.workspace.root
        places = (
            "" if root.is_relative_to(top) else f" in {name_of(root, top)}" for top in plan.moved
        )
        return RestoreReport(
            restored=[change.path for change in plan.changes if change.is_of_a_file],
            skipped=[
                SkippedFile(path=path, reason=why)
                for path, why in (plan.partial | plan.skipped).items()
            ],
            notes=[
                f"HEAD has moved{place}. Git's commits and branches stay as they are."
                for place in sorted(places)
            ],
        )

    async def _apply(self, plan: Plan, record: Callable[[Plan], None]) -> Plan:
        restoration = Restoration(plan, self.copies)

        def commit() -> None:
            self.tracker.claim(plan.changes, self.copies.read)
            restoration.commit()
            self.tracker.claim(plan.changes, self.copies.read)

        try:
            await asyncio.to_thread(restoration.stage)
            record(plan)
            await asyncio.to_thread(commit)
        finally:
            await asyncio.to_thread(restoration.clean_up)
        return plan
