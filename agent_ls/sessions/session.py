"""One chat: its history, and its turns, which run one after another."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from uuid import uuid4

from agent_ls.agent.ending import StepBudget, TurnStopped
from agent_ls.agent.history import History
from agent_ls.agent.turn import greet, take_turn
from agent_ls.editor import Chat, Editor
from agent_ls.hooks.moments import Scene, SessionStart
from agent_ls.models.base import Model, ModelError
from agent_ls.models.catalog import KEY_VARIABLES, open_model
from agent_ls.protocol.events import (
    Envelope,
    Event,
    ToolFinished,
    TurnEnded,
    TurnStarted,
    event_to_wire,
)
from agent_ls.protocol.methods import PromptParams
from agent_ls.sessions.crew import Crew, Role
from agent_ls.sessions.live_settings import LiveSettings
from agent_ls.sessions.log import SessionLog, Stored
from agent_ls.settings.places import Places
from agent_ls.text import timestamp
from agent_ls.tools.workspace import Workspace


@dataclass
class _Turn:
    prompt: PromptParams
    chat: Chat
    has_started: bool = False
    is_cancelled: bool = False

    def start(self) -> None:
        if not self.has_started:
            self.has_started = True
            self.chat.emit(TurnStarted(content=self.prompt.content))


class Session:
    def __init__(
        self,
        log: SessionLog,
        stored: Stored | None,
        settings: LiveSettings,
        editor: Editor,
        places: Places,
        environ: Mapping[str, str],
    ) -> None:
        """`stored` is None for a new session."""
        self.id = log.session_id
        self.settings = settings
        self._log, self._editor, self._environ = log, editor, environ
        self._start = SessionStart(is_resumed=stored is not None)
        self._stored = stored or Stored()
        self._history = History(log, self._stored.messages)
        self._workspace = Workspace(places.root, {})
        self._today = date.today()
        self._turns: dict[asyncio.Task[None], _Turn] = {}
        self._models: dict[str | None, Model] = {}
        self._greeted: set[str] = set()

    def submit(self, prompt: PromptParams) -> str:
        """Queues a turn, and returns its id."""
        turn = _Turn(prompt, self._chat(str(uuid4())))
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

    def forget_models(self) -> None:
        """After a key has changed. A script keeps its place."""
        self._models = {key: m for key, m in self._models.items() if m.provider == "script"}

    async def _play(self, turn: _Turn, after: list[asyncio.Task[None]]) -> None:
        # At least one pass of the loop, so that the reply to the prompt precedes its first event.
        await (asyncio.wait(after) if after else asyncio.sleep(0))
        self._mend_after_crash()
        turn.start()
        chat, chosen = turn.chat, self._choose(turn.prompt)
        settings = await self.settings.for_turn(chat)
        model = self._model(chosen.model or settings.model)
        if model.provider == "script":
            chat.notice("info", f"The model is scripted: its replies are read from {model.name}.")
        await model.connect()

        withheld = [k for k in KEY_VARIABLES if k in self._environ and k not in settings.pass_env]
        env = {k: v for k, v in self._environ.items() if k not in withheld} | {"AGENT_LS": "1"}
        workspace, mode = replace(self._workspace, env=env), chosen.mode or settings.mode
        scene = Scene(
            self.id, chat.turn_id, self._log.transcript.path, workspace.root, model.name, mode
        )
        crew = Crew(
            self.settings, self._model, withheld, StepBudget(settings.limits.steps), self._today
        )
        role = Role(model, chat, scene, workspace)
        hooks = crew.hooks(role)
        agent = crew.agent(role, hooks, self._history)

        await greet(agent, hooks, self._start, self._greeted)
        await take_turn(agent, hooks, turn.prompt.content, settings.limits.stop_continuations)

    def _end(self, task: asyncio.Task[None]) -> None:
        turn = self._turns.pop(task)
        turn.start()
        turn.chat.emit(_ending(task))

    def _mend_after_crash(self) -> None:
        turn_ids, self._stored.open_turns = list(self._stored.open_turns), {}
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

    def _choose(self, prompt: PromptParams) -> Stored:
        stored = self._stored
        choice = prompt.model or stored.model, prompt.mode or stored.mode
        if choice != (stored.model, stored.mode):
            self._log.choose(*choice)
            stored.model, stored.mode = choice
        return stored

    def _model(self, name: str | None) -> Model:
        if name not in self._models:
            self._models[name] = open_model(name, self._workspace.root, self._environ)
        return self._models[name]

    def _chat(self, turn_id: str) -> Chat:
        return Chat(self._editor, self._record, self.id, turn_id)

    def _record(self, event: Event, turn_id: str, parent_call_id: str | None) -> Envelope:
        self._stored.last_seq += 1
        envelope = Envelope(
            session_id=self.id,
            turn_id=turn_id,
            seq=self._stored.last_seq,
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
