"""The state that a session's hooks keep between turns, and the hook engine of each agent."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agent_ls.agent.budget import TurnBudget
from agent_ls.agent.guards import end_if_blocked
from agent_ls.agent.loop import Agent
from agent_ls.agent.model_call.prompt_hooks import PromptHookModel
from agent_ls.hooks.ask_model import Consult
from agent_ls.hooks.async_hooks import AsyncHooks
from agent_ls.hooks.engine import HookEngine, LoadHooks
from agent_ls.hooks.events import (
    HookContext,
    HookEvent,
    Idle,
    InstructionsLoaded,
    Interrupt,
    SessionEnd,
    SessionStart,
    Subagent,
)
from agent_ls.hooks.failures import FailurePolicy
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.runner import HookRunner
from agent_ls.hooks.verdict import HookResult
from agent_ls.instructions.instruction import Instruction, LoadReason
from agent_ls.masking.masker import Masker
from agent_ls.protocol.events import HookRun
from agent_ls.session.active_skills import ActiveSkills
from agent_ls.session.agent_spec import AgentSpec
from agent_ls.session.channel import TurnChannel
from agent_ls.session.grants import Grants
from agent_ls.session.mode import SessionMode
from agent_ls.session.models import SessionModels
from agent_ls.session.settings.in_force import SessionSettings
from agent_ls.session.turn import Turn
from agent_ls.settings.definitions.merging import Powers
from agent_ls.settings.keys import ProviderKeys
from agent_ls.store.log import SessionLog
from agent_ls.util.process import uninterrupted
from agent_ls.workbench.runs.records import HookRecords
from agent_ls.workspace.workspace import Workspace

# How long a session's end hooks and async hooks may hold up the exit.
CLOSING_SECONDS = 5
IDLE_SECONDS = 60


@dataclass(frozen=True)
class _Caller:
    """The agent that hooks run for. It names its model, so as not to keep that in memory."""

    channel: TurnChannel
    budget: TurnBudget
    provider: str
    model: str
    context_tokens: int
    subagent: Subagent | None


class SessionHooks:
    """Runs a session's start and end hooks, owns its async hooks, and builds its hook engines."""

    def __init__(
        self,
        *,
        workspace: Workspace,
        keys: ProviderKeys,
        records: HookRecords,
        settings: SessionSettings,
        grants: Grants,
        skills: ActiveSkills,
        mode: SessionMode,
        models: SessionModels,
        log: SessionLog,
        masker: Masker,
    ) -> None:
        self._workspace, self._keys, self._records = workspace, keys, records
        self._settings, self._grants, self._mode = settings, grants, mode
        self._models, self._log, self._masker = models, log, masker
        self._skills = skills
        self._async_hooks = AsyncHooks()
        self._start = SessionStart("startup")
        self._started_ids: set[str] = set()
        self._reported_instructions: set[tuple[Path, int]] = set()
        # The end hooks are told about the last turn.
        self._last_main_agent: _Caller | None = None
        self._idle_wait: asyncio.Task[None] | None = None

    def engine(self, spec: AgentSpec) -> HookEngine:
        """Returns the engine for one agent of a turn."""
        turn, channel, model, subagent = spec.turn, spec.channel, spec.model, spec.subagent

        async def load() -> Sequence[Hook]:
            settings = await self._settings.review_changes(turn)
            above = [settings.agent_powers.get(name, Powers()) for name in spec.lineage[:-1]]
            # A sub-agent must not get past its guards by handing the work on.
            inherited = [hook for powers in above for hook in powers.hooks if hook.can_withhold]
            return [*self._skills.with_their_hooks(settings, spec.lineage[-1:]).hooks, *inherited]

        window = self._settings.in_force.limits.context_tokens or model.context_tokens
        caller = _Caller(channel, turn.budget, model.provider, model.name, window, subagent)
        if not subagent:
            self._last_main_agent = caller
        return self._engine_with_model(caller, load)

    async def report_instructions(
        self, engine: HookEngine, instruction: Instruction, reason: LoadReason
    ) -> None:
        """Tells the hooks of an instruction file, unless this chat has done so for this text."""
        if (key := (instruction.path, instruction.fingerprint)) not in self._reported_instructions:
            self._reported_instructions.add(key)
            await engine.notify(
                InstructionsLoaded(
                    instruction.path,
                    instruction.scope,
                    reason,
                    instruction.globs,
                    instruction.imported_by,
                )
            )

    def reset(self, *, has_history: bool) -> None:
        """Notes that the history was replaced. If it is empty, the start hooks run again."""
        self._start = SessionStart("resume" if has_history else "startup")
        if not has_history:
            self._started_ids.clear()

    def clear(self) -> None:
        """Has the start hooks run again at the next prompt, since their context is forgotten."""
        self._start = SessionStart("clear")
        self._reported_instructions.clear()
        self._started_ids.clear()

    async def run_start_hooks(self, agent: Agent) -> None:
        """Runs the start hooks that have not run yet, such as those of a project just trusted."""
        hooks = agent.hooks
        matching = (await hooks.review_and_load()).matching(self._start)
        new = [hook for hook in matching if hook.id not in self._started_ids]
        verdict = await hooks.run(new, self._start)
        self._started_ids.update(hook.id for hook in new)
        hooks.show_message(verdict)
        agent.history.add_context(hooks.take_context(verdict))
        end_if_blocked(hooks, verdict.enders)

    @contextlib.asynccontextmanager
    async def around_turn(self, turn: Turn) -> AsyncIterator[None]:
        """Tells the hooks if the user stops the turn, or sends no prompt for a while after it."""
        self._stop_idle_wait()
        try:
            yield
        finally:
            if turn.is_cancelled and not turn.is_interrupted:
                if self._last_main_agent and self._last_main_agent.channel is turn.channel:
                    await uninterrupted(self._notify_without_asking(Interrupt()))
            elif self._last_main_agent and turn.channel.is_attended:
                self._idle_wait = asyncio.create_task(self._notify_when_idle())

    async def close(self) -> None:
        """Fires the end hooks if a turn has run, and waits a little for all that still run."""
        self._stop_idle_wait()
        await self._notify_without_asking(SessionEnd())
        await self._async_hooks.finish(CLOSING_SECONDS)

    async def _notify_when_idle(self) -> None:
        if any(hook.kind.other_type is Idle for hook in self._settings.in_force.hooks):
            await asyncio.sleep(IDLE_SECONDS)
            # Another process may have gone on with the chat, or deleted it.
            with contextlib.suppress(OSError):
                if not self._log.has_grown_elsewhere():
                    await self._notify_without_asking(Idle())

    def _stop_idle_wait(self) -> None:
        if self._idle_wait:
            self._idle_wait.cancel()

    async def _notify_without_asking(self, event: HookEvent) -> None:
        async def load() -> Sequence[Hook]:
            return self._skills.with_their_hooks(await self._settings.load_without_asking()).hooks

        if self._last_main_agent:
            await self._engine_with_model(self._last_main_agent, load).notify(event)

    def _engine_with_model(self, caller: _Caller, load: LoadHooks) -> HookEngine:
        model = PromptHookModel(
            connect=partial(self._models.reuse, f"{caller.provider}/{caller.model}"),
            load_hooks=load,
            new_engine=partial(self._new_engine, caller),
            channel=caller.channel,
            idle_seconds=self._settings.in_force.limits.model_idle_seconds,
            masker=self._masker,
            budget=caller.budget,
            check_model=self._models.check,
        )
        return self._new_engine(caller, load, model.consult)

    def _new_engine(self, caller: _Caller, load: LoadHooks, consult: Consult | None) -> HookEngine:
        settings, excuse = self._settings.in_force, partial(self._grants.excuse, caller.channel)
        return HookEngine(
            load=load,
            context=partial(self._context, caller),
            runner=HookRunner(self._workspace, self._keys.env_for_children(settings), consult),
            channel=caller.channel,
            failures=FailurePolicy(self._grants.is_excused, excuse, self._keys.withheld(settings)),
            async_hooks=self._async_hooks,
            on_run=self._note_run,
        )

    def _note_run(self, result: HookResult, run: HookRun) -> None:
        self._masker.masks.learn(result.secrets, is_kept=True)
        self._skills.note_run(result)
        self._records.record(result, run, self._log.session_id)

    def _context(self, caller: _Caller) -> HookContext:
        return HookContext(
            session_id=self._log.session_id,
            turn_id=caller.channel.turn_id,
            transcript=self._log.transcript.path,
            root=self._workspace.root,
            model=caller.model,
            context_tokens=caller.context_tokens,
            mode=self._mode.current,
            env_folder=self._log.env_folder,
            subagent=caller.subagent,
        )
