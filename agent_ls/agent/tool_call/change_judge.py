"""Takes a call's changes past the rules, the guards and the user, and puts back what must go."""

import asyncio
import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.tool_call.approval import PermissionSource
from agent_ls.agent.tool_call.change_question import ChangeQuestion
from agent_ls.agent.tool_call.objections import Guards, Judgement, Objection, rule_objections
from agent_ls.channel import Channel
from agent_ls.hooks.engine import HookEngine, HookSet
from agent_ls.hooks.events import ChangedBy, QuestionShown
from agent_ls.hooks.rewrites import CallVersion
from agent_ls.hooks.verdict import naming
from agent_ls.protocol.private import RestoreReport
from agent_ls.protocol.questions import WIDER_OPTIONS, Answer, Option
from agent_ls.rules.access import Calls, Runs
from agent_ls.rules.change_rules import ChangeRules, own_lock_files, rules_to_keep
from agent_ls.rules.rule import Rule
from agent_ls.util.process import uninterrupted
from agent_ls.workspace.changes.contents import name_of
from agent_ls.workspace.changes.entry import Change, is_same, read_entry
from agent_ls.workspace.changes.scope import Scope
from agent_ls.workspace.changes.tracker import Watch

_UNASKED = "There are objections to what a command changed, and nobody is there to ask."
_OBJECTED = "There are objections to this call's changes:"
_STOPPED = "The turn ended with objections to what a command changed."


class ChangeSource(Protocol):
    """A session's tracking of changes, and its settings for them."""

    def rules(self) -> ChangeRules: ...

    def scope(self) -> Scope | None:
        """Returns what is tracked, or None if nothing is."""
        ...

    def is_hook_code(self, path: str) -> bool: ...

    def read(self, digest: str) -> bytes | None: ...

    async def begin(self, watch: Watch) -> None: ...

    async def end(self, watch: Watch) -> list[Change]:
        """Returns what has changed since `begin`, and records it for undo."""
        ...

    async def put_back(self, changes: Sequence[Change], call_id: str) -> RestoreReport: ...

    async def always_keep(self, rules: Sequence[Rule], *, for_good: bool) -> None: ...


@dataclass(frozen=True)
class _Ruled:
    """What the rules made of a call's changes."""

    # The changes that the guards are to see.
    due: list[Change]
    objections: list[Objection]
    is_admin_only: bool = False
    has_changed_settings: bool = False
    has_changed_hook_code: bool = False


