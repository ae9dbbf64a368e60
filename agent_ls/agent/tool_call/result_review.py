"""What the after-tool hooks make of a call's result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import AfterTool
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.rewrites import judge_result
from agent_ls.hooks.verdict import Verdict
from agent_ls.models.line_numbers import after_edit
from agent_ls.protocol import phrases
from agent_ls.protocol.events import ToolStatus
from agent_ls.rules.access import Calls
from agent_ls.tools.base import Output
from agent_ls.util.jsonc import Json


@dataclass(frozen=True)
class Reviewed:
    """A call's result after the hooks, and any further call whose result replaces it."""

    status: ToolStatus
    output: Output
    verdict: Verdict
    follow_up: tuple[str, Json] | None = None
    # The output's text with hooks' display names, if that differs.
    shown_text: str | None = None


async def review(hooks: HookEngine, matching: Sequence[Hook], event: AfterTool) -> Reviewed:
    """Runs the after-tool hooks, and applies their rewrites and blocks to the result."""
    verdict, output = await judge_result(hooks, matching, event)
    hooks.show_blocks(verdict.blockers)
    numbers = after_edit(event.output.text, event.output.line_numbers, output.text)
    output = replace(output, line_numbers=numbers)
    if isinstance(event.use.access, Calls) and output != event.output:
        # Delivery would store the whole result, with all that the hook has just taken out.
        output = replace(output, on_delivery=None)
    if any(blocker.outcome.hides_result for blocker in verdict.blockers):
        text = verdict.block_reason.with_prefix(f"{phrases.RESULT_WITHHELD}\n")
        return Reviewed("denied", Output(text.for_model), verdict, shown_text=text.shown_text)
    if verdict.blockers:
        text = verdict.block_reason.with_prefix(f"{output.text}\n\n")
        output = replace(output, text=text.for_model, is_answer=False)
        status = "error" if output.is_error else "ok"
        return Reviewed(status, output, verdict, shown_text=text.shown_text)
    follow_up = output.follow_up
    for caller in verdict.where(lambda outcome: outcome.follow_up)[-1:]:
        follow_up = caller.outcome.follow_up
        hooks.show_rewrite(caller, "replaced the call's result with that of another call")
    return Reviewed("error" if output.is_error else "ok", output, verdict, follow_up)
