"""A three-way merge by lines, which gives up wherever the result could be in doubt."""

from collections import deque

from agent_ls.util.diff import differences

_MAX_BYTES = 2_000_000

# The base's lines from `start` up to `end` give way to these.
_Hunk = tuple[int, int, list[bytes]]


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Returns the base with both sides' changes, or None if they conflict.

    As in Git, changes conflict if they overlap or touch, unless they come to the same. Binary and
    very large contents always conflict.
    """
    if any(len(data) > _MAX_BYTES or b"\0" in data for data in (base, ours, theirs)):
        return None
    lines = base.splitlines(keepends=True)
    sides = [deque(_hunks(lines, data.splitlines(keepends=True))) for data in (ours, theirs)]
    merged, position = [], 0
    while any(sides):
        start = end = min(side[0][0] for side in sides if side)
        touching: list[list[_Hunk]] = [[], []]
        while near := [i for i, side in enumerate(sides) if side and side[0][0] <= end]:
            touching[near[0]].append(hunk := sides[near[0]].popleft())
            end = max(end, hunk[1])
        versions = {_applied(lines, start, end, hunks) for hunks in touching if hunks}
        if len(versions) > 1:
            return None
        merged += [*lines[position:start], *versions]
        position = end
    return b"".join([*merged, *lines[position:]])


def _hunks(old: list[bytes], new: list[bytes]) -> list[_Hunk]:
    """Returns the changes from old to new.

    Where repeated lines let an insertion or a removal stand at several places, its hunk covers them
    all. Otherwise one change that both sides made could be applied twice.
    """
    changes = differences(old, new)
    spans: list[list[int]] = []
    for index, change in enumerate(changes):
        span = list(change)
        is_removal = change.new_start == change.new_end
        if is_removal or change.start == change.end:
            lines, start, end = (old, *span[:2]) if is_removal else (new, *span[2:])
            # The lines around it that are the same on both sides.
            above = change.start - (changes[index - 1].end if index else 0)
            following = changes[index + 1].start if index + 1 < len(changes) else len(old)
            below = following - change.end
            up = next(
                (n for n in range(above) if lines[start - n - 1] != lines[end - n - 1]), above
            )
            down = next((n for n in range(below) if lines[start + n] != lines[end + n]), below)
            span = [span[0] - up, span[1] + down, span[2] - up, span[3] + down]
        if spans and span[0] <= spans[-1][1]:
            spans[-1][1], spans[-1][3] = span[1], span[3]
        else:
            spans.append(span)
    return [(start, end, new[new_start:new_end]) for start, end, new_start, new_end in spans]


def _applied(lines: list[bytes], start: int, end: int, hunks: list[_Hunk]) -> bytes:
    """Returns the lines from `start` up to `end`, with the hunks applied."""
    pieces = []
    for hunk_start, hunk_end, new in hunks:
        pieces += [*lines[start:hunk_start], *new]
        start = hunk_end
    return b"".join([*pieces, *lines[start:end]])
