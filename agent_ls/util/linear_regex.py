"""Regular expressions that cannot backtrack, for patterns that a model writes."""

import math
import re

from agent_ls.util.rust_regex import rust_regex

# A character of text costs up to one step for each part of the pattern, with repeats written out.
_MAX_SIZE = 2000
_COUNT = re.compile(r"(\)?)\{\s*(?:\d*\s*,\s*)?(\d+)")


class LinearRegex:
    """A pattern in the syntax of ripgrep, whose engine pydantic has too. `^` and `$` match lines.

    Python's own engine can take years over a short text, and no thread can run meanwhile.
    """

    def __init__(self, pattern: str) -> None:
        """Raises ValueError, with the reason, for a pattern that is not valid or too large."""
        if len(pattern) > _MAX_SIZE or _size_of(pattern) > _MAX_SIZE:
            raise ValueError("it is too long, or repeats too much")
        self.is_in = rust_regex(f"(?m){pattern}")


def _size_of(pattern: str) -> int:
    """Returns an upper bound of the pattern's length, were its counted repeats written out."""
    counts = [(is_of_group, int(count)) for is_of_group, count in _COUNT.findall(pattern)]
    size = len(pattern) + sum(count for is_of_group, count in counts if not is_of_group)
    return size * math.prod(count or 1 for is_of_group, count in counts if is_of_group)
