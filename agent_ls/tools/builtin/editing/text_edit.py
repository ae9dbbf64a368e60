"""Finds the text that `replace` was given, and puts the new text in its place."""

import bisect
import functools
import itertools
from collections.abc import Callable, Iterator

from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.editing.nearest_text import nearest
from agent_ls.tools.builtin.reading.text_file import (
    MAX_FILE_BYTES,
    new_control_character,
    newline_of,
    with_newline,
)
from agent_ls.util.diff import differences
from agent_ls.util.text import split_lines

# A short passage is cheap to look for again, one character further on.
_SHORT_CHARS = 200
_MAX_HINT_CHARS = 4000
_MARGIN_CHARS = 200
_NAMED_PLACES = 10


class _Search:
    """Finds a passage in a copy of a text that lacks some characters at the ends of its lines.

    A regular expression that allowed for those would take the product of both lengths.
    """

    def __init__(self, text: str, copy: str, wanted: str, spaces: str = "") -> None:
        """The passage ends in `spaces`, which the text must have and the copy may have lost."""
        self._text, self._copy, self._wanted, self._spaces = text, copy, wanted, spaces

    def places(self, *, may_overlap: bool) -> Iterator[tuple[int, int]]:
        """Yields the start and end of each occurrence in the text."""
        size, found, last_end = len(self._wanted), self._copy.find(self._wanted), 0
        while found >= 0:
            start, end = self._offset(found), self._offset(found + size)
            step = 1 if size < _SHORT_CHARS else size
            if self._text.startswith(self._spaces, end) and (may_overlap or end > last_end):
                yield start if may_overlap else max(start, last_end), end + len(self._spaces)
                last_end, step = end + len(self._spaces), 1 if may_overlap else size
            found = self._copy.find(self._wanted, found + step)

    def _offset(self, in_copy: int) -> int:
        """Returns the offset in the text that has the same line and column."""
        if len(self._copy) == len(self._text):
            return in_copy
        ours, theirs = self._line_starts
        line = bisect.bisect_right(theirs, in_copy) - 1
        return ours[line] + in_copy - theirs[line]

    @functools.cached_property
    def _line_starts(self) -> list[list[int]]:
        lengths = (
            (len(line) for line in split_lines(text) if line[-1] == "\n")
            for text in (self._text, self._copy)
        )
        return [list(itertools.accumulate(each, initial=0)) for each in lengths]


def replace_text(
    text: str, old: str, new: str, everywhere: bool, is_masked: Callable[[str], bool]
) -> tuple[str, int]:
    """Returns the new text, and how many occurrences changed. Raises ToolError.

    Line endings need not match. Nor need trailing spaces, if there is no exact match.
    """
    old = with_newline(old, "\n")
    if old == with_newline(new, "\n"):
        raise ToolError("old_string and new_string are the same, so there is nothing to change.")
    search = _search_for(old, text)
    first = list(itertools.islice(search.places(may_overlap=True), _NAMED_PLACES + 1))
    if not first:
        control = new_control_character(old, text)
        cause = (
            f" It has the control character {control}, and the file has none." if control else ""
        )
        raise ToolError(f"old_string is not in the file.{cause} {_hint(text, old, is_masked)}")
    if len(first) > 1 and not everywhere:
        numbers = ", ".join(str(_line_at(text, start)) for start, _ in first[:_NAMED_PLACES])
        more = " and later" if len(first) > _NAMED_PLACES else ""
        raise ToolError(
            f"old_string occurs more than once, at lines {numbers}{more}. Nothing was changed. "
            "Add the lines around it, or set allow_multiple."
        )
    usual = newline_of(text)
    replacement = functools.cache(lambda matched: rewritten(matched, old, new, usual))
    pieces, position, size = [], 0, 0
    for start, end in search.places(may_overlap=False):
        pieces.append(text[position:start] + replacement(text[start:end]))
        position, size = end, size + len(pieces[-1])
        if size > MAX_FILE_BYTES:
            limit = MAX_FILE_BYTES // 1_000_000
            raise ToolError(f"The file would be over the limit of {limit} MB.")
    return "".join([*pieces, text[position:]]), len(pieces)


def _search_for(old: str, text: str) -> _Search:
    """Returns the search for the exact text if that is there, or else the forgiving one."""
    if "\n" not in old:
        return _Search(text, text, old)
    copy = text.replace("\r\n", "\n")
    if old in copy:
        return _Search(text, copy, old)
    stem = old.rstrip(" \t")
    return _Search(text, _trimmed(copy), _trimmed(stem), old[len(stem) :])


def _trimmed(text: str) -> str:
    """Returns the text without the spaces before each line's end."""
    if " \n" not in text and "\t\n" not in text:
        return text
    return "".join(
        line.rstrip(" \t\n") + "\n" if line[-1] == "\n" else line for line in split_lines(text)
    )


def rewritten(matched: str, old: str, new: str, usual_newline: str | None) -> str:
    """Returns the text that replaces `matched`, which is `old` as the file has it.

    Lines that the edit does not change keep their bytes.
    """
    newline = newline_of(matched) or usual_newline
    if matched == with_newline(old, newline):
        return with_newline(new, newline)
    own, before, after = (split_lines(t) for t in (matched, old, with_newline(new, "\n")))
    pieces, position = [], 0
    for start, end, new_start, new_end in differences(before, after):
        ending = newline_of("".join(own[start:end])) or newline
        pieces += [*own[position:start], with_newline("".join(after[new_start:new_end]), ending)]
        position = end
    return "".join([*pieces, *own[position : len(before)]])


def _hint(text: str, wanted: str, is_masked: Callable[[str], bool]) -> str:
    """Returns a hint that quotes the passage most like `wanted`, unless it may be masked."""
    if not (place := nearest(text, wanted)):
        return "Read the file again."
    start = text.rfind("\n", 0, place.start + 1) + 1
    end = text.find("\n", max(place.stop - 1, start))
    passage = with_newline(text[start:end] if end >= 0 else text[start:], "\n").rstrip("\r")
    if any(map(is_masked, passage.split("\n"))):
        return (
            f"The nearest text is at line {_line_at(text, start)}, where a hook may be masking "
            "values from you. Read it, and match only text that is not masked."
        )
    if len(passage) > _MAX_HINT_CHARS:
        # The ends of a very long line would not show the place.
        first = max(0, place.start - start - _MARGIN_CHARS)
        passage = f"…{passage[first : first + len(place) + 2 * _MARGIN_CHARS]}…"
    return f"The nearest text, from line {_line_at(text, start)}:\n{passage}"


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
