"""Between an offset in a text and a position in the client's units."""

import bisect
import re

from lsprotocol import types
from pygls.workspace import PositionCodec


class Positions:
    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._text, self._units = text, codec.client_num_units
        self._starts = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))]

    def range(self, span: tuple[int, int]) -> types.Range:
        return types.Range(self.position(span[0]), self.position(span[1]))

    def position(self, offset: int) -> types.Position:
        line = bisect.bisect_right(self._starts, offset) - 1
        return types.Position(line, self._units(self._text[self._starts[line] : offset]))

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._starts):
            return len(self._text)
        offset, left = self._starts[position.line], position.character
        while left > 0 and self._text[offset : offset + 1] not in "\r\n":
            left -= self._units(self._text[offset])
            offset += 1
        return offset
