"""Strategies that damage a good input."""

import copy

from hypothesis import strategies as st

ODD = [
    None,
    True,
    0,
    -1,
    1e300,
    "",
    "*",
    "(",
    "\0",
    "\ud800",
    "a/../b",
    [],
    {},
    [None],
    {"": []},
    [{}],
]


@st.composite
def damaged(draw, good):
    """With up to three of its values replaced or removed."""
    value = [copy.deepcopy(good)]
    for _ in range(draw(st.integers(1, 3))):
        slots, holders = [], [value]
        for holder in holders:
            for key in holder if isinstance(holder, dict) else range(len(holder)):
                slots.append((holder, key))
                holders += [holder[key]] if isinstance(holder[key], dict | list) else []
        holder, key = draw(st.sampled_from(slots))
        if holder is not value and draw(st.integers(0, 4)) == 0:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(draw(st.sampled_from(ODD)))
    return value[0]


def spliced(text, pieces):
    def splice(start, length, piece):
        return text[:start] + piece + text[start + length :]

    return st.builds(splice, st.integers(0, len(text)), st.integers(0, 8), st.sampled_from(pieces))
