"""What the user can do about a chat's changes: compare, keep, revert, undo and redo."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.agent.ending import TurnStopped
from agent_ls.models.messages import Message
from agent_ls.protocol.events import FilesReviewed, Notice, Undone
from agent_ls.protocol.private import RestoreReport, SkippedFile
from agent_ls.session.conversation import Conversation
from agent_ls.session.events import EventStream
from agent_ls.session.restorer import Restorer
from agent_ls.store.journal import UndoJournal
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import SessionError, StoredSession
from agent_ls.util.system import is_same_file
from agent_ls.util.text import counted, first_few
from agent_ls.workspace.changes.contents import name_of, texts_of
from agent_ls.workspace.changes.entry import Change, inverse
from agent_ls.workspace.changes.plan import Plan
from agent_ls.workspace.workspace import Workspace

_MOVED_IN = "it was moved or unpacked here, and may be the only copy"


@dataclass(frozen=True, kw_only=True)
class Review:
    """Carries out a session's requests about past turns. Its methods raise SessionError.

    The session holds the log's lock for those that change something.
    """

    workspace: Workspace
    log: SessionLog
    events: EventStream
    journal: UndoJournal
    restorer: Restorer
    conversation: Conversation
    # Makes the session go on from another history.
    go_on_from: Callable[[Sequence[Message]], None]

    async def original(self, turn_id: str, path: Path) -> str | None:
        """Returns a file's text as it was before that turn, or None if there was no such file."""
        steps = await self._changes_to(path, turn_id)
        first = next((step for step in steps if not step.is_by_git), steps[0])
        is_hidden = any(step.is_hidden for step in steps)
        change = Change(first.path, first.before, steps[-1].after, is_hidden=is_hidden)
        texts = await asyncio.to_thread(texts_of, change, self.journal.copies.read)
        if texts.is_withheld:
            raise SessionError(f"{self._name(first.path)} cannot be compared: {texts.note}.")
        return texts.old

    def keep(self, turn_id: str, uris: list[str]) -> None:
        self.events.publish(FilesReviewed(of_turn_id=turn_id, uris=uris, verdict="kept"))

    async def revert(self, turn_id: str, path: Path, *, is_reverted: bool) -> RestoreReport:
        """Takes one turn's change out of a file, or brings it back, and tells the model."""
        steps = await self._changes_to(path, turn_id, with_folders=True)
        name = self._name(steps[-1].path)
        with self._writing():
            plan = await self.restorer.apply(
                inverse(steps) if is_reverted else steps, lambda _: None
            )
        report = self.restorer.report(plan)
        # A folder stays if the turn put other files there too.
        report.skipped[:] = [each for each in report.skipped if not Path(each.path).is_dir()]
        if not report.skipped:
            verdict, did = ("reverted", "reverted") if is_reverted else ("kept", "brought back")
            self.events.publish(
                FilesReviewed(of_turn_id=turn_id, uris=[path.as_uri()], verdict=verdict)
            )
            self._tell_model(f"The user {did} your changes to {name} from an earlier turn.")
        return report

    async def preview_undo(self, turn_id: str) -> RestoreReport:
        _, steps, staying = await self._to_undo(turn_id)
        with self._writing():
            report = self.restorer.report(await self.restorer.plan(steps))
        report.skipped.extend(staying)
        return report

    async def undo(self, turn_id: str) -> RestoreReport:
        """Takes that turn and all later ones out of the chat, and puts their files back."""
        stored, steps, staying = await self._to_undo(turn_id)
        with self._writing():
            plan = await self.restorer.apply(
                steps, lambda plan: self.log.add_undo(turn_id, plan.changes)
            )
        checkpoint, report = stored.checkpoints[turn_id], self.restorer.report(plan)
        report.skipped.extend(staying)
        self.go_on_from(checkpoint.messages[: checkpoint.message_count])
        self.events.publish(Undone(from_turn_id=turn_id, can_redo=True))
        if stayed := self._announce("Undone", plan, report):
            self._tell_model(f"The user undid later turns, but not all of their work.\n{stayed}")
        return report

    async def redo(self) -> RestoreReport:
        """Takes back the last undo. Its turns come back only if no prompt has been sent since."""
        stored = await asyncio.to_thread(self.log.read)
        if not stored.undos:
            raise SessionError("There is no undo to take back in this chat.")
        undo = stored.undos[-1]
        with self._writing():
            plan = await self.restorer.apply(inverse(undo.changes), lambda _: self.log.add_redo())
        report = self.restorer.report(plan)
        if undo.earlier:
            self.go_on_from(undo.earlier.messages)
        else:
            report.notes.append("The undone turns stay out of the chat, since it has gone on.")
            if names := first_few(map(self._name, report.restored)):
                self._tell_model(f"The user brought back undone changes to {names}.")
        if (stayed := self._announce("Redone", plan, report)) and report.skipped:
            self._tell_model(f"The user undid and redid some turns, but not all files.\n{stayed}")
        return report

    async def _to_undo(self, turn_id: str) -> tuple[StoredSession, list[Change], list[SkippedFile]]:
        """Returns the chat, the steps that undo its files, and the files that must stay."""
        stored = await asyncio.to_thread(self.log.read)
        changes = stored.changes_in(turn_id, and_later=True)
        if stored.checkpoints[turn_id].is_within_another:
            raise SessionError("That prompt came during another turn. Undo that turn instead.")
        staying = [SkippedFile(path=c.path, reason=_MOVED_IN) for c in changes if c.is_moved_in]
        return stored, inverse(c for c in changes if not c.is_moved_in), staying

    async def _changes_to(
        self, path: Path, turn_id: str, *, with_folders: bool = False
    ) -> list[Change]:
        """Returns a turn's changes to a file, after those to the folders around it if wanted."""

        def find() -> list[Change]:
            changes = self.log.read().changes_in(turn_id)
            own = [change for change in changes if Path(change.path) == path]
            own = own or [change for change in changes if is_same_file(Path(change.path), path)]
            if not own:
                raise SessionError(f"That turn has not changed {path}.")
            parents = set(map(str, Path(own[0].path).parents)) if with_folders else ()
            return [c for c in changes if c.path in parents and not c.is_of_a_file] + own

        return await asyncio.to_thread(find)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        if problem := self.workspace.root_problem():
            raise SessionError(problem)
        try:
            yield
        except TurnStopped as stop:
            raise SessionError(f"No file was changed. {stop}") from None
        except OSError as error:
            raise SessionError(
                f"No file was changed: {error.strerror or error}. Make room, and try again."
            ) from None

    def _announce(self, what: str, plan: Plan, report: RestoreReport) -> str:
        """Tells the user how it went. Returns the lines about what stayed."""
        states = dict.fromkeys(report.restored, "restored only in part")
        skipped = (
            f"{self._name(s.path)} was {states.get(s.path, 'left as it is')}: {s.reason}."
            for s in report.skipped
        )
        stayed = "\n".join(filter(None, [*report.notes, first_few(skipped, "\n", 20)]))
        deleted = sum(change.is_of_a_file and change.kind == "deleted" for change in plan.changes)
        counts = {"restored": len(report.restored) - deleted, "deleted": deleted}
        done = ", ".join(f"{counted(n, 'file')} {verb}" for verb, n in counts.items() if n)
        message = f"{what}. {done}." if done else f"{what}."
        severity = "warning" if report.skipped else "info"
        self.events.publish(Notice(severity=severity, message=f"{message}\n{stayed}".strip()))
        return stayed

    def _tell_model(self, text: str) -> None:
        # The files have changed already, so a full disk must not make the request look failed.
        with contextlib.suppress(TurnStopped):
            self.conversation.history.add_context(f"[{text}]")

    def _name(self, path: str) -> str:
        return name_of(self.workspace.root, path)
