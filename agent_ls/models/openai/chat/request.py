"""Translates our request into the format of Chat Completions."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_ls.models.base import CONTINUE, Request
from agent_ls.models.calls import wire_name
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.messages import Image, Message, Text, Thought, ToolCall, ToolResult
from agent_ls.models.openai.signatures import keys_to_return
from agent_ls.models.refusals import Option, effort_option, hook_options, tool_choice_option
from agent_ls.util.jsonc import Json

_CONFIG = {
    "temperature": "temperature",
    "topP": "top_p",
    "stopSequences": "stop",
    "presencePenalty": "presence_penalty",
    "frequencyPenalty": "frequency_penalty",
}
OPTIONS = (
    *hook_options(_CONFIG),
    tool_choice_option("tool_choice"),
    effort_option("reasoning_effort"),
    Option("stream_options", "stream_options"),
)
# Mistral's models take an id of exactly this many letters and digits. Others take any.
_ID_CHARS = 9
_NEEDS_REASONING = re.compile(
    r"(?i)missing.{0,300}reasoning_content|reasoning_content.{0,300}(missing|must)"
)


@dataclass(frozen=True)
class Habits:
    """What one server wants that others do not."""

    # OpenAI refuses the old key for most models, and Ollama ignores the new one.
    output_limit_key: str
    # It refuses a message that has calls and no `reasoning_content`, if only an empty one.
    needs_reasoning: bool

    @classmethod
    def of(cls, endpoint: Endpoint, model: str) -> "Habits":
        return cls(
            "max_completion_tokens" if endpoint.is_openai_itself else "max_tokens",
            bool(re.search(r"//api\.(deepseek|moonshot)\.", endpoint.base_url))
            or model.lower().startswith("deepseek-"),
        )

    def after(self, refusal: str) -> "Habits":
        """Returns the habits with what a refusal shows of them."""
        if "max_completion_tokens" in refusal:
            return replace(self, output_limit_key="max_completion_tokens")
        if _NEEDS_REASONING.search(refusal):
            return replace(self, needs_reasoning=True)
        # Other hosts serve models with DeepSeek's names, and may not know the key.
        if "reasoning_content" in refusal:
            return replace(self, needs_reasoning=False)
        return self


def body(request: Request, history: list[Json], habits: Habits) -> Json:
    """Returns the request's JSON, around a `history` that is already translated."""
    # Only a hook's edit leaves the model first or last, which many chat templates refuse.
    filler = {"role": "user", "content": CONTINUE}
    history = [filler, *history] if not history or history[0]["role"] == "assistant" else history
    history = [*history, filler] if history[-1]["role"] == "assistant" else history
    if habits.needs_reasoning or any("reasoning_content" in message for message in history):
        history = [{"reasoning_content": ""} | m if "tool_calls" in m else m for m in history]
    messages = [{"role": "system", "content": request.system_text}, *history]
    if "claude" in request.model:  # Through a router too, Claude caches only up to a mark.
        messages[0], messages[-1] = _with_cache_mark(messages[0]), _with_cache_mark(messages[-1])
    options = _CONFIG | {"maxOutputTokens": habits.output_limit_key}
    wire: Json = {
        "model": request.model,
        "messages": messages,
        "stream": True,
        "stream_options": {"include_usage": True},
        **{options[key]: value for key, value in request.config.items() if key in options},
    }
    if request.effort:
        wire["reasoning_effort"] = request.effort
    if request.tools:
        functions = (
            {"name": tool.name, "description": tool.description, "parameters": tool.schema}
            for tool in request.tools
        )
        wire["tools"] = [{"type": "function", "function": function} for function in functions]
        if request.demands_a_call:
            wire["tool_choice"] = "required"
    return wire


def translate(messages: Sequence[Message]) -> list[Json]:
    """Returns the messages in the API's format."""
    wire: list[Json] = []
    ids: dict[str, str] = {}
    # A tool message takes no image, so those wait until all the results of a reply are in.
    user_parts: list[Text | Image] = []
    for message in messages:
        if message.role == "model":
            wire += _from_user(user_parts)
            user_parts = []
            ids |= {c.id: c.provider_id or c.id[-_ID_CHARS:] for c in message.only(ToolCall)}
            _add_reply(wire, _from_model(message, ids))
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


def _from_model(message: Message, ids: dict[str, str]) -> Json:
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
