"""Shows the hooks what a call really does, as the calls of the usual tools that would do it.

Each file of a rename is a `replace` to them, and a look at code is a `read_file` and a
`grep_search`. So guards, formatters and masks that were written for those tools still hold.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_ls.agent.tool_call.refusal import Refused
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import (
    AfterTool,
    BeforeTool,
    PermissionDenied,
    PermissionRequest,
    ToolUse,
)
from agent_ls.hooks.verdict import HookResult, Verdict, decider, names
from agent_ls.rules.access import Decider, Decision, Edits, Reads, Request, Ruling
from agent_ls.rules.policy import Policy
from agent_ls.tools.base import Output, Prepared
from agent_ls.tools.facts import Facts, FileChange, FileRead, Matches
from agent_ls.util.jsonc import Json
from agent_ls.util.text import first_few
from agent_ls.workspace.changes.contents import Texts

_PARTS_AT_ONCE = 4


@dataclass(frozen=True)
class Part:
    """One thing that a call does, and the call that stands for it."""

    use: ToolUse
    # None for a read.
    change: FileChange | None = None

    @property
    def name(self) -> str:
        return self.change.name if self.change else f"As {self.use.name}"

    def with_args(self, args: Json) -> ToolUse:
        return replace(self.use, args=args)

    def is_redirected_by(self, result: HookResult) -> bool:
        """Returns whether a hook's rewrite matters. For a read, only another path does."""
        after = result.event_after
        if self.change or not isinstance(after, BeforeTool):
            return bool(result.outcome.rewrite)
        return any(after.use.args.get(k) != self.use.args.get(k) for k in ("file_path", "dir_path"))

    def result_of(self, output: Output, matches: Facts | None) -> Output:
        """Returns the call's output in the form that this read's own tool gives it."""
        access, lines = self.use.access, output.text.count("\n") + 1
        assert isinstance(access, Reads)
        read = FileRead(access.path, output.text, 1, lines, lines)
        facts = read if access.tool == "Read" else matches or Matches((), False)
        return replace(output, facts=facts, follow_up=None)


def parts_of(call_id: str, prepared: Prepared) -> list[Part]:
    """Returns a call's parts. It compares the texts of its files, so call it in a thread."""
    parts = [
        Part(ToolUse("", request.tool, dict(request.args), access))
        for request, access in prepared.reads
    ]
    for change in prepared.edits:
        old, new, _ = Texts(change.old, change.new).changed_part()
        args = {"file_path": str(change.path), "old_string": old, "new_string": new}
        parts.append(Part(ToolUse("", "replace", args, Edits(change.path)), change))
    return [
        replace(part, use=replace(part.use, call_id=f"{call_id}_{number}", part_of=call_id))
        for number, part in enumerate(parts, 1)
    ]


@dataclass(frozen=True)
class Judged:
    """What the rules and the hooks made of all the parts, none of which they deny."""

    # It asks if any part does. No hook's allow for the call itself answers that.
    ruling: Ruling
    # The results of the hooks that ask or that failed.
    results: Sequence[HookResult]
    # What the hooks want the model to know.
    context: str


async def judge(hooks: HookEngine, policy: Policy, parts: Sequence[Part], own: Ruling) -> Judged:
    """Raises Refused if any part is denied, since half of a rename would break the code.

    `own` is the ruling on the call as a whole.
    """
    rulings = await unless_denied(policy, parts)
    verdicts = await _fire(hooks, [BeforeTool(part.use, part.with_args) for part in parts])
    context = _show(hooks, verdicts)
    _refuse_if_blocked(hooks, parts, verdicts)
    reasons: dict[str, list[str]] = {}
    is_grantable = True
    deciders: list[tuple[bool, Decider]] = []
    for part, ruling, verdict in zip(parts, rulings, verdicts, strict=True):
        lines, by = await _reasons_to_ask(hooks, part, ruling, verdict)
        deciders += [(bool(lines), by)] if lines or part.change else []
        is_by_mode = ruling.is_by_mode and not verdict.where(lambda outcome: outcome.rewrite)
        is_grantable &= is_by_mode or not lines
        for line in lines:
            reasons.setdefault(line, []).append(part.name)
    text = "\n".join(f"{first_few(files)}: {line}" for line, files in reasons.items() if line)
    decision = Decision.ASK if reasons else Decision.ALLOW
    # A hook's own choices would rewrite one part, which cannot be done.
    results = [
        replace(result, outcome=replace(result.outcome, choices=()))
        for verdict in verdicts
        for result in verdict.where(lambda o: o.decision is Decision.ASK or o.failure)
    ]
    # Whoever asks has decided, and otherwise whoever allowed more than the mode does.
    _, by = max(deciders, key=lambda d: (d[0], d[1].kind != "mode"), default=(False, own.by))
    return Judged(Ruling(decision, text, is_grantable=is_grantable, by=by), results, context)


