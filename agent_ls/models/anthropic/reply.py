"""Builds one reply from the events of a stream."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from agent_ls.models import errors, http
from agent_ls.models.anthropic.request import REDACTED
from agent_ls.models.base import (
    BadReplyError,
    Reply,
    Tokens,
    new_call_id,
)
from agent_ls.models.calls import arguments_of
from agent_ls.models.messages import Message, Part, Text, Thought, ToolCall
from agent_ls.util.jsonc import Json

_COMPLETE_REASONS = ("end_turn", "tool_use", "stop_sequence")
_CUT_REASONS = ("max_tokens", "model_context_window_exceeded", "pause_turn")


@dataclass
class _Block:
    start: Json
    pieces: list[str] = field(default_factory=list)
    signature: str = ""


class ReplyBuilder:
    """Collects the events of one stream."""

    def __init__(self, label: str, bound_to: str | None) -> None:
        """`bound_to` is the digest of the request, if the model binds its thoughts to that."""
        self._label, self._bound_to = label, bound_to
        self._stop_reason: str | None = None
        self._usage: Json = {}
        self._blocks: dict[int, _Block] = {}

    def add(self, event: Json) -> Text | Thought:
        """Takes in one event, and returns the new text to show, which may be empty."""
        usage = event.get("usage") or event.get("message", {}).get("usage") or {}
        self._usage |= {key: value for key, value in usage.items() if value}
        match event:
            case {"type": "content_block_start", "index": index, "content_block": start}:
                # Some gateways put a block's first text here, or all of it.
                text, thought = start.get("text") or "", start.get("thinking") or ""
                self._blocks[index] = _Block(start, [text or thought], start.get("signature") or "")
                return Thought(text=thought) if thought else Text(text=text)
            case {"type": "content_block_delta", "index": index, "delta": delta}:
                block = self._blocks[index]
                block.signature += delta.get("signature", "")
                text, thought = delta.get("text", ""), delta.get("thinking", "")
                block.pieces.append(text or thought or delta.get("partial_json", ""))
                return Thought(text=thought) if thought else Text(text=text)
            case {"type": "message_delta", "delta": {"stop_reason": str(reason)}}:
                self._stop_reason = reason
            case {"type": "message_stop" | http.DONE}:  # Some gateways give no reason.
                self._stop_reason = self._stop_reason or "end_turn"
        return Text(text="")

    def finish(self) -> Reply:
        """Returns the whole reply, or raises ModelError if it did not end properly."""
        reason, tokens = self._stop_reason, self._tokens()
        if reason is None:
            raise errors.broke_off(self._label, tokens)
        if reason == "schema_enforcement_failed":
            raise BadReplyError(f"{self._label}'s reply was malformed ({reason})", tokens=tokens)
        if reason not in (*_COMPLETE_REASONS, *_CUT_REASONS):
            raise errors.stopped(self._label, reason, tokens)
        parts = tuple(self._parts(with_calls=reason in _COMPLETE_REASONS))
        message = Message(role="model", parts=parts)
        return Reply(message, tokens, is_cut=reason in _CUT_REASONS)

    def _parts(self, *, with_calls: bool) -> Iterator[Part]:
        for block in self._blocks.values():
            text = "".join(block.pieces)
            match block.start:
                case {"type": "text"} if text:
                    yield Text(text=text)
                case {"type": "thinking"}:
                    yield self._thought(text, block.signature or None)
                case {"type": "redacted_thinking", "data": data}:
                    yield self._thought("", REDACTED + data)
                case {"type": "tool_use", "id": call_id, "name": name} if with_calls:
                    args = arguments_of(text, self._tokens()) or block.start.get("input") or {}
                    yield ToolCall(id=new_call_id(), name=name, args=args, provider_id=call_id)

    def _thought(self, text: str, signature: str | None) -> Thought:
        return Thought(text=text, signature=signature, bound_to=self._bound_to)

    def _tokens(self) -> Tokens:
        def count(name: str) -> int:
            return int(self._usage.get(f"{name}_tokens", 0))

        cached, written = count("cache_read_input"), count("cache_creation_input")
        return Tokens(count("input") + cached + written, count("output"), cached, written)
