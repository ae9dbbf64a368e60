"""Runs the hooks that may rewrite a call or its result, so that every guard sees what would run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_ls.hooks.engine import HookEngine, is_chain
from agent_ls.hooks.events import AfterTool, BeforeTool, ToolUse
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.rules.access import Decision
from agent_ls.tools.base import Output


@dataclass(frozen=True)
class CallVersion:
    """One candidate for a call's arguments, with the verdict of all the hooks on it."""

    use: ToolUse
    verdict: Verdict
    # The hooks that wrote these arguments. Empty if they are the model's own.
    authors: list[HookResult]


async def judge_call(hooks: HookEngine, event: BeforeTool) -> list[CallVersion]:
    """Runs the hooks before a call, and returns the versions of the call that could run.

    There are several only if hooks rewrote the call in different ways.
    """
    matching = (await hooks.review_and_load()).matching(event)
    first = await hooks.run(matching, event)
    rewriters = first.where(lambda outcome: outcome.rewrite)
    if first.decision is Decision.DENY or not rewriters:
        versions = [CallVersion(event.use, first, [])]
    else:
        groups = [rewriters] if is_chain(matching, event) else _group_by_rewrite(rewriters)
        versions = [await _rerun_guards(hooks, first, authors) for authors in groups]
    hooks.show_message(versions[0].verdict if len(versions) == 1 else first)
    return versions


async def judge_choice(
    hooks: HookEngine, version: CallVersion, asking: HookResult, use: ToolUse
) -> CallVersion:
    """Returns the version that results when the user picks a rewrite that a hook offered.

    The pick answers the hook that asked and no other, so the other guards judge the new arguments.
    """
    assert isinstance(asking.event, BeforeTool)
    outcome = replace(
        asking.outcome, decision=Decision.NONE, choices=(), rewrite=replace(asking.event, use=use)
    )
    author = replace(asking, outcome=outcome)
    earlier = Verdict(
        tuple(author if result is asking else result for result in version.verdict.results)
    )
    return await _rerun_guards(hooks, earlier, [author])


async def _rerun_guards(
    hooks: HookEngine, first: Verdict, authors: list[HookResult]
) -> CallVersion:
    """Runs the guards that have not seen the rewritten arguments, and returns that version."""
    event = authors[-1].event_after
    assert isinstance(event, BeforeTool)
    earlier = {result.hook.id: result for result in first.results}
    settled = {
        key: r for key, r in earlier.items() if r.event_after == event or not r.hook.is_guard
    }
    # Matched again, since a hook may be for certain arguments only.
    matching = (await hooks.review_and_load()).matching(event)
    to_rerun = [hook for hook in matching if hook.is_guard and hook.id not in settled]
    for result in (await hooks.run_side_by_side(to_rerun, event)).results:
        settled[result.hook.id] = _without_rewrite(result, earlier.get(result.hook.id))
    order = dict.fromkeys([*earlier, *(hook.id for hook in matching)])
    verdict = Verdict(tuple(settled[hook_id] for hook_id in order if hook_id in settled))
    return CallVersion(event.use, verdict, authors)


def _without_rewrite(result: HookResult, earlier: HookResult | None) -> HookResult:
    """Returns a guard's second result without its rewrite, since only its decision counts.

    Its first message and context are kept if it gave no new ones.
    """
    outcome = result.outcome
    # An allow that comes with another rewrite is for that rewrite, which is ignored.
    if outcome.rewrite and outcome.decision is Decision.ALLOW:
        outcome = replace(outcome, decision=Decision.NONE)
    if earlier:
        outcome = replace(
            outcome,
            message=outcome.message or earlier.outcome.message,
            context=outcome.context or earlier.outcome.context,
        )
    return replace(result, outcome=replace(outcome, rewrite=None))


def _group_by_rewrite(rewriters: list[HookResult]) -> list[list[HookResult]]:
    """Groups the hooks that made the same rewrite."""
    rewrites = [rewriter.event_after for rewriter in rewriters]
    distinct = [rewrite for i, rewrite in enumerate(rewrites) if rewrites.index(rewrite) == i]
    return [
        [rewriter for rewriter in rewriters if rewriter.event_after == rewrite]
        for rewrite in distinct
    ]


async def judge_result(
    hooks: HookEngine, matching: Sequence[Hook], event: AfterTool
) -> tuple[Verdict, Output]:
    """Runs the hooks after a call, and returns their verdict and the output as they left it.

    If two hooks rewrite the output, the second is run again on the first one's rewrite, so that
    both redactions hold.
    """
    results, latest = [], event
    for result in (await hooks.run(matching, event)).results:
        if result.outcome.rewrite and result.event != latest:
            (result,) = (await hooks.run_side_by_side([result.hook], latest)).results
        if isinstance(result.outcome.rewrite, AfterTool):
            hooks.show_rewrite(result)
            latest = result.outcome.rewrite
        results.append(result)
    verdict = Verdict(tuple(results))
    hooks.show_message(verdict)
    return verdict, latest.output
