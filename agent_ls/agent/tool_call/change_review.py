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
from agent_ls.agent.tool_call.objections import Guards, Judgement, rule_objections
from agent_ls.channel import Channel
from agent_ls.hooks.engine import HookEngine, HookSet
from agent_ls.hooks.events import ChangedBy, QuestionShown
from agent_ls.hooks.rewrites import CallVersion
from agent_ls.protocol.private import RestoreReport
from agent_ls.protocol.questions import WIDER_OPTIONS, Answer, Option
from agent_ls.rules.access import Calls, Runs
from agent_ls.rules.change_rules import ChangeRules, own_lock_files, rules_to_keep
from agent_ls.rules.rule import Rule
from agent_ls.workspace.changes.contents import name_of
from agent_ls.workspace.changes.entry import Change, is_same, read_entry
from agent_ls.workspace.changes.scope import Scope
from agent_ls.workspace.changes.tracker import Watch

_UNASKED = "There are objections to what a command changed, and nobody is there to ask."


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


@dataclass(kw_only=True)
class ChangeReview:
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
    put_back: list[str] = field(default_factory=list)
    has_judged: bool = False
    _changes: Sequence[Change] = ()
    _is_shared: bool = False
    _has_changed_settings: bool = False

    async def run(self, changes: Sequence[Change], *, is_shared: bool) -> None:
        """Raises TurnStopped if the user's answer, or a guard, ends the turn."""
        self._changes, self._is_shared = changes, is_shared
        rules, policy = self.source.rules(), self.permissions.policy()
        if not (whose := await asyncio.to_thread(rules.judges, self.version.use.access, policy)):
            self.has_judged = True
            return
        judgement = Judgement()
        due = await asyncio.to_thread(self._apply_rules, rules, whose == "all", judgement)
        # Loading the hooks again would have the user review settings that may yet be put back.
        hooks = self.hooks_before if self._has_changed_settings else None
        if any(self.source.is_hook_code(change.path) for change in changes):
            # No guard may run changed code before the user has decided on it.
            await self._settle(judgement, rules)
            due = [change for change in due if change.path not in self.put_back]
            judgement, hooks, self._has_changed_settings = Judgement(), None, False
        if due:
            hooks = hooks or await self.engine.review_and_load()
            guards = Guards(
                self.engine,
                hooks,
                self._changed_by,
                self.source.read,
                whose == "admin",
                self.version.verdict,
            )
            await guards.judge(due, judgement)
        self.has_judged = True
        await self._settle(judgement, rules)

    @property
    def _changed_by(self) -> ChangedBy:
        access = self.version.use.access
        name = access.name if isinstance(access, Calls) else self.version.use.name
        return ChangedBy(
            self.version.use.call_id, access.command if isinstance(access, Runs) else name
        )

    def _apply_rules(
        self, rules: ChangeRules, is_for_all: bool, judgement: Judgement
    ) -> list[Change]:
        """Adds the rules' objections, and returns the changes that are open to any. It blocks."""
        policy, access = self.permissions.policy(), self.version.use.access
        locks = own_lock_files(access, policy)
        due = [
            change
            for change in self._changes
            if not change.is_by_git
            and (os.path.basename(change.path) not in locks or change.kind == "deleted")
        ]
        approved = policy.named_files(access) if self.was_approved else ()
        judgement.objections += rule_objections(
            due, policy if is_for_all else None, rules.admin_deny, approved, self.root
        )
        objected = (objection.change.path for objection in judgement.objections)
        self._has_changed_settings = any(policy.is_protected(Path(path)) for path in objected)
        return due

    async def _settle(self, judgement: Judgement, rules: ChangeRules) -> None:
        """Asks about the objections if somebody is there, and carries out the answer."""
        self.notes += [judgement.context.strip()] if judgement.context else []
        question = ChangeQuestion(judgement, self.root, is_enforced=rules.policy == "enforce")
        if not question.in_question:
            return
        self.notes.append(f"There are objections to this call's changes:\n{question.reasons()}")
        is_attended = self.channel.is_attended
        if not is_attended:
            self.channel.notice("warning", f"{_UNASKED}\n{question.reasons()}")
        answer = await self._ask(question) if is_attended else None
        option_id = answer.option_id if answer else "deny"
        await self._put_back(question.to_put_back(option_id), question)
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
            stays = f" These stay until you undo them: {question.names(left)}." if left else ""
            raise TurnStopped("blocked", f"The turn stopped over a command's changes.{stays}")
        if enders and self.put_back:
            name, reason = enders[0].hook.name, enders[0].reason
            raise TurnStopped("blocked", f"The hook {name} ended the turn: {reason}")

    async def _ask(self, question: ChangeQuestion) -> Answer | None:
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
        if not self._has_changed_settings:
            await self.engine.notify(QuestionShown(self.version.use, asked))
        answer = await self.channel.ask(asked)
        if answer and answer.option_id.startswith("allow"):
            for change in shown if self._has_changed_settings else ():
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
        self.put_back += [change.path for change in done]
        lines = [f"Put back as before the command: {question.names(done)}."] if done else []
        self.notes += [f"{line} Do not make these changes in another way." for line in lines]
        lines += [
            f"{name_of(self.root, each.path)} could not be put back: {each.reason}."
            for each in report.skipped[:20]
        ]
        self.channel.notice("warning" if skipped else "info", "\n".join([*lines, *report.notes]))
