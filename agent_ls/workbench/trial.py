"""Runs hooks on a case, through the real engine. The tool itself never runs."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent_ls.agent.model_path import ModelPath
from agent_ls.agent.side_call import consult
from agent_ls.dialects.claude_code import tools as claude
from agent_ls.dialects.claude_code.transcript import transcript_line
from agent_ls.editor import Buffers, Chat, View
from agent_ls.hooks import moments
from agent_ls.hooks.actions import AskModel, HookFailed
from agent_ls.hooks.background import Background
from agent_ls.hooks.engine import Hooks
from agent_ls.hooks.failures import Failures
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.moments import Moment
from agent_ls.hooks.rewrites import judge_call, judge_result
from agent_ls.hooks.run import Runner
from agent_ls.hooks.text_view import view
from agent_ls.hooks.verdict import Result, Verdict
from agent_ls.messages import Json, model_says, user_says
from agent_ls.models.base import Model, ModelError
from agent_ls.protocol.events import Envelope, Event, HookRun
from agent_ls.protocol.news import news_of
from agent_ls.rules.access import Decision
from agent_ls.settings.hook_entries import events_of
from agent_ls.tools.base import ToolError
from agent_ls.tools.masks import Masks
from agent_ls.workbench import cases
from agent_ls.workbench.cases import Case
from agent_ls.workbench.samples import moment_of, scene_in, use_of

_MODEL_IDLE_SECONDS = 60
_SYNTAX_ERROR = re.compile(r"(?i): (line )?\d+: (syntax error|unexpected EOF)")


@dataclass
class Trial:
    case: Case
    runs: list[tuple[Result, HookRun]] = field(default_factory=list)
    verdict: cases.Verdict = "allow"
    # What the agent would do, in plain words.
    effects: list[str] = field(default_factory=list)
    # Why the case fails.
    failures: list[str] = field(default_factory=list)


class _Listener:
    """The editor of a trial. Nobody is there to answer."""

    is_attended = False

    def __init__(self, effects: list[str], buffers: Buffers, view: View) -> None:
        self._effects, self.buffers, self.view = effects, buffers, view

    def emit(self, envelope: Envelope, event: Event) -> None:
        if news := news_of(event):
            self._effects.append(news[1])

    async def approve(self, session_id: str, question: object) -> None:
        return None


@dataclass(frozen=True)
class Bench:
    # Only trusted ones.
    hooks: Sequence[Hook]
    root: Path
    env: Mapping[str, str]
    withheld_keys: Sequence[str]
    model_name: str
    # For `prompt` hooks. Raises ModelError.
    open_model: Callable[[], Model]
    buffers: Buffers
    view: View

    async def run(self, case: Case, payload: Json | None = None) -> Trial:
        """`payload` is a real one, to be given in place of the case's."""
        trial = Trial(case)
        chosen = [hook for hook in self.hooks if case.hook in (None, hook.id, hook.name)]
        dialect = events_of(None)[case.event]
        with tempfile.TemporaryDirectory(prefix="agent-ls-") as folder:
            hooks = self._engine(trial, chosen, Path(folder), payload)
            try:
                moment = moment_of(case, dialect, hooks.runner.scene)
                verdict, left = await _judge(hooks, moment)
                await hooks.background.finish(None)
                _conclude(trial, hooks, verdict, moment, left)
                trial.failures += _misses(trial, verdict, moment, left, self.root)
            except ToolError as error:
                trial.failures.append(f"The case is not valid. {error}")
        return trial

    def _engine(
        self, trial: Trial, chosen: Sequence[Hook], folder: Path, payload: Json | None
    ) -> Hooks:
        case = trial.case
        scene = scene_in(
            folder, self.root, self.model_name, has_subagent=case.event.startswith("Subagent")
        )
        said = (user_says(case.prompt or "Say hello."), model_says(case.answer or "Hello."))
        scene.transcript.write_bytes(
            b"".join(transcript_line(m, scene.session_id, self.root) for m in said)
        )

        async def current() -> Sequence[Hook]:
            return chosen

        async def maskers() -> Sequence[Hook]:
            return [
                h
                for h in self.hooks
                if h.kind.moment is moments.BeforeModel and not isinstance(h.action, AskModel)
            ]

        async def ask_model(system: str, question: str) -> str:
            try:
                await (model := self.open_model()).connect()
            except ModelError as error:
                raise HookFailed(f"its model call failed: {error}") from None
            quiet = replace(
                hooks,
                current=maskers,
                runner=replace(hooks.runner, payload=None),
                observe=lambda *_: None,
            )
            return await consult(
                ModelPath(model, quiet, _MODEL_IDLE_SECONDS, Masks()), system, question
            )

        async def never(*_: object) -> None:
            pass

        listener = _Listener(trial.effects, self.buffers, self.view)
        envelope = Envelope(session_id=scene.session_id, seq=0, time="")
        hooks = Hooks(
            current,
            Runner(scene, self.env, ask_model, listener, payload),
            Chat(listener, lambda event, *_: (envelope, event), scene.session_id, scene.turn_id),
            Failures(lambda _: False, never, self.withheld_keys),
            Background(),
            observe=lambda result, run: trial.runs.append((result, run)),
        )
        return hooks


