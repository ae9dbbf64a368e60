"""Builds one reply from the chunks of any server that speaks Chat Completions."""

import json
from dataclasses import dataclass, field

from agent_ls.models.base import ModelError, Reply, Tokens, TransientError, new_call_id
from agent_ls.models.calls import arguments_of
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.messages import Message, Part, Text, Thought, ToolCall
from agent_ls.models.openai.think_tags import ThinkTags
from agent_ls.util.jsonc import Json


@dataclass
class _Call:
    id: str | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    # Keys that we do not know, such as the one in which Gemini puts its signature.
    extras: Json = field(default_factory=dict)


class ReplyBuilder:
    """Collects the chunks of one stream."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._finish_reason: str | None = None
        self._usage: Json = {}
        self._pieces: list[Text | Thought] = []
        self._tags = ThinkTags()
        self._calls: list[_Call] = []
        self._call_by_index: dict[int | None, _Call] = {}
        # What the server wants back of its thinking, by key. None stands for the text itself.
        self._thinking: Json = {}

    def add(self, chunk: Json) -> list[Text | Thought]:
        """Takes in one chunk, and returns the new text to show."""
        self._usage = chunk.get("usage") or self._usage
        choice = (chunk.get("choices") or [{}])[0]
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        delta = choice.get("delta") or {}
        for piece in delta.get("tool_calls") or ():
            self._add_to_call(piece)
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        pieces: list[Text | Thought] = []
        if thought := delta.get("reasoning_content") or delta.get("reasoning"):
            if delta.get("reasoning_content"):
                self._thinking["reasoning_content"] = None
            pieces.append(Thought(text=thought))
        text = delta.get("content") or delta.get("refusal") or ""
        pieces += self._tags.split(text, is_last=bool(self._finish_reason))
        self._pieces += pieces
        return pieces

    @property
    def tokens(self) -> Tokens:
        cached = (self._usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        counts = (self._usage.get("prompt_tokens"), self._usage.get("completion_tokens"), cached)
        return Tokens(*(int(count or 0) for count in counts))

    def finish(self) -> Reply:
        """Returns the whole reply, or raises ModelError if it did not end properly."""
        label, reason, tokens = self._endpoint.label, self._finish_reason, self.tokens
        if reason in (None, "error"):
            raise TransientError(f"{label}'s reply broke off", tokens=tokens)
        if reason == "content_filter":
            raise ModelError(
                f"{label} stopped its reply ({reason}). Try asking in other words.", tokens=tokens
            )
        thought, text = (
            "".join(piece.text for piece in self._pieces if isinstance(piece, kind))
            for kind in (Thought, Text)
        )
        parts: list[Part] = []
        if thought or self._thinking:
            parts.append(Thought(text=thought, signature=_as_signature(self._thinking)))
        if text:
            parts.append(Text(text=text))
        if reason != "length":
            parts += map(self._build_call, self._calls)
        message = Message(role="model", parts=tuple(parts), provider=self._endpoint.provider)
        return Reply(message, tokens, is_cut=reason == "length")

    def _add_to_call(self, piece: Json) -> None:
        call, call_id = self._call_by_index.get(piece.get("index")), piece.get("id")
        # Some proxies give every call the index 0.
        if call is None or (call_id and call.id and call_id != call.id):
            call = self._call_by_index[piece.get("index")] = _Call(call_id)
            self._calls.append(call)
        function = piece.get("function") or {}
        call.name = call.name or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        known = ("index", "id", "type", "function")
        call.extras |= {key: value for key, value in piece.items() if key not in known and value}

    def _add_detail(self, detail: Json) -> None:
        """Adds a piece of `reasoning_details`, joined to the last one if it continues that."""
        details = self._thinking.setdefault("reasoning_details", [])
        last = details[-1] if details else {}
        if "data" in detail or any(last.get(k) != detail.get(k) for k in ("type", "index")):
            details.append(dict(detail))
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def _build_call(self, call: _Call) -> ToolCall:
        return ToolCall(
            id=new_call_id(),
            name=call.name,
            args=arguments_of("".join(call.arguments), self.tokens),
            provider_id=call.id,
            signature=_as_signature(call.extras),
        )


def _as_signature(keys: Json) -> str | None:
    """Returns the keys that the server wants back, as a signature to store with the part."""
    return json.dumps(keys) if keys else None
