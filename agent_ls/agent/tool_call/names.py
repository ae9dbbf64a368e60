"""Finds the tools that a misspelled name, or one with template text around it, may mean."""

import re
from collections.abc import Collection

from agent_ls.models.calls import TEMPLATE_TOKEN

MAX_DISTANCE = 2
_MAX_NAME_CHARS = 300
# Only text that says nothing about the call. An unknown prefix may name another server's tool, and
# anything else after the name may be an argument.
_IN_TEMPLATE_TEXT = re.compile(
    rf"""
    (?: {TEMPLATE_TOKEN} | [\s"'`]
      | (?:functions?|tools?|default_api|call)[.:/]
      | (?:<?function|to|call|name)=
      | (?:assistant|function)(?=<[|\uff5c])
    )*+
    (?P<name>[\w-]++)
    (?: {TEMPLATE_TOKEN} | [\s"'`>] | :\d+ | \(\) | json )*+
    """,
    re.VERBOSE,
)


def bare_name(name: str) -> str:
    """Returns the name without what a chat template put around it, as in `functions.glob:0`."""
    match = _IN_TEMPLATE_TEXT.fullmatch(name) if len(name) <= _MAX_NAME_CHARS else None
    return match["name"] if match else name


def possible_tools(name: str, offered: Collection[str], withheld: Collection[str]) -> list[str]:
    """Returns the tools that the name may mean: none, one, or several that are equally near.

    Withheld tools compete too, so that a call to one is never repaired into another tool.
    """
    known = [*offered, *withheld]
    if name not in known:
        name = bare_name(name)
    if name in known:
        return [name]
    if len(name) > _MAX_NAME_CHARS:
        return []
    from rapidfuzz.distance import Levenshtein

    spellings = {_snake_case(name), name.lower().replace("-", "_")}
    distances = {
        tool: min(
            Levenshtein.distance(spelling, _snake_case(tool), score_cutoff=MAX_DISTANCE)
            for spelling in spellings
        )
        for tool in known
    }
    nearest = min([MAX_DISTANCE, *distances.values()])
    return [tool for tool, distance in distances.items() if distance == nearest]


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|-", "_", name).lower()
