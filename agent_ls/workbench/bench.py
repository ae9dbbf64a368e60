"""Runs hooks on a case, through the real engine. The tool itself never runs."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.agent.model_path import ModelPath
from agent_ls.agent.side_call import consult
from agent_ls.dialects.claude_code.transcript import transcript_line
from agent_ls.editor import Buffers, Chat, View
from agent_ls.hooks import moments
from agent_ls.hooks.actions import HookFailed
from agent_ls.hooks.background import Background
from agent_ls.hooks.engine import Hooks
from agent_ls.hooks.failures import Failures
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.matching import for_a_hooks_own_request
from agent_ls.hooks.moments import Moment
from agent_ls.hooks.rewrites import judge_call, judge_result
from agent_ls.hooks.run import Runner
from agent_ls.hooks.verdict import Verdict
from agent_ls.messages import Json, model_says, user_says
from agent_ls.models.base import Model, ModelError
from agent_ls.protocol.events import Envelope, Event
from agent_ls.protocol.news import news_of
from agent_ls.settings.hook_entries import events_of
from agent_ls.tools.base import ToolError
from agent_ls.tools.masks import Masks
from agent_ls.workbench.cases import Case
from agent_ls.workbench.samples import moment_of, scene_in
from agent_ls.workbench.trial import Trial, conclude, misses

_MODEL_IDLE_SECONDS = 60


class _Listener:
    """The editor of a trial. Nobody is there to answer."""

    is_attended = False

    def __init__(self, effects: list[str], buffers: Buffers, view: View) -> None:
        self._effects, self.buffers, self.view = effects, buffers, view

    def emit(self, envelope: Envelope, event: Event) -> None:
        if news := news_of(event):
            self._effects.append(news.text)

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
                conclude(trial, hooks, verdict, moment, left)
                trial.failures += misses(trial, verdict, moment, left, self.root)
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
