"""One chat: its turns, which run one after another, and the log that they are written to."""

import asyncio
import contextlib
import json
import logging
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from uuid import uuid4

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.loop import Agent
from agent_ls.agent.prompt_flow import judged_prompt
from agent_ls.agent.slash import built_in
from agent_ls.editor import Channel, Editor
from agent_ls.models.base import ModelError
from agent_ls.protocol.base import Mode
from agent_ls.protocol.events import (
    Envelope,
    Event,
    Notice,
    TurnEnded,
    TurnStarted,
    Undone,
    event_to_wire,
)
from agent_ls.protocol.methods import PromptParams, UndoResult
from agent_ls.session.turn_runner import TurnRunner
from agent_ls.store.log import SessionLog
from agent_ls.store.recovery import closing_events
from agent_ls.store.replay import Selection, SessionError
from agent_ls.store.undo import UndoJournal
from agent_ls.util.text import timestamp


@dataclass
class _Turn:
    prompt: PromptParams
    choice: Selection
    channel: Channel
    has_started: bool = False
    is_cancelled: bool = False
    # Set if the running turn took this prompt over.
    ending: TurnEnded | None = None

    def start(self) -> None:
        if not self.has_started:
            self.has_started = True
            self.channel.emit(TurnStarted(content=self.prompt.content))


