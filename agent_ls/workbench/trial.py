"""What came of a case: what the agent would do, and whether that was expected."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.dialects.claude_code import tools as claude
from agent_ls.hooks import events
from agent_ls.hooks.events import HookEvent
from agent_ls.hooks.failures import FailurePolicy
from agent_ls.hooks.text_view import view
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.masking.masks import Masks
from agent_ls.protocol.events import Event, HookRun
from agent_ls.rules.access import Decision
from agent_ls.util.text import counted
from agent_ls.workbench import cases
from agent_ls.workbench.cases import Case
from agent_ls.workbench.samples import use_of

_SYNTAX_ERROR = re.compile(r"(?i): (line )?\d+: (syntax error|unexpected EOF)")


@dataclass
class Trial:
    """The result of trying one case."""

    case: Case
    runs: list[tuple[HookResult, HookRun]] = field(default_factory=list)
    verdict: cases.ExpectedVerdict = "allow"
    # What the agent would do: the events that it would show, and sentences for the rest.
    effects: list[Event | str] = field(default_factory=list)
    # Why the case fails.
    failures: list[str] = field(default_factory=list)


def conclude(
    trial: Trial,
    failures: FailurePolicy,
    verdict: Verdict,
    event: HookEvent,
    events_after: list[HookEvent],
    root: Path,
) -> None:
    """Sets the trial's verdict, and adds to its effects what the agent would do next."""
    trial.effects += [f"{r.hook.display_name} asks: {r.reason}" for r in verdict.askers]
    trial.effects += [
        f"{r.hook.display_name} offers: {c.label}"
        for r in verdict.askers
        for c in r.outcome.choices
    ]
    trial.effects += [
        f"{r.hook.display_name} reports {counted(len(r.secrets), 'value')} to mask."
        for r in verdict.where(lambda outcome: outcome.secrets)
    ]
    if use := events.tool_use_of(event):
        uses = filter(None, map(events.tool_use_of, events_after))
        shown = (
            json.dumps(claude.tool_input(u, root), ensure_ascii=False) for u in uses if u != use
        )
        trial.effects += [f"The arguments would be rewritten to {text}" for text in shown]
    failed = [result for result, _ in trial.runs if result.outcome.failure]
    decision = max(verdict.decision, Decision.ASK if len(events_after) > 1 else Decision.NONE)
    if decision is Decision.ASK and not (
        isinstance(event, events.PermissionRequest | events.Expansion)
        or any(r.hook.is_guard for r in verdict.results)
    ):
        decision = Decision.NONE  # There is nothing to approve.
    # A shell that cannot parse a hook exits 2, which blocks every call alike.
    is_broken = any(
        _SYNTAX_ERROR.search(result.outcome.trace.stderr) for result in verdict.blockers
    )
    if decision < Decision.ASK and any(failures.policy(r.hook) == "ask" for r in failed):
        trial.effects.append("The agent would ask you whether to go on without that guard.")
    elif trial.runs:
        trial.effects.append(f"The agent would {consequence(decision, verdict, event)}.")
    names: dict[Decision, cases.ExpectedVerdict] = {Decision.DENY: "deny", Decision.ASK: "ask"}
    trial.verdict = "failed" if failed or is_broken else names.get(decision, "allow")


def consequence(decision: Decision, verdict: Verdict, event: HookEvent) -> str:
    """Returns the words that complete "The agent would ..."."""
    is_call = isinstance(event, events.BeforeTool | events.PermissionRequest)
    if verdict.enders:
        return "end the turn"
    if decision is Decision.ASK:
        return "ask you first"
    if decision is not Decision.DENY:
        unasked = "run the call without asking, unless a rule denies it or asks"
        by_rules = "leave the call to the mode and the rules"
        if not is_call:
            return "go on"
        return unasked if decision is Decision.ALLOW else by_rules
    match event:
        case events.Stop() | events.SubagentStop():
            return "send the model back to work"
        case events.AfterTool():
            is_hidden = any(blocker.outcome.hides_result for blocker in verdict.blockers)
            return (
                "withhold the result from the model"
                if is_hidden
                else "add the reason to the result"
            )
        case events.BeforeCompaction():
            return "not compact the chat"
        case events.ExpansionCommand():
            return "not run the shell command, and tell the model why"
        case events.TaskCreated() | events.TaskCompleted():
            return "leave the to-do list as it was, and tell the model why"
    return "refuse the call, and tell the model why" if is_call else "end the turn"


def unmet_expectations(
    trial: Trial, verdict: Verdict, event: HookEvent, events_after: list[HookEvent], root: Path
) -> Iterator[str]:
    """Yields a sentence for each way in which the trial differs from what its case expects."""
    case, expect = trial.case, trial.case.expect
    if not trial.runs:
        which = f" called {case.hook}" if case.hook else ""
        yield f"No hook{which} matched, so nothing was tested."
        return
    if trial.verdict != (expect.verdict or trial.verdict):
        yield f"The verdict is {trial.verdict}, and should be {expect.verdict}."
    elif trial.verdict == "failed" and not expect.verdict:
        yield "A hook failed."
    yield from _unmet_input(case, events_after, root)
    reasons = "\n".join(result.reason for result in (*verdict.blockers, *verdict.askers))
    if expect.reason is not None and expect.reason not in reasons:
        yield f'No hook gave a reason with "{expect.reason}".'
    masks = Masks()
    masks.learn(secret for result in verdict.results for secret in result.secrets)
    for text in expect.absent:
        if text not in _text_for_model(Verdict(), event):
            yield f'"{text}" would not be sent even with no hook, so this tests nothing.'
        elif text in masks.mask(_text_for_model(verdict, events_after[0]), is_data=False):
            yield f'"{text}" would be sent to the model.'


def _unmet_input(case: Case, events_after: list[HookEvent], root: Path) -> Iterator[str]:
    if case.expect.input is None:
        return
    expected, _ = use_of(case.tool or "", case.input | case.expect.input, root)
    wanted = claude.tool_input(expected, root)
    actual = [
        claude.tool_input(use, root) for use in filter(None, map(events.tool_use_of, events_after))
    ]
    if unknown := case.expect.input.keys() - wanted.keys() - expected.args.keys():
        yield f'{case.tool} has no argument "{min(unknown)}".'
    elif actual != [wanted]:
        shown = " or ".join(map(json.dumps, actual))
        yield f"The input is {shown}, and should be {json.dumps(wanted)}."


def _text_for_model(verdict: Verdict, event: HookEvent) -> str:
    """Returns the text that the model would get from this event, given the verdict."""
    blocks = [blocker.outcome for blocker in verdict.blockers]
    match event:
        case events.AfterTool():
            shown = "" if any(block.hides_result for block in blocks) else event.output.text
            return f"{shown}\n{verdict.block_reason.for_model}{verdict.context}"
        case events.Prompt() if not blocks:
            return event.text + verdict.context
        case events.BeforeModel() | events.ToolSelection() if not blocks:
            return "\n".join(entry.content for entry in view(event.request, tool_text=True))
    return ""
