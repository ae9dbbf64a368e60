"""The tracking of one turn's changes, as the tool pipeline sees it."""

import asyncio
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path

from agent_ls.protocol.private import RestoreReport, SkippedFile
from agent_ls.rules.access import Reads
from agent_ls.rules.change_rules import ChangeRules
from agent_ls.rules.restriction import about, restricting
from agent_ls.rules.rule import Rule
from agent_ls.session.grants import Grants
from agent_ls.session.mode import SessionMode
from agent_ls.session.restorer import Restorer
from agent_ls.session.settings.in_force import SessionSettings
from agent_ls.session.turn import Turn
from agent_ls.settings.paths import Paths
from agent_ls.store.journal import UndoJournal
from agent_ls.util import files
from agent_ls.util.system import is_within
from agent_ls.util.text import first_few
from agent_ls.workspace.changes.contents import name_of
from agent_ls.workspace.changes.entry import Change, inverse
from agent_ls.workspace.changes.scope import Scope
from agent_ls.workspace.changes.tracker import ChangeTracker, Tracked, Watch
from agent_ls.workspace.workspace import Workspace


@dataclass(frozen=True)
class SessionChanges:
    """Joins the project's tracker with a session's settings and journal. It keeps no state."""

    turn: Turn
    _: KW_ONLY
    paths: Paths
    workspace: Workspace
    # The session's own.
    folder: Path
    settings: SessionSettings
    mode: SessionMode
    grants: Grants
    tracker: ChangeTracker
    journal: UndoJournal
    restorer: Restorer

    def rules(self) -> ChangeRules:
        now, mode = self.settings.in_force, self.mode.current
        rules = now.changes
        # Nobody has approved these commands, so none may get past a guard.
        is_unasked = mode in ("ask", "edit") and now.sandbox.allows_unasked(mode)
        if mode == "sandbox" or (is_unasked and rules.policy == "ask"):
            rules = replace(rules, policy="enforce")
        return replace(rules, allow=[*rules.allow, *self.grants.kept_commands])

    def scope(self) -> Scope | None:
        now, folders = self.settings.in_force, self.workspace.folders
        if not self.rules().are_tracked:
            return None
        is_sandboxed = now.sandbox.is_on(self.mode.current)
        denied = now.sandbox.deny_write if is_sandboxed else ()
        rules = tuple(about([*now.deny, *now.ask, *denied], "edit"))
        in_root = now.protected_in_sandbox if is_sandboxed else now.protected
        protected = self.workspace.in_every_folder(in_root)
        return Scope(tuple(folders), rules, tuple(protected), self.paths.data_folders)

    def is_hook_code(self, path: str) -> bool:
        return any(is_within(Path(path), code) for code in self.settings.in_force.hook_code)

    def read(self, digest: str) -> bytes | None:
        return self.journal.copies.read(digest)

    async def begin(self, watch: Watch) -> None:
        try:
            await asyncio.to_thread(self.tracker.begin, watch)
        except BaseException:
            watch.is_over = True
            raise

    async def end(self, watch: Watch) -> list[Change]:
        # Another chat's write that began before the watch is known only by its claim at the end.
        async with self.workspace.write_lock:
            pass
        tracked = await asyncio.to_thread(self._end, watch)
        self._name_what_is_not_covered(tracked)
        if tracked.changes:
            self.journal.add(tracked.changes)
        return tracked.changes

    async def put_back(self, changes: Sequence[Change], call_id: str) -> RestoreReport:
        """Takes a call's changes back, and keeps what it wrote where the user can find it."""
        folder = self.folder / "put-back" / call_id
        try:
            await asyncio.to_thread(self._set_aside, changes, folder)
            steps = inverse([*self.journal.folders_made_for(changes), *changes])
            plan = await self.restorer.apply(steps, lambda _: None)
        except OSError as error:
            reason = f"that needs room on the disk ({error.strerror or error})"
            skipped = [SkippedFile(path=change.path, reason=reason) for change in changes]
            return RestoreReport(restored=[], skipped=skipped, notes=[])
        self.journal.add(plan.changes)
        report, paths = self.restorer.report(plan), {change.path for change in changes}
        report.skipped[:] = [each for each in report.skipped if each.path in paths]
        if report.restored and folder.exists():
            report.notes.append(f"What the command wrote is kept in {folder}")
        return report

    async def always_keep(self, rules: Sequence[Rule], *, for_good: bool) -> None:
        self.grants.keep_changes_of(rules)
        if for_good:
            await self.settings.save_allow_rules(self.turn, "commandChanges", rules)

    def _end(self, watch: Watch) -> Tracked:
        now, root = self.settings.in_force, self.workspace.root
        hiding = about([*now.deny, *now.ask], "read")

        def hides(path: Path) -> bool:
            return restricting(hiding, Reads(path), root) is not None

        tracked = self.tracker.end(watch, hides if hiding else None)
        try:
            self.journal.keep_copies(tracked.changes)
        except OSError as error:
            return replace(tracked, failure=error)
        return tracked

    def _name_what_is_not_covered(self, tracked: Tracked) -> None:
        root, channel = self.workspace.root, self.turn.channel
        for reason in dict.fromkeys(tracked.gaps.values()):
            folders = (name_of(root, path) for path, why in tracked.gaps.items() if why == reason)
            unseen = f"what commands change in {first_few(folders)}"
            channel.notice_once("warning", f"Guards and undo do not see {unseen}: {reason}.")
        if tracked.failure:
            channel.notice(
                "warning",
                f"Undo may not cover this call, since its copies could not be stored: "
                f"{tracked.failure}. Make room on the disk.",
            )
        uncopied = (c for c in tracked.changes if not all(e.is_copied for e in c.files if e))
        if names := first_few(name_of(root, change.path) for change in uncopied):
            channel.notice("warning", f"Too large or unreadable, so undo does not cover: {names}.")
        configs = (Path(c.path) for c in tracked.changes if c.kind == "deleted")
        for config in (path for path in configs if path.parts[-2:] == (".git", "config")):
            name = name_of(root, str(config.parent))
            channel.notice("warning", f"Undo does not cover the history that was in {name}.")

    def _set_aside(self, changes: Sequence[Change], folder: Path) -> None:
        for change in changes:
            if change.after and (data := self.read(change.after.digest)) is not None:
                path = Path(change.path)
                is_in_root = path.is_relative_to(self.workspace.root)
                copy = folder / path.relative_to(self.workspace.root if is_in_root else path.anchor)
                files.make_private_folder(copy.parent)
                files.write_bytes(copy, data, 0o600, is_synced=False)
