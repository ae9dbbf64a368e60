"""Runs hooks on a case, through the real engine. The tool itself never runs."""

import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.agent.budget import CostMeter, TurnBudget
from agent_ls.agent.model_call.prompt_hooks import PromptHookModel
from agent_ls.channel import Channel
from agent_ls.dialects.claude_code.transcript import transcript_line
from agent_ls.dialects.registry import ALL_EVENTS
from agent_ls.hooks import events
from agent_ls.hooks.ask_model import Consult
from agent_ls.hooks.async_hooks import AsyncHooks
from agent_ls.hooks.engine import HookEngine, LoadHooks
from agent_ls.hooks.events import HookContext, HookEvent
from agent_ls.hooks.failures import FailurePolicy
from agent_ls.hooks.hook import Hook, called
from agent_ls.hooks.rewrites import judge_call, judge_result
from agent_ls.hooks.runner import HookRunner
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.masking.masker import Masker
from agent_ls.models.base import Model
from agent_ls.models.limits import ModelLimits
from agent_ls.models.messages import model_message, user_message
from agent_ls.protocol.events import Event, HookRun
from agent_ls.protocol.questions import Question
from agent_ls.tools.base import ToolError
from agent_ls.util.jsonc import Json
from agent_ls.workbench.cases import Case
from agent_ls.workbench.samples import event_of, sample_context
from agent_ls.workbench.trial import Trial, conclude, unmet_expectations
from agent_ls.workspace.workspace import Workspace

_MODEL_IDLE_SECONDS = 60


class _TrialChannel(Channel):
    """Collects a trial's events as its effects. Nobody is there to answer a question."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial

    @property
    def is_attended(self) -> bool:
        return False

    def emit(self, event: Event) -> None:
        self._trial.effects.append(event)

    def end_reply(self) -> None:
        pass

    async def ask(self, question: Question) -> None:
        return None


@dataclass(frozen=True)
class HookTester:
    """Tries cases on a project's hooks, outside any session. It is built for one request."""

    # Only trusted ones.
    hooks: Sequence[Hook]
    workspace: Workspace
    env: Mapping[str, str]
    withheld_keys: Sequence[str]
    model_name: str
    # For `prompt` hooks. Raises ModelError.
    connect_model: Callable[[], Awaitable[Model]]
    model_limits: ModelLimits
    masker: Masker
    session_id: str = "sample"

    async def run(
        self, case: Case, payload: Json | None = None, event: HookEvent | None = None
    ) -> Trial:
        """Returns what the hooks make of a case. A `payload` or `event` replaces the case's own."""
        trial, root, async_hooks = Trial(case), self.workspace.root, AsyncHooks()
        failures = FailurePolicy(lambda _: False, _never_excuse, self.withheld_keys)
        with tempfile.TemporaryDirectory(prefix="agent-ls-") as folder:
            context = self._context(case, Path(folder))
            hooks = self._engine(trial, context, failures, async_hooks, payload)
            try:
                event = event or event_of(case, ALL_EVENTS[case.event], context)
                verdict, events_after = await _judge(hooks, event)
                await async_hooks.finish(None)
                hooks.take_context(verdict)
                hooks.show_blocks(verdict.blockers)
                conclude(trial, failures, verdict, event, events_after, root)
                trial.failures += unmet_expectations(trial, verdict, event, events_after, root)
            except ToolError as error:
                trial.failures.append(f"The case is not valid. {error}")
        return trial

    def _context(self, case: Case, folder: Path) -> HookContext:
        """Returns a made-up session's context, with a short transcript in that folder."""
        root = self.workspace.root
        context = sample_context(folder, root, self.model_name, case.event)
        context = replace(context, session_id=self.session_id)
        messages = (
            user_message(case.prompt or "Say hello."),
            model_message(case.answer or "Hello."),
        )
        context.transcript.write_bytes(
            b"".join(transcript_line(message, context.session_id, root) for message in messages)
        )
        return context

    def _engine(
        self,
        trial: Trial,
        context: HookContext,
        failures: FailurePolicy,
        async_hooks: AsyncHooks,
        payload: Json | None,
    ) -> HookEngine:
        """Builds an engine that runs only the case's hooks, and reports their runs to the trial."""
        channel = _TrialChannel(trial)

        def new_engine(load: LoadHooks, consult: Consult | None) -> HookEngine:
            # The hooks around a `prompt` hook's own request are not the ones under test.
            is_tested = consult is not None

            def on_run(result: HookResult, run: HookRun) -> None:
                self.masker.masks.learn(result.secrets)
                if is_tested:
                    trial.runs.append((result, run))

            return HookEngine(
                load=load,
                context=lambda: context,
                runner=HookRunner(
                    self.workspace, self.env, consult, payload if is_tested else None
                ),
                channel=channel,
                failures=failures,
                async_hooks=async_hooks,
                on_run=on_run,
            )

        async def load_all() -> Sequence[Hook]:
            return self.hooks

        async def load_tested() -> Sequence[Hook]:
            return called(self.hooks, trial.case.hook)

        model = PromptHookModel(
            self.connect_model,
            load_all,
            new_engine,
            channel,
            _MODEL_IDLE_SECONDS,
            self.masker,
            TurnBudget(CostMeter()),
            self.model_limits.check,
        )
        return new_engine(load_tested, model.consult)


async def _never_excuse(hook_id: str, for_good: bool) -> None:
    pass


async def _judge(hooks: HookEngine, event: HookEvent) -> tuple[Verdict, list[HookEvent]]:
    """Returns the verdict, and the event as the hooks left it: several, if rewrites differ."""
    if isinstance(event, events.BeforeTool):
        versions = await judge_call(hooks, event)
        mildest = min((version.verdict for version in versions), key=lambda v: v.decision)
        return mildest, [replace(event, use=version.use) for version in versions]
    if isinstance(event, events.AfterTool):
        matching = (await hooks.review_and_load()).matching(event)
        verdict, output = await judge_result(hooks, matching, event)
        return verdict, [replace(event, output=output)]
    verdict = await hooks.fire(event)
    writers = verdict.where(lambda outcome: outcome.rewrite)
    for writer in writers:
        hooks.show_rewrite(writer)
    return verdict, [writers[-1].event_after if writers else event]
