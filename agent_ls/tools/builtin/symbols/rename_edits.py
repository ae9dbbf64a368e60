"""Applies a language server's edits to a text, and checks that they only rename."""

import bisect
import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent_ls.protocol.content import Position
from agent_ls.protocol.language import TextEdit
from agent_ls.tools.builtin.reading.text_file import newline_of, with_newline
from agent_ls.util.text import LSP_LINE

# A codec for each of LSP's encodings, and the bytes of one unit.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
# What an alias or a raw identifier adds, as in `import { old as new }` and `r#type`.
_ADDED_WORDS = {"as", "r"}
_IN_A_WORD = re.compile("[A-Za-z][a-z]")


class Mismatch(Exception):
    """The edits were made for another text, or do more than rename."""


@dataclass(frozen=True)
class Renaming:
    """One symbol's old and new name, and the unit of the server's columns."""

    old: str
    new: str
    encoding: str = "utf-16"

    def apply(self, text: str, edits: Sequence[TextEdit]) -> str:
        """Returns the text after the edits. Raises Mismatch.

        A server's copy of a file can be out of date. Its edits would then hit other text, or take
        back the last change.
        """
        lines, newline = LSP_LINE.findall(text), newline_of(text)
        starts = [0, *itertools.accumulate(map(len, lines))]

        columns = functools.cache(lambda number: self._units_before(lines[number]))

        def offset(position: Position) -> int:
            if position.line >= len(lines):
                return len(text)
            return (
                starts[position.line]
                + bisect.bisect(columns(position.line), position.character)
                - 1
            )

        # An edit that is listed twice, as for a file in two projects, is made once.
        spans = dict.fromkeys(
            (offset(e.range.start), offset(e.range.end), e.new_text) for e in edits
        )
        parts, done = [], 0
        for start, end, new_text in sorted(spans, key=lambda span: span[:2]):
            hits_other_text = start < end and not self._is_on_the_name(text, start, end)
            if not done <= start <= end or (hits_other_text and self._has(new_text, self.new)):
                raise Mismatch
            parts += [text[done:start], with_newline(new_text, newline)]
            done = end
        renamed = "".join([*parts, text[done:]])
        if self._other_words(renamed) != self._other_words(text):
            raise Mismatch
        return renamed

    def _units_before(self, line: str) -> Sequence[int]:
        """Returns the column of each character of the line, and of its end."""
        text = line.removesuffix("\n").removesuffix("\r")
        if text.isascii():
            return range(len(text) + 1)
        codec, size = _UNITS[self.encoding]
        return [0, *itertools.accumulate(len(c.encode(codec, "replace")) // size for c in text)]

    def _is_on_the_name(self, text: str, start: int, end: int) -> bool:
        """Returns whether a range has the old name, and does not start or end inside a word."""
        edges = (text[max(0, at - 1) : at + 1] for at in (start, end))
        return self._has(text[start:end], self.old) and not any(map(_IN_A_WORD.fullmatch, edges))

    def _has(self, text: str, name: str) -> bool:
        # Loosely, since a field's getter is renamed with it, and `$name` may lose its sign.
        return (re.sub(r"^\W+", "", name) or name).lower() in text.lower()

    def _other_words(self, text: str) -> list[str]:
        words = [match[0] for match in re.finditer(r"\w+", text)]
        names = (self.old, self.new)
        own = _ADDED_WORDS | {part for name in names for part in re.findall(r"\w+", name)}
        own |= {word for word in set(words) if any(self._has(word, name) for name in names)}
        return [word for word in words if word not in own]
