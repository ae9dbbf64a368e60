"""Reads the `inputs` of VS Code's `mcp.json`, which say how to ask for each `${input:ID}`."""

import re
from collections.abc import Iterator
from typing import Any

from agent_ls.protocol.mcp import InputOption
from agent_ls.tools.mcp.server import McpInput
from agent_ls.util.json_values import items, section

# Many files do not mark their keys as passwords.
_SOUNDS_SECRET = re.compile(
    r"(^|api|access|private|license)[_-]?key|token|secret|passw|credential|(^|[_-])pat$",
    re.IGNORECASE,
)


def input_of(name: str, definitions: Any) -> McpInput:
    """Returns how to ask for this input. One with no usable definition is asked for by its id."""
    every = map(section, items(definitions))
    given = next((each for each in every if each.get("id") == name), {})
    description, default, is_password = map(given.get, ("description", "default", "password"))
    options = tuple(_options(given.get("options"))) if given.get("type") == "pickString" else ()
    if not isinstance(is_password, bool):
        is_password = not options and bool(_SOUNDS_SECRET.search(name))
    return McpInput(
        name,
        description=description if isinstance(description, str) else "",
        is_password=is_password,
        default=str(default) if isinstance(default, str | int) else None,
        options=options,
    )


def _options(raw: Any) -> Iterator[InputOption]:
    for option in items(raw):
        value = option if isinstance(option, str) else section(option).get("value")
        if isinstance(value, str):
            yield InputOption(label=str(section(option).get("label") or value), value=value)
