"""Translates our request into the format of Chat Completions."""

import json
from collections.abc import Sequence

from agent_ls.models.base import CONTINUE, Request
from agent_ls.models.calls import wire_id, wire_name
from agent_ls.models.messages import Image, Message, Text, Thought, ToolCall, ToolResult
from agent_ls.util.jsonc import Json

_OPTIONS = {
    "temperature": "temperature",
    "topP": "top_p",
    "stopSequences": "stop",
    "presencePenalty": "presence_penalty",
    "frequencyPenalty": "frequency_penalty",
}


def body(request: Request, history: list[Json], output_limit_key: str) -> Json:
    """Returns the request's JSON, around a `history` that is already translated."""
    # Only a hook's edit leaves the model first or last, which many chat templates refuse.
    filler = {"role": "user", "content": CONTINUE}
    history = [filler, *history] if not history or history[0]["role"] == "assistant" else history
    history = [*history, filler] if history[-1]["role"] == "assistant" else history
    messages = [{"role": "system", "content": request.system_text}, *history]
    if "claude" in request.model:  # Through a router too, Claude caches only up to a mark.
        messages[0], messages[-1] = _with_cache_mark(messages[0]), _with_cache_mark(messages[-1])
    options = _OPTIONS | {"maxOutputTokens": output_limit_key}
    wire: Json = {
        "model": request.model,
        "messages": messages,
        "stream": True,
        "stream_options": {"include_usage": True},
        **{options[key]: value for key, value in request.config.items() if key in options},
    }
    if request.tools:
        functions = (
            {"name": tool.name, "description": tool.description, "parameters": tool.schema}
            for tool in request.tools
        )
        wire["tools"] = [{"type": "function", "function": function} for function in functions]
        if request.demands_a_call:
            wire["tool_choice"] = "required"
    return wire


def translate(messages: Sequence[Message], provider: str) -> list[Json]:
    """Returns the messages in the API's format. Only `provider`'s own signatures are sent."""
    wire: list[Json] = []
    ids: dict[str, str] = {}
    # A tool message takes no image, so those wait until all the results of a reply are in.
    user_parts: list[Text | Image] = []
    for message in messages:
        if message.role == "model":
            wire += _from_user(user_parts)
            user_parts, is_same_provider = [], message.provider == provider
            ids |= {call.id: wire_id(call, is_same_provider) for call in message.only(ToolCall)}
            _add_reply(wire, _from_model(message, ids, is_same_provider))
            continue
        for part in message.parts:
            if isinstance(part, ToolResult):
                text = f"Error: {part.output}" if part.is_error else part.output
                wire.append({"role": "tool", "tool_call_id": ids[part.call_id], "content": text})
                user_parts += part.images
            elif isinstance(part, Image) or (isinstance(part, Text) and part.text):
                user_parts.append(part)
    return wire + _from_user(user_parts)


def _from_user(parts: list[Text | Image]) -> list[Json]:
    """Returns the parts as one message or none, since many chat templates want roles in turn."""
    if not parts:
        return []
    texts = [part.text for part in parts if isinstance(part, Text)]
    if len(texts) == len(parts):
        return [{"role": "user", "content": "\n\n".join(text.strip("\n") for text in texts)}]
    return [{"role": "user", "content": list(map(_block, parts))}]


def _block(part: Text | Image) -> Json:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    return {"type": "image_url", "image_url": {"url": f"data:{part.mime_type};base64,{part.data}"}}


def _from_model(message: Message, ids: dict[str, str], is_same_provider: bool) -> Json:
    def keys_to_return(part: Thought | ToolCall) -> Json:
        return json.loads(part.signature) if is_same_provider and part.signature else {}

    wire: Json = {"role": "assistant", "content": message.text}
    for thought in message.only(Thought):
        wire |= {key: value or thought.text for key, value in keys_to_return(thought).items()}
    for call in message.only(ToolCall):
        function = {"name": wire_name(call), "arguments": json.dumps(call.args, ensure_ascii=False)}
        wire.setdefault("tool_calls", []).append(
            keys_to_return(call) | {"id": ids[call.id], "type": "function", "function": function}
        )
    return wire


def _add_reply(wire: list[Json], reply: Json) -> None:
    """Appends a model's message, joined to one just before it. An empty one is left out."""
    if wire and wire[-1]["role"] == "assistant":
        reply["content"] = wire.pop()["content"] + reply["content"]
    if reply["content"] or "tool_calls" in reply:
        wire.append(reply)


def _with_cache_mark(message: Json) -> Json:
    """Returns the message with a cache mark on its last block."""
    content = message["content"]
    *blocks, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return message | {"content": [*blocks, last | {"cache_control": {"type": "ephemeral"}}]}
