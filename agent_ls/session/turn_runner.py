"""Plays a session's turns: from the settings and a prompt, to an agent at work."""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from agent_ls.agent.ending import StepBudget, TurnStopped
from agent_ls.agent.history import History
from agent_ls.agent.loop import Agent
from agent_ls.agent.plan import GO_AHEAD, offer_to_carry_out
from agent_ls.agent.prompt_flow import compact_on_request, greet, take_turn, work_on
from agent_ls.agent.slash import built_in
from agent_ls.editor import Channel, Editor
from agent_ls.hooks.async_hooks import AsyncHooks
from agent_ls.hooks.events import HookContext, SessionEnd, SessionStart
from agent_ls.models.base import CONTINUE, Model
from agent_ls.models.catalog import Catalog
from agent_ls.models.messages import Message, user_message
from agent_ls.project.project import Project
from agent_ls.protocol.base import Mode
from agent_ls.protocol.content import Block, TextBlock, text_of
from agent_ls.protocol.events import ModeChanged
from agent_ls.session.agent_factory import AgentFactory, AgentSpec
from agent_ls.session.instructions import users_files
from agent_ls.session.models import choose_model
from agent_ls.session.settings import LiveSettings
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import Selection
from agent_ls.store.undo import UndoJournal
from agent_ls.tools.mcp.server import McpServer
from agent_ls.util.system import is_same_file
from agent_ls.workspace.workspace import Workspace

# How long a session's end hooks and async hooks may hold up the exit.
CLOSING_SECONDS = 5
_AT_HOME = (
    "The project is your home folder, so the agent reads all of it without asking. "
    "Start in a project's own folder instead."
)


class TurnRunner:
    def __init__(self, log: SessionLog, project: Project, editor: Editor) -> None:
        paths = self._paths = project.paths
        self.settings = LiveSettings(project.reader, project.given_trust)
        # Those that the editor brings, beside the settings'.
        self.clients_servers: Sequence[McpServer] = ()
        self._log, self._project = log, project
        self._workspace = Workspace(
            paths.root,
            editor.buffers,
            editor.view,
            log.env_folder,
            log.folder / "output",
            UndoJournal(log),
        )
        self._history = History(log, self._workspace.seen.clear)
        self._start = SessionStart("startup")
        self._today = date.today()
        self._models: dict[object, Model] = {}
        self._usual_model = ""
        self._unsent: Sequence[Block] | None = None
        self._greeted: set[str] = set()
        self._background = AsyncHooks()
        self._last_cast: tuple[AgentFactory, AgentSpec] | None = None

    def go_on_from(
        self, messages: Sequence[Message], unsent: Sequence[Block] | None = None
    ) -> None:
        self._history = History(self._log, self._workspace.seen.clear, messages)
        self._workspace.seen.clear()
        self._start, self._unsent = SessionStart("resume" if messages else "startup"), unsent
        if not messages:
            self._greeted.clear()

    async def play(
        self,
        channel: Channel,
        content: Sequence[Block],
        choice: Selection,
        take_steering: Callable[[Agent], Awaitable[None]],
        keep_mode: Callable[[Mode], None],
    ) -> None:
        command, wishes = built_in(content) or ("", "")
        if command == "retry":
            content = self._unsent or [TextBlock(text=CONTINUE)]
        agent = None
        try:
            crew, role = await self._cast(channel, choice)
            agent = await crew.agent(role, self._history, take_steering)
            await greet(agent, self._start, self._greeted)
            if command == "compact":
                await compact_on_request(agent, wishes)
                return
            limit = self.settings.last.limits.stop_continuations
            await take_turn(agent, content, limit)
        finally:
            if command != "compact":
                self._note_unsent(None if agent and agent.task.prompts else content)
        if role.context.mode == "plan" and (mode := await offer_to_carry_out(channel)):
            keep_mode(mode)
            channel.emit(ModeChanged(mode=mode))
            role = replace(role, context=replace(role.context, mode=mode))
            agent = await crew.agent(role, self._history, take_steering)
            await work_on(agent, user_message(GO_AHEAD), text_of(content), limit)

    def tell(self, news: str) -> None:
        """To the model, with the next prompt."""
        self._history.add_context(f"[{news}]")

    async def close(self) -> None:
        if self._last_cast:
            crew, role = self._last_cast
            await crew.hooks(role, self.settings.hooks_unasked).notify(SessionEnd())
        await self._background.finish(CLOSING_SECONDS)
        await self._workspace.stop_jobs()
        self._project.pool.leave(self)

    def _note_unsent(self, content: Sequence[Block] | None) -> None:
        self._unsent = content
        if content:
            with contextlib.suppress(TurnStopped):  # The turn's own error says more.
                self._log.append({"unsent": [block.to_wire() for block in content]})

    async def _cast(self, channel: Channel, choice: Selection) -> tuple[AgentFactory, AgentSpec]:
        settings, log = await self.settings.for_turn(channel), self._log
        self.settings.notice_other_folders(channel, self._project.other_folders)
        if is_same_file(self._paths.root, Path.home()):
            self.settings.warn_once(channel, _AT_HOME)
        log.keys.variables = self._catalog.key_variables
        env = log.keys.env_for_children(settings.pass_env)
        servers = self._project.pool.use(self, [*settings.mcp_servers, *self.clients_servers], env)
        model = await self._connect(channel, choice.model or settings.model)
        await servers.until_ready()
        workspace = replace(
            self._workspace,
            env={**env, **settings.env},
            other_folders=tuple(self._project.other_folders),
        )
        context = HookContext(
            session_id=log.session_id,
            turn_id=channel.turn_id,
            transcript=log.transcript.path,
            root=workspace.root,
            model=model.name,
            context_tokens=settings.limits.context_tokens or model.context_tokens,
            mode=choice.mode or settings.mode,
            env_folder=log.env_folder,
        )
        crew = AgentFactory(
            settings=self.settings,
            open_model=self._model,
            hook_env=env,
            withheld_keys=log.keys.withheld(settings.pass_env),
            background=self._background,
            steps=StepBudget(settings.limits.steps),
            today=self._today,
            users_instructions=users_files(self._paths),
            templates=await self.settings.templates(channel),
            servers=servers,
            transcript=log.transcript,
            observe=partial(self._project.records.note, log.keys.hidden_in),
        )
        self._last_cast = crew, AgentSpec(model, channel, context, workspace)
        return self._last_cast

    @property
    def _catalog(self) -> Catalog:
        return self._project.catalog(self.settings.last)

    async def _connect(self, channel: Channel, name: str | None) -> Model:
        if not (name or self._usual_model):
            self._usual_model = await choose_model(self._catalog, channel, self._paths)
        model = self._model(name or self._usual_model)
        is_new = not (self._last_cast and self._last_cast[1].model is model)
        if model.provider == "script" and is_new:
            channel.notice(
                "info", f"The model is scripted: its replies are read from {model.name}."
            )
        await model.connect()
        return model

    def _model(self, name: str) -> Model:
        """The same as before, unless its key or address has changed. A script keeps its place."""
        model = self._catalog.open(name)
        return self._models.setdefault((name, getattr(model, "endpoint", None)), model)
