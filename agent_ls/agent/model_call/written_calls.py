"""Finds a tool call that a model wrote as text, because its server did not parse it."""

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
_ONLY_JSON = re.compile(r'\s*(?:```\w*\s*)?\[?\s*\{\s*"(?:name|function|tool|type)"\s*:')
_ARGUMENTS = re.compile(r'"(?:arguments|parameters|args)"\s*:')
_CODE = re.compile(r"(?ms)^```.*?(?:^```|\Z)|`[^`\n]+`")
_NAME_WITHIN_CHARS = 300


def has_written_call(text: str, tools: Collection[str]) -> bool:
    """Returns whether the text calls one of the tools. An example that is set as code does not."""
    prose = _CODE.sub("", text)
    heads = [prose[tag.end() : tag.end() + _NAME_WITHIN_CHARS] for tag in _OPENING.finditer(prose)]
    if _ONLY_JSON.match(text) and _ARGUMENTS.search(text) and text.rstrip("`\n ")[-1] in "}]":
        heads.append(text[:_NAME_WITHIN_CHARS])
    return any(word in tools for head in heads for word in re.findall(r"[\w-]+", head))
