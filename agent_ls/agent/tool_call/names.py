"""Repairs a misspelled tool name, where there is only one thing that it can mean."""

import re
from collections.abc import Collection

MAX_DISTANCE = 2


def repair(name: str, offered: Collection[str], withheld: Collection[str]) -> list[str]:
    """Returns the tools that the name may mean: none, one, or several that are equally near.

    Withheld tools compete too, so that a call to one is never repaired into another tool.
    """
    known = [*offered, *withheld]
    if name in known:
        return [name]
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
