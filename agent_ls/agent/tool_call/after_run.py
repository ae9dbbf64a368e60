"""The stages after a call has run: its hooks, and the instructions that it calls for."""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.tool_call import parts
from agent_ls.agent.tool_call.attempt import Attempt
from agent_ls.agent.tool_call.questions import Candidate
from agent_ls.agent.tool_call.result_review import review
from agent_ls.channel import Channel
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import AfterTool
from agent_ls.hooks.verdict import decider
from agent_ls.masking.hidden_lines import HiddenLines
from agent_ls.rules.access import Access
from agent_ls.util.jsonc import Json


@dataclass(frozen=True)
class AfterRun:
    """Takes a call's output to its final result. It is built for one call."""

    hooks: HookEngine
    channel: Channel
    hidden_lines: HiddenLines
    instructions_for: Callable[[Access, str], Awaitable[str]]
    # Runs the call with this name and these arguments, whose result then is the attempt's.
    follow_up: Callable[[Attempt, str, Json], Awaitable[None]]

    async def review_edits(self, attempt: Attempt, events: Sequence[AfterTool]) -> None:
        """Runs the after-tool hooks on each file of a call that edits several."""
        if not (events and any(map((await self.hooks.review_and_load()).matching, events))):
            return
        async with attempt.changes.tracking_hooks():
            blocks, text = await parts.review_edits(self.hooks, events)
        attempt.added_text += text
        if blocks.enders:
            raise TurnStopped(
                "blocked", blocks.block_reason, is_repeat=True, by=decider(blocks.enders)
            )

    async def review_call(self, attempt: Attempt, chosen: Candidate, event: AfterTool) -> None:
        """Takes the output past the hooks of each read that the call stands for, then its own."""
        own = event.output
        for part in (part for part in chosen.parts if not part.change):
            # Apart from the real attempt, which must not hold the output before the last hook.
            read = Attempt(attempt.call, attempt.original_name, attempt.changes)
            try:
                await self._review(
                    read,
                    AfterTool(part.use, part.result_of(event.output, own.facts), event.duration_ms),
                    False,
                )
            finally:
                attempt.added_text += read.added_text
            if read.status == "denied":
                attempt.decided_by = read.decided_by
                attempt.status, attempt.output, attempt.shown_text = (
                    "denied",
                    read.output,
                    read.shown_text,
                )
                return
            # With no facts, every dialect gives its hooks the whole text.
            event = replace(event, output=replace(read.output, facts=None, follow_up=own.follow_up))
        await self._review(attempt, event, not chosen.ruling.changes_nothing)

    async def _review(self, attempt: Attempt, event: AfterTool, may_write: bool) -> None:
        """Runs the after-tool hooks, and sets the attempt's final result."""
        if event.output.notice:
            self.channel.notice("info", event.output.notice)
        matching = (await self.hooks.review_and_load()).matching(event)
        is_tracked = may_write and any(not hook.is_async for hook in matching)
        async with attempt.changes.tracking_hooks() if is_tracked else contextlib.nullcontext():
            reviewed = await review(self.hooks, matching, event)
        verdict = reviewed.verdict
        if reviewed.status == "ok":
            shown = "" if reviewed.follow_up else reviewed.output.text
            attempt.added_text += await self.instructions_for(event.use.access, shown)
        attempt.added_text += self.hooks.take_context(verdict)
        if verdict.where(lambda outcome: outcome.rewrite):
            self.hidden_lines.record([event.output.text], [reviewed.output.text])
        if reviewed.follow_up:
            await self.follow_up(attempt, *reviewed.follow_up)
            attempt.added_text += f"\n\n{reviewed.output.text}" if reviewed.output.is_kept else ""
            return
        attempt.status, attempt.output = reviewed.status, reviewed.output
        attempt.shown_text = reviewed.shown_text
        if reviewed.status == "denied":
            attempt.decided_by = decider(verdict.where(lambda outcome: outcome.hides_result))
        if verdict.enders:
            raise TurnStopped(
                "blocked", verdict.block_reason, is_repeat=True, by=decider(verdict.enders)
            )
