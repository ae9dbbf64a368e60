"""A session's one stream of events, to which the log and the front end subscribe."""

import json
from collections.abc import Callable

from agent_ls.protocol.events import (
    Envelope,
    Event,
    TextDelta,
    ThoughtDelta,
    ToolFinished,
    ToolOutput,
    TurnEnded,
    TurnStarted,
)
from agent_ls.settings.keys import ProviderKeys
from agent_ls.util.text import timestamp

Subscriber = Callable[[Envelope, Event], None]
_Delta = TextDelta | ThoughtDelta | ToolOutput


class EventStream:
    """Numbers a session's events, takes the keys out, and hands each to every subscriber in turn.

    A key can arrive in several deltas. So the end of a delta that could be the start of a key is
    held back, until the next delta or the end of the message shows what it is.
    """

    def __init__(self, session_id: str, keys: ProviderKeys) -> None:
        self._session_id, self._keys = session_id, keys
        self._subscribers: list[Subscriber] = []
        self._seq = 0
        self._open_turns: set[str | None] = set()
        # By the id of the message or call. Each is a delta that has not been published yet.
        self._held: dict[str, tuple[_Delta, str | None, str | None]] = {}

    def subscribe(self, subscriber: Subscriber) -> None:
        self._subscribers.append(subscriber)

    def continue_after(self, seq: int) -> None:
        """Makes the numbers go on from those of the stored events."""
        self._seq = max(self._seq, seq)

    def publish(
        self, event: Event, turn_id: str | None = None, parent_call_id: str | None = None
    ) -> None:
        if isinstance(event, _Delta):
            self._publish_delta(event, turn_id, parent_call_id)
            return
        if isinstance(event, TurnStarted):
            self._open_turns.add(turn_id)
        elif isinstance(event, ToolFinished) and event.call_id in self._held:
            self._send(*self._held.pop(event.call_id))
        self._send(event, turn_id, parent_call_id)
        if isinstance(event, TurnEnded):
            self._open_turns.discard(turn_id)

    def end_reply(self, turn_id: str | None, parent_call_id: str | None) -> None:
        """Publishes what was held back of one agent's reply, which is complete."""
        for message_id, (delta, *origin) in list(self._held.items()):
            if origin == [turn_id, parent_call_id] and not isinstance(delta, ToolOutput):
                self._send(*self._held.pop(message_id))

    def next_envelope(self, turn_id: str | None, parent_call_id: str | None) -> Envelope:
        self._seq += 1
        return Envelope(
            session_id=self._session_id,
            turn_id=turn_id,
            seq=self._seq,
            time=timestamp(),
            parent_call_id=parent_call_id,
        )

    def _publish_delta(
        self, delta: _Delta, turn_id: str | None, parent_call_id: str | None
    ) -> None:
        is_output = isinstance(delta, ToolOutput)
        stream_id = delta.call_id if is_output else delta.message_id
        replaces = not is_output and delta.replace
        held = self._held.pop(stream_id, None)
        if not is_output:
            # The model has gone on from its thought to its answer, or the other way round.
            self.end_reply(turn_id, parent_call_id)
        text = held[0].text + delta.text if held and not replaces else delta.text
        ready, rest = self._keys.split_before_key(self._keys.redact(text))
        if rest:
            remainder = {"text": rest} if is_output else {"text": rest, "replace": None}
            self._held[stream_id] = delta.model_copy(update=remainder), turn_id, parent_call_id
        if ready or replaces or not rest:
            self._send(delta.model_copy(update={"text": ready}), turn_id, parent_call_id)

    def _send(self, event: Event, turn_id: str | None, parent_call_id: str | None) -> None:
        if turn_id not in self._open_turns:
            # An async hook can outlast its turn, whose last event must stay `turnEnded`.
            turn_id = parent_call_id = None
        written = json.dumps(event.to_wire())
        if (redacted := self._keys.redact(written)) != written:
            event = type(event).model_validate(json.loads(redacted))
        envelope = self.next_envelope(turn_id, parent_call_id)
        for subscriber in self._subscribers:
            subscriber(envelope, event)
