"""Builds one reply from the events of a stream of the Responses API."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from agent_ls.models import errors, http
from agent_ls.models.base import Reply, Tokens, new_call_id
from agent_ls.models.calls import arguments_of
from agent_ls.models.messages import Message, Part, Text, Thought, ToolCall
from agent_ls.models.openai.signatures import as_signature
from agent_ls.util.jsonc import Json

_DELTAS: dict[str, type[Text | Thought]] = {
    "response.output_text.delta": Text,
    "response.refusal.delta": Text,
    "response.reasoning_summary_text.delta": Thought,
    "response.reasoning_text.delta": Thought,
}


class ReplyBuilder:
    """Collects the events of one stream."""

    def __init__(self, label: str) -> None:
        self._label = label
        # The error that the stream ended with.
        self.failure: Any = None
        # The response as the last event gave it. It is None until the stream has ended.
        self._response: Json | None = None
        # All by the item's place in the output. Only a finished item has all its ciphertext.
        self._items: dict[int, Json] = {}
        self._shown: dict[int, list[str]] = defaultdict(list)
        self._kinds: dict[int, str] = {}
        # By kind, the item and the part of it that the last piece belonged to.
        self._places: dict[type, tuple[int, int]] = {}

    def add(self, event: Json) -> list[Text | Thought]:
        """Takes in one event, and returns the new text to show."""
        index = event.get("output_index", 0)
        match event:
            case {"type": str(kind), "delta": str(text)} if kind in _DELTAS:
                return self._show(_DELTAS[kind], text, index, event.get("summary_index", 0))
            case {"type": "response.output_item.done", "item": dict(item)}:
                return self._finish_item(event.get("output_index", len(self._items)), item)
            case {"type": "response.completed" | "response.incomplete" | "response.failed"}:
                self._response = response = event["response"]
                self.failure = response.get("error")
                return [
                    piece
                    for place, item in enumerate(http.records(response, "output"))
                    if place not in self._items
                    for piece in self._finish_item(place, item)
                ]
            case {"type": http.DONE}:
                self._response = self._response or {}
            case {"error": str() | dict() as failure} | ({"type": "error"} as failure):
                self.failure = failure
        return []

    @property
    def tokens(self) -> Tokens:
        usage = (self._response or {}).get("usage") or {}
        details = usage.get("input_tokens_details") or {}
        counts = (
            *map(usage.get, ("input_tokens", "output_tokens")),
            *map(details.get, ("cached_tokens", "cache_write_tokens")),
        )
        return Tokens(*(http.count(count) or 0 for count in counts))

    def finish(self) -> Reply:
        """Returns the whole reply, or raises ModelError if it did not end properly."""
        response, tokens = self._response, self.tokens
        if response is None or response.get("status") == "failed":
            raise errors.broke_off(self._label, tokens)
        reason = (response.get("incomplete_details") or {}).get("reason")
        if reason == "content_filter":
            raise errors.stopped(self._label, reason, tokens)
        is_cut = response.get("status") == "incomplete"
        parts = tuple(self._parts(with_calls=not is_cut))
        return Reply(Message(role="model", parts=parts), tokens, is_cut)

    def _show(
        self, kind: type[Text | Thought], text: str, index: int, part: int = 0
    ) -> list[Text | Thought]:
        """Returns a piece of an item's text, as a new paragraph if it follows another item's."""
        if not text:
            return []
        if self._places.get(kind, (index, part)) != (index, part):
            text = f"\n\n{text}"
        self._places[kind] = index, part
        self._shown[index].append(text)
        self._kinds[index] = "message" if kind is Text else "reasoning"
        return [kind(text=text)]

    def _finish_item(self, index: int, item: Json) -> list[Text | Thought]:
        """Keeps an item, and returns its text if the server did not stream that."""
        self._items[index] = item
        if self._shown[index]:
            return []
        blocks = http.records(item, "summary") or http.records(item, "content")
        text = "\n\n".join(block.get("text") or block.get("refusal") or "" for block in blocks)
        return self._show(Thought if item.get("type") == "reasoning" else Text, text, index)

    def _parts(self, *, with_calls: bool) -> Iterator[Part]:
        for index in sorted({*self._items, *self._shown}):
            text = "".join(self._shown[index])
            # A reply that is cut may never finish its last item.
            match item := self._items.get(index, {"type": self._kinds.get(index)}):
                case {"type": "reasoning"}:
                    kept = _only(item, "type", "id", "content", "encrypted_content")
                    kept["summary"] = item.get("summary") or []
                    # With an id alone, the server would look for an item that it never stored.
                    is_whole = "content" in kept or "encrypted_content" in kept
                    yield Thought(text=text, signature=as_signature(kept) if is_whole else None)
                case {"type": "message"} if text:
                    yield Text(text=text, signature=as_signature(_only(item, "id", "phase")))
                case {"type": "function_call"} if with_calls:
                    yield ToolCall(
                        id=new_call_id(),
                        name=item["name"],
                        args=arguments_of(item.get("arguments") or "", self.tokens),
                        provider_id=item.get("call_id"),
                        signature=as_signature(_only(item, "id")),
                    )


def _only(item: Json, *keys: str) -> Json:
    return {key: item[key] for key in keys if item.get(key)}
