"""Translates our request into the format of the Messages API."""

from collections.abc import Iterator, Sequence

from agent_ls.models.anthropic.traits import Traits
from agent_ls.models.base import CONTINUE, Request
from agent_ls.models.calls import wire_name
from agent_ls.models.messages import Image, Message, Text, Thought, ToolCall, ToolResult
from agent_ls.models.refusals import Option, effort_option, hook_options, tool_choice_option
from agent_ls.util.jsonc import Json

# Marks the signature of a thought that is all ciphertext.
REDACTED = "redacted:"
_CACHED = {"cache_control": {"type": "ephemeral"}}
_CONFIG = {
    "topP": "top_p",
    "topK": "top_k",
    "temperature": "temperature",
    "stopSequences": "stop_sequences",
}
SAMPLING = ("temperature", "top_p", "top_k")
OPTIONS = (
    *hook_options(_CONFIG),
    tool_choice_option("tool_choice"),
    effort_option("output_config.effort"),
    Option("thinking", "thinking"),
)
_THINKING_BUDGETS = {"low": 2048, "medium": 8192, "high": 16_384, "max": 32_768}
_MIN_THINKING_BUDGET = 1024


def body(request: Request, messages: list[Json], traits: Traits) -> Json:
    """Returns the request's JSON. It changes `messages`, which are already translated."""
    # Only a hook's edit leaves the model first or last, which the API refuses.
    if not messages or messages[0]["role"] == "assistant":
        messages.insert(0, {"role": "user", "content": [_text(CONTINUE)]})
    if messages[-1]["role"] == "assistant":
        messages.append({"role": "user", "content": [_text(CONTINUE)]})
    # The system prompt has its own cache mark, since it outlives a compaction of the chat.
    messages[-1]["content"][-1] |= _CACHED
    limit = traits.max_output_tokens
    wire: Json = {
        "model": request.model,
        "max_tokens": min(request.config.get("maxOutputTokens", limit), limit),
        "stream": True,
        "system": [{"type": "text", "text": request.system_text, **_CACHED}],
        "messages": messages,
        **{_CONFIG[key]: value for key, value in request.config.items() if key in _CONFIG},
    }
    if request.tools:
        wire["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in request.tools
        ]
        if request.demands_a_call:
            wire["tool_choice"] = {"type": "any"}
    return wire | _thinking(request, wire, traits)


def _thinking(request: Request, wire: Json, traits: Traits) -> Json:
    """Returns the keys that say how much to think. A hook's option that rules thinking out wins."""
    is_sampled = traits.takes_sampling and not wire.keys().isdisjoint(SAMPLING)
    if traits.takes_thinking_budget:
        budget = min(_THINKING_BUDGETS.get(request.effort or "", 0), wire["max_tokens"] // 2)
        if budget < _MIN_THINKING_BUDGET or is_sampled or "tool_choice" in wire:
            return {}
        return {"thinking": {"type": "enabled", "budget_tokens": budget}}
    keys: Json = {"output_config": {"effort": request.effort}} if request.effort else {}
    if traits.thinks_adaptively and not is_sampled:
        keys["thinking"] = {"type": "adaptive", "display": "summarized"}
    return keys


def translate(messages: Sequence[Message]) -> list[Json]:
    """Returns the messages in the API's format, with neighbours of one role joined."""
    wire: list[Json] = []
    ids: dict[str, str] = {}
    for message in messages:
        role = "assistant" if message.role == "model" else "user"
        ids |= {call.id: call.provider_id or call.id for call in message.only(ToolCall)}
        blocks = list(_blocks(message, ids))
        if wire and wire[-1]["role"] == role:
            wire[-1]["content"] += blocks
        elif blocks:
            wire.append({"role": role, "content": blocks})
    return wire


def _blocks(message: Message, ids: dict[str, str]) -> Iterator[Json]:
    for part in message.parts:
        match part:
            case Text() if part.text.strip():
                yield _text(part.text)
            case Thought(signature=str(signature)) if signature.startswith(REDACTED):
                yield {"type": "redacted_thinking", "data": signature.removeprefix(REDACTED)}
            case Thought(signature=str(signature)):
                yield {"type": "thinking", "thinking": part.text, "signature": signature}
            case Image():
                yield _image(part)
            case ToolCall():
                named = {"id": ids[part.id], "name": wire_name(part)}
                yield {"type": "tool_use", **named, "input": part.args}
            case ToolResult():
                text = part.output if part.output.strip() else "[No output.]"
                yield {
                    "type": "tool_result",
                    "tool_use_id": ids[part.call_id],
                    # An error may hold only text.
                    "content": [_text(text), *map(_image, () if part.is_error else part.images)],
                    "is_error": part.is_error,
                }


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _image(image: Image) -> Json:
    source = {"type": "base64", "media_type": image.mime_type, "data": image.data}
    return {"type": "image", "source": source}
