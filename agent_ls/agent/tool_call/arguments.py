"""Repairs a call's arguments, where there is only one thing that they can mean.

Many servers parse a model's calls without looking at the schema, and so pass on every value as
text. The model cannot mend that, however often it is told.
"""

import copy
import json
import math
from typing import Any

from agent_ls.tools import json_schema
from agent_ls.tools.base import Tool, ToolError
from agent_ls.tools.json_schema import WrongType
from agent_ls.tools.portable_schema import portable
from agent_ls.util.jsonc import Json

# Repair runs in the event loop, so arguments beyond these limits are left as they are.
MAX_VALUES = 2000
MAX_DEPTH = 30
MAX_TEXT_CHARS = 1_000_000
# Each round takes off one wrapper, or one level of JSON text.
_MAX_ROUNDS = 6
_WRAPPERS = ("arguments", "args", "input", "parameters", "params", "properties", "")
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_SCHEMA_TYPES = {
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"integer", "number"},
    list: {"array"},
    dict: {"object"},
}


def repair_arguments(args: Json, tool: Tool[Any]) -> Json:
    """Returns the arguments as they were meant, or `args` itself if nothing was repaired.

    The result may still be invalid. Its error then names the fault that the model can mend.
    """
    if not _is_small(args) or _is_valid(args, tool):
        return args
    repaired = args
    for _ in range(_MAX_ROUNDS):
        better = _unwrapped(repaired, tool)
        if better is None:
            better = _retyped(repaired, tool.full_schema)
        if better is None:
            break
        if not _is_small(better):
            return args
        repaired = better
    return repaired


def _is_valid(args: Json, tool: Tool[Any]) -> bool:
    try:
        tool.validate(args)
    except ToolError:
        return False
    return True


def _is_small(args: Json) -> bool:
    level: list[Any] = [args]
    count = 0
    for _ in range(MAX_DEPTH):
        containers = [value for value in level if isinstance(value, dict | list)]
        count += sum(map(len, containers))
        if count > MAX_VALUES:
            return False
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
    return not level


def _unwrapped(args: Json, tool: Tool[Any]) -> Json | None:
    """Returns what is inside `{"arguments": …}` or the like, which may also name the tool."""
    keys = [key for key in args if (key, args[key]) != ("name", tool.name)]
    if len(keys) != 1 or keys[0] not in _WRAPPERS:
        return None
    if keys[0] in portable(tool.full_schema)["properties"]:
        return None
    inner = args[keys[0]]
    if isinstance(inner, str):
        inner = _decoded(inner, frozenset({"object"}))
    return inner if isinstance(inner, dict) else None


def _retyped(args: Json, schema: Json) -> Json | None:
    """Returns a copy in which values of the wrong type are converted, or None if none can be."""
    retyped, has_changed = copy.deepcopy(args), False
    for wrong in json_schema.wrong_types(args, schema):
        parent: Any = retyped
        for step in wrong.path[:-1]:
            parent = parent[step]
        if wrong.value is None and wrong.is_property:
            del parent[wrong.path[-1]]
            has_changed = True
        elif (converted := _converted(wrong)) is not wrong.value:
            parent[wrong.path[-1]] = converted
            has_changed = True
    return retyped if has_changed else None


def _converted(wrong: WrongType) -> Any:
    """Returns the value in the expected type, or else the value itself."""
    if isinstance(wrong.value, str):
        return _decoded(wrong.value, wrong.expected)
    # Of any other value the spelling is lost: 1.10 has become 1.1, and an object has no layout.
    if type(wrong.value) is int and "string" in wrong.expected:
        return str(wrong.value)
    return wrong.value


def _decoded(text: str, expected: frozenset[str]) -> Any:
    """Returns the value of JSON text if it is null or of an expected type, or else the text."""
    if len(text) > MAX_TEXT_CHARS:
        return text
    try:
        value = json.loads(
            _PYTHON_WORDS.get(text.strip(), text),
            strict=False,
            object_pairs_hook=_without_repeated_keys,
            parse_float=_finite,
            parse_constant=_finite,
        )
    except (ValueError, RecursionError):
        return text
    return value if value is None or expected & _SCHEMA_TYPES.get(type(value), set()) else text


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> Json:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a key has two values")
    return fields


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("JSON has no such number")
    return number
