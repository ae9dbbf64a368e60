"""Plays a session's turns: from the settings and a prompt, to an agent at work."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from agent_ls.agent.ending import StepBudget
from agent_ls.agent.history import History
from agent_ls.agent.loop import Agent
from agent_ls.agent.plan import GO_AHEAD, offer_to_carry_out
from agent_ls.agent.turn import compact_on_request, compaction_wishes, greet, take_turn, work_on
from agent_ls.editor import Buffers, Chat
from agent_ls.hooks.background import Background
from agent_ls.hooks.moments import Scene, SessionEnd, SessionStart
from agent_ls.messages import Message, user_says
from agent_ls.models.base import Model
from agent_ls.models.catalog import KEY_VARIABLES, open_model
from agent_ls.protocol.base import Mode
from agent_ls.protocol.content import Block, text_of
from agent_ls.protocol.events import ModeChanged
from agent_ls.sessions.crew import Crew, Role
from agent_ls.sessions.instructions import users_files
from agent_ls.sessions.live_settings import LiveSettings
from agent_ls.sessions.log import SessionLog
from agent_ls.sessions.replay import Choice
from agent_ls.sessions.undo import UndoJournal
from agent_ls.settings.places import Places
from agent_ls.tools.workspace import Workspace

# How long a session's end hooks and async hooks may hold up the exit.
CLOSING_SECONDS = 5


class Player:
    def __init__(
        self,
        log: SessionLog,
        settings: LiveSettings,
        places: Places,
        buffers: Buffers,
        environ: Mapping[str, str],
        other_folders: Sequence[Path],
    ) -> None:
        """The last two may change between turns."""
        self.settings = settings
        self._log, self._places = log, places
        self._environ, self._other_folders = environ, other_folders
        self._workspace = Workspace(
            places.root, buffers, log.env_folder, log.folder / "output", UndoJournal(log)
        )
        self._history = History(log, self._workspace.seen.clear)
        self._start = SessionStart("startup")
        self._today = date.today()
        self._models: dict[str | None, Model] = {}
        self._greeted: set[str] = set()
        self._background = Background()
        self._last_cast: tuple[Crew, Role] | None = None

    def go_on_from(self, messages: Sequence[Message]) -> None:
        self._history = History(self._log, self._workspace.seen.clear, messages)
        self._workspace.seen.clear()
        self._start = SessionStart("resume" if messages else "startup")
        if not messages:
            self._greeted.clear()

    async def play(
        self,
        chat: Chat,
        content: Sequence[Block],
        choice: Choice,
        take_steering: Callable[[Agent], Awaitable[None]],
        keep_mode: Callable[[Mode], None],
    ) -> None:
        settings = await self.settings.for_turn(chat)
        self.settings.notice_other_folders(chat, self._other_folders)
        model = self._model(choice.model or settings.model)
        if model.provider == "script" and not (
            self._last_cast and self._last_cast[1].model is model
        ):
            chat.notice("info", f"The model is scripted: its replies are read from {model.name}.")
        await model.connect()
        crew, role = self._last_cast = self._cast(chat, model, choice.mode or settings.mode)
        limit, text = settings.limits.stop_continuations, text_of(content)

        agent = await crew.agent(role, self._history, take_steering)
        await greet(agent, self._start, self._greeted)
        if (wishes := compaction_wishes(content)) is not None:
            await compact_on_request(agent, wishes)
            return
        await take_turn(agent, content, limit)
        if role.scene.mode == "plan" and (mode := await offer_to_carry_out(chat)):
            keep_mode(mode)
            chat.emit(ModeChanged(mode=mode))
            role = replace(role, scene=replace(role.scene, mode=mode))
            agent = await crew.agent(role, self._history, take_steering)
            await work_on(agent, user_says(GO_AHEAD), text, limit)

    async def close(self) -> None:
        if self._last_cast:
            crew, role = self._last_cast
            await crew.hooks(role, self.settings.hooks_unasked).notify(SessionEnd())
        await self._background.finish(CLOSING_SECONDS)
        await self._workspace.stop_jobs()

    def forget_models(self) -> None:
        """After a key has changed. A script keeps its place."""
        self._models = {key: m for key, m in self._models.items() if m.provider == "script"}

    def _cast(self, chat: Chat, model: Model, mode: Mode) -> tuple[Crew, Role]:
        settings, log = self.settings.last, self._log
        withheld = [k for k in KEY_VARIABLES if k in self._environ and k not in settings.pass_env]
        env = {k: v for k, v in self._environ.items() if k not in withheld} | {"AGENT_LS": "1"}
        workspace = replace(
            self._workspace, env={**env, **settings.env}, other_folders=tuple(self._other_folders)
        )
        scene = Scene(
            session_id=log.session_id,
            turn_id=chat.turn_id,
            transcript=log.transcript.path,
            root=workspace.root,
            model=model.name,
            context_tokens=settings.limits.context_tokens or model.context_tokens,
            mode=mode,
            env_folder=log.env_folder,
        )
        crew = Crew(
            settings=self.settings,
            open_model=self._model,
            hook_env=env,
            withheld_keys=withheld,
            background=self._background,
            steps=StepBudget(settings.limits.steps),
            today=self._today,
            users_instructions=users_files(self._places.home, self._environ),
        )
        return crew, Role(model, chat, scene, workspace)

    def _model(self, name: str | None) -> Model:
        if name not in self._models:
            self._models[name] = open_model(name, self._workspace.root, self._environ)
        return self._models[name]
