"""Runs one turn: from the settings and a prompt to the agent's answer."""

import contextlib
from dataclasses import dataclass
from functools import partial

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.loop import Agent
from agent_ls.agent.plan import GO_AHEAD, is_plan, offer_to_carry_out
from agent_ls.agent.prompt_flow import (
    answer_message,
    compact_on_request,
    prepare_prompt,
    run_prompt,
)
from agent_ls.agent.slash import built_in
from agent_ls.models.base import CONTINUE
from agent_ls.models.messages import Message, Text
from agent_ls.protocol.content import TextBlock, text_of
from agent_ls.protocol.events import TurnEnded
from agent_ls.session.agent_factory import AgentFactory
from agent_ls.session.agent_spec import AgentSpec
from agent_ls.session.conversation import Conversation
from agent_ls.session.hooks import SessionHooks
from agent_ls.session.mode import SessionMode
from agent_ls.session.models import SessionModels
from agent_ls.session.queue import TurnQueue
from agent_ls.session.sandbox import SessionSandbox
from agent_ls.session.settings import SessionSettings
from agent_ls.session.tools import SessionTools
from agent_ls.session.turn import Turn
from agent_ls.settings.cache import SettingsCache
from agent_ls.store.journal import UndoJournal
from agent_ls.util.process import uninterrupted

_SAME_NOTE = "The plan has already been revised with that note. To go on, send a new prompt."


@dataclass(frozen=True, kw_only=True)
class TurnRunner:
    """Runs each of a session's turns when the queue reaches it. It keeps no state of its own."""

    settings_cache: SettingsCache
    settings: SessionSettings
    mode: SessionMode
    models: SessionModels
    hooks: SessionHooks
    tools: SessionTools
    sandbox: SessionSandbox
    conversation: Conversation
    queue: TurnQueue
    factory: AgentFactory
    journal: UndoJournal

    async def run(self, turn: Turn) -> None:
        """Runs the turn to its end. Raises TurnStopped or ModelError if that comes early."""
        try:
            async with contextlib.AsyncExitStack() as until_turn_ends:
                await self._answer(turn, until_turn_ends)
        finally:
            if self.journal.has_turn_written:
                turn.channel.emit(await uninterrupted(self.journal.end_turn()))

    async def _answer(self, turn: Turn, until_turn_ends: contextlib.AsyncExitStack) -> None:
        content = turn.prompt.content
        command, arguments = built_in(content) or ("", "")
        if command == "retry":
            content = self.conversation.unsent or [TextBlock(text=CONTINUE)]
        agent = None
        try:
            spec = await self._prepare(turn)
            agent = await self._main_agent(spec)
            await self.hooks.run_start_hooks(agent)
            await until_turn_ends.enter_async_context(self.sandbox.judging_connections(agent))
            if command == "compact":
                await compact_on_request(agent, arguments)
                return
            stop_limit = self.settings.in_force.limits.stop_continuations
            answer = await run_prompt(agent, content, stop_limit)
        finally:
            if command != "compact":
                self.conversation.set_unsent(None if agent and agent.prompts.messages else content)
        if is_plan(text_of(content), answer):
            await self._follow_up_on_plan(spec, text_of(content), stop_limit)

    async def _follow_up_on_plan(self, spec: AgentSpec, typed: str, stop_limit: int) -> None:
        """Offers to carry the plan out, and has it revised for as long as the user asks for that.

        A prompt that is waiting already says what the user wants next, so there is no offer then.
        """
        notes: set[str] = set()
        while self.mode.current == "plan" and not self._is_prompt_waiting(spec.turn):
            if not (decision := await offer_to_carry_out(spec.channel)):
                return
            # A program may give every question the same answer, and would never stop.
            if decision.mode == "plan" and decision.note in notes:
                spec.channel.notice("info", _SAME_NOTE)
                return
            notes.add(decision.note)
            agent, parts = await self._main_agent(spec), ()
            if decision.note:
                parts = (await prepare_prompt(agent, [TextBlock(text=decision.note)])).parts
            if decision.mode != "plan":
                self.mode.switch_from("plan", decision.mode)
                parts = (Text(text=GO_AHEAD), *parts)
            message = Message(role="user", parts=parts)
            answer = await answer_message(agent, message, typed, stop_limit)
            if not is_plan(decision.note, answer):
                return

    def _is_prompt_waiting(self, running: Turn) -> bool:
        return any(turn is not running and not turn.task.done() for turn in self.queue.turns)

    async def _prepare(self, turn: Turn) -> AgentSpec:
        """Settles the turn's settings, mode, model and servers. Returns the main agent's spec."""
        settings = await self.settings.begin_turn(turn)
        self.mode.begin_turn(turn, default=settings.mode)
        turn.budget.limit = settings.limits.steps
        # The servers start while the model's client loads.
        servers = self.tools.start_servers()
        await self.sandbox.check(turn.channel)
        model = await self.models.for_turn(turn)
        await servers.until_ready()
        templates = await self.settings_cache.load_templates()
        for warning in templates.warnings:
            turn.channel.notice_once("warning", warning)
        return AgentSpec(turn, turn.channel, model, servers, list(templates.by_name.values()))

    async def _main_agent(self, spec: AgentSpec) -> Agent:
        return await self.factory.build(
            spec,
            self.conversation.history,
            self.conversation.read_tracker,
            partial(self._take_steering, spec.turn),
        )

    async def _take_steering(self, running: Turn, agent: Agent) -> None:
        """Between two steps, adds the queued prompts that asked to steer. Their turns end there."""
        for turn in self.queue.turns:
            if not self._can_steer(turn, running):
                continue
            turn.announce_start()
            try:
                message = await prepare_prompt(agent, turn.prompt.content)
            except TurnStopped as stop:
                turn.end_early(stop.as_event())
                continue
            if not turn.is_cancelled:
                agent.prompts.add(message)
                turn.end_early(TurnEnded(reason="done"))

    def _can_steer(self, turn: Turn, running: Turn) -> bool:
        if not turn.prompt.steer or turn.has_started or turn.is_cancelled:
            return False
        # Another model or mode, or a built-in command, needs a turn of its own.
        return (
            turn.selection.model == running.selection.model
            and (turn.selection.mode or self.settings.in_force.mode) == self.mode.current
            and not built_in(turn.prompt.content)
        )
