"""Builds one reply from the chunks of any server that speaks Chat Completions."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agent_ls.models import errors, http
from agent_ls.models.base import Reply, Tokens, new_call_id
from agent_ls.models.calls import arguments_of
from agent_ls.models.messages import Message, Part, Text, Thought, ToolCall
from agent_ls.models.openai.chat.think_tags import ThinkTags
from agent_ls.models.openai.signatures import as_signature
from agent_ls.util.jsonc import Json

# Servers have their own names for how a reply ends. Any other is a proper end.
_BROKEN = ("error", "abort", "insufficient_system_resource", "network_error")
_FILTERED = ("content_filter", "sensitive", "safety")
_CUT = ("length", "max_tokens", "model_length")


@dataclass
class _Call:
    id: str | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    # Keys that we do not know, such as the one in which Gemini puts its signature.
    extras: Json = field(default_factory=dict)


class ReplyBuilder:
    """Collects the chunks of one stream."""

    def __init__(self, label: str) -> None:
        self._label = label
        # The error that the stream ended with.
        self.failure: Any = None
        self._finish_reason: str | None = None
        self._usage: Json = {}
        self._pieces: list[Text | Thought] = []
        self._tags = ThinkTags()
        self._calls: list[_Call] = []
        self._call_by_index: dict[int | None, _Call] = {}
        # What the server wants back of its thinking, by key. None stands for the text itself.
        self._thinking: Json = {}
        # The pieces of each text in `reasoning_details`, by its entry's index and its key.
        self._detail_pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)

    def add(self, chunk: Json) -> list[Text | Thought]:
        """Takes in one chunk, and returns the new text to show."""
        self._usage = chunk.get("usage") or self._usage
        choice = (chunk.get("choices") or [{}])[0]
        self.failure = chunk.get("error") or choice.get("error")
        if reason := choice.get("finish_reason"):
            self._finish_reason = reason.lower()
        elif chunk.get("type") == http.DONE:  # Some servers give no reason.
            self._finish_reason = self._finish_reason or "stop"
        delta = choice.get("delta") or choice.get("message") or {}
        for piece in delta.get("tool_calls") or ():
            self._add_to_call(piece)
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        pieces: list[Text | Thought] = []
        if key := next((key for key in ("reasoning_content", "reasoning") if delta.get(key)), None):
            self._thinking[key] = None
            pieces.append(Thought(text=delta[key]))
        for piece in _pieces_of(delta.get("content") or delta.get("refusal") or ""):
            is_text = isinstance(piece, Text)
            pieces += self._tags.split(piece.text, is_last=False) if is_text else [piece]
        if self._finish_reason:
            pieces += self._tags.split("", is_last=True)
        self._pieces += pieces
        return pieces

    @property
    def tokens(self) -> Tokens:
        usage, details = self._usage, self._usage.get("prompt_tokens_details") or {}
        read = http.count(usage.get("prompt_tokens")) or 0
        # Some servers leave the thinking out of the completion, and count it only in the total.
        written = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - read)
        # OpenRouter's figure leaves out what a provider charges to the user's own key.
        charged = None if usage.get("is_byok") else usage.get("cost")
        return Tokens(
            input=read,
            output=int(written),
            cached=http.count(details.get("cached_tokens"), usage.get("prompt_cache_hit_tokens"))
            or 0,
            cache_written=http.count(details.get("cache_write_tokens")) or 0,
            charged_usd=charged
            if isinstance(charged, int | float) and 0 <= charged < 1e6
            else None,
        )

    def finish(self) -> Reply:
        """Returns the whole reply, or raises ModelError if it did not end properly."""
        label, reason, tokens = self._label, self._finish_reason, self.tokens
        if reason is None or reason in _BROKEN:
            raise errors.broke_off(label, tokens)
        if reason in _FILTERED:
            raise errors.stopped(label, reason, tokens)
        thought, text = (
            "".join(piece.text for piece in self._pieces if isinstance(piece, kind))
            for kind in (Thought, Text)
        )
        for (index, key), pieces in self._detail_pieces.items():
            self._thinking["reasoning_details"][index][key] = "".join(pieces)
        if "reasoning_details" in self._thinking:  # They hold the same text.
            self._thinking.pop("reasoning", None)
        parts: list[Part] = []
        if thought or self._thinking:
            parts.append(Thought(text=thought, signature=as_signature(self._thinking)))
        if text:
            parts.append(Text(text=text))
        if reason not in _CUT:
            parts += map(self._build_call, self._calls)
        message = Message(role="model", parts=tuple(parts))
        return Reply(message, tokens, is_cut=reason in _CUT)

    def _add_to_call(self, piece: Json) -> None:
        call, call_id = self._call_by_index.get(piece.get("index")), piece.get("id")
        function = piece.get("function") or {}
        # Some proxies give every call the index 0, and some servers give a call no index or id.
        is_unmarked = function.get("name") and not call_id and piece.get("index") is None
        if call is None or is_unmarked or (call_id and call.id and call_id != call.id):
            call = self._call_by_index[piece.get("index")] = _Call(call_id)
            self._calls.append(call)
        call.name = call.name or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        known = ("index", "id", "type", "function")
        call.extras |= {key: value for key, value in piece.items() if key not in known and value}

    def _add_detail(self, detail: Json) -> None:
        """Adds a piece of `reasoning_details`, joined to the last one if it continues that."""
        details = self._thinking.setdefault("reasoning_details", [])
        last = details[-1] if details else {}
        if (
            not details
            or "data" in detail
            or any(last.get(k) != detail.get(k) for k in ("type", "index"))
        ):
            details.append(last := {})
        for key, value in detail.items():
            if value and key in ("text", "summary"):
                self._detail_pieces[len(details) - 1, key].append(value)
            if value or key not in last:
                last[key] = value

    def _build_call(self, call: _Call) -> ToolCall:
        return ToolCall(
            id=new_call_id(),
            name=call.name,
            args=arguments_of("".join(call.arguments), self.tokens),
            provider_id=call.id,
            signature=as_signature(call.extras),
        )


def _pieces_of(content: Any, kind: type[Text | Thought] = Text) -> Iterator[Text | Thought]:
    """Yields the text and the thoughts in a `content`, which can be a list of blocks."""
    match content:
        case str(text) | {"text": str(text)} | {"refusal": str(text)}:
            yield kind(text=text)
        case {"thinking": thinking}:
            yield from _pieces_of(thinking, Thought)
        case list():
            for block in content:
                yield from _pieces_of(block, kind)
