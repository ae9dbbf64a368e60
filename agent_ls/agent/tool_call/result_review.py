"""What the after-tool hooks make of a call's result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import AfterTool
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.rewrites import judge_result
from agent_ls.hooks.verdict import Verdict
from agent_ls.protocol.events import ToolStatus
from agent_ls.tools.base import Output
from agent_ls.util.jsonc import Json


@dataclass(frozen=True)
class Reviewed:
    """A call's result after the hooks, and any further call whose result replaces it."""

    status: ToolStatus
    output: Output
    verdict: Verdict
    follow_up: tuple[str, Json] | None = None


async def review(hooks: HookEngine, matching: Sequence[Hook], event: AfterTool) -> Reviewed:
    """Runs the after-tool hooks, and applies their rewrites and blocks to the result."""
    verdict, output = await judge_result(hooks, matching, event)
    hooks.show_blocks(verdict.blockers)
    if any(blocker.outcome.hides_result for blocker in verdict.blockers):
        withheld = Output(f"It ran, but its result is withheld.\n{verdict.block_reason}")
        return Reviewed("denied", withheld, verdict)
    if verdict.blockers:
        output = replace(output, text=f"{output.text}\n\n{verdict.block_reason}", is_answer=False)
        return Reviewed("error" if output.is_error else "ok", output, verdict)
    follow_up = output.follow_up
    for caller in verdict.where(lambda outcome: outcome.follow_up)[-1:]:
        follow_up = caller.outcome.follow_up
        hooks.show_rewrite(caller, "replaced the call's result with that of another call")
    return Reviewed("error" if output.is_error else "ok", output, verdict, follow_up)
