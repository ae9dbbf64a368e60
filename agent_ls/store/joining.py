"""Joins the deltas of streamed messages."""

from collections.abc import Iterable

from agent_ls.protocol.events import TextDelta
from agent_ls.util.jsonc import Json


class LastMessage:
    """Follows one agent's deltas, and keeps the text of its latest message."""

    def __init__(self, text: str = "") -> None:
        self._id: str | None = None
        self._pieces = [text]

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add(self, delta: TextDelta) -> None:
        if delta.replace or delta.message_id != self._id:
            self._id, self._pieces = delta.message_id, []
        self._pieces.append(delta.text)


def join_deltas(events: Iterable[Json]) -> list[Json]:
    """Returns the same chat in fewer events: one for each message, and no live tool output.

    The last one has the number of the last event that went in, so that a client which loads a chat
    while it streams can tell which of the deltas that came meanwhile are new.
    """
    joined: list[Json] = []
    last_seq = 0
    pieces: dict[str, tuple[Json, list[str]]] = {}
    for event in events:
        if event["type"] == "toolOutput":
            continue
        last_seq = event["seq"]
        if event["type"] not in ("text", "thought"):
            joined.append(event)
            continue
        if event["messageId"] not in pieces:
            joined.append({key: value for key, value in event.items() if key != "replace"})
            pieces[event["messageId"]] = joined[-1], []
        texts = pieces[event["messageId"]][1]
        if event.get("replace"):
            texts.clear()
        texts.append(event["text"])
    for first, texts in pieces.values():
        first["text"] = "".join(texts)
    if joined:
        joined[-1] = joined[-1] | {"seq": last_seq}
    return joined
