"""Translates our request into the format of the Messages API."""

from collections.abc import Iterator, Sequence

from agent_ls.models.base import CONTINUE, Request
from agent_ls.models.calls import wire_id, wire_name
from agent_ls.models.messages import Image, Message, Text, Thought, ToolCall, ToolResult
from agent_ls.util.jsonc import Json

# Marks the signature of a thought that is all ciphertext.
REDACTED = "redacted:"
_CACHED = {"cache_control": {"type": "ephemeral"}}
_OPTIONS = {
    "temperature": "temperature",
    "topP": "top_p",
    "topK": "top_k",
    "stopSequences": "stop_sequences",
    "maxOutputTokens": "max_tokens",
}


def body(request: Request, messages: list[Json], max_tokens: int, *, can_think: bool) -> Json:
    """Returns the request's JSON. It changes `messages`, which are already translated."""
    # Only a hook's edit leaves the model first or last, which the API refuses.
    if not messages or messages[0]["role"] == "assistant":
        messages.insert(0, {"role": "user", "content": [_text(CONTINUE)]})
    if messages[-1]["role"] == "assistant":
        messages.append({"role": "user", "content": [_text(CONTINUE)]})
    # The system prompt has its own cache mark, since it outlives a compaction of the chat.
    messages[-1]["content"][-1] |= _CACHED
    wire: Json = {
        "model": request.model,
        "max_tokens": max_tokens,
        "stream": True,
        "system": [{"type": "text", "text": request.system_text, **_CACHED}],
        "messages": messages,
        **{_OPTIONS[key]: value for key, value in request.config.items() if key in _OPTIONS},
    }
    if request.tools:
        wire["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in request.tools
        ]
        if request.demands_a_call:
            wire["tool_choice"] = {"type": "any"}
    # The API refuses thinking together with any of these.
    if can_think and not wire.keys() & {"tool_choice", "temperature", "top_p", "top_k"}:
        wire["thinking"] = {"type": "adaptive", "display": "summarized"}
    return wire


def translate(messages: Sequence[Message]) -> list[Json]:
    """Returns the messages in the API's format, with neighbours of one role joined."""
    wire: list[Json] = []
    ids: dict[str, str] = {}
    for message in messages:
        role = "assistant" if message.role == "model" else "user"
        is_same_provider = message.provider == "anthropic"
        ids |= {call.id: wire_id(call, is_same_provider) for call in message.only(ToolCall)}
        blocks = list(_blocks(message, ids, is_same_provider))
        if wire and wire[-1]["role"] == role:
            wire[-1]["content"] += blocks
        elif blocks:
            wire.append({"role": role, "content": blocks})
    return wire


def _blocks(message: Message, ids: dict[str, str], is_same_provider: bool) -> Iterator[Json]:
    for part in message.parts:
        match part:
            case Text() if part.text.strip():
                yield _text(part.text)
            case Thought(signature=str(signature)) if is_same_provider and signature.startswith(
                REDACTED
            ):
                yield {"type": "redacted_thinking", "data": signature.removeprefix(REDACTED)}
            case Thought(signature=str(signature)) if is_same_provider:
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
