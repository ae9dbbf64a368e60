"""Runs hooks on a case, through the real engine. The tool itself never runs."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.agent.model_call.pipeline import ModelPipeline
from agent_ls.agent.model_call.prompt_hooks import consult
from agent_ls.dialects.claude_code.transcript import transcript_line
from agent_ls.editor import Buffers, Channel, View
from agent_ls.frontends.wording import summarize
from agent_ls.hooks import events
from agent_ls.hooks.actions import HookFailed
from agent_ls.hooks.async_hooks import AsyncHooks
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import HookEvent
from agent_ls.hooks.failures import FailurePolicy
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.matching import for_a_hooks_own_request
from agent_ls.hooks.rewrites import judge_call, judge_result
from agent_ls.hooks.runner import HookRunner
from agent_ls.hooks.verdict import Verdict
from agent_ls.models.base import Model, ModelError
from agent_ls.models.messages import model_message, user_message
from agent_ls.protocol.events import Envelope, Event
from agent_ls.settings.hook_entries import events_of
from agent_ls.tools.base import ToolError
from agent_ls.util.jsonc import Json
from agent_ls.workbench.cases import Case
from agent_ls.workbench.samples import event_of, sample_context
from agent_ls.workbench.trial import Trial, conclude, misses
from agent_ls.workspace.masks import Masks

_MODEL_IDLE_SECONDS = 60


class _Listener:
    """The editor of a trial. Nobody is there to answer."""

    is_attended = False

    def __init__(self, effects: list[str], buffers: Buffers, view: View) -> None:
        self._effects, self.buffers, self.view = effects, buffers, view

    def emit(self, envelope: Envelope, event: Event) -> None:
        if summary := summarize(event):
            self._effects.append(summary.text)

    async def approve(self, session_id: str, question: object) -> None:
        return None


@dataclass(frozen=True)
class HookTester:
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
                event = event_of(case, dialect, hooks.runner.context)
                verdict, left = await _judge(hooks, event)
                await hooks.background.finish(None)
                conclude(trial, hooks, verdict, event, left)
                trial.failures += misses(trial, verdict, event, left, self.root)
            except ToolError as error:
                trial.failures.append(f"The case is not valid. {error}")
        return trial

    def _engine(
        self, trial: Trial, chosen: Sequence[Hook], folder: Path, payload: Json | None
    ) -> HookEngine:
        case = trial.case
        context = sample_context(
            folder, self.root, self.model_name, has_subagent=case.event.startswith("Subagent")
        )
        said = (user_message(case.prompt or "Say hello."), model_message(case.answer or "Hello."))
        context.transcript.write_bytes(
            b"".join(transcript_line(m, context.session_id, self.root) for m in said)
        )

        async def current() -> Sequence[Hook]:
            return chosen

        async def maskers() -> Sequence[Hook]:
            return for_a_hooks_own_request(self.hooks)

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
                ModelPipeline(model, quiet, _MODEL_IDLE_SECONDS, Masks()), system, question
            )

        async def never(*_: object) -> None:
            pass

        listener = _Listener(trial.effects, self.buffers, self.view)
        envelope = Envelope(session_id=context.session_id, seq=0, time="")
        hooks = HookEngine(
            current,
            HookRunner(context, self.env, ask_model, listener, payload),
            Channel(
                listener, lambda event, *_: (envelope, event), context.session_id, context.turn_id
            ),
            FailurePolicy(lambda _: False, never, self.withheld_keys),
            AsyncHooks(),
            observe=lambda result, run: trial.runs.append((result, run)),
        )
        return hooks


async def _judge(hooks: HookEngine, event: HookEvent) -> tuple[Verdict, list[HookEvent]]:
    """And the moment as the hooks left it: several, if rewrites differ."""
    if isinstance(event, events.BeforeTool):
        versions = await judge_call(hooks, event)
        mildest = min((version.verdict for version in versions), key=lambda v: v.decision)
        return mildest, [replace(event, use=version.use) for version in versions]
    if isinstance(event, events.AfterTool):
        verdict, output = await judge_result(hooks, event)
        return verdict, [replace(event, output=output)]
    verdict = await hooks.fire(event)
    writers = verdict.where(lambda outcome: outcome.rewrite)
    for writer in writers:
        hooks.show_rewrite(writer)
    return verdict, [writers[-1].left if writers else event]
