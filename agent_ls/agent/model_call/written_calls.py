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
_START_OF_CALL = re.compile(r"""[^\s<>{]{0,200}+>?\s*+\[?\s*+\{\s*["']|(?<=[=.])"?\w""")
_CALL_KEYS = {"name", "function", "tool", "type", "id", "arguments", "parameters", "args"}
_ONLY_JSON = re.compile(r"\s*+(?:```\w*+\s*+)?\[?\s*+(?=\{)")
_ARGUMENTS = re.compile(r'"(?:arguments|parameters|args)"\s*:')
_NAME = re.compile(r'"(?:name|function|tool)"\s*:\s*"([^"]*)"')
_ONE_BLOCK = re.compile(r"(?s)\s*+```\w*+\s*+(.*?)```\s*")
_CODE = re.compile(r"(?ms)^```.*?(?:^```|\Z)|`[^`\n]+`")
_NAME_WITHIN_CHARS = 300


def has_written_call(text: str, tools: Collection[str]) -> bool:
    """Returns whether the text has a call. An example that is set as code within prose is none."""
    block = _ONE_BLOCK.fullmatch(text)
    whole = (block[1] if block and "```" not in block[1] else text).strip()
    prose = whole if _OPENING.match(whole) else _CODE.sub("", text)
    return _is_bare_call(text, tools) or any(
        _START_OF_CALL.match(prose, tag.end())
        or _names_one(prose[tag.end() : tag.end() + _NAME_WITHIN_CHARS], tools)
        for tag in _OPENING.finditer(prose)
    )


def _is_bare_call(text: str, tools: Collection[str]) -> bool:
    """Returns whether the text is only JSON that calls one of the tools. It need not be valid."""
    start = _ONLY_JSON.match(text)
    if not (start and _ARGUMENTS.search(text) and text.rstrip("`\n ")[-1] in "}]"):
        return False
    names = " ".join(_NAME.findall(text))
    return _names_one(names, tools) and not _has_other_keys(text[start.end() :])


def _has_other_keys(text: str) -> bool:
    """Returns whether the first object has keys that no call has, as a tool's schema does."""
    try:
        value = json.JSONDecoder(strict=False).raw_decode(text)[0]
    except (ValueError, RecursionError):
        return False
    inner = value.get("function")
    return bool((inner if isinstance(inner, dict) else value).keys() - _CALL_KEYS)


def _names_one(text: str, tools: Collection[str]) -> bool:
    return any(word in tools or word.lower() in tools for word in re.findall(r"[\w-]+", text))
