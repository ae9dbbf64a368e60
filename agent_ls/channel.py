"""How the code that runs a turn shows events to the user and asks questions."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeGuard

from agent_ls.protocol.base import Severity
from agent_ls.protocol.events import Event, Notice
from agent_ls.protocol.questions import Answer, Question


class Channel(ABC):
    """Carries one agent's events and questions during one turn.

    A session's channel leads to its event stream. A hook test has one that only collects events.
    """

    @property
    @abstractmethod
    def is_attended(self) -> bool:
        """Whether somebody is there to answer a question."""

    @property
    def is_steering_waiting(self) -> bool:
        """Whether the user has sent a prompt that this agent takes up after its current step."""
        return False

    @abstractmethod
    def emit(self, event: Event) -> None: ...

    @abstractmethod
    def end_reply(self) -> None:
        """Says that the reply being streamed is complete, so none of its text may be held back."""

    @abstractmethod
    async def ask(self, question: Question) -> Answer | None:
        """Returns one of the question's options, or None for no answer, which is also a refusal."""

    def seconds_waited(self, call_id: str) -> float:
        """Returns how long the call, or its sub-agent, has waited for the user's answers so far."""
        return 0

    def notice(self, severity: Severity, message: str) -> None:
        self.emit(Notice(severity=severity, message=message))


def is_yes(answer: Answer | None) -> TypeGuard[Answer]:
    return answer is not None and answer.option_id != "deny"


async def save_choice(channel: Channel, write: Callable[[], None]) -> None:
    """Stores a choice of the user's on a thread. A failure only warns, since the turn can go on."""
    try:
        await asyncio.to_thread(write)
    except OSError as error:
        channel.notice(
            "warning", f"Your choice could not be stored, so it will be asked again: {error}"
        )
