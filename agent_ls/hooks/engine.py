"""Fires the hooks of an event, and shows the user all that they did."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.channel import Channel
from agent_ls.hooks.actions import AskModel
from agent_ls.hooks.async_hooks import AsyncHooks
from agent_ls.hooks.events import (
    AfterModel,
    BeforeModel,
    Expansion,
    HookContext,
    HookEvent,
    PermissionRequest,
    call_id_of,
    tool_use_of,
)
from agent_ls.hooks.failures import FailureAnswer, FailurePolicy, QuestionSubject
from agent_ls.hooks.hook import Hook, Outcome
from agent_ls.hooks.matching import matching
from agent_ls.hooks.runner import HookRunner
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.protocol.events import (
    ContextInjected,
    HookBlocked,
    HookDiagnostic,
    HookMessage,
    HookOutcome,
    HookRewrote,
    HookRun,
    HookStarted,
    Notice,
)
from agent_ls.rules.access import Decision, Edits, Reads
from agent_ls.util.paths import resolve

CANCELLED = "it was cancelled"
# Returns the hooks in force. It may ask the user about changed settings, and end the turn.
LoadHooks = Callable[[], Awaitable[Sequence[Hook]]]


@dataclass(frozen=True)
class HookSet:
    """The hooks that were in force when they were last loaded."""

    hooks: Sequence[Hook]
    context: HookContext

    def matching(self, event: HookEvent) -> list[Hook]:
        return matching(self.hooks, event, self.context)

    def waits_for(self, event_type: type[HookEvent]) -> bool:
        """Returns whether any hook might hold back what happens at an event of this type."""
        return any(hook.kind.event_type is event_type and not hook.is_async for hook in self.hooks)


class HookEngine:
    """Runs one agent's hooks during one turn, and reports each run and effect on its channel."""

    def __init__(
        self,
        *,
        load: LoadHooks,
        context: Callable[[], HookContext],
        runner: HookRunner,
        channel: Channel,
        failures: FailurePolicy,
        async_hooks: AsyncHooks,
        on_run: Callable[[HookResult, HookRun], None],
    ) -> None:
        """`context` is called for each run, because the session's mode can change."""
        self._load, self._context, self._runner = load, context, runner
        self._channel, self._failures = channel, failures
        self._async_hooks, self._on_run = async_hooks, on_run

    async def review_and_load(self) -> HookSet:
        """Loads the hooks that are in force.

        If the settings have changed, this asks the user to review them, and can end the turn.
        Every event starts with it, so that no hook runs untrusted and no guard drops out unnoticed.
        """
        return HookSet(await self._load(), self._context())

    async def fire(self, event: HookEvent) -> Verdict:
        """Reloads the hooks, runs those that match, and shows their messages."""
        verdict = await self.run((await self.review_and_load()).matching(event), event)
        self.show_message(verdict)
        return verdict

    async def notify(self, event: HookEvent) -> None:
        """Reloads the hooks, and starts those that match without waiting for them."""
        for hook in (await self.review_and_load()).matching(event):
            self._async_hooks.start(self._report_later(self._run_one(hook, event)))

    async def run(self, hooks: Sequence[Hook], event: HookEvent) -> Verdict:
        """Runs these hooks: in a chain if each must see the last one's rewrite, else at once."""
        for hook in hooks:
            if hook.is_async:
                self._async_hooks.start(self._report_later(self._run_one(hook, event)))
        hooks = [hook for hook in hooks if not hook.is_async]
        if not is_chain(hooks, event):
            return await self.run_side_by_side(hooks, event)
        results = []
        for hook in hooks:
            results.append(await self._wait_for(hook, event))
            event = results[-1].event_after
        return Verdict(tuple(results))

    async def run_side_by_side(self, hooks: Sequence[Hook], event: HookEvent) -> Verdict:
        if len(hooks) < 2:
            return Verdict(tuple([await self._wait_for(hook, event) for hook in hooks]))
        runs: dict[int, asyncio.Task[HookResult]] = {}
        # A prompt hook waits for the others, which may report values to keep from its model.
        for asks_model in (False, True):
            async with asyncio.TaskGroup() as group:
                for index, hook in enumerate(hooks):
                    if isinstance(hook.action, AskModel) is asks_model:
                        runs[index] = group.create_task(self._wait_for(hook, event))
        return Verdict(tuple(runs[index].result() for index in sorted(runs)))

    async def ask_about_failures(
        self, results: Sequence[HookResult], subject: QuestionSubject
    ) -> FailureAnswer:
        """Asks whether to go on without each failed guard."""
        return await self._failures.ask(self._channel, results, subject)

    def is_only_warned_of(self, hook: Hook) -> bool:
        """Returns whether the user has chosen to go on when this hook fails."""
        return self._failures.policy(hook) == "allow"

    def show_message(self, verdict: Verdict) -> None:
        if senders := verdict.where(lambda outcome: outcome.message):
            self._channel.emit(
                HookMessage(
                    event=senders[0].hook.event,
                    message=verdict.message,
                    severity=verdict.severity,
                    hooks=verdict.says,
                    call_id=call_id_of(senders[0].event),
                    run_id=senders[0].run_id,
                )
            )

    def show_blocks(self, results: Sequence[HookResult]) -> None:
        for result in results:
            self._channel.emit(
                HookBlocked(**result.identity, reason=result.reason, failure=result.cause)
            )

    def show_rewrite(self, result: HookResult, summary: str | None = None) -> None:
        self._channel.emit(
            HookRewrote(**result.identity, summary=summary or result.outcome.rewrite_summary)
        )

    def take_context(self, verdict: Verdict) -> str:
        """Returns the hooks' text for the model, and shows it, so that none is injected unseen."""
        for result in verdict.where(lambda outcome: outcome.context):
            self._channel.emit(ContextInjected(**result.identity, text=result.outcome.context))
        return verdict.context

    def take_async_context(self) -> str:
        """Does what `take_context` does, for the async hooks that have finished since last time."""
        return self.take_context(self._async_hooks.take())

    async def _wait_for(self, hook: Hook, event: HookEvent) -> HookResult:
        """Runs a hook until it ends, or says that it goes on in the background. A guard may not."""
        if hook.can_withhold:
            return await self._run_one(hook, event)
        is_over = asyncio.Event()
        run = asyncio.create_task(self._run_one(hook, event, on_detach=is_over.set))
        run.add_done_callback(lambda _: is_over.set())
        try:
            await is_over.wait()
        except asyncio.CancelledError:
            run.cancel()
            await asyncio.wait([run])
            raise
        if run.done():
            return run.result()
        self._async_hooks.start(self._report_later(run))
        return HookResult(hook, event, Outcome())

    async def _report_later(self, run: Awaitable[HookResult]) -> None:
        """Shows an async hook's result once it has one, and keeps its context for the model."""
        result = await run
        if result.outcome.decision is Decision.DENY:
            # Too late to block, so the objection is passed on.
            objection = f"It objected, but does not run in time to block: {result.reason}"
            result = replace(
                result, outcome=Outcome(message=objection, severity="warning", context=objection)
            )
        self.show_message(Verdict((result,)))
        self._async_hooks.keep(result)

    async def _run_one(
        self, hook: Hook, event: HookEvent, on_detach: Callable[[], None] | None = None
    ) -> HookResult:
        outcome = Outcome(failure=CANCELLED)
        result = HookResult(hook, event, outcome)
        if hook.status_message:
            self._channel.emit(HookStarted(**result.identity, message=hook.status_message))
        started, context = time.monotonic(), self._context()
        try:
            given = await self._runner.run(hook, event, context, on_detach)
            started += given.trace.seconds_queued
            outcome = self._failures.apply(hook, given)
        finally:
            result = replace(result, outcome=outcome)
            run = _as_event(result, context.root, time.monotonic() - started)
            self._channel.emit(run)
            self._on_run(result, run)
        if outcome.failure:
            message = self._failures.describe(result)
            self._channel.emit(
                Notice(severity="warning", message=message, hook_id=hook.id, run_id=result.run_id)
            )
        if outcome.decision is Decision.ASK and not (
            hook.is_guard or isinstance(event, PermissionRequest | Expansion)
        ):
            too_late = f"asked, but on {hook.event} there is nothing to approve: {result.reason}"
            self._channel.notice("warning", f"The hook {hook.display_name} {too_late}")
        if outcome.warning:
            self._channel.notice("warning", f"The hook {hook.display_name} {outcome.warning}")
        return result


def is_chain(hooks: Sequence[Hook], event: HookEvent) -> bool:
    """Returns whether each hook must see what the one before left, as two redactions must."""
    return isinstance(event, BeforeModel | AfterModel) or any(hook.is_sequential for hook in hooks)


def _as_event(result: HookResult, root: Path, seconds: float) -> HookRun:
    access = (use := tool_use_of(result.event)) and use.access
    diagnostics = [
        HookDiagnostic(
            uri=resolve(root, r.file).as_uri(), line=r.line, message=r.message, severity=r.severity
        )
        for r in result.outcome.diagnostics
    ]
    return HookRun(
        **result.identity,
        source=str(result.hook.source),
        outcome=_label(result.outcome),
        duration_ms=round(seconds * 1000),
        uri=access.path.as_uri() if isinstance(access, Reads | Edits) else None,
        diagnostics=diagnostics or None,
    )


def _label(outcome: Outcome) -> HookOutcome:
    if outcome.failure:
        return "failed"
    if outcome.refuses:
        return "deny"
    if outcome.decision is Decision.ASK:
        return "ask"
    return "allow" if outcome.decision is Decision.ALLOW else "ok"
