"""One chat: its history, and its turns, which run one after another."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from uuid import uuid4

from agent_ls.agent.ending import StepBudget, TurnStopped
from agent_ls.agent.history import History
from agent_ls.agent.plan import GO_AHEAD, offer_to_carry_out
from agent_ls.agent.turn import greet, take_turn, work_on
from agent_ls.editor import Chat, Editor
from agent_ls.hooks.background import Background
from agent_ls.hooks.moments import Scene, SessionEnd, SessionStart
from agent_ls.messages import user_says
from agent_ls.models.base import Model, ModelError
from agent_ls.models.catalog import KEY_VARIABLES, open_model
from agent_ls.protocol.base import Mode
from agent_ls.protocol.content import Block, text_of
from agent_ls.protocol.events import (
    Envelope,
    Event,
    ModeChanged,
    ToolFinished,
    TurnEnded,
    TurnStarted,
    event_to_wire,
)
from agent_ls.protocol.methods import PromptParams
from agent_ls.sessions.crew import Crew, Role
from agent_ls.sessions.live_settings import LiveSettings
from agent_ls.sessions.log import Choice, SessionLog, Stored
from agent_ls.settings.places import Places
from agent_ls.text import timestamp
from agent_ls.tools.workspace import Workspace

# How long a session's end hooks and async hooks may hold up the exit.
CLOSING_SECONDS = 5


@dataclass
class _Turn:
    content: list[Block]
    choice: Choice
    chat: Chat
    has_started: bool = False
    is_cancelled: bool = False

    def start(self) -> None:
        if not self.has_started:
            self.has_started = True
            self.chat.emit(TurnStarted(content=self.content))


class Session:
    def __init__(
        self,
        log: SessionLog,
        stored: Stored | None,
        settings: LiveSettings,
        editor: Editor,
        places: Places,
        environ: Mapping[str, str],
        other_folders: Sequence[Path],
    ) -> None:
        """`stored` is None for a new session. The last two may change between turns."""
        self._other_folders = other_folders
        self.id = log.session_id
        self.settings = settings
        self._log, self._editor, self._environ = log, editor, environ
        self._start = SessionStart(is_resumed=stored is not None)
        stored = stored or Stored()
        self._history = History(log, stored.messages)
        self._seq, self._choice = stored.last_seq, stored.choice
        self._crashed_turns = list(stored.open_turns)
        self._workspace = Workspace(
            places.root, editor.buffers, log.env_folder, log.folder / "output"
        )
        self._today = date.today()
        self._turns: dict[asyncio.Task[None], _Turn] = {}
        self._models: dict[str | None, Model] = {}
        self._greeted: set[str] = set()
        self._background = Background()
        self._last_cast: tuple[Crew, Role] | None = None

    def submit(self, prompt: PromptParams) -> str:
        """Queues a turn, and returns its id."""
        self._choose(prompt.model, prompt.mode)
        turn = _Turn(prompt.content, self._choice, self._chat(str(uuid4())))
        task = asyncio.create_task(self._play(turn, after=list(self._turns)))
        self._turns[task] = turn
        # A callback, because a task that is cancelled before its first step runs no `finally`.
        task.add_done_callback(self._end)
        return turn.chat.turn_id

    def cancel(self, turn_id: str | None = None) -> None:
        for task, turn in self._turns.items():
            # Only once: a second cancellation would interrupt the clean-up after the first.
            if turn_id in (None, turn.chat.turn_id) and not turn.is_cancelled:
                turn.is_cancelled = True
                task.cancel()

    async def until_idle(self) -> None:
        while self._turns:
            await asyncio.wait(list(self._turns))

    async def close(self) -> None:
        self.cancel()
        await self.until_idle()
        if self._last_cast:
            crew, role = self._last_cast
            await crew.hooks(role, self.settings.hooks_unasked).notify(SessionEnd())
        await self._background.finish(CLOSING_SECONDS)
        for job in self._workspace.jobs.values():
            job.task.cancel()
        await asyncio.gather(
            *(job.task for job in self._workspace.jobs.values()), return_exceptions=True
        )

    def forget_models(self) -> None:
        """After a key has changed. A script keeps its place."""
        self._models = {key: m for key, m in self._models.items() if m.provider == "script"}

    async def _play(self, turn: _Turn, after: list[asyncio.Task[None]]) -> None:
        # At least one pass of the loop, so that the reply to the prompt precedes its first event.
        await (asyncio.wait(after) if after else asyncio.sleep(0))
        self._mend_after_crash()
        turn.start()
        chat, chosen = turn.chat, turn.choice
        settings = await self.settings.for_turn(chat)
        self.settings.notice_other_folders(chat, self._other_folders)
        model = self._model(chosen.model or settings.model)
        if model.provider == "script" and not (
            self._last_cast and self._last_cast[1].model is model
        ):
            chat.notice("info", f"The model is scripted: its replies are read from {model.name}.")
        await model.connect()

        crew, role = self._last_cast = self._cast(chat, model, chosen.mode or settings.mode)
        agent = crew.agent(role, self._history)
        await greet(agent, self._start, self._greeted)
        await take_turn(agent, turn.content, settings.limits.stop_continuations)
        if role.scene.mode == "plan" and (mode := await offer_to_carry_out(chat)):
            self._choose(None, mode)
            chat.emit(ModeChanged(mode=mode))
            agent = crew.agent(replace(role, scene=replace(role.scene, mode=mode)), self._history)
            await work_on(
                agent,
                user_says(GO_AHEAD),
                text_of(turn.content),
                settings.limits.stop_continuations,
            )

    def _choose(self, model: str | None, mode: Mode | None) -> None:
        choice = Choice(model or self._choice.model, mode or self._choice.mode)
        if choice != self._choice:
            self._log.choose(choice)
            self._choice = choice

    def _cast(self, chat: Chat, model: Model, mode: Mode) -> tuple[Crew, Role]:
        settings, log = self.settings.last, self._log
        withheld = [k for k in KEY_VARIABLES if k in self._environ and k not in settings.pass_env]
        env = {k: v for k, v in self._environ.items() if k not in withheld} | {"AGENT_LS": "1"}
        workspace = replace(
            self._workspace, env={**env, **settings.env}, other_folders=tuple(self._other_folders)
        )
        scene = Scene(
            session_id=self.id,
            turn_id=chat.turn_id,
            transcript=log.transcript.path,
            root=workspace.root,
            model=model.name,
            context_tokens=model.context_tokens,
            mode=mode,
            env_folder=log.env_folder,
        )
        steps = StepBudget(settings.limits.steps)
        crew = Crew(self.settings, self._model, env, withheld, self._background, steps, self._today)
        return crew, Role(model, chat, scene, workspace)

    def _end(self, task: asyncio.Task[None]) -> None:
        turn = self._turns[task]
        turn.start()
        turn.chat.emit(_ending(task))
        del self._turns[task]

    def _mend_after_crash(self) -> None:
        turn_ids, self._crashed_turns = self._crashed_turns, []
        lost = self._history.close_open_calls()
        for turn_id in turn_ids:
            # Only stored: a front end that is waiting for a turn's end must not take this for it.
            for result in lost:
                finished = ToolFinished(
                    call_id=result.call_id, status="cancelled", output=result.output
                )
                self._record(finished, turn_id, None)
            lost = []
            self._record(TurnEnded(reason="error", message="The agent was stopped."), turn_id, None)

    def _model(self, name: str | None) -> Model:
        if name not in self._models:
            self._models[name] = open_model(name, self._workspace.root, self._environ)
        return self._models[name]

    def _chat(self, turn_id: str) -> Chat:
        return Chat(self._editor, self._record_live, self.id, turn_id)

    def _record_live(self, event: Event, turn_id: str, parent_call_id: str | None) -> Envelope:
        """An async hook can outlast its turn, whose last event must stay `turnEnded`."""
        if any(turn.chat.turn_id == turn_id for turn in self._turns.values()):
            return self._record(event, turn_id, parent_call_id)
        return self._record(event, None, None)

    def _record(self, event: Event, turn_id: str | None, parent_call_id: str | None) -> Envelope:
        self._seq += 1
        envelope = Envelope(
            session_id=self.id,
            turn_id=turn_id,
            seq=self._seq,
            time=timestamp(),
            parent_call_id=parent_call_id,
        )
        self._log.add_event(event_to_wire(envelope, event))
        return envelope


def _ending(task: asyncio.Task[None]) -> TurnEnded:
    if task.cancelled():
        return TurnEnded(reason="cancelled")
    match error := task.exception():
        case None:
            return TurnEnded(reason="done")
        case TurnStopped():
            return TurnEnded(reason=error.reason, message=str(error))
        case ModelError():
            return TurnEnded(reason="error", message=str(error))
    logging.error("a turn failed", exc_info=error)
    return TurnEnded(reason="error", message=f"A fault in agent-ls ended the turn: {error!r}")
