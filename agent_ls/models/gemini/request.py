"""Translates our request into the format of Gemini's REST API."""

import functools
import json
from collections.abc import Iterator, Sequence
from typing import Any

from agent_ls.models.base import CONTINUE, Request, ToolSpec
from agent_ls.models.messages import Image, Message, Text, Thought, ToolCall, ToolResult
from agent_ls.models.refusals import Option, effort_option, hook_options, tool_choice_option
from agent_ls.util.jsonc import Json

# The documented placeholder, in base64, for calls that Gemini did not sign.
FOREIGN_SIGNATURE = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="
_CONFIG = ("temperature", "topP", "topK", "stopSequences", "presencePenalty", "frequencyPenalty")
OPTIONS = (
    *hook_options({name: f"generationConfig.{name}" for name in _CONFIG}),
    tool_choice_option("toolConfig"),
    effort_option("generationConfig.thinkingConfig.thinkingLevel"),
    Option("generationConfig.thinkingConfig", "thinking"),
)


def body(request: Request, contents: list[Json]) -> Json:
    """Returns the request's JSON, around `contents` that are already translated."""
    # Only a hook's edit leaves the model first or last, which the API refuses.
    filler = {"role": "user", "parts": [{"text": CONTINUE}]}
    if not contents or contents[0]["role"] == "model":
        contents = [filler, *contents]
    thinking: Json = {"includeThoughts": True}
    if request.effort:
        thinking["thinkingLevel"] = "xhigh" if request.effort == "max" else request.effort
    wire: Json = {
        "contents": [*contents, filler] if contents[-1]["role"] == "model" else contents,
        "systemInstruction": {"parts": [{"text": request.system_text}]},
        "generationConfig": {"thinkingConfig": thinking} | request.config,
    }
    if request.tools:
        wire["tools"] = [{"functionDeclarations": list(map(_declaration, request.tools))}]
        if request.demands_a_call:
            wire["toolConfig"] = {"functionCallingConfig": {"mode": "ANY"}}
    return wire


def translate(messages: Sequence[Message]) -> list[Json]:
    """Returns the messages as Gemini's contents."""
    contents: list[Json] = []
    calls: dict[str, Json] = {}
    for message in messages:
        calls.update((call.id, _call_identity(call)) for call in message.only(ToolCall))
        for part in _parts(message, calls):
            last = contents[-1] if contents else None
            # Results get a content of their own: text beside them makes answers worse.
            if last and last["role"] == message.role and _same_kind(last["parts"][-1], part):
                last["parts"].append(part)
            else:
                contents.append({"role": message.role, "parts": [part]})
    return contents


def _declaration(tool: ToolSpec) -> Json:
    schema = _supported_schema(tool.schema_text)
    return {"name": tool.name, "description": tool.description, "parametersJsonSchema": schema}


@functools.lru_cache(maxsize=512)
def _supported_schema(text: str) -> Json:
    return _supported(json.loads(text))


def _call_identity(call: ToolCall) -> Json:
    """Returns the name, and perhaps the id, that a call and its result must share."""
    return {"name": call.name} | ({"id": call.provider_id} if call.provider_id else {})


def _same_kind(one: Json, other: Json) -> bool:
    return ("functionResponse" in one) == ("functionResponse" in other)


def _parts(message: Message, calls: dict[str, Json]) -> Iterator[Json]:
    # The first call of each step must be signed, also in another provider's message.
    needs_placeholder = message.provider is None

    def signed(wire: Json, signature: str | None) -> Json:
        return wire | {"thoughtSignature": signature} if signature else wire

    for part in message.parts:
        match part:
            case Text() if part.text or part.signature:
                yield signed({"text": part.text}, part.signature)
            case Thought() if part.signature:
                yield signed({"text": part.text, "thought": True}, part.signature)
            case Image():
                yield _inline(part)
            case ToolCall():
                wire = signed(
                    {"functionCall": calls[part.id] | {"args": part.args}}, part.signature
                )
                if needs_placeholder:
                    wire.setdefault("thoughtSignature", FOREIGN_SIGNATURE)
                    needs_placeholder = False
                yield wire
            case ToolResult():
                # Always a string: a "$ref" key in an object would be read as a media reference.
                response = {"response": {"error" if part.is_error else "output": part.output}}
                media = {"parts": list(map(_inline, part.images))} if part.images else {}
                yield {"functionResponse": calls[part.call_id] | response | media}


def _inline(image: Image) -> Json:
    return {"inlineData": {"mimeType": image.mime_type, "data": image.data}}


def _supported(schema: Any) -> Any:
    """Returns the schema without `const` and `$schema`, which Gemini refuses.

    Nothing is lost, since we validate the arguments ourselves.
    """
    if isinstance(schema, list):
        return list(map(_supported, schema))
    if not isinstance(schema, dict):
        return schema
    supported = {}
    for key, value in schema.items():
        if key == "const":
            supported["enum"] = [value]
        elif key in ("properties", "$defs") and isinstance(value, dict):
            supported[key] = {name: _supported(inner) for name, inner in value.items()}
        elif key != "$schema":
            supported[key] = value if key in ("enum", "default") else _supported(value)
    return supported
