"""The short form in which the log stores a delta that continues a message or a command's output.

An event's ids and time are fifty times as long as a model's usual delta, so they are stored once.
"""

from agent_ls.util.jsonc import Json

_DELTA_TYPES = ("text", "thought", "toolOutput")
_OWN_FIELDS = ("text", "seq", "time", "replace")


class DeltaWriter:
    """Turns the events that go into one log into records."""

    def __init__(self) -> None:
        self._seq = 0
        # The number of each stream's whole event, by the fields that its deltas share.
        self._starts: dict[tuple[object, ...], int] = {}
        self._current: int | None = None

    def record_of(self, event: Json) -> Json:
        is_next, self._seq = event["seq"] == self._seq + 1, event["seq"]
        if not is_next or event["type"] not in _DELTA_TYPES:
            self.start_again()
        if event["type"] not in _DELTA_TYPES:
            return {"event": event}
        stream = tuple(item for item in event.items() if item[0] not in _OWN_FIELDS)
        if stream not in self._starts or event.get("replace"):
            self._current = self._starts[stream] = event["seq"]
            return {"event": event}
        before, self._current = self._current, self._starts[stream]
        return ({} if before == self._current else {"of": self._current}) | {"more": event["text"]}

    def start_again(self) -> None:
        """Has the next deltas stored whole, as they must be after a record that was lost."""
        self._starts.clear()


class DeltaReader:
    """Turns the short records of one log back into events."""

    def __init__(self) -> None:
        self._starts: dict[int, Json] = {}
        self._current: Json | None = None

    def note(self, event: Json) -> None:
        """Takes in an event that was stored whole."""
        if event["type"] in _DELTA_TYPES:
            shared = {name: value for name, value in event.items() if name != "replace"}
            self._current = self._starts[event["seq"]] = shared

    def note_damage(self) -> None:
        """Keeps what follows a lost line from being added to the wrong message."""
        self._current = None

    def event_of(self, record: Json, seq: int) -> Json | None:
        """Returns the delta, or None if the start of its stream was lost."""
        if "of" in record:
            self._current = self._starts.get(record["of"])
        return self._current and self._current | {"seq": seq, "text": record["more"]}
