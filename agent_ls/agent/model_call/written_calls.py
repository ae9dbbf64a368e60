"""Finds a tool call that a model wrote as text, because its server did not parse it."""

import json
import re
from collections.abc import Collection

ASK_AGAIN = (
    "Your tool call was written as text, so it did not run. Make it again as a real tool call. "
    "If you meant no call, answer without writing one."
)
WHAT_IS_LACKING = (
    "Its server may lack a tool-call parser for this model: llama.cpp needs --jinja, vLLM needs "
    "--enable-auto-tool-choice with the right --tool-call-parser, and Ollama needs a model whose "
    "template has tools."
)

# How the chat templates of Qwen, Mistral, Llama, DeepSeek, Kimi, gpt-oss and Claude open a call.
_OPENING = re.compile(
    r"<[|\uff5c]?(?:\w+:)?(?:tool.calls?|function.calls?|function=|invoke name=|python_tag|DSML)"
    r"|\[TOOL_CALLS\]|to=functions\."
)
# What follows an opening only in a call: JSON, or a name that is part of the tag.
_START_OF_CALL = re.compile(r"""[^\s<>{]*>?\s*\[?\s*\{\s*["']|(?<=[=.])"?\w""")
_CALL_KEYS = {"name", "function", "tool", "type", "id", "arguments", "parameters", "args"}
_ONE_BLOCK = re.compile(r"(?s)\s*```\w*\s*(.*?)```\s*")
_CODE = re.compile(r"(?ms)^```.*?(?:^```|\Z)|`[^`\n]+`")
_NAME_WITHIN_CHARS = 300


def has_written_call(text: str, tools: Collection[str]) -> bool:
    """Returns whether the text has a call. An example that is set as code within prose is none."""
    block = _ONE_BLOCK.fullmatch(text)
    whole = (block[1] if block and "```" not in block[1] else text).strip()
    prose = whole if _OPENING.match(whole) else _CODE.sub("", text)
    return _is_bare_call(whole, tools) or any(
        _START_OF_CALL.match(prose, tag.end())
        or _names_one(prose[tag.end() : tag.end() + _NAME_WITHIN_CHARS], tools)
        for tag in _OPENING.finditer(prose)
    )


def _is_bare_call(text: str, tools: Collection[str]) -> bool:
    """Returns whether the text is only the JSON of a call to one of the tools."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    call = value[0] if value and isinstance(value, list) else value
    match call:
        case {"function": dict() as inner}:
            call = inner
    if not isinstance(call, dict) or call.keys() - _CALL_KEYS:
        return False
    name = call.get("name") or call.get("function") or call.get("tool")
    return bool(call.keys() & {"arguments", "parameters", "args"}) and _names_one(str(name), tools)


def _names_one(text: str, tools: Collection[str]) -> bool:
    return any(word in tools or word.lower() in tools for word in re.findall(r"[\w-]+", text))
