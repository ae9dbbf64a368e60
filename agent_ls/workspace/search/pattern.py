"""A search's pattern: whether a text matches it, and the part of a long line to show."""

import bisect
import contextlib
import functools
import re

from agent_ls.util.rust_regex import Test, rust_regex
from agent_ls.util.text import cut_between_values

MAX_LINE_CHARS = 300
_CUT_MARGIN = 100
# Each line is matched by itself, so its ends are the ends of the text.
_ANCHORS = {r"\A": "^", r"\z": "$", r"\Z": "$"}


class Pattern:
    """A regular expression in ripgrep's syntax. One that is not valid stands for its own text."""

    def __init__(self, text: str, *, ignore_case: bool) -> None:
        self.regex = re.sub(r"\\.", lambda escape: _ANCHORS.get(escape[0], escape[0]), text)
        self.ignore_case = ignore_case
        # Why it is not a regular expression.
        self.problem: str | None = None
        try:
            self.is_in = self._compile(self.regex)
        except ValueError as error:
            self.regex, self.problem = re.escape(text), str(error)
            self.is_in = self._compile(self.regex)

    def excerpt(self, line: str, *, is_match: bool) -> str:
        """Returns the line, or if it is long the part around its first match, with marks."""
        line = line if len(line) > MAX_LINE_CHARS and is_match else line.rstrip()
        start = 0
        if len(line) > MAX_LINE_CHARS and is_match:
            with contextlib.suppress(ValueError):  # A comment at the pattern's end.
                first, last = self._span(line)
                margin = max(20, (MAX_LINE_CHARS - (last - first)) // 2)
                start = max(0, min(first - margin, len(line) - MAX_LINE_CHARS))
        end = start + MAX_LINE_CHARS
        start, rest = start and cut_between_values(line, start, _CUT_MARGIN), len(line) - end
        return (
            (f"[{start:,} characters cut]" if start else "")
            + line[start:end].replace("\0", "\ufffd")
            + (f"[{rest:,} characters cut]" if rest > 0 else "")
        )

    def _span(self, line: str) -> tuple[int, int]:
        """Returns where the first match is. The engine only says yes or no, so this bisects."""
        padded, is_inside = f"\n{line}\n", self._is_inside
        end = bisect.bisect(range(len(line)), False, key=lambda n: is_inside(padded[: n + 2]))
        start = bisect.bisect(
            range(1, end + 1), False, key=lambda n: not is_inside(padded[n : end + 2])
        )
        return start, end

    @functools.cached_property
    def _is_inside(self) -> Test:
        """Needs a character on each side of a match, so that a cut is not taken for a boundary."""
        return self._compile(f"(?s:.)(?:{self.regex})(?s:.)")

    def _compile(self, regex: str) -> Test:
        return rust_regex(f"(?mR{'i' if self.ignore_case else ''}){regex}")
