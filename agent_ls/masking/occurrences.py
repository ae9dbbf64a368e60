"""Finds values in a text, and replaces them. Masking and all redaction of keys go through here."""

import functools
import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote, quote_plus

# A shorter value counts only as a whole word.
_SHORT_CHARS = 6
# The least that must be left of a value that was cut, to tell it from other text.
_PIECE_CHARS = 8
# What our tools put where they cut a text.
_CUT = re.compile(
    r"…|\[[\d,]+ characters cut\]|\n\[(?:[\d,]+ \w+ left out\]\n|Line \d+ is long|Characters \d)"
)
# Go's JSON escapes these, and PHP's the slash.
_JSON_ESCAPES = ({ord(each): f"\\u{ord(each):04x}" for each in "<>&"}, {ord("/"): "\\/"})


class Span(NamedTuple):
    """A part of a text, and the value for which it was found."""

    start: int
    end: int
    value: str


@functools.lru_cache(maxsize=64)
def spellings(value: str) -> tuple[str, ...]:
    """Returns the value, and how JSON, URLs and HTML spell it."""
    in_json = [json.dumps(value, ensure_ascii=each)[1:-1] for each in (True, False)]
    in_json += [in_json[0].translate(escapes) for escapes in _JSON_ESCAPES]
    in_url = [
        how(value, safe, errors="replace") for how in (quote, quote_plus) for safe in ("", "/")
    ]
    return tuple(dict.fromkeys((value, *in_json, *in_url, html.escape(value))))


def occurrences(text: str, values: Iterable[str]) -> Iterator[Span]:
    """Yields each place where the text has one of the values. The places can overlap."""
    for span in _places(text, values):
        is_word = len(span.value) < _SHORT_CHARS or span.value.isdigit()
        if not is_word or _stands_alone(text, span.start, span.end):
            yield span


def cut_pieces(text: str, values: Sequence[str], *, may_be_a_part: bool) -> Iterator[Span]:
    """Yields what is left of a value where a long text was cut within it, at one end or both.

    With `may_be_a_part`, the text can begin at such a cut.
    """
    position, follows_cut = 0, may_be_a_part
    for cut in [*_CUT.finditer(text), None]:
        end = cut.start() if cut else len(text)
        if (follows_cut or cut) and end - position >= _PIECE_CHARS:
            pieces = _pieces(text[position:end], values, follows_cut, cut is not None)
            yield from (Span(position + a, position + b, value) for a, b, value in pieces)
        position, follows_cut = cut.end() if cut else end, True


def _pieces(part: str, values: Sequence[str], follows_cut: bool, is_cut: bool) -> Iterator[Span]:
    first, last = part[:_PIECE_CHARS], part[-_PIECE_CHARS:]
    for value in [each for each in values if first in each] if follows_cut else ():
        for rest in (value[at:] for at in _starts(value, first)):
            if part.startswith(rest) or (is_cut and rest.startswith(part)):
                yield Span(0, min(len(rest), len(part)), value)
    for value in [each for each in values if last in each] if is_cut else ():
        for head in (value[: at + _PIECE_CHARS] for at in _starts(value, last)):
            if part.endswith(head):
                yield Span(len(part) - len(head), len(part), value)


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
    for start, end, value in joined(_places(text, by_spelling)):
        pieces += text[position:start], by_spelling[value]
        position = end
    return "".join([*pieces, text[position:]])


def _places(text: str, values: Iterable[str]) -> Iterator[Span]:
    for value in [value for value in values if value in text]:
        yield from (Span(start, start + len(value), value) for start in _starts(text, value))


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
