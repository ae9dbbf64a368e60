"""One turn: a prompt, and all that the agent does about it."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from agent_ls.agent.ending import StepBudget, TurnStopped
from agent_ls.models.base import ModelError
from agent_ls.protocol.content import Block
from agent_ls.protocol.events import TurnEnded, TurnStarted
from agent_ls.protocol.methods import PromptParams
from agent_ls.session.channel import TurnChannel
from agent_ls.store.replay import Selection


class Turn:
    """The state that lives from a prompt's acceptance to its `turnEnded`."""

    task: asyncio.Task[None]

    def __init__(
        self, prompt: PromptParams, shown: list[Block], selection: Selection, channel: TurnChannel
    ) -> None:
        """`shown` is the prompt without its keys. `selection` is the model and mode it asks for."""
        self.id = channel.turn_id
        self.prompt, self.selection, self.channel = prompt, selection, channel
        self._shown = shown
        self.budget = StepBudget()
        # The errors in the settings that the user agreed to go on with, for this turn.
        self.tolerated_errors: set[str] = set()
        self.has_started = False
        self.is_cancelled = False
        self._early_ending: TurnEnded | None = None

    def schedule(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs the work as the turn's task. However that ends, one `turnEnded` follows."""
        self.task = asyncio.create_task(work)
        # A callback, because a task that is cancelled before its first step runs no `finally`.
        self.task.add_done_callback(lambda _: self._announce_end())

    def announce_start(self) -> None:
        """Sends `turnStarted`, unless that has been done."""
        if not self.has_started:
            self.has_started = True
            self.channel.emit(TurnStarted(content=self._shown))

    def cancel(self) -> None:
        # Only once: a second cancellation would interrupt the clean-up after the first.
        if not self.is_cancelled:
            self.is_cancelled = True
            self.task.cancel()

    def end_early(self, ending: TurnEnded) -> None:
        """Ends a queued turn, because the running turn has dealt with its prompt."""
        self._early_ending = ending
        self.task.cancel()

    def _announce_end(self) -> None:
        self.announce_start()
        self.channel.emit(self._early_ending or _ending_of(self.task))


def _ending_of(task: asyncio.Task[None]) -> TurnEnded:
    if task.cancelled():
        return TurnEnded(reason="cancelled")
    match error := task.exception():
        case None:
            return TurnEnded(reason="done")
        case TurnStopped():
            return error.as_event()
        case ModelError():
            return TurnEnded(reason="error", message=str(error))
    logging.error("a turn failed", exc_info=error)
    return TurnEnded(reason="error", message=f"A fault in agent-ls ended the turn: {error!r}")