@dataclass(kw_only=True)
class ChangeJudge:
    """Judges the changes of one call that has run. It lasts for that call."""

    version: CallVersion
    # The user said yes to the call before it ran.
    was_approved: bool
    # Those in force when the call began.
    hooks_before: HookSet
    engine: HookEngine
    channel: Channel
    permissions: PermissionSource
    source: ChangeSource
    root: Path
    # For the model.
    notes: list[str] = field(default_factory=list)
    put_back: set[str] = field(default_factory=set)
    has_judged: bool = False
    _is_shared: bool = False
    # The objections that nobody has decided on. None until the rules have been applied.
    _unsettled: Judgement | None = None

    async def run(self, changes: Sequence[Change], *, is_shared: bool) -> None:
        """Raises TurnStopped if the user's answer, or a guard, ends the turn."""
        self._is_shared = is_shared
        ruled = await asyncio.to_thread(self._apply_rules, changes)
        self._unsettled = judgement = Judgement(ruled.objections)
        due, has_changed_settings = ruled.due, ruled.has_changed_settings
        if ruled.has_changed_hook_code:
            # No guard may run changed code before the user has decided on it.
            await self._settle(judgement, has_changed_settings)
            due = [change for change in due if change.path not in self.put_back]
            self._unsettled = judgement = Judgement()
            has_changed_settings = False
        if due:
            # Loading the hooks again would have the user review settings that may yet be put back.
            hooks = (
                self.hooks_before if has_changed_settings else await self.engine.review_and_load()
            )
            guards = Guards(
                self.engine,
                hooks,
                self._changed_by,
                self.source.read,
                ruled.is_admin_only,
                self.version.verdict,
            )
            await guards.judge(due, judgement)
        self.has_judged = True
        await self._settle(judgement, has_changed_settings)

    async def stop(self, changes: Sequence[Change]) -> None:
        """Treats the objections so far as unanswered, since the turn is ending. No guard runs."""
        judgement = self._unsettled
        if judgement is None:
            ruled = await asyncio.to_thread(self._apply_rules, changes)
            judgement, self.has_judged = Judgement(ruled.objections), not ruled.due
        question = self._question(judgement)
        if question.in_question:
            self.notes.append(f"{_OBJECTED}\n{question.reasons(is_for_model=True)}")
            self.channel.notice("warning", f"{_STOPPED}\n{question.reasons()}")
            await self._put_back(question.to_put_back("deny"), question)

    @property
    def _changed_by(self) -> ChangedBy:
        access = self.version.use.access
        name = access.name if isinstance(access, Calls) else self.version.use.name
        return ChangedBy(
            self.version.use.call_id, access.command if isinstance(access, Runs) else name
        )

    def _apply_rules(self, changes: Sequence[Change]) -> _Ruled:
        """Has the rules and the protected files judge the changes. It blocks."""
        rules, policy, access = (
            self.source.rules(),
            self.permissions.policy(),
            self.version.use.access,
        )
        if not (whose := rules.judges(access, policy)):
            return _Ruled([], [])
        locks = own_lock_files(access, policy, (os.path.basename(c.path) for c in changes))
        due = [
            change
            for change in changes
            if not change.is_by_git
            and (os.path.basename(change.path) not in locks or change.kind == "deleted")
        ]
        approved = policy.named_files(access) if self.was_approved else ()
        own = policy if whose == "all" else None
        objections = list(rule_objections(due, own, rules.admin_deny, approved, self.root))
        return _Ruled(
            due,
            objections,
            is_admin_only=whose == "admin",
            has_changed_settings=any(policy.is_protected(Path(o.change.path)) for o in objections),
            has_changed_hook_code=any(self.source.is_hook_code(c.path) for c in changes),
        )

    def _question(self, judgement: Judgement) -> ChangeQuestion:
        is_enforced = self.source.rules().policy == "enforce"
        return ChangeQuestion(judgement, self.root, is_enforced=is_enforced)

    async def _settle(self, judgement: Judgement, has_changed_settings: bool) -> None:
        """Asks about the objections if somebody is there, and carries out the answer."""
        self.notes += [judgement.context.strip()] if judgement.context else []
        question = self._question(judgement)
        if not question.in_question:
            return
        is_attended = self.channel.is_attended
        if not is_attended:
            self.channel.notice("warning", f"{_UNASKED}\n{question.reasons()}")
        answer = await self._ask(question, has_changed_settings) if is_attended else None
        self._unsettled = Judgement()
        self.notes.append(f"{_OBJECTED}\n{question.reasons(is_for_model=True)}")
        option_id = answer.option_id if answer else "deny"
        # Once decided, a stop must not leave the files as they are.
        await uninterrupted(self._put_back(question.to_put_back(option_id), question))
        if left := [change for change in question.in_question if change.path not in self.put_back]:
            is_kept = option_id.startswith("allow")
            what = "The user kept the changes to" if is_kept else "These changes are still there:"
            self.notes.append(f"{what} {question.names(left)}.")
            if not is_attended:
                self.channel.notice("warning", f"Kept all the same: {question.names(left)}.")
        if answer and answer.note:
            self.notes.append(f"The user says: {answer.note}")
        results = (objection.result for objection in judgement.objections if objection.result)
        enders = [result for result in results if result.outcome.ends_turn]
        if is_attended and option_id == "deny":
            stays = f" These stay as the command left them: {question.names(left)}." if left else ""
            raise TurnStopped("blocked", f"The turn stopped over a command's changes.{stays}")
        if enders and self.put_back:
            what = f" ended the turn: {enders[0].reason}"
            raise TurnStopped("blocked", naming(enders[:1], "The hook ", what))

    async def _ask(self, question: ChangeQuestion, has_changed_settings: bool) -> Answer | None:
        """Asks the user, and stores any wider answer."""
        diff, shown = await asyncio.to_thread(question.diff, self.source.read)
        keeping = await asyncio.to_thread(
            rules_to_keep, self.version.use.access, self.permissions.policy()
        )
        added = ", ".join(rule.text for rule in keeping)
        wider = Option(id="allowAlways", label=f"Always keep for {added}")
        if not self.permissions.can_save():
            wider = Option(id="allowSession", label=f"Keep in this chat for {added}")
        asked = question.build(
            self.version.use.call_id,
            self._changed_by.command,
            diff,
            wider if keeping else None,
            is_shared=self._is_shared,
        )
        if not has_changed_settings:
            await self.engine.notify(QuestionShown(self.version.use, asked))
        answer = await self.channel.ask(asked)
        if answer and answer.option_id.startswith("allow"):
            for change in shown if has_changed_settings else ():
                await self._accept(change)
            if option := WIDER_OPTIONS.get(answer.option_id):
                await self.source.always_keep(keeping, for_good=option.outlasts_chat)
        return answer

    async def _accept(self, change: Change) -> None:
        """Spares the user a second review of a setting or script that is still as they saw it."""
        with contextlib.suppress(OSError):
            if is_same((await asyncio.to_thread(read_entry, change.path))[0], change.after):
                await self.permissions.accept_edit(Path(change.path))

    async def _put_back(self, changes: Sequence[Change], question: ChangeQuestion) -> None:
        if not changes:
            return
        report = await self.source.put_back(changes, self.version.use.call_id)
        skipped = {each.path for each in report.skipped}
        done = [change for change in changes if change.path not in skipped]
        self.put_back |= {change.path for change in done}
        lines = [f"Put back as before the command: {question.names(done)}."] if done else []
        self.notes += [f"{line} Do not make these changes in another way." for line in lines]
        lines += [
            f"{name_of(self.root, each.path)} could not be put back: {each.reason}."
            for each in report.skipped[:20]
        ]
        self.channel.notice("warning" if skipped else "info", "\n".join([*lines, *report.notes]))
