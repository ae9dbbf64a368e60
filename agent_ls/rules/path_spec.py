"""Compiles gitignore patterns with pathspec, so that no pattern can stall a match.

pathspec makes a regular expression of each. With `re`, one such as `*a*a*a*a*a*a*b` takes time that
grows with the number of its wildcards as a power, and a project needs no trust to supply one.
"""

import re
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

from agent_ls.util.rust_regex import printable, rust_regex

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_MAX_WILDCARDS_FOR_RE = 3
# What Rust's syntax reads in another way: an escape, a set of characters, and the end.
_TOKEN = r"(?s)\\.|(\[\^?)(\]?(?:\\.|[^\]\\])*)\]|\$"
# pathspec passes on `[[]`, the glob for a bracket, and Python would warn of that on stderr.
warnings.filterwarnings("ignore", "Possible (nested )?set", FutureWarning, "pathspec")


def path_spec(lines: Iterable[str]) -> "GitIgnoreSpec":
    """Returns the compiled lines. Raises ValueError or re.error if one is not valid."""
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(lines)
    for pattern in spec.patterns:
        regex = pattern.regex.pattern if pattern.regex else ""
        if regex.count("*") + regex.count("+") > _MAX_WILDCARDS_FOR_RE:
            pattern.regex = cast("re.Pattern[str]", _RustPattern(regex))
    return spec


class _RustPattern:
    """Stands in for one of pathspec's regular expressions, with pydantic's Rust engine."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        in_rust = re.sub(_TOKEN, _in_rust, printable(pattern))
        try:
            self._matches = rust_regex(in_rust)
        except ValueError:
            raise ValueError("the pattern is too long") from None

    def search(self, path: str) -> re.Match[str] | None:
        """Returns an empty match if the path matches, since that engine gives no groups."""
        return re.match("", path) if self._matches(printable(path)) else None


def _in_rust(token: re.Match[str]) -> str:
    if not token[1]:
        return r"\n?\z" if token[0] == "$" else _escaped(token[0])
    ranges = re.findall(r"(?s)(\\.|.)(?:-(\\.|.))?", token[2])
    return token[1] + "".join(f"{_escaped(a)}-{_escaped(b or a)}" for a, b in ranges) + "]"


def _escaped(character: str) -> str:
    """Returns a character, which may have a backslash before it, as its number."""
    return rf"\x{{{ord(character[-1]):x}}}"
