"""Has the rules and the guards judge the files that a call has changed."""

import asyncio
import os
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.hooks.engine import HookEngine, HookSet
from agent_ls.hooks.events import BeforeTool, ChangedBy, ToolUse
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.hooks.wording import Wording
from agent_ls.rules.access import Decision, Edits
from agent_ls.rules.policy import Policy
from agent_ls.rules.restriction import restricting
from agent_ls.rules.rule import Rule
from agent_ls.rules.rulings import by_rule
from agent_ls.util.jsonc import Json
from agent_ls.workspace.changes.contents import Texts, texts_of
from agent_ls.workspace.changes.entry import Change, ReadCopy

MAX_GUARDED_FILES = 50
MAX_GUARD_SECONDS = 60
_FILES_AT_ONCE = 4


@dataclass(frozen=True)
class Objection:
    """Why one changed file should not stay as it is."""

    change: Change
    # One or more sentences, which name the rule or the hook.
    reason: Wording
    # The hook's result, if it is a hook that objects.
    result: HookResult | None = None
    # It is the administrator's deny, so no answer keeps the file.
    is_binding: bool = False


@dataclass
class Judgement:
    """What the rules and guards made of a call's changes."""

    objections: list[Objection] = field(default_factory=list)
    # Those that a guard should have seen, and that were too many or too large.
    unjudged: list[Change] = field(default_factory=list)
    # What the guards want the model to know.
    context: str = ""


def rule_objections(
    changes: Sequence[Change],
    policy: Policy | None,
    admin_deny: Sequence[Rule],
    approved: Collection[str],
    root: Path,
) -> Iterator[Objection]:
    """Yields the objections of the rules and the protected files. It reads the disk.

    With no policy, only the administrator's rules count. `approved` are the paths about which the
    user was asked before the call ran.
    """
    for change in changes:
        path = Path(change.path)
        if rule := restricting(admin_deny, Edits(path), root):
            yield Objection(
                change, Wording.plain(by_rule(Decision.DENY, rule).reason), is_binding=True
            )
        elif policy:
            ruling = policy.decide_on_change(path)
            if ruling.decision is Decision.DENY or (
                ruling.decision is Decision.ASK and change.path not in approved
            ):
                yield Objection(change, Wording.plain(ruling.reason))


@dataclass(frozen=True)
class Guards:
    """Shows each of one call's changes to the before-tool guards, as if it were an edit."""

    engine: HookEngine
    hooks: HookSet
    changed_by: ChangedBy
    read: ReadCopy
    is_admin_only: bool
    # What the guards said of the call itself, which then ran all the same.
    earlier: Verdict

    async def judge(self, changes: Sequence[Change], judgement: Judgement) -> None:
        """Adds what the guards say to the judgement. No limit holds for the administrator's."""
        guarded = await asyncio.to_thread(self._with_their_guards, changes)
        deadline, slots = time.monotonic() + MAX_GUARD_SECONDS, asyncio.Semaphore(_FILES_AT_ONCE)

        async def judge_one(
            number: int, change: Change, guards: list[Hook]
        ) -> tuple[Verdict, bool]:
            async with slots:
                is_in_limits = number < MAX_GUARDED_FILES and time.monotonic() < deadline
                due = [guard for guard in guards if is_in_limits or guard.scope == "system"]
                if not due:
                    return Verdict(), False
                texts = await asyncio.to_thread(texts_of, change, self.read)
                verdict = await self.engine.run(due, self._event(change, texts, number))
                return verdict, due == guards and not texts.is_too_large

        async with asyncio.TaskGroup() as group:
            runs = [group.create_task(judge_one(i, *each)) for i, each in enumerate(guarded)]
        said: set[str] = set()
        for (change, _), (verdict, is_whole) in zip(
            guarded, (r.result() for r in runs), strict=True
        ):
            judgement.objections += filter(
                None, (self._objection(change, r) for r in verdict.results)
            )
            judgement.unjudged += [] if is_whole else [change]
            # A guard that says the same of every file says it once.
            if verdict.message not in said:
                self.engine.show_message(verdict)
            if verdict.context not in said:
                judgement.context += self.engine.take_context(verdict)
            said |= {verdict.message, verdict.context}

    def _with_their_guards(self, changes: Sequence[Change]) -> list[tuple[Change, list[Hook]]]:
        hooks = [h for h in self.hooks.hooks if h.is_guard and h.kind.event_type is BeforeTool]
        own = HookSet(
            [hook for hook in hooks if hook.scope == "system" or not self.is_admin_only],
            self.hooks.context,
        )
        pairs = ((c, own.matching(self._event(c, Texts("", ""), 0))) for c in changes if own.hooks)
        # Generated files are new more often than guarded ones, so those come last.
        return sorted((pair for pair in pairs if pair[1]), key=lambda p: p[0].kind == "created")

    def _event(self, change: Change, texts: Texts, number: int) -> BeforeTool:
        path = os.fsencode(change.path).decode(errors="replace")
        if change.kind == "created":
            name, args = "write_file", {"file_path": path, "content": texts.new or ""}
        else:
            old, new, _ = texts.changed_part()
            name, args = "replace", {"file_path": path, "old_string": old, "new_string": new}

        def use_with(args: Json) -> ToolUse:
            call_id = f"{self.changed_by.call_id}_{number + 1}"
            return ToolUse(call_id, name, args, Edits(Path(change.path)), self.changed_by)

        return BeforeTool(use_with(args), use_with)

    def _objection(self, change: Change, result: HookResult) -> Objection | None:
        outcome, hook = result.outcome, result.hook
        if outcome.refuses:
            what = f"denies this: {result.reason}"
        elif any(_is_repeat(result, earlier) for earlier in self.earlier.results):
            return None
        elif outcome.decision is Decision.ASK:
            what = f"asks: {result.reason}"
        elif outcome.failure and not self.engine.is_only_warned_of(hook):
            what = f"failed: {outcome.failure.splitlines()[0]}"
        elif outcome.rewrite:
            what = "would have rewritten this edit."
        else:
            return None
        is_binding = outcome.refuses and hook.scope == "system"
        return Objection(change, Wording.about(hook, "The hook ", f" {what}"), result, is_binding)


def _is_repeat(result: HookResult, earlier: HookResult) -> bool:
    """Returns whether a guard asks or fails just as it did when the user let the call run."""
    now, then = result.outcome, earlier.outcome
    if result.hook.id != earlier.hook.id:
        return False
    if now.decision is Decision.ASK:
        return then.decision is Decision.ASK and result.reason == earlier.reason
    return bool(now.failure and then.failure)
