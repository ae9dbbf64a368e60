"""Reads values from parsed JSON that may have any shape."""

import re
from typing import Any

from agent_ls.util.jsonc import Json

_IMPOSSIBLE = re.compile(r"[\0\ud800-\udfff]")


def section(raw: Any, *keys: str) -> Json:
    """Returns the object under these nested keys, or an empty one if there is none."""
    for key in keys:
        raw = raw.get(key) if isinstance(raw, dict) else None
    return raw if isinstance(raw, dict) else {}


def strings(value: Any) -> tuple[str, ...]:
    """Returns the strings in a list, without any that no name or path can be."""
    return tuple(
        item for item in items(value) if isinstance(item, str) and not _IMPOSSIBLE.search(item)
    )


def value_at(raw: Any, dotted_key: str) -> Any:
    """Returns the value under a key such as `tools.core`, or None if there is none."""
    *parents, last = dotted_key.split(".")
    return section(raw, *parents).get(last)


def items(value: Any) -> list[Any]:
    """Returns the value if it is a list, and else an empty list."""
    return value if isinstance(value, list) else []
