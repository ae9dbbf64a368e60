"""Tries a guard on a project's stored calls, and tells which verdicts would differ."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from uuid import uuid4

from agent_ls.dialects.registry import ALL_EVENTS
from agent_ls.hooks.actions import Command, Program
from agent_ls.hooks.events import BeforeTool, HookContext, ToolUse
from agent_ls.hooks.hook import Hook, called
from agent_ls.hooks.matching import matching
from agent_ls.project.hooks.past_calls import PastCall, calls_in
from agent_ls.project.hooks.testers import tester_for_one
from agent_ls.project.project import Project
from agent_ls.protocol.events import HookOutcome
from agent_ls.rules.access import Calls, Delegates, Edits, Reads
from agent_ls.settings.paths import needs_trust
from agent_ls.store.archive import own_logs
from agent_ls.store.replay import SessionError
from agent_ls.util.jsonc import Json
from agent_ls.workbench.batch import Batch, BatchStopped
from agent_ls.workbench.runs.kept_run import KeptRun
from agent_ls.workbench.samples import case_of, sample_context, use_of
from agent_ls.workbench.tester import HookTester

MAX_CALLS = 10_000
# The strictest comes last.
_ORDER: tuple[HookOutcome, ...] = ("ok", "allow", "ask", "failed", "deny")
# Guards see what these do as edits and reads, under the id of the call.
_WITH_PARTS = ("rename_symbol", "navigate_code")
_BEFORE_TOOL = [name for name, d in ALL_EVENTS.items() if d.events[name].event_type is BeforeTool]


@dataclass(frozen=True)
class Comparison:
    """What the guards made of one call then, and would make of it with this guard as it is now."""

    call: PastCall
    then: HookOutcome
    now: HookOutcome
    # This guard's own answer. It is None if the guard no longer matches the call.
    answer: HookOutcome | None
    is_newly_rewritten: bool = False
    # Only if the verdict differs.
    run: KeptRun | None = None

    @property
    def differs(self) -> bool:
        return self.then != self.now or self.is_newly_rewritten or self.answer == "failed"


@dataclass
class HistoryTrial:
    """One trial of a guard on the past. Nothing runs until its `batch` does."""

    hook: Hook
    is_on: bool
    batch: Batch[Comparison]
    call_count: int = 0
    chat_count: int = 0
    # The time of the oldest call.
    since: str = ""
    is_cut: bool = False
    # Why each chat that was left out could not be read.
    unread: list[str] = field(default_factory=list)
    # The calls that the guard objected to then, and does not match now.
    unmatched: list[Comparison] = field(default_factory=list)

    @property
    def differences(self) -> list[Comparison]:
        """Failures first, then the stricter verdicts, and the latest call first among equals."""
        every = [each for each in (*self.batch.results, *self.unmatched) if each.differs]
        return sorted(
            every,
            key=lambda c: (c.answer == "failed", _ORDER.index(c.now), c.call.stored.time),
            reverse=True,
        )

    @property
    def answers(self) -> Counter[HookOutcome | None]:
        return Counter(each.answer for each in self.batch.results)


def can_try_on_history(hook: Hook) -> bool:
    is_command = isinstance(hook.action, Command | Program) and not hook.problem
    return is_command and hook.is_guard and hook.kind.event_type is BeforeTool


async def plan_history(project: Project, hook: Hook) -> HistoryTrial:
    """Finds the stored calls that the guard matches, in the latest chats. Raises SessionError."""
    if not can_try_on_history(hook):
        needed = "That takes a command hook that runs before a tool, and is not async."
        why = f"Fix it first: {hook.problem}" if hook.problem else needed
        raise SessionError(f"{hook.display_name} cannot be tried on past calls. {why}")
    tester, is_on = await tester_for_one(project, hook)
    loaded, paths = await project.settings.load(), project.paths
    judge = _Judge(project, hook, {each.id for each in loaded.every_hook})
    context, steps = sample_context(paths.home, paths.root, tester.model_name), []
    trial = HistoryTrial(hook, is_on, Batch(steps))
    for session_id in await asyncio.to_thread(lambda: [log.session_id for log in own_logs(paths)]):
        try:
            calls = await calls_in(project, session_id)
        except SessionError as error:
            trial.unread.append(f"The chat {session_id} is left out. {error}")
            continue
        room = MAX_CALLS - trial.call_count
        trial.is_cut, calls = len(calls) > room, calls[max(0, len(calls) - room) :]
        trial.call_count += len(calls)
        trial.chat_count += bool(calls)
        trial.since = min(filter(None, [trial.since, *(c.stored.time for c in calls)]), default="")
        # A guard that keeps state for each chat must not touch that of the real one.
        own = replace(tester, session_id=str(uuid4()))
        matches = await asyncio.to_thread(
            _which_match, called(tester.hooks, hook.id), calls, context
        )
        for call, is_match in zip(calls, matches, strict=True):
            if is_match:
                steps.append(partial(judge.run, own, call))
            elif (
                call.use.name not in _WITH_PARTS
                and (comparison := judge.compare(call, None)).differs
            ):
                trial.unmatched.append(comparison)
        if trial.is_cut:
            break
    return trial


@dataclass(frozen=True)
class _Judge:
    """Runs the guard on a call, and sets its answer beside the answers that were stored."""

    project: Project
    hook: Hook
    # Those of all the hooks in the settings now.
    current_ids: set[str]

    async def run(self, tester: HookTester, call: PastCall) -> Comparison:
        # A long trial can outlast a change of branch.
        if needs_trust(self.hook.scope) and not (await self.project.load_with_trust())[1]:
            raise BatchStopped("The project's hooks changed, and are no longer trusted.")
        root = self.project.paths.root
        event = _event_of(call, root)
        trial = await tester.run(case_of(self.hook, event, root), event=event)
        result, run = trial.runs[0]
        was_rewritten = any(e["type"] == "hookRewrote" for e in self._events(call, is_own=True))
        is_rewritten = bool(result.outcome.rewrite) and not result.outcome.refuses
        comparison = replace(
            self.compare(call, run.outcome), is_newly_rewritten=is_rewritten and not was_rewritten
        )
        if not comparison.differs:
            return comparison
        kept = await self.project.hook_records.as_kept(result, run, call.session_id)
        return replace(comparison, run=kept)

    def compare(self, call: PastCall, answer: HookOutcome | None) -> Comparison:
        own, others = (
            [e["outcome"] for e in self._events(call, is_own=is_own) if e.get("outcome") in _ORDER]
            for is_own in (True, False)
        )
        # A later run was on another hook's rewrite, which is not tried here.
        return Comparison(
            call, _strictest(*own[:1], *others), _strictest(answer or "ok", *others), answer
        )

    def _events(self, call: PastCall, *, is_own: bool) -> Iterator[Json]:
        """Yields the events of this guard, or of the others, from before the call ran."""
        access = call.use.access
        uri = access.path.as_uri() if isinstance(access, Reads | Edits) else None
        for event in call.stored.hook_events:
            # Guards are also shown the files that a command changed, under that command's id.
            is_about_call = event["type"] == "hookRewrote" or event.get("uri") == uri
            if (
                event.get("event") in _BEFORE_TOOL
                and is_about_call
                and self._is_own(event) == is_own
            ):
                yield event

    def _is_own(self, event: Json) -> bool:
        """Returns whether the event is this guard's, perhaps from before its entry was edited."""
        if event.get("hookId") in self.current_ids:
            return event["hookId"] == self.hook.id
        return (event.get("displayName") or event.get("hook")) == self.hook.display_name


def _which_match(
    hooks: Sequence[Hook], calls: Sequence[PastCall], context: HookContext
) -> list[bool]:
    return [bool(matching(hooks, _event_of(call, context.root), context)) for call in calls]


def _event_of(call: PastCall, root: Path) -> BeforeTool:
    def with_args(args: Json) -> ToolUse:
        if isinstance(call.use.access, Calls | Delegates):
            return replace(call.use, args=args)
        return replace(use_of(call.use.name, args, root)[0], call_id=call.use.call_id)

    return BeforeTool(call.use, with_args)


def _strictest(*outcomes: HookOutcome) -> HookOutcome:
    return _ORDER[max(map(_ORDER.index, outcomes), default=0)]
