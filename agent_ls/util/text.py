"""Small helpers for text that people read."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from agent_ls.util.diff import hunks

if TYPE_CHECKING:
    from pydantic import ValidationError
    from pydantic_core import ErrorDetails

# A line as LSP counts them, which a lone CR also ends.
LSP_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Text that is copied from a web page or a chat often has these spaces and hyphens.
_INVISIBLE = re.compile(r"[\xa0\xad\u2007\u200b\u202f\u2060\ufeff]")
_LINE = re.compile(r"[^\n]*+\n|[^\n]+")
# A regular expression holds up every thread while it runs, so it gets a long text in parts.
_PART_CHARS = 200_000
_MAX_NAME_CHARS = 300


def clip(text: str, limit: int) -> str:
    """Returns the head and the tail of a long text, with a note of how much is left out."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def cut_at_line(text: str, limit: int) -> str:
    """Returns as many of the text's first lines as fit."""
    return text if len(text) <= limit else text[: text.rfind("\n", 0, limit) + 1]


def cut_between_values(text: str, limit: int, margin: int) -> int:
    """Returns where to cut a line: at `limit`, or after a separator up to `margin` before it.

    Half of a secret, or a secret without its name, would get past a hook that masks it.
    """
    for separators in (",;", " \t", "\"'<>&"):
        found = max(text.rfind(s, max(0, limit - margin), limit) for s in separators)
        if found >= 0:
            return found + 1
    return limit


def one_line(text: str, limit: int = 120) -> str:
    """Returns the text on one line of at most `limit` characters."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def counted(count: int, noun: str) -> str:
    """Returns a count with its noun, such as "1 hook" or "2 hooks"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def first_few(items: Iterable[str], separator: str = ", ", limit: int = 10) -> str:
    """Returns the first items as a list, and says how many more there are."""
    every = list(items)
    more = [f"and {len(every) - limit:,} more"] if len(every) > limit else []
    return separator.join([*every[:limit], *more])


def split_lines(text: str) -> list[str]:
    """Returns the lines with their endings. Only LF ends one, unlike in `str.splitlines`."""
    lines, start = [], 0
    while start < len(text):
        end = text.find("\n", start + _PART_CHARS) + 1 or len(text)
        lines += _LINE.findall(text, start, end)
        start = end
    return lines


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """Returns how many items the two lists have in common at their start."""
    differing = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def unified_diff(name: str, old: str | None, new: str | None) -> str:
    """Returns the diff between two versions of a file. None stands for no file."""
    no_newline = "\n\\ No newline at end of file\n"
    pieces = []
    for span, lines in hunks(split_lines(old or ""), split_lines(new or "")):
        before, after = _range(span.start, span.end), _range(span.new_start, span.new_end)
        pieces.append(f"@@ -{before} +{after} @@\n")
        pieces += [line if line.endswith("\n") else line + no_newline for line in lines]
    old_name, new_name = ("/dev/null" if text is None else name for text in (old, new))
    return "".join([f"--- {old_name}\n+++ {new_name}\n", *pieces]) if pieces else ""


def _range(start: int, end: int) -> str:
    """Returns lines as a hunk's header names them. No lines are named by the one before them."""
    count = end - start
    return str(end) if count == 1 else f"{start + 1 if count else start},{count}"


def timestamp(time: datetime | None = None) -> str:
    """Returns a UTC time, by default the present, in ISO 8601 with milliseconds."""
    return (time or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def closest(word: str, known: Iterable[str], likeness: float = 0.7) -> str | None:
    """Returns the known name that is most like the word, if its likeness is high enough."""
    if len(word) > _MAX_NAME_CHARS:
        return None
    by_lower = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=likeness)
    return by_lower[close[0]] if close else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Returns a sentence that suggests the closest name, to append to a message, or ""."""
    return f' Did you mean "{meant}"?' if (meant := closest(word, known)) else ""


def invisible_character(text: str) -> str | None:
    """Returns the code and name of the first character that passes for a space, or for nothing."""
    match = _INVISIBLE.search(text)
    return match and f"U+{ord(match[0]):04X} ({unicodedata.name(match[0]).lower()})"


def explain(error: "ValidationError") -> str:
    """Returns what is wrong, field by field, without pydantic's links or the input itself."""
    return "; ".join(map(explain_problem, error.errors()[:5]))


def explain_problem(problem: "ErrorDetails") -> str:
    location = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "model_type":
        message = "Input should be an object"
    return one_line(f"{location}: {message}" if location else message, 300)


def dollars(amount: float) -> str:
    """Returns an amount such as $1.25. One under ten cents keeps two significant digits."""
    decimals = 1 - math.floor(math.log10(amount)) if 0 < amount < 0.1 else 2
    return "$" + re.sub(r"(?<=\.\d\d)(\d*?)0+$", r"\1", f"{amount:,.{decimals}f}")
