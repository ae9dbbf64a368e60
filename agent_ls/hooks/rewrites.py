"""Hooks that rewrite a call or its result. Every guard sees what would run."""

from dataclasses import dataclass, replace

from agent_ls.hooks.engine import HookEngine, is_chain
from agent_ls.hooks.events import AfterTool, BeforeTool, ToolUse
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.rules.access import Decision
from agent_ls.tools.base import Output


@dataclass(frozen=True)
class Version:
    """One set of arguments, with what all the hooks say of it."""

    use: ToolUse
    verdict: Verdict
    # The hooks that wrote it. None did if it is the model's own.
    authors: list[HookResult]


async def judge_call(hooks: HookEngine, event: BeforeTool) -> list[Version]:
    """One version, or several if rewrites differ."""
    matching = await hooks.matching(event)
    first = await hooks.run(matching, event)
    writers = first.where(lambda outcome: outcome.rewrite)
    if first.decision is Decision.DENY or not writers:
        versions = [Version(event.use, first, [])]
    else:
        groups = [writers] if is_chain(matching, event) else _by_rewrite(writers)
        versions = [await _second_round(hooks, first, authors) for authors in groups]
    hooks.show_message(versions[0].verdict if len(versions) == 1 else first)
    return versions


async def judge_choice(
    hooks: HookEngine, version: Version, asker: HookResult, use: ToolUse
) -> Version:
    """The user has picked a hook's own rewrite. That answers this hook, and no other."""
    assert isinstance(asker.saw, BeforeTool)
    outcome = replace(
        asker.outcome, decision=Decision.NONE, choices=(), rewrite=replace(asker.saw, use=use)
    )
    author = replace(asker, outcome=outcome)
    earlier = Verdict(
        tuple(author if result is asker else result for result in version.verdict.results)
    )
    return await _second_round(hooks, earlier, [author])


async def _second_round(hooks: HookEngine, first: Verdict, authors: list[HookResult]) -> Version:
    event = authors[-1].left
    assert isinstance(event, BeforeTool)
    earlier = {result.hook.id: result for result in first.results}
    settled = {key: r for key, r in earlier.items() if r.left == event or not r.hook.is_guard}
    # Matched again, since a hook may be for certain arguments only.
    matching = await hooks.matching(event)
    unaware = [hook for hook in matching if hook.is_guard and hook.id not in settled]
    for result in (await hooks.run_side_by_side(unaware, event)).results:
        settled[result.hook.id] = _as_judge(result, earlier.get(result.hook.id))
    order = dict.fromkeys([*earlier, *(hook.id for hook in matching)])
    verdict = Verdict(tuple(settled[hook_id] for hook_id in order if hook_id in settled))
    return Version(event.use, verdict, authors)


def _as_judge(result: HookResult, earlier: HookResult | None) -> HookResult:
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


def _by_rewrite(writers: list[HookResult]) -> list[list[HookResult]]:
    rewrites = [writer.left for writer in writers]
    distinct = [rewrite for i, rewrite in enumerate(rewrites) if rewrites.index(rewrite) == i]
    return [[writer for writer in writers if writer.left == rewrite] for rewrite in distinct]


async def judge_result(hooks: HookEngine, event: AfterTool) -> tuple[Verdict, Output]:
    """The result as the hooks left it. Of two that redact it, the second is run on the first's."""
    results, latest = [], event
    for result in (await hooks.run(await hooks.matching(event), event)).results:
        if result.outcome.rewrite and result.saw != latest:
            (result,) = (await hooks.run_side_by_side([result.hook], latest)).results
        if isinstance(result.outcome.rewrite, AfterTool):
            hooks.show_rewrite(result)
            latest = result.outcome.rewrite
        results.append(result)
    verdict = Verdict(tuple(results))
    hooks.show_message(verdict)
    return verdict, latest.output
