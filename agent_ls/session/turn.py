"""One turn: a prompt, and all that the agent does about it."""

import asyncio
import logging
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from agent_ls.agent.attachments import AttachmentFailed
from agent_ls.agent.budget import TurnBudget
from agent_ls.agent.ending import TurnStopped
from agent_ls.models.base import ModelError
from agent_ls.protocol.content import Block
from agent_ls.protocol.events import Remedy, TurnEnded, TurnStarted
from agent_ls.protocol.methods import PromptParams
from agent_ls.rules.rule import Rule
from agent_ls.session.channel import TurnChannel
from agent_ls.store.replay import Selection
from agent_ls.util.jsonc import Json

_INTERRUPTED = "The editor was closed or reloaded during this turn."
_INTERRUPTED_EARLY = "The editor was closed or reloaded before this turn began."


@dataclass(frozen=True)
class Requirements:
    """What a script that relies on a turn's result requires of it."""

    # The prompt is not sent unless every attachment can be read.
    needs_attachments: bool = False
    output_schema: Json | None = None


class Turn:
    """The state that lives from a prompt's acceptance to its `turnEnded`."""

    task: asyncio.Task[None]

    def __init__(
        self,
        prompt: PromptParams,
        shown: list[Block],
        selection: Selection,
        channel: TurnChannel,
        budget: TurnBudget,
        requirements: Requirements,
    ) -> None:
        """`shown` is the prompt without its keys. `selection` has its model, effort and mode."""
        self.id = channel.turn_id
        self.prompt, self.selection, self.channel = prompt, selection, channel
        self._shown = shown
        self.budget, self.requirements = budget, requirements
        # The errors in the settings that the user agreed to go on with, for this turn.
        self.tolerated_errors: set[str] = set()
        # The commands and skills that it has used, and for each whether the user typed it.
        self.skills: dict[str, bool] = {}
        # Their `disallowed-tools` as they were then, which no later edit takes away.
        self.denied: list[Rule] = []
        # The sub-agents that it has started.
        self.agents: set[str] = set()
        self.has_started = False
        self.is_cancelled = False
        # It was cancelled because the front end is leaving, and not by the user.
        self.is_interrupted = False
        # Its prompt is in the history, or is a built-in command that was carried out.
        self.is_sent = False
        # Its prompt has joined another turn, which ends this one.
        self.has_joined_another = False
        # It is a built-in command that neither /retry nor a prompt to go on would repeat.
        self.is_command = False
        self._has_ended = False

    def schedule(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs the work as the turn's task. However that ends, one `turnEnded` follows."""
        self.task = asyncio.create_task(work)
        # A callback, because a task that is cancelled before its first step runs no `finally`.
        self.task.add_done_callback(lambda _: self._announce_end(self._ending()))

    def announce_start(self) -> None:
        """Sends `turnStarted`, unless that has been done."""
        if not self.has_started:
            self.has_started = True
            self.channel.emit(TurnStarted(content=self._shown))

    def cancel(self, *, is_interrupted: bool = False) -> None:
        # Only once: a second cancellation would interrupt the clean-up after the first.
        if not self.is_cancelled:
            self.is_cancelled, self.is_interrupted = True, is_interrupted
            if not self.has_joined_another:
                self.task.cancel()

    def end_steering(self, stop: TurnStopped | None) -> None:
        """Ends a queued turn at once: the running turn took up its prompt, or `stop` refused it."""
        self.is_sent = stop is None
        ending = self._cancellation() if stop and stop.reason == "cancelled" else _ending_of(stop)
        # A remedy would act on the running turn's prompt.
        self._announce_end(ending.model_copy(update={"remedy": None}))
        self.task.cancel()

    def _announce_end(self, ending: TurnEnded) -> None:
        if self._has_ended:
            return
        self._has_ended = True
        self.announce_start()
        if self.is_command and ending.remedy and ending.remedy.action in ("retry", "continue"):
            ending = ending.model_copy(update={"remedy": None})
        self.channel.emit(ending.model_copy(update={"is_unsent": not self.is_sent or None}))

    def _ending(self) -> TurnEnded:
        if self.task.cancelled():
            return self._cancellation()
        return _ending_of(self.task.exception())

    def _cancellation(self) -> TurnEnded:
        if not self.is_interrupted:
            return TurnEnded(reason="cancelled")
        if not self.is_sent:
            return TurnEnded(reason="cancelled", message=_INTERRUPTED_EARLY)
        return TurnEnded(reason="cancelled", message=_INTERRUPTED, remedy=Remedy(action="continue"))


def _ending_of(error: BaseException | None) -> TurnEnded:
    match error:
        case None:
            return TurnEnded(reason="done")
        case AttachmentFailed():
            return error.as_event().model_copy(update={"lacks_attachment": True})
        case TurnStopped():
            return error.as_event()
        case ModelError():
            remedy = Remedy(action=error.remedy, provider=error.provider) if error.remedy else None
            return TurnEnded(reason="error", message=str(error), remedy=remedy)
    logging.error("a turn failed", exc_info=error)
    return TurnEnded(reason="error", message=f"A fault in agent-ls ended the turn: {error!r}")
