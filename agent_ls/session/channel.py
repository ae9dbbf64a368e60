"""The channel from a turn to its session's events and questions."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from agent_ls.channel import Channel
from agent_ls.protocol.base import Severity
from agent_ls.protocol.events import Event
from agent_ls.protocol.questions import Answer, Question
from agent_ls.session.events import EventStream
from agent_ls.session.open_questions import OpenQuestions
from agent_ls.session.waits import Waits


@dataclass(frozen=True)
class TurnChannel(Channel):
    """Marks each event and question with its turn, and with the sub-agent that it comes from."""

    _events: EventStream
    _questions: OpenQuestions
    # The session's, so that a standing problem is not reported again in every turn.
    _noticed: set[str]
    _is_steering_waiting: Callable[[], bool]
    turn_id: str
    # The calls that led to this sub-agent, with the one that started it last.
    _parents: tuple[str, ...] = ()
    _waits: Waits = field(default_factory=Waits)

    @property
    def parent_call_id(self) -> str | None:
        return self._parents[-1] if self._parents else None

    @property
    def is_attended(self) -> bool:
        return self._questions.is_attended

    @property
    def is_steering_waiting(self) -> bool:
        return self.parent_call_id is None and self._is_steering_waiting()

    def emit(self, event: Event) -> None:
        self._events.publish(event, self.turn_id, self.parent_call_id)

    def end_reply(self) -> None:
        self._events.end_reply(self.turn_id, self.parent_call_id)

    async def ask(self, question: Question) -> Answer | None:
        with self._waits.waiting([*self._parents, *filter(None, [question.call_id])]):
            return await self._questions.ask(question, self.emit)

    def seconds_waited(self, call_id: str) -> float:
        return self._waits.seconds(call_id)

    def notice_once(self, severity: Severity, message: str) -> None:
        """Reports a standing problem, such as a bad setting, once in the session."""
        if message not in self._noticed:
            self._noticed.add(message)
            self.notice(severity, message)

    def under(self, call_id: str) -> "TurnChannel":
        """Returns the channel of the sub-agent that this call starts."""
        return replace(self, _parents=(*self._parents, call_id))
