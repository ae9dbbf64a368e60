"""Finds values in a text, and replaces them. Masking and all redaction of keys go through here."""

import functools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

# A shorter value counts only as a whole word.
_SHORT_CHARS = 6
# The least that must be left of a value that was cut, to tell it from other text.
_PIECE_CHARS = 8
# What our tools put where they cut a text.
_CUT = re.compile(r"…|\n\[(?:[\d,]+ \w+ left out\]\n|Line \d+ is long|Characters \d)")


class Span(NamedTuple):
    """A part of a text, and the value for which it was found."""

    start: int
    end: int
    value: str


@functools.lru_cache(maxsize=64)
def spellings(value: str) -> tuple[str, ...]:
    """Returns the value, and how JSON and a URL spell it."""
    in_json = (json.dumps(value, ensure_ascii=each)[1:-1] for each in (True, False))
    return tuple(dict.fromkeys((value, *in_json, quote(value, safe="", errors="replace"))))


def occurrences(text: str, values: Iterable[str]) -> Iterator[Span]:
    """Yields each place where the text has one of the values. The places can overlap."""
    for value in [value for value in values if value in text]:
        is_word = len(value) < _SHORT_CHARS or value.isdigit()
        for start in _starts(text, value):
            if not is_word or _stands_alone(text, start, start + len(value)):
                yield Span(start, start + len(value), value)


def cut_pieces(text: str, values: Sequence[str], *, may_be_a_part: bool) -> Iterator[Span]:
    """Yields the start or the end of a value, where a long text was cut in the middle of it.

    With `may_be_a_part`, the text can begin at such a cut.
    """

    def places_of(piece: str) -> Iterator[tuple[str, int]]:
        having = [each for each in values if piece in each] if len(piece) == _PIECE_CHARS else ()
        return ((value, at) for value in having for at in _starts(value, piece))

    cuts = [match.span() for match in _CUT.finditer(text)]
    for end, _ in cuts:
        for value, at in places_of(text[max(0, end - _PIECE_CHARS) : end]):
            if text.endswith(head := value[: at + _PIECE_CHARS], 0, end):
                yield Span(end - len(head), end, value)
    for start in [end for _, end in cuts] + ([0] if may_be_a_part else []):
        for value, at in places_of(text[start : start + _PIECE_CHARS]):
            if text.startswith(value[at:], start):
                yield Span(start, start + len(value) - at, value)


def joined(spans: Iterable[Span]) -> list[Span]:
    """Returns the spans in order. Those that overlap become one, so no end of a value shows."""
    apart: list[Span] = []
    for span in sorted(spans, key=lambda each: (each.start, -each.end, len(each.value))):
        if apart and span.start < apart[-1].end:
            apart[-1] = apart[-1]._replace(end=max(span.end, apart[-1].end))
        else:
            apart.append(span)
    return apart


def redact(text: str, labels: Mapping[str, str]) -> str:
    """Replaces each value, in any of its spellings, with its label. That cannot be undone."""
    by_spelling = {each: label for value, label in labels.items() for each in spellings(value)}
    pieces, position = [], 0
    for start, end, value in joined(occurrences(text, by_spelling)):
        pieces += text[position:start], by_spelling[value]
        position = end
    return "".join([*pieces, text[position:]])


def _starts(text: str, part: str) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + 1)


def _stands_alone(text: str, start: int, end: int) -> bool:
    # In JSON, the letter of an escape such as \n comes straight before the next word.
    before = "" if text.endswith("\\", 0, max(0, start - 1)) else text[start - 1 : start]
    # Not every script has spaces between its words.
    return not any(each.isascii() and each.isalnum() for each in (before, text[end : end + 1]))
