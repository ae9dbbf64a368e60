"""Shows each file of a call that edits several, such as a rename, to the rules and the hooks.

Each file is a `replace` of its own to them, so that the guards and formatters of edits hold.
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
from agent_ls.hooks.verdict import HookResult, Verdict, names
from agent_ls.rules.access import Decision, Edits, Request, Ruling
from agent_ls.rules.policy import Policy
from agent_ls.tools.base import Output
from agent_ls.tools.facts import FileChange
from agent_ls.util.jsonc import Json
from agent_ls.util.text import first_few
from agent_ls.workspace.changes.contents import Texts

_FILES_AT_ONCE = 4


@dataclass(frozen=True)
class FileEdit:
    """One file of the call, and the `replace` that stands for it."""

    change: FileChange
    use: ToolUse

    def with_args(self, args: Json) -> ToolUse:
        return replace(self.use, args=args)


def as_edits(call_id: str, changes: Sequence[FileChange]) -> list[FileEdit]:
    """Returns the call's files as edits. It compares their texts, so call it in a thread."""
    edits = []
    for number, change in enumerate(changes, 1):
        old, new, _ = Texts(change.old, change.new).changed_part()
        args = {"file_path": str(change.path), "old_string": old, "new_string": new}
        use = ToolUse(f"{call_id}_{number}", "replace", args, Edits(change.path), part_of=call_id)
        edits.append(FileEdit(change, use))
    return edits


@dataclass(frozen=True)
class Judged:
    """What the rules and the hooks made of all the files, none of which they deny."""

    # It asks if any file does. No hook's allow for the call itself answers that.
    ruling: Ruling
    # The results of the hooks that ask or that failed.
    results: Sequence[HookResult]
    # What the hooks want the model to know.
    context: str


async def judge(hooks: HookEngine, policy: Policy, edits: Sequence[FileEdit]) -> Judged:
    """Raises Refused if any file is denied, since a part of such a change would break the code."""
    rulings = await unless_denied(policy, edits)
    verdicts = await _fire(hooks, [BeforeTool(edit.use, edit.with_args) for edit in edits])
    context = _show(hooks, verdicts)
    _refuse_if_blocked(hooks, edits, verdicts)
    reasons: dict[str, list[str]] = {}
    is_grantable = True
    for edit, ruling, verdict in zip(edits, rulings, verdicts, strict=True):
        lines = await _reasons_to_ask(hooks, edit, ruling, verdict)
        is_by_mode = ruling.is_by_mode and not verdict.where(lambda outcome: outcome.rewrite)
        is_grantable &= is_by_mode or not lines
        for line in lines:
            reasons.setdefault(line, []).append(edit.change.name)
    text = "\n".join(f"{first_few(files)}: {line}" for line, files in reasons.items() if line)
    decision = Decision.ASK if reasons else Decision.ALLOW
    # A hook's own choices would rewrite one file's edit, which cannot be done here.
    results = [
        replace(result, outcome=replace(result.outcome, choices=()))
        for verdict in verdicts
        for result in verdict.where(lambda o: o.decision is Decision.ASK or o.failure)
    ]
    return Judged(Ruling(decision, text, is_grantable=is_grantable), results, context)


async def unless_denied(policy: Policy, edits: Sequence[FileEdit]) -> list[Ruling]:
    """Returns the ruling on each file. Raises Refused if one is a deny."""

    def decide(edit: FileEdit) -> Ruling:
        ruling = policy.decide(edit.use.access, Request(edit.use.name, edit.use.args))
        if ruling.decision is Decision.DENY:
            is_hidden = policy.hides(edit.change.path, "Read")
            name = "a file that you may not read" if is_hidden else edit.change.name
            reason = f"No file was changed, because {name} is among them. {ruling.reason}"
            raise Refused(reason, denial=PermissionDenied(edit.use, ruling.reason))
        return ruling

    return await asyncio.to_thread(list, map(decide, edits))


def after_events(edits: Sequence[FileEdit], output: Output, duration_ms: int) -> list[AfterTool]:
    """Returns an event for each file that the call has written."""
    written = {change.path for change in output.edits}
    return [
        AfterTool(edit.use, Output(f"Edited {edit.change.name}.", edit.change), duration_ms)
        for edit in edits
        if edit.change.path in written
    ]


async def review(hooks: HookEngine, events: Sequence[AfterTool]) -> tuple[Verdict, str]:
    """Runs the after-tool hooks. Returns the blocks, and what the model is to be told.

    The files go one at a time, as edits do, since a formatter may not bear a second copy of itself.
    """
    verdicts = [await hooks.run((await hooks.review_and_load()).matching(e), e) for e in events]
    blocks = merged([result for verdict in verdicts for result in verdict.blockers])
    hooks.show_blocks(blocks.results)
    reason = f"\n\n{blocks.block_reason.for_model}" if blocks.results else ""
    return blocks, reason + _show(hooks, verdicts)


async def _fire(hooks: HookEngine, events: Sequence[BeforeTool]) -> list[Verdict]:
    in_force, slots = await hooks.review_and_load(), asyncio.Semaphore(_FILES_AT_ONCE)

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
    hooks: HookEngine, edits: Sequence[FileEdit], verdicts: Sequence[Verdict]
) -> None:
    blocked = [e.change.name for e, v in zip(edits, verdicts, strict=True) if v.blockers]
    if not blocked:
        return
    verdict = merged([result for each in verdicts for result in each.blockers])
    hooks.show_blocks(verdict.results)
    intro = f"No file was changed, because the edit of {first_few(blocked)} is denied.\n"
    raise Refused(verdict.block_reason.after(intro), ends_turn=bool(verdict.enders))


async def _reasons_to_ask(
    hooks: HookEngine, edit: FileEdit, ruling: Ruling, verdict: Verdict
) -> list[str]:
    """Returns why the user must be asked about one file. The mode's own reason is empty."""
    lines = [f"{names(verdict.askers)} asks."] if verdict.askers else []
    if rewriters := verdict.where(lambda outcome: outcome.rewrite):
        lines.append(f"{names(rewriters)} would rewrite this edit, which cannot be done here.")
    is_preapproved = ruling.is_by_mode and verdict.decision is Decision.ALLOW
    if not lines and (ruling.decision is not Decision.ASK or is_preapproved):
        return []
    request = await hooks.fire(PermissionRequest(edit.use, edit.with_args))
    _refuse_if_blocked(hooks, [edit], [request])
    is_plain = not request.where(lambda outcome: outcome.rewrite or outcome.failure)
    if not lines and ruling.is_by_mode and is_plain and request.decision is Decision.ALLOW:
        return []
    return [*lines, ruling.reason]


def merged(results: Sequence[HookResult]) -> Verdict:
    """Returns the results as one verdict, in which a hook that repeats itself speaks once."""
    by_content = {
        (r.hook.id, r.outcome.decision, r.outcome.ends_turn, r.reason, r.outcome.failure): r
        for r in results
    }
    return Verdict(tuple(by_content.values()))
