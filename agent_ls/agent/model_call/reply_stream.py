"""One answer as the user sees it, across retries and continuations."""

from collections.abc import Callable
from uuid import uuid4

from agent_ls.models.messages import Text, Thought
from agent_ls.protocol.events import Event, TextDelta, ThoughtDelta


class _Message:
    """The text or the thought of one answer, under the id that the front end knows it by."""

    def __init__(self, event: type[TextDelta | ThoughtDelta]) -> None:
        self.event = event
        self.id = f"msg_{uuid4().hex[:16]}"
        # `settled` is from calls that have ended. `pending` can still be withdrawn.
        self.settled = ""
        self.pending: list[str] = []


class ReplyStream:
    """Emits one answer's text and thoughts as deltas, and can withdraw a failed try's."""

    def __init__(self, emit: Callable[[Event], None]) -> None:
        self._send = emit
        self._text, self._thought = _Message(TextDelta), _Message(ThoughtDelta)
        self.is_continuation = False

    @property
    def pending_text(self) -> str:
        """What was shown of a reply that has not ended."""
        return "".join(self._text.pending)

    @property
    def text(self) -> str:
        """The text of the model calls that have ended."""
        return self._text.settled

    def show(self, piece: Text | Thought) -> None:
        message = self._text if isinstance(piece, Text) else self._thought
        message.pending.append(piece.text)
        self._emit(message, piece.text)

    def withdraw(self) -> None:
        """Takes back what a failed try showed, so that nothing is read twice."""
        for message in (self._thought, self._text):
            if message.pending:
                message.pending.clear()
                self._emit(message, message.settled, replace=True)

    def settle(self) -> None:
        """Makes what was shown so far final, so that `withdraw` leaves it."""
        for message in (self._thought, self._text):
            message.settled += "".join(message.pending)
            message.pending.clear()

    def _emit(self, message: _Message, text: str, replace: bool | None = None) -> None:
        self._send(
            message.event(
                message_id=message.id,
                text=text,
                replace=replace,
                is_continuation=self.is_continuation,
            )
        )
