"""Cuts a text into the pages that `read_file` returns, and a very long line into parts."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.reading.embedded_data import Base64Run, without_data
from agent_ls.util.text import counted, cut_between_values
from agent_ls.workspace.read_tracker import Position

PAGE_LINES = 2000
# How far from its limit a part may end, to end between two values.
_CUT_MARGIN = 500


@dataclass(frozen=True)
class Row:
    """A line as the model reads it, or one part of a line that is longer than a page."""

    text: str
    # The line that it starts in. Wrapped base64 can take it on to later lines.
    number: int
    start: Position
    end: Position
    part: int = 1
    has_left_out: bool = False

    @property
    def ends_line(self) -> bool:
        return self.end[1] == 0

    @property
    def is_excerpt(self) -> bool:
        """Whether it differs from the file's line."""
        return self.has_left_out or self.part > 1 or not self.ends_line


@dataclass(frozen=True)
class Page:
    rows: list[Row]
    # How many parts its first line has.
    parts: int = 1

    @property
    def text(self) -> str:
        return "".join(row.text for row in self.rows)

    @property
    def last_line(self) -> int:
        row = self.rows[-1]
        return row.end[0] - 1 if row.ends_line else row.number


def page_of(
    path: Path, chunks: Iterable[str], first: int, last: int | None, part: int, limit: int
) -> Page:
    """Returns the rows that fit in `limit` characters, of a text that starts with line `first`.

    Raises ToolError if that line has no such part.
    """
    rows, page, parts = _rows(without_data(path, chunks), first, limit), [], 0
    for row in rows:
        parts = row.part
        page += [row] if row.part == part else []
        if row.ends_line:
            break
    if parts and not page:
        raise ToolError(f"Line {first} has only {counted(parts, 'part')}.")
    if page and page[0].ends_line:
        room = limit - _size(page[0])
        for row in itertools.islice(rows, PAGE_LINES - 1):
            room -= _size(row)
            if room < 0 or not row.ends_line or (last and row.number > last):
                break
            page.append(row)
    return Page(page, max(parts, 1))


def _size(row: Row) -> int:
    return len(f"{row.number}\t") + len(row.text)


def _rows(pieces: Iterable[str | Base64Run], first: int, limit: int) -> Iterator[Row]:
    row, text, newlines = Row("", first, (first, 0), (first, 0)), "", 0
    for fragment in _fragments(pieces):
        if isinstance(fragment, Base64Run):
            row, newlines = replace(row, has_left_out=True), newlines + fragment.newlines
            fragment = fragment.mark
        text += fragment
        # A line's ending is never a part by itself.
        while len(text) > limit and text[limit : limit + 3] not in ("\n", "\r", "\r\n"):
            cut = cut_between_values(text, limit, _CUT_MARGIN)
            end = row.start[0], row.start[1] + cut
            yield replace(row, text=text[:cut], end=end)
            row, text = replace(row, start=end, part=row.part + 1), text[cut:]
        if text.endswith("\n"):
            end = row.start[0] + newlines + 1, 0
            yield replace(row, text=text[:-2] + "\n" if text[-2:] == "\r\n" else text, end=end)
            row, text, newlines = Row("", end[0], end, end), "", 0
    if text:
        yield replace(row, text=text, end=(row.start[0] + newlines + 1, 0))


def _fragments(pieces: Iterable[str | Base64Run]) -> Iterator[str | Base64Run]:
    """Yields the pieces cut after each line ending, and only as far as they are wanted."""
    for piece in pieces:
        if isinstance(piece, Base64Run):
            yield piece
        else:
            yield from (match[0] for match in re.finditer(r"[^\n]++\n?|\n", piece))
