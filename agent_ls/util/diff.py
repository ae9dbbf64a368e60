"""Compares two lists of lines, in a time that grows with their length and no faster.

Short stretches get the smallest possible diff. Long ones are first cut at the lines that each side
has once, as in Git's patience diff, or else compared a window at a time. No single call into C is
long, since that would stop the event loop even from a thread.
"""

import bisect
import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

_WINDOW_LINES = 2000
_CONTEXT_LINES = 3

# An index into the old lines, and the index of the same line in the new ones.
_Pair = tuple[int, int]


class Span(NamedTuple):
    """The old lines from `start` up to `end`, and the new lines that stand in their place."""

    start: int
    end: int
    new_start: int
    new_end: int


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Span]:
    """Returns the spans that differ, in order. Between two of them, some line is unchanged."""
    head, tail = shared_ends(old, new)
    end, new_end = len(old) - tail, len(new) - tail
    kept = ((head + i, head + j) for i, j in _kept_lines(old[head:end], new[head:new_end]))
    spans, start, new_start = [], head, head
    for i, j in itertools.chain(kept, [(end, new_end)]):
        if i > start or j > new_start:
            spans.append(Span(start, i, new_start, j))
        start, new_start = i + 1, j + 1
    return spans


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[Span, list[str]]]:
    """Yields the hunks of a unified diff. Each line starts with a space, a minus or a plus."""
    groups: list[list[Span]] = []
    for span in differences(old, new):
        if not groups or span.start - groups[-1][-1].end > 2 * _CONTEXT_LINES:
            groups.append([])
        groups[-1].append(span)
    for group in groups:
        first, last = group[0], group[-1]
        above, below = min(first.start, _CONTEXT_LINES), min(len(old) - last.end, _CONTEXT_LINES)
        whole = Span(
            first.start - above, last.end + below, first.new_start - above, last.new_end + below
        )
        lines, position = [], whole.start
        for span in group:
            lines += [f" {line}" for line in old[position : span.start]]
            lines += [f"-{line}" for line in old[span.start : span.end]]
            lines += [f"+{line}" for line in new[span.new_start : span.new_end]]
            position = span.end
        yield whole, lines + [f" {line}" for line in old[position : whole.end]]


def shared_ends(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int]:
    """Returns how many lines both have at their start, and how many of the rest at their end."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    rest = shorter - head
    return head, next((n for n in range(rest) if old[-1 - n] != new[-1 - n]), rest)


def _kept_lines(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[_Pair]:
    """Yields the lines that stay. One that only one side has cannot, so it is not compared."""
    last_in_old = {line: i for i, line in enumerate(old)}
    in_new = [j for j, line in enumerate(new) if line in last_in_old]
    # Numbers stand for the lines, because rapidfuzz would take two with one hash for the same.
    theirs = [last_in_old[new[j]] for j in in_new]
    shared = set(theirs)
    in_old = [i for i, line in enumerate(old) if last_in_old[line] in shared]
    ours = [last_in_old[old[i]] for i in in_old]
    return ((in_old[i], in_new[j]) for i, j in _align(ours, theirs))


def _align(old: list[int], new: list[int]) -> Iterator[_Pair]:
    is_long = old != new and max(len(old), len(new)) > _WINDOW_LINES
    start = new_start = 0
    for end, new_end in [*(_anchors(old, new) if is_long else ()), (len(old), len(new))]:
        if end > start and new_end > new_start:
            for i, j in _align_in_windows(old[start:end], new[new_start:new_end]):
                yield start + i, new_start + j
        if end < len(old):
            yield end, new_end
        start, new_start = end + 1, new_end + 1


def _anchors(old: list[int], new: list[int]) -> list[_Pair]:
    """Returns the most lines that each side has once, and that are in the same order in both."""
    in_new = _places_of_unique(new)
    pairs = [(i, in_new[line]) for line, i in _places_of_unique(old).items() if line in in_new]
    # For each length, the run of that length that ends soonest: its last pair, and where that is.
    last: list[int] = []
    ends: list[int] = []
    before: list[int] = []
    for index, (_, j) in enumerate(pairs):
        length = bisect.bisect_left(ends, j)
        before.append(last[length - 1] if length else -1)
        last[length : length + 1], ends[length : length + 1] = [index], [j]
    # Among lines that repeat, a few that moved far would pull all the rest out of line.
    if len(last) * _WINDOW_LINES < 4 * min(len(old), len(new)):
        return []
    anchors, index = [], last[-1] if last else -1
    while index >= 0:
        anchors.append(pairs[index])
        index = before[index]
    return anchors[::-1]


def _places_of_unique(lines: list[int]) -> dict[int, int]:
    places: dict[int, int] = {}
    for index, line in enumerate(lines):
        places[line] = -1 if line in places else index
    return {line: index for line, index in places.items() if index >= 0}


def _align_in_windows(old: list[int], new: list[int]) -> Iterator[_Pair]:
    """Yields the longest common subsequence of each window. The next one starts at its middle."""
    if old == new:
        yield from ((n, n) for n in range(len(old)))
        return
    from rapidfuzz.distance import LCSseq

    start = new_start = 0
    while start < len(old) and new_start < len(new):
        ours = old[start : start + _WINDOW_LINES]
        theirs = new[new_start : new_start + _WINDOW_LINES]
        blocks = LCSseq.editops(ours, theirs).as_matching_blocks()
        pairs = [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]
        is_last = start + len(ours) == len(old) and new_start + len(theirs) == len(new)
        # Near its end, a window pairs lines whose true partners lie beyond it.
        middle = _WINDOW_LINES // 2
        sure = pairs if is_last else [pair for pair in pairs if max(pair) < middle] or pairs[:1]
        yield from ((start + i, new_start + j) for i, j in sure)
        if is_last:
            return
        i, j = pairs[len(sure)] if len(pairs) > len(sure) else (len(ours), len(theirs))
        start, new_start = start + i, new_start + j
