"""Runs one turn: from the settings and a prompt to the agent's answer."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from agent_ls.agent.budget import Limit
from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.loop import Agent
from agent_ls.agent.output_schema import demand
from agent_ls.agent.plan import GO_AHEAD, is_plan, offer_to_carry_out
from agent_ls.agent.prompt_flow import (
    answer_prompts,
    check_compact_request,
    compact_on_request,
    prepare_prompt,
)
from agent_ls.agent.slash import built_in, help_text, typed_command, user_commands
from agent_ls.models.base import CONTINUE
from agent_ls.models.messages import Message, Text
from agent_ls.protocol.content import Block, TextBlock, text_of
from agent_ls.protocol.events import Notice
from agent_ls.session.active_skills import ActiveSkills
from agent_ls.session.agent_factory import AgentFactory
from agent_ls.session.agent_spec import AgentSpec
from agent_ls.session.commands import prompt_commands
from agent_ls.session.conversation import Conversation
from agent_ls.session.hooks import SessionHooks
from agent_ls.session.jobs_command import run_jobs_command
from agent_ls.session.mode import SessionMode
from agent_ls.session.models import SessionModels
from agent_ls.session.queue import TurnQueue
from agent_ls.session.sandbox import SessionSandbox
from agent_ls.session.secrets import SessionSecrets
from agent_ls.session.settings.in_force import SessionSettings
from agent_ls.session.tools import SessionTools
from agent_ls.session.turn import Turn
from agent_ls.settings.cache import SettingsCache
from agent_ls.settings.merged import Settings
from agent_ls.store.journal import UndoJournal
from agent_ls.tools.template import Template
from agent_ls.util.process import uninterrupted
from agent_ls.workspace.jobs import Jobs

_SAME_NOTE = "The plan has already been revised with that note. To go on, send a new prompt."
_STOPPED = "[The user stopped that turn. Do not take it up again unless asked.]"
_INTERRUPTED = "[That turn was cut short, because the editor was closed or reloaded.]"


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
    skills: ActiveSkills
    queue: TurnQueue
    factory: AgentFactory
    journal: UndoJournal
    jobs: Jobs
    secrets: SessionSecrets
    # Takes the providers' keys out of a text.
    redact: Callable[[str], str]

    async def run(self, turn: Turn) -> None:
        """Runs the turn to its end. Raises TurnStopped or ModelError if that comes early."""
        try:
            async with self.hooks.around_turn(turn), contextlib.AsyncExitStack() as until_turn_ends:
                await self._answer(turn, until_turn_ends)
        finally:
            if self.journal.has_turn_written:
                turn.channel.emit(await uninterrupted(self.journal.end_turn()))
            await self.secrets.end_turn()

    async def _answer(self, turn: Turn, until_turn_ends: contextlib.AsyncExitStack) -> None:
        content = turn.prompt.content
        commands = await self._user_commands() if typed_command(content) else {}
        command, arguments = built_in(content, commands) or ("", "")
        turn.is_command = command not in ("", "retry")
        if command in ("help", "clear"):
            # They need no model, settings or trust.
            _answer_with(turn, self._help(commands) if command == "help" else self._clear())
            return
        if command == "jobs":
            self.conversation.keep_unsent()
            _answer_with(turn, await run_jobs_command(self.jobs, arguments, self.redact))
            return
        if command == "secrets":
            self.conversation.keep_unsent()
            settings = (await self.settings_cache.load()).settings(is_trusted=False)
            _answer_with(turn, await self.secrets.report(is_on=settings.secrets.mask))
            return
        if command == "context":
            await self._show_context(turn)
            return
        if command == "retry":
            content = self.conversation.unsent or [TextBlock(text=CONTINUE)]
        try:
            spec = await self._prepare(turn)
            agent = await self._main_agent(spec)
            await self.hooks.run_start_hooks(agent)
            await until_turn_ends.enter_async_context(self.sandbox.judging_connections(agent))
            if command == "compact":
                await check_compact_request(agent, arguments)
                self._mark_sent(turn)
                await compact_on_request(agent, arguments)
                return
            answer = await self._run_prompt(spec, agent, content)
        finally:
            if command == "compact":
                self.conversation.keep_unsent()
            else:
                self.conversation.set_unsent(None if turn.is_sent else content)
        if is_plan(text_of(content), answer):
            await self._follow_up_on_plan(spec, text_of(content))

    async def _user_commands(self) -> dict[str, Template]:
        """Returns the commands that there would be with trust, which this does not ask for."""
        settings = (await self.settings_cache.load()).settings(is_trusted=True)
        prompts = prompt_commands(self.tools.running_servers().prompts.values(), settings.deny)
        return user_commands([*prompts, *settings.templates])

    async def _show_context(self, turn: Turn) -> None:
        self.conversation.keep_unsent()
        spec = await self._prepare(turn)
        report = await self.factory.report_context(spec, self.conversation.history)
        _answer_with(turn, report.text)

    def _help(self, commands: Mapping[str, Template]) -> str:
        self.conversation.keep_unsent()
        return help_text(commands)

    def _clear(self) -> str:
        """Empties the history, and returns what to tell the user."""
        self.conversation.set_unsent(None)
        if not self.conversation.history.messages:
            return "There is nothing to clear yet."
        self.conversation.history.replace([])
        self.hooks.clear()
        self.skills.clear()
        return "Cleared: the model has forgotten the chat so far. The files stay as they are."

    async def _run_prompt(self, spec: AgentSpec, agent: Agent, content: Sequence[Block]) -> str:
        """Takes the turn's own prompt through the prompt hooks, and returns the answer to it."""
        turn = spec.turn
        agent.history.add_context(agent.hooks.take_async_context())
        agent.history.add_context(self.jobs.take_news())
        needs_attachments = turn.requirements.needs_attachments
        prompt = await prepare_prompt(agent, content, needs_attachments=needs_attachments)
        await self._add_prompt(spec, agent, prompt)
        self._mark_sent(turn)
        try:
            return await self._run_agent(turn, agent, text_of(content))
        finally:
            turn.is_sent = bool(agent.prompts.messages)  # It may have been taken back.

    async def _add_prompt(self, spec: AgentSpec, agent: Agent, prompt: Message) -> None:
        agent.prompts.add_note(await self.factory.state_note(spec, agent.history))
        agent.prompts.add(prompt)

    async def _run_agent(self, turn: Turn, agent: Agent, typed: str) -> str:
        stop_limit = self.settings.in_force.limits.stop_continuations
        try:
            return await answer_prompts(agent, typed, stop_limit)
        except asyncio.CancelledError:
            # Without this, a prompt that was stopped early reads as the first half of the next one.
            if agent.prompts.messages:
                agent.history.add_context(_INTERRUPTED if turn.is_interrupted else _STOPPED)
            raise

    def _mark_sent(self, turn: Turn) -> None:
        turn.is_sent = True
        self.conversation.record_sent(turn.id)

    async def _follow_up_on_plan(self, spec: AgentSpec, typed: str) -> None:
        """Offers to carry the plan out, and has it revised for as long as the user asks for that.

        A prompt that is waiting already says what the user wants next, so there is no offer then.
        """
        notes: set[str] = set()
        while self.mode.current == "plan" and not self._is_prompt_waiting(spec.turn):
            if not (decision := await offer_to_carry_out(spec.channel, self.mode.limits.allowed)):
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
            await self._add_prompt(spec, agent, Message(role="user", parts=parts))
            answer = await self._run_agent(spec.turn, agent, typed)
            if not is_plan(decision.note, answer):
                return

    def _is_prompt_waiting(self, running: Turn) -> bool:
        return any(turn is not running and not turn.task.done() for turn in self.queue.turns)

    async def _prepare(self, turn: Turn) -> AgentSpec:
        """Settles the turn's settings, mode, model and servers. Returns the main agent's spec."""
        settings = await self.settings.begin_turn(turn)
        self.mode.begin_turn(turn, settings.mode, settings.mode_limits)
        turn.budget.step_limit, turn.budget.cost_limit = _limits_of(settings)
        # The servers start while the model's client loads.
        servers = self.tools.start_servers()
        await self.sandbox.check(turn.channel)
        model = await self.models.for_turn(turn)
        servers = await self.tools.ready_servers(servers, turn.channel)
        schema = turn.requirements.output_schema
        return AgentSpec(
            turn,
            turn.channel,
            model,
            servers,
            can_ask=turn.channel.is_attended,
            instructions=() if schema is None else [demand(schema)],
        )

    async def _main_agent(self, spec: AgentSpec) -> Agent:
        agent = await self.factory.build(
            spec,
            self.conversation.history,
            self.conversation.read_tracker,
            partial(self._take_steering, spec.turn),
        )
        schema = spec.turn.requirements.output_schema
        return replace(agent, take_job_news=self.jobs.take_news, output_schema=schema)

    def is_steering_waiting(self) -> bool:
        """Returns whether the running turn takes up a prompt after its current step."""
        turns = self.queue.turns
        return any(self._can_steer(turn, turns[0], {}) for turn in turns)

    async def _take_steering(self, running: Turn, agent: Agent) -> None:
        """Between two steps, adds the queued prompts that asked to steer.

        Their turns end once the hooks before the next model call have had their say.
        """
        for turn in self.queue.turns:
            if not self._can_steer(turn, running, agent.slash_commands):
                continue
            turn.announce_start()
            try:
                message = await prepare_prompt(agent, turn.prompt.content)
            except TurnStopped as stop:
                turn.end_steering(stop)
                continue
            if not turn.is_cancelled:
                agent.prompts.add(message, on_settled=turn.end_steering)
                turn.has_joined_another = True
                self._mark_sent(turn)

    def _can_steer(self, turn: Turn, running: Turn, commands: Mapping[str, Template]) -> bool:
        if not turn.prompt.steer or turn.has_started or turn.is_cancelled:
            return False
        # Another model, effort or mode, or a built-in command, needs a turn of its own.
        return (
            turn.selection.model == running.selection.model
            and turn.selection.effort == running.selection.effort
            and (turn.selection.mode or self.settings.in_force.mode) == self.mode.current
            and not built_in(turn.prompt.content, commands)
        )


def _limits_of(settings: Settings) -> tuple[Limit, Limit]:
    """Returns a turn's limits on steps and on cost."""
    steps, usd, flags = settings.limits.steps, settings.limits.cost_usd, settings.flags
    steps_name = "--max-steps" if flags.max_steps else '"limits.steps"'
    cost_name = "--max-cost" if flags.max_cost else '"limits.costUsd"'
    return (
        Limit(steps, steps_name, settings.administrator.file_that_sets("steps", steps)),
        Limit(usd, cost_name, settings.administrator.file_that_sets("cost_usd", usd)),
    )


def _answer_with(turn: Turn, text: str) -> None:
    """Ends a built-in command that needs no model."""
    turn.channel.emit(Notice(severity="info", message=text, is_answer=True))
    turn.is_sent = True