async def _judge(hooks: Hooks, moment: Moment) -> tuple[Verdict, list[Moment]]:
    """And the moment as the hooks left it: several, if rewrites differ."""
    if isinstance(moment, moments.BeforeTool):
        versions = await judge_call(hooks, moment)
        mildest = min((version.verdict for version in versions), key=lambda v: v.decision)
        return mildest, [replace(moment, use=version.use) for version in versions]
    if isinstance(moment, moments.AfterTool):
        verdict, output = await judge_result(hooks, moment)
        return verdict, [replace(moment, output=output)]
    verdict = await hooks.fire(moment)
    writers = verdict.where(lambda outcome: outcome.rewrite)
    for writer in writers:
        hooks.show_rewrite(writer)
    return verdict, [writers[-1].left if writers else moment]


def _conclude(
    trial: Trial, hooks: Hooks, verdict: Verdict, moment: Moment, left: list[Moment]
) -> None:
    hooks.take_context(verdict)
    hooks.show_blocks(verdict.blockers)
    trial.effects += [f"{r.hook.name} asks: {r.reason}" for r in verdict.askers]
    trial.effects += [
        f"{r.hook.name} offers: {c.label}" for r in verdict.askers for c in r.outcome.choices
    ]
    if use := moments.tool_use_of(moment):
        uses = filter(None, map(moments.tool_use_of, left))
        shown = (
            json.dumps(claude.tool_input(u, hooks.runner.scene.root), ensure_ascii=False)
            for u in uses
            if u != use
        )
        trial.effects += [f"The arguments would be rewritten to {text}" for text in shown]
    failed = [result for result, _ in trial.runs if result.outcome.failure]
    decision = max(verdict.decision, Decision.ASK if len(left) > 1 else Decision.NONE)
    if decision is Decision.ASK and not (
        isinstance(moment, moments.PermissionRequest)
        or any(r.hook.is_guard for r in verdict.results)
    ):
        decision = Decision.NONE  # There is nothing to approve.
    # A shell that cannot parse a hook exits 2, which blocks every call alike.
    is_broken = any(
        _SYNTAX_ERROR.search(result.outcome.trace.stderr) for result in verdict.blockers
    )
    if decision < Decision.ASK and any(hooks.failures.policy(r.hook) == "ask" for r in failed):
        trial.effects.append("The agent would ask you whether to go on without that guard.")
    elif trial.runs:
        trial.effects.append(f"The agent would {_consequence(decision, verdict, moment)}.")
    names: dict[Decision, cases.Verdict] = {Decision.DENY: "deny", Decision.ASK: "ask"}
    trial.verdict = "failed" if failed or is_broken else names.get(decision, "allow")


def _consequence(decision: Decision, verdict: Verdict, moment: Moment) -> str:
    is_call = isinstance(moment, moments.BeforeTool | moments.PermissionRequest)
    if verdict.enders:
        return "end the turn"
    if decision is Decision.ASK:
        return "ask you first"
    if decision is not Decision.DENY:
        unasked = "run the call without asking, unless a rule denies it or asks"
        by_rules = "leave the call to the mode and the rules"
        return "go on" if not is_call else unasked if decision is Decision.ALLOW else by_rules
    match moment:
        case moments.Stop() | moments.SubagentStop():
            return "send the model back to work"
        case moments.AfterTool():
            is_hidden = any(blocker.outcome.hides_result for blocker in verdict.blockers)
            return (
                "withhold the result from the model"
                if is_hidden
                else "add the reason to the result"
            )
        case moments.BeforeCompaction():
            return "not compact the chat"
    return "refuse the call, and tell the model why" if is_call else "end the turn"


def _misses(
    trial: Trial, verdict: Verdict, moment: Moment, left: list[Moment], root: Path
) -> Iterator[str]:
    case, expect = trial.case, trial.case.expect
    if not trial.runs:
        which = f" called {case.hook}" if case.hook else ""
        yield f"No hook{which} matched, so nothing was tested."
        return
    if trial.verdict != (expect.verdict or trial.verdict):
        yield f"The verdict is {trial.verdict}, and should be {expect.verdict}."
    elif trial.verdict == "failed" and not expect.verdict:
        yield "A hook failed."
    yield from _input_misses(case, left, root)
    reasons = "\n".join(result.reason for result in (*verdict.blockers, *verdict.askers))
    if expect.reason is not None and expect.reason not in reasons:
        yield f'No hook gave a reason with "{expect.reason}".'
    for text in expect.absent:
        if text not in _sent(Verdict(), moment):
            yield f'"{text}" would not be sent even with no hook, so this tests nothing.'
        elif text in _sent(verdict, left[0]):
            yield f'"{text}" would be sent to the model.'


def _input_misses(case: Case, left: list[Moment], root: Path) -> Iterator[str]:
    if case.expect.input is None:
        return
    expected, _ = use_of(case.tool or "", case.input | case.expect.input, root)
    wanted = claude.tool_input(expected, root)
    got = [claude.tool_input(use, root) for use in filter(None, map(moments.tool_use_of, left))]
    if unknown := case.expect.input.keys() - wanted.keys() - expected.args.keys():
        yield f'{case.tool} has no argument "{min(unknown)}".'
    elif got != [wanted]:
        shown = " or ".join(map(json.dumps, got))
        yield f"The input is {shown}, and should be {json.dumps(wanted)}."


def _sent(verdict: Verdict, moment: Moment) -> str:
    """What the model would get of it."""
    blocks = [blocker.outcome for blocker in verdict.blockers]
    match moment:
        case moments.AfterTool():
            shown = "" if any(block.hides_result for block in blocks) else moment.output.text
            return f"{shown}\n{verdict.block_reason}{verdict.context}"
        case moments.Prompt() if not blocks:
            return moment.text + verdict.context
        case moments.BeforeModel() | moments.ToolSelection() if not blocks:
            return "\n".join(entry.content for entry in view(moment.request, tool_text=True))
    return ""
