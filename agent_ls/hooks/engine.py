"""Fires the hooks of a moment, and shows the user all that they did."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from agent_ls.editor import Chat
from agent_ls.hooks.failures import Failures
from agent_ls.hooks.hook import Hook, Outcome
from agent_ls.hooks.moments import BeforeModel, Moment, Scene, call_id_of
from agent_ls.hooks.run import run_hook
from agent_ls.hooks.verdict import Result, Verdict
from agent_ls.protocol.events import (
    ContextInjected,
    HookBlocked,
    HookMessage,
    HookRewrote,
    HookRun,
)
from agent_ls.rules.access import Decision


@dataclass(frozen=True)
class Hooks:
    # The hooks in force. Asked before each run, since that is when trust is checked.
    current: Callable[[], Awaitable[Sequence[Hook]]]
    scene: Scene
    env: Mapping[str, str]
    chat: Chat
    failures: Failures

    async def matching(self, moment: Moment) -> list[Hook]:
        return [
            hook
            for hook in await self.current()
            if hook.kind.moment is type(moment) and hook.dialect.matches(hook, moment, self.scene)
        ]

    async def fire(self, moment: Moment, skip: Container[str] = ()) -> Verdict:
        """Runs the hooks that match and whose id is not in `skip`, and shows their messages."""
        hooks = [hook for hook in await self.matching(moment) if hook.id not in skip]
        verdict = await self.run(hooks, moment)
        self.show_message(verdict)
        return verdict

    async def run(self, hooks: Sequence[Hook], moment: Moment) -> Verdict:
        if not is_chain(hooks, moment):
            return await self.run_side_by_side(hooks, moment)
        results = []
        for hook in hooks:
            results.append(await self._run_one(hook, moment))
            moment = results[-1].left
        return Verdict(tuple(results))

    async def run_side_by_side(self, hooks: Sequence[Hook], moment: Moment) -> Verdict:
        async with asyncio.TaskGroup() as group:
            runs = [group.create_task(self._run_one(hook, moment)) for hook in hooks]
        return Verdict(tuple(run.result() for run in runs))

    def show_message(self, verdict: Verdict) -> None:
        if speakers := verdict.where(lambda outcome: outcome.message):
            self.chat.emit(
                HookMessage(
                    event=speakers[0].hook.event,
                    message=verdict.message,
                    severity=verdict.severity,
                    hooks=verdict.says,
                    call_id=call_id_of(speakers[0].saw),
                )
            )

    def show_blocks(self, results: Sequence[Result]) -> None:
        for result in results:
            self.chat.emit(HookBlocked(**result.identity, reason=result.reason))

    def show_rewrite(self, result: Result, summary: str | None = None) -> None:
        self.chat.emit(
            HookRewrote(**result.identity, summary=summary or result.outcome.rewrite_summary)
        )

    def take_context(self, verdict: Verdict) -> str:
        """The text for the model. Taking it shows it, so that none is injected unseen."""
        for result in verdict.where(lambda outcome: outcome.context):
            self.chat.emit(ContextInjected(**result.identity, text=result.outcome.context))
        return verdict.context

    async def _run_one(self, hook: Hook, moment: Moment) -> Result:
        started = time.monotonic()
        outcome = Outcome(failure="it was cancelled")
        try:
            outcome = self.failures.apply(hook, await run_hook(hook, moment, self.scene, self.env))
        finally:
            result = Result(hook, moment, outcome)
            self.chat.emit(
                HookRun(
                    **result.identity,
                    source=str(hook.source),
                    outcome=_label(outcome),
                    duration_ms=round((time.monotonic() - started) * 1000),
                )
            )
        if outcome.failure:
            self.chat.notice("warning", self.failures.describe(result))
        if outcome.warning:
            self.chat.notice("warning", f"The hook {hook.name} {outcome.warning}")
        return result


def is_chain(hooks: Sequence[Hook], moment: Moment) -> bool:
    """Whether each hook sees what the one before left, as it must for two redactions to hold."""
    return isinstance(moment, BeforeModel) or any(hook.is_sequential for hook in hooks)


def _label(outcome: Outcome) -> Literal["ok", "allow", "ask", "deny", "failed"]:
    if outcome.failure:
        return "failed"
    if outcome.ends_turn or outcome.decision is Decision.DENY:
        return "deny"
    if outcome.decision is Decision.ASK:
        return "ask"
    return "allow" if outcome.decision is Decision.ALLOW else "ok"