class Session:
    def __init__(self, log: SessionLog, player: TurnRunner, editor: Editor) -> None:
        self.id = log.session_id
        self.player = player
        self._log, self._journal, self._editor = log, UndoJournal(log), editor
        self._seq, self._choice = 0, Selection()
        self._turns: dict[asyncio.Task[None], _Turn] = {}
        self._one_request = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        return bool(self._turns)

    async def submit(self, prompt: PromptParams) -> str:
        """Stores and queues a turn, and returns its id."""
        async with self.held():
            turn_id = str(uuid4())
            self._choose(prompt.model, prompt.mode)
            content = [block.to_wire() for block in prompt.content]
            self._log.append({"accepted": {"turnId": turn_id, "content": content}})
            turn = _Turn(
                prompt, self._choice, Channel(self._editor, self._record_live, self.id, turn_id)
            )
            task = asyncio.create_task(self._play(turn, after=list(self._turns)))
            self._turns[task] = turn
            # A callback, because a task that is cancelled before its first step runs no `finally`.
            task.add_done_callback(self._end)
            return turn_id

    async def cancel(self, turn_id: str | None = None) -> None:
        # After any prompt that came before it, and is still waiting for the log to be read.
        async with self._one_request:
            self.cancel_now(turn_id)
        self._unlock_if_idle()

    def cancel_now(self, turn_id: str | None = None) -> None:
        for task, turn in self._turns.items():
            # Only once: a second cancellation would interrupt the clean-up after the first.
            if turn_id in (None, turn.channel.turn_id) and not turn.is_cancelled:
                turn.is_cancelled = True
                task.cancel()

    async def original(self, turn_id: str, path: Path) -> str | None:
        """A file as it was before that turn. None if there was none."""
        return await asyncio.to_thread(self._journal.text_before, turn_id, path)

    async def revert_file(self, turn_id: str, path: Path) -> UndoResult:
        async with self._held_idle():
            changes = await asyncio.to_thread(self._journal.changes_to, path, turn_id)
            result = await asyncio.to_thread(self._journal.restore, changes, self._editor.buffers)
            if result.restored:
                self.player.tell(f"The user reverted your changes to {path}.")
            return result

    async def undo(self, turn_id: str) -> UndoResult:
        async with self._held_idle():
            mark, changes = await asyncio.to_thread(self._journal.since, turn_id)
            if mark.is_within_another:
                raise SessionError("That prompt came during another turn. Undo that turn instead.")
            result = await asyncio.to_thread(self._journal.restore, changes, self._editor.buffers)
            self._log.append({"undo": turn_id})
            self.player.go_on_from(mark.messages[: mark.message_count])
            kept = "".join(
                f"\n{path} has changed since, and was left as it is." for path in result.conflicts
            )
            news = f"Undone. What commands changed is not covered.{kept}"
            for event in (
                Undone(from_turn_id=turn_id),
                Notice(severity="warning" if kept else "info", message=news),
            ):
                self._editor.emit(*self._record(event, None, None))
            return result

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """Takes the log from other processes, and catches up with what they wrote or left open."""
        async with self._one_request:
            try:
                self._log.lock()
                if not self.is_busy and self._log.has_grown_elsewhere():
                    await self._catch_up()
                yield
            except TurnStopped as error:
                raise SessionError(str(error)) from None
            finally:
                if not self.is_busy:
                    self._log.unlock()

    async def until_idle(self) -> None:
        while self._turns:
            await asyncio.wait(list(self._turns))

    async def close(self) -> None:
        await self.cancel()
        await self.until_idle()
        await self.player.close()

    @contextlib.asynccontextmanager
    async def _held_idle(self) -> AsyncIterator[None]:
        async with self.held():
            if self.is_busy:
                raise SessionError("A turn is running. Stop it first.")
            yield

    async def _catch_up(self) -> None:
        stored = await asyncio.to_thread(self._log.read, to_go_on=True)
        self._seq, self._choice = max(self._seq, stored.last_seq), stored.choice
        self.player.go_on_from(stored.messages, stored.unsent)
        # Only stored: a front end that is waiting for a turn's end must not take these for it.
        for closing in closing_events(stored):
            self._record(*closing)

    async def _play(self, turn: _Turn, after: list[asyncio.Task[None]]) -> None:
        # At least one pass of the loop, so that the reply to the prompt precedes its first event.
        await (asyncio.wait(after) if after else asyncio.sleep(0))
        turn.start()
        await self.player.play(
            turn.channel,
            turn.prompt.content,
            turn.choice,
            partial(self._take_steering, turn),
            lambda mode: self._choose(None, mode),
        )

    async def _take_steering(self, running: _Turn, agent: Agent) -> None:
        """Between two steps, adds the prompts that asked to steer. Their own turns end there."""
        for task, turn in list(self._turns.items()):
            # Another mode or model, or a command, needs a turn of its own.
            fits = turn.choice == running.choice and not built_in(turn.prompt.content)
            if not (turn.prompt.steer and fits) or turn.has_started or turn.is_cancelled:
                continue
            turn.start()
            try:
                message = await judged_prompt(agent, turn.prompt.content)
            except TurnStopped as stop:
                turn.ending = TurnEnded(
                    reason=stop.reason, message=str(stop), is_repeat=stop.is_repeat or None
                )
            else:
                if not turn.is_cancelled:
                    agent.task.take_up(message)
                    turn.ending = TurnEnded(reason="done")
            task.cancel()

    def _unlock_if_idle(self) -> None:
        if not (self.is_busy or self._one_request.locked()):
            self._log.unlock()

    def _end(self, task: asyncio.Task[None]) -> None:
        turn = self._turns[task]
        turn.start()
        turn.channel.emit(turn.ending or _ending(task))
        del self._turns[task]
        self._unlock_if_idle()

    def _choose(self, model: str | None, mode: Mode | None) -> None:
        choice = Selection(model or self._choice.model, mode or self._choice.mode)
        if choice != self._choice:
            self._log.append({"choice": asdict(choice)})
            self._choice = choice

    def _record_live(
        self, event: Event, turn_id: str, parent_call_id: str | None
    ) -> tuple[Envelope, Event]:
        """An async hook can outlast its turn, whose last event must stay `turnEnded`."""
        if any(turn.channel.turn_id == turn_id for turn in self._turns.values()):
            return self._record(event, turn_id, parent_call_id)
        return self._record(event, None, None)

    def _record(
        self, event: Event, turn_id: str | None, parent_call_id: str | None
    ) -> tuple[Envelope, Event]:
        self._seq += 1
        envelope = Envelope(
            session_id=self.id,
            turn_id=turn_id,
            seq=self._seq,
            time=timestamp(),
            parent_call_id=parent_call_id,
        )
        wire = event_to_wire(envelope, event)
        self._log.add_event(wire)
        written = json.dumps(wire)
        if (hidden := self._log.keys.hidden_in(written)) != written:
            event = type(event).model_validate(json.loads(hidden))
        return envelope, event


def _ending(task: asyncio.Task[None]) -> TurnEnded:
    if task.cancelled():
        return TurnEnded(reason="cancelled")
    match error := task.exception():
        case None:
            return TurnEnded(reason="done")
        case TurnStopped():
            return TurnEnded(
                reason=error.reason, message=str(error), is_repeat=error.is_repeat or None
            )
        case ModelError():
            return TurnEnded(reason="error", message=str(error))
    logging.error("a turn failed", exc_info=error)
    return TurnEnded(reason="error", message=f"A fault in agent-ls ended the turn: {error!r}")
