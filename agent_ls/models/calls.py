"""Converts tool calls for the APIs that stream their arguments as text."""

import ast
import json
import re
from typing import Any

from agent_ls.models.base import BadReplyError, Tokens
from agent_ls.models.messages import ToolCall
from agent_ls.util.jsonc import Json

# A regular expression for the markers of chat templates, which some servers leave in a call.
TEMPLATE_TOKEN = "|".join(
    (
        r"<\|channel\|>(?:commentary|analysis|final)",
        r"<\|constrain\|>\s*json",
        # DeepSeek's have full-width bars, and a low block between words.
        r"<[|\uff5c][\w\u2581]+[|\uff5c]>",
        r"<[/|]?(?:tool_calls?|function(?:_call)?|arg_key|arg_value|parameter)\|?>",
        r"</s>|\[TOOL_CALLS\]|\[ARGS\]",
    )
)
_BEFORE_VALUE = re.compile(rf"(?:\s|```(?:json)?|{TEMPLATE_TOKEN}){{0,100}}+")
# A server that cuts the arguments out of a larger object can leave that object's closing brace.
_AFTER_VALUE = re.compile(rf"(?:\s|```|}}|{TEMPLATE_TOKEN}){{0,100}}+")
_MAX_VALUES = 3
# Python's parser is a hundred times slower than JSON's, and runs in the event loop.
_MAX_PYTHON_CHARS = 100_000
_DECODER = json.JSONDecoder(strict=False, parse_constant=str)


def arguments_of(text: str, tokens: Tokens) -> Json:
    """Parses a call's arguments. Raises BadReplyError, with the tokens that were spent.

    They may be encoded twice, be written as Python prints them, or have a code fence or template
    tokens around them. Incomplete JSON is never completed, because the missing part could change
    what the call does.
    """
    try:
        args = _python_value(text) if text.startswith("{'") else _only_value(text)
        if isinstance(args, str):
            args = _only_value(args)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        args = None
    if not isinstance(args, dict):
        cause = "The model's call had arguments that are not JSON"
        raise BadReplyError(cause, tokens=tokens, cure="Try again, or choose another model")
    return args


def _python_value(text: str) -> Any:
    """Returns a Python literal as JSON data. It runs no code."""
    if len(text) > _MAX_PYTHON_CHARS:
        raise ValueError("too long")
    return json.loads(json.dumps(ast.literal_eval(text), allow_nan=False))


def _only_value(text: str) -> Any:
    """Returns the one JSON value in the text, or `{}` for an empty one. Raises ValueError.

    Some servers stream an empty value before or after the real one, or send the real one twice.
    """
    rest, values = text.strip(), {}
    for _ in range(_MAX_VALUES):
        if rest:
            rest = _BEFORE_VALUE.sub("", rest, count=1)
            value, end = _DECODER.raw_decode(rest)
            if value not in ({}, "", None):
                values[rest[:end]] = value
            rest = _AFTER_VALUE.sub("", rest[end:], count=1)
    if rest or len(values) > 1:
        raise ValueError("more than one value")
    return next(iter(values.values()), {})


def wire_name(call: ToolCall) -> str:
    """Returns the tool's name in a form that the API accepts in the history.

    A model may have called any name at all. One that has to change becomes the repaired name, since
    the model would copy something like `functions_glob_0` in its next call.
    """
    name = call.name if re.fullmatch(r"[\w-]{1,64}", call.name, re.ASCII) else call.meant.name
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64] or "unnamed"
