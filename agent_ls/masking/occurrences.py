"""Finds values in a text, and replaces them. Masking and all redaction of keys go through here."""

import functools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote

from agent_ls.util.text import shared_start

# A shorter value counts only as a whole word.
_SHORT_CHARS = 6
# The least that must be left of a value that was cut, to tell it from other text.
_PIECE_CHARS = 8
# What our tools put after the place where they cut a text, and before the place where it goes on.
_AFTER_CUT = re.compile(r"…|\n\[|\Z")
_BEFORE_CUT = ("…", "]\n")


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


def cut_pieces(text: str, values: Iterable[str]) -> Iterator[Span]:
    """Yields the start or the end of a value, where a long text was cut in the middle of it."""
    for value in (value for value in values if len(value) > _PIECE_CHARS):
        if (head := value[:_PIECE_CHARS]) in text:
            for start in _starts(text, head):
                end = start + shared_start(value, text[start : start + len(value)])
                if _AFTER_CUT.match(text, end):
                    yield Span(start, end, value)
        if (tail := value[-_PIECE_CHARS:]) in text:
            for end in (start + _PIECE_CHARS for start in _starts(text, tail)):
                start = end - shared_start(value[::-1], text[max(0, end - len(value)) : end][::-1])
                if not start or text.endswith(_BEFORE_CUT, 0, start):
                    yield Span(start, end, value)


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
