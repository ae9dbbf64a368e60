"""Translates our request into the format of the Responses API. Nothing is stored on the server."""

import json
import re
from collections.abc import Iterator, Sequence

from agent_ls.models.base import CONTINUE, Request
from agent_ls.models.calls import wire_name
from agent_ls.models.messages import Image, Message, Text, Thought, ToolCall, ToolResult
from agent_ls.models.openai.signatures import keys_to_return
from agent_ls.models.refusals import Option, effort_option, hook_options, tool_choice_option
from agent_ls.util.jsonc import Json

_CONFIG = {"temperature": "temperature", "topP": "top_p"}
OPTIONS = (
    *hook_options(_CONFIG),
    tool_choice_option("tool_choice"),
    effort_option("reasoning.effort"),
    # Only an organisation that OpenAI has verified gets summaries.
    Option("reasoning.summary", "summar|reasoning"),
    Option("include", "encrypted.content|include"),
)
_MIN_OUTPUT_TOKENS = 16


def known_refusals(model: str) -> Sequence[str]:
    """Returns the paths of the options that OpenAI's model of this name refuses."""
    if re.match(r"gpt-[34]|chatgpt-", model):
        return "reasoning.effort", "reasoning.summary", "include"
    # Those from 5.1 to 5.4 take them unless they are asked to reason.
    return tuple(_CONFIG.values()) if re.match(r"o\d|gpt-(?!5\.[1-4]\b)[5-9]", model) else ()


def body(request: Request, items: list[Json]) -> Json:
    """Returns the request's JSON, around `items` that are already translated."""
    # Only a hook's edit leaves the model last.
    if not items or items[-1].get("role") == "assistant":
        items.append({"role": "user", "content": [_block(Text(text=CONTINUE))]})
    wire: Json = {
        "model": request.model,
        "instructions": request.system_text,
        "input": items,
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "reasoning": {"summary": "auto"} | ({"effort": request.effort} if request.effort else {}),
        **{_CONFIG[key]: value for key, value in request.config.items() if key in _CONFIG},
    }
    if limit := request.config.get("maxOutputTokens"):
        wire["max_output_tokens"] = max(limit, _MIN_OUTPUT_TOKENS)
    if request.tools:
        # A strict tool, which is the default here, gets every optional argument filled in.
        wire["tools"] = [
            {"type": "function", "name": tool.name, "description": tool.description}
            | {"parameters": tool.schema, "strict": False}
            for tool in request.tools
        ]
        if request.demands_a_call:
            wire["tool_choice"] = "required"
    return wire


def translate(messages: Sequence[Message]) -> list[Json]:
    """Returns the messages as the API's items."""
    items: list[Json] = []
    ids: dict[str, str] = {}
    for message in messages:
        ids |= {call.id: call.provider_id or call.id for call in message.only(ToolCall)}
        items += _from_model(message, ids) if message.role == "model" else _from_user(message, ids)
    return items


def _from_user(message: Message, ids: dict[str, str]) -> Iterator[Json]:
    for result in message.only(ToolResult):
        text = f"Error: {result.output}" if result.is_error else result.output
        output = list(map(_block, (Text(text=text), *result.images))) if result.images else text
        yield {"type": "function_call_output", "call_id": ids[result.call_id], "output": output}
    parts = (p for p in message.parts if isinstance(p, Image) or (isinstance(p, Text) and p.text))
    if content := list(map(_block, parts)):
        yield {"role": "user", "content": content}


def _from_model(message: Message, ids: dict[str, str]) -> list[Json]:
    items: list[Json] = []
    for part in message.parts:
        match part:
            case Thought(signature=str()):
                items.append(keys_to_return(part))
            case Text() if part.text:
                content = [{"type": "output_text", "text": part.text, "annotations": []}]
                item = {"type": "message", "role": "assistant", "status": "completed"}
                items.append(keys_to_return(part) | item | {"content": content})
            case ToolCall():
                item = {"type": "function_call", "call_id": ids[part.id], "name": wire_name(part)}
                arguments = json.dumps(part.args, ensure_ascii=False)
                items.append(keys_to_return(part) | item | {"arguments": arguments})
    # The API refuses reasoning without the item after it, and that item's id without the reasoning.
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    if not any(item["type"] == "reasoning" for item in items):
        for item in items:
            item.pop("id", None)
    return items


def _block(part: Text | Image) -> Json:
    if isinstance(part, Text):
        return {"type": "input_text", "text": part.text}
    url = f"data:{part.mime_type};base64,{part.data}"
    return {"type": "input_image", "image_url": url, "detail": "auto"}
