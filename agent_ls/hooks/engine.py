"""Fires the hooks of a moment, and shows the user all that they did."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.editor import Channel
from agent_ls.hooks.async_hooks import AsyncHooks
from agent_ls.hooks.events import (
    AfterModel,
    BeforeModel,
    HookEvent,
    PermissionRequest,
    call_id_of,
    tool_use_of,
)
from agent_ls.hooks.failures import FailurePolicy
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
)
from agent_ls.rules.access import Decision, Edits, Reads
from agent_ls.util.paths import resolve


@dataclass(frozen=True)
class HookEngine:
    # The hooks in force. Asked before each run, since that is when trust is checked.
    current: Callable[[], Awaitable[Sequence[Hook]]]
    runner: HookRunner
    channel: Channel
    failures: FailurePolicy
    background: AsyncHooks
    # Told of each run.
    observe: Callable[[HookResult, HookRun], None]

    async def matching(self, event: HookEvent) -> list[Hook]:
        return matching(await self.current(), event, self.runner.context)

    async def watch(self, kind: type[HookEvent]) -> bool:
        """Whether any hook might hold back what happens at such a moment."""
        return any(
            hook.kind.event_type is kind and not hook.is_async for hook in await self.current()
        )

    async def fire(self, event: HookEvent) -> Verdict:
        verdict = await self.run(await self.matching(event), event)
        self.show_message(verdict)
        return verdict

    async def notify(self, event: HookEvent) -> None:
        """Fires without waiting."""
        for hook in await self.matching(event):
            self.background.start(self._report_later(self._run_one(hook, event)))

    async def run(self, hooks: Sequence[Hook], event: HookEvent) -> Verdict:
        for hook in hooks:
            if hook.is_async:
                self.background.start(self._report_later(self._run_one(hook, event)))
        hooks = [hook for hook in hooks if not hook.is_async]
        if not is_chain(hooks, event):
            return await self.run_side_by_side(hooks, event)
        results = []
        for hook in hooks:
            results.append(await self._wait_for(hook, event))
            event = results[-1].left
        return Verdict(tuple(results))

    async def run_side_by_side(self, hooks: Sequence[Hook], event: HookEvent) -> Verdict:
        if len(hooks) < 2:
            return Verdict(tuple([await self._wait_for(hook, event) for hook in hooks]))
        async with asyncio.TaskGroup() as group:
            runs = [group.create_task(self._wait_for(hook, event)) for hook in hooks]
        return Verdict(tuple(run.result() for run in runs))

    def show_message(self, verdict: Verdict) -> None:
        if speakers := verdict.where(lambda outcome: outcome.message):
            self.channel.emit(
                HookMessage(
                    event=speakers[0].hook.event,
                    message=verdict.message,
                    severity=verdict.severity,
                    hooks=verdict.says,
                    call_id=call_id_of(speakers[0].saw),
                )
            )

    def show_blocks(self, results: Sequence[HookResult]) -> None:
        for result in results:
            self.channel.emit(HookBlocked(**result.identity, reason=result.reason))

    def show_rewrite(self, result: HookResult, summary: str | None = None) -> None:
        self.channel.emit(
            HookRewrote(**result.identity, summary=summary or result.outcome.rewrite_summary)
        )

    def take_context(self, verdict: Verdict) -> str:
        """The text for the model. Taking it shows it, so that none is injected unseen."""
        for result in verdict.where(lambda outcome: outcome.context):
            self.channel.emit(ContextInjected(**result.identity, text=result.outcome.context))
        return verdict.context

    async def _wait_for(self, hook: Hook, event: HookEvent) -> HookResult:
        """Unless it says that it goes on in the background, which a guard may not."""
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
        self.background.start(self._report_later(run))
        return HookResult(hook, event, Outcome())

    async def _report_later(self, run: Awaitable[HookResult]) -> None:
        result = await run
        if result.outcome.decision is Decision.DENY:
            # Too late to block, so the objection is passed on.
            news = f"It objected, but does not run in time to block: {result.reason}"
            result = replace(
                result, outcome=Outcome(message=news, severity="warning", context=news)
            )
        self.show_message(Verdict((result,)))
        self.background.keep(result)

    async def _run_one(
        self, hook: Hook, event: HookEvent, on_detach: Callable[[], None] | None = None
    ) -> HookResult:
        if hook.status_message:
            identity = HookResult(hook, event, Outcome()).identity
            self.channel.emit(HookStarted(**identity, message=hook.status_message))
        started = time.monotonic()
        outcome = Outcome(failure="it was cancelled")
        try:
            outcome = self.failures.apply(hook, await self.runner.run(hook, event, on_detach))
        finally:
            result = HookResult(hook, event, outcome)
            run = _as_event(result, self.runner.context.root, time.monotonic() - started)
            self.channel.emit(run)
            self.observe(result, run)
        if outcome.failure:
            self.channel.notice("warning", self.failures.describe(result))
        if outcome.decision is Decision.ASK and not (
            hook.is_guard or isinstance(event, PermissionRequest)
        ):
            too_late = f"asked, but on {hook.event} there is nothing to approve: {result.reason}"
            self.channel.notice("warning", f"The hook {hook.name} {too_late}")
        if outcome.warning:
            self.channel.notice("warning", f"The hook {hook.name} {outcome.warning}")
        return result


def is_chain(hooks: Sequence[Hook], event: HookEvent) -> bool:
    """Whether each hook sees what the one before left, as it must for two redactions to hold."""
    return isinstance(event, BeforeModel | AfterModel) or any(hook.is_sequential for hook in hooks)


def _as_event(result: HookResult, root: Path, seconds: float) -> HookRun:
    access = (use := tool_use_of(result.saw)) and use.access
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
