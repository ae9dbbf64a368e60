"""Converts between offsets in a text and LSP positions, and applies changes given by those."""

import bisect
import re
from collections.abc import Iterable

from lsprotocol import types
from pygls.workspace import PositionCodec

from agent_ls.util.text import LSP_LINE


class Positions:
    """Converts offsets in one version of a text to and from positions in the client's units."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._text, self._count_units = text, codec.client_num_units
        self._line_starts = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))]

    def range(self, span: tuple[int, int]) -> types.Range:
        return types.Range(self.position(span[0]), self.position(span[1]))

    def position(self, offset: int) -> types.Position:
        line = bisect.bisect_right(self._line_starts, offset) - 1
        return types.Position(line, self._count_units(self._text[self._line_starts[line] : offset]))

    def offset(self, position: types.Position) -> int:
        """Returns the position's offset, clamped to the end of its line or of the text."""
        if position.line >= len(self._line_starts):
            return len(self._text)
        offset, units_left = self._line_starts[position.line], position.character
        # In ASCII each character is one unit, so a long line need not be counted through.
        passed = self._text[offset : offset + units_left]
        if passed.isascii() and "\n" not in passed and "\r" not in passed:
            return offset + len(passed)
        while units_left > 0 and self._text[offset : offset + 1] not in "\r\n":
            units_left -= self._count_units(self._text[offset])
            offset += 1
        return offset


def apply_changes(
    text: str, changes: Iterable[types.TextDocumentContentChangeEvent], codec: PositionCodec
) -> str:
    """Returns the text after a `didChange`. Each range is about what the changes before it left."""
    lines = LSP_LINE.findall(text)
    for change in changes:
        if not isinstance(change, types.TextDocumentContentChangePartial):
            lines = LSP_LINE.findall(change.text)
            continue
        start, end = sorted((change.range.start, change.range.end))
        # Only these lines are searched, with one more on each side, whose CR or LF may be joined.
        first, stop = max(0, min(start.line, len(lines)) - 1), end.line + 2
        part = "".join(lines[first:stop])
        offset = Positions(part, codec).offset
        before, after = (offset(types.Position(p.line - first, p.character)) for p in (start, end))
        lines[first:stop] = LSP_LINE.findall(part[:before] + change.text + part[after:])
    return "".join(lines)
