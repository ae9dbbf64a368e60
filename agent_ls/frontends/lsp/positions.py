"""Converts between offsets in a text and LSP positions."""

import bisect
import re

from lsprotocol import types
from pygls.workspace import PositionCodec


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
        while units_left > 0 and self._text[offset : offset + 1] not in "\r\n":
            units_left -= self._count_units(self._text[offset])
            offset += 1
        return offset