async def unless_denied(policy: Policy, parts: Sequence[Part]) -> list[Ruling]:
    """Returns the ruling on each part. Raises Refused if one is a deny."""

    def decide(part: Part) -> Ruling:
        if not part.change:  # The rules have judged the call's own read, and filter its result.
            return Ruling(Decision.ALLOW)
        ruling = policy.decide(part.use.access, Request(part.use.name, part.use.args))
        if ruling.decision is Decision.DENY:
            is_hidden = policy.hides(part.change.path, "Read")
            name = "a file that you may not read" if is_hidden else part.name
            reason = f"No file was changed, because {name} is among them. {ruling.reason}"
            raise Refused(reason, by=ruling.by, denial=PermissionDenied(part.use, ruling.reason))
        return ruling

    return await asyncio.to_thread(list, map(decide, parts))


def after_edits(parts: Sequence[Part], output: Output, duration_ms: int) -> list[AfterTool]:
    """Returns an event for each file that the call has written."""
    written = {change.path for change in output.edits}
    return [
        AfterTool(part.use, Output(f"Edited {part.name}.", part.change), duration_ms)
        for part in parts
        if part.change and part.change.path in written
    ]


async def review_edits(hooks: HookEngine, events: Sequence[AfterTool]) -> tuple[Verdict, str]:
    """Runs the after-tool hooks. Returns the blocks, and what the model is to be told.

    The files go one at a time, as edits do, since a formatter may not bear a second copy of itself.
    """
    verdicts = [await hooks.run((await hooks.review_and_load()).matching(e), e) for e in events]
    blocks = merged([result for verdict in verdicts for result in verdict.blockers])
    hooks.show_blocks(blocks.results)
    reason = f"\n\n{blocks.block_reason.for_model}" if blocks.results else ""
    return blocks, reason + _show(hooks, verdicts)


def merged(results: Sequence[HookResult]) -> Verdict:
    """Returns the results as one verdict, in which a hook that repeats itself speaks once."""
    by_content = {
        (r.hook.id, r.outcome.decision, r.outcome.ends_turn, r.reason, r.outcome.failure): r
        for r in results
    }
    return Verdict(tuple(by_content.values()))


async def _fire(hooks: HookEngine, events: Sequence[BeforeTool]) -> list[Verdict]:
    in_force, slots = await hooks.review_and_load(), asyncio.Semaphore(_PARTS_AT_ONCE)

    async def run(event: BeforeTool) -> Verdict:
        async with slots:
            return await hooks.run(in_force.matching(event), event)

    async with asyncio.TaskGroup() as group:
        runs = [group.create_task(run(event)) for event in events]
    return [each.result() for each in runs]


def _show(hooks: HookEngine, verdicts: Sequence[Verdict]) -> str:
    """Shows the hooks' messages and returns their context, both without repeats."""
    for verdict in {verdict.message: verdict for verdict in verdicts}.values():
        hooks.show_message(verdict)
    return "".join(map(hooks.take_context, {v.context: v for v in verdicts}.values()))


def _refuse_if_blocked(
    hooks: HookEngine, parts: Sequence[Part], verdicts: Sequence[Verdict]
) -> None:
    verdict = merged([result for each in verdicts for result in each.blockers])
    if not verdict.results:
        return
    hooks.show_blocks(verdict.results)
    files = [p.name for p, v in zip(parts, verdicts, strict=True) if v.blockers and p.change]
    intro = f"No file was changed, because the edit of {first_few(files)} is denied.\n"
    raise Refused(
        verdict.block_reason.with_prefix(intro if files else ""),
        by=decider(verdict.blockers),
        ends_turn=bool(verdict.enders),
        is_repeat=not files,
    )


async def _reasons_to_ask(
    hooks: HookEngine, part: Part, ruling: Ruling, verdict: Verdict
) -> tuple[list[str], Decider]:
    """Returns why the user must be asked about one part, and who asks or else allows.

    The mode's own reason is empty.
    """
    lines = [f"{names(verdict.askers)} asks."] if verdict.askers else []
    if rewriters := [result for result in verdict.results if part.is_redirected_by(result)]:
        lines.append(f"{names(rewriters)} would rewrite this, which cannot be done here.")
    if not lines and ruling.decision is not Decision.ASK:
        return [], ruling.by
    if not lines and ruling.is_by_mode and verdict.decision is Decision.ALLOW:
        return [], decider(verdict.allowers)
    request = await hooks.fire(PermissionRequest(part.use, part.with_args))
    _refuse_if_blocked(hooks, [part], [request])
    is_plain = not request.where(lambda outcome: outcome.rewrite or outcome.failure)
    if not lines and ruling.is_by_mode and is_plain and request.decision is Decision.ALLOW:
        return [], decider(request.allowers)
    return [*lines, ruling.reason], decider([*verdict.askers, *rewriters]) if lines else ruling.by
