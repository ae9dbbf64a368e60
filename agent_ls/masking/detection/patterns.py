"""Finds values by the user's own regular expressions."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from agent_ls.masking.detection.shapes import distinct
from agent_ls.masking.detection.values import GAP, without_placeholders
from agent_ls.masking.secret import Secret

if TYPE_CHECKING:
    from regex import Pattern

TIME_LIMIT_SECONDS = 5.0
# A pattern that starts with one class of characters and `+`, as most for e-mail addresses do.
_LEADING_RUN = re.compile(r"(?:\(\?i\))?((?:\\b)?(?:\[(?:[^\]\[\\]|\\.)+\]|\\[wdS]))\+(?![?+])")


class PatternTooSlow(Exception):
    """A pattern reached the time limit, so the text may hold values that were not found."""


def check_pattern(pattern: str) -> None:
    """Raises ValueError, with the reason, if the pattern cannot be used."""
    if _compile(pattern).search(""):
        raise ValueError("it matches the empty text. Make it need a character, as + does")


def find_patterns(text: str, patterns: Sequence[tuple[str, str]]) -> list[Secret]:
    """Returns what the named patterns match, or their group `secret` does. Use a thread."""
    if not patterns:
        return []
    text = without_placeholders(text).replace("\r\n", "\n")
    return distinct(
        Secret(value, name, "found by your pattern")
        for name, pattern in patterns
        for value in _values(text, name, _compile(pattern))
        if value and not value.isspace() and GAP not in value
    )


def _values(text: str, name: str, pattern: "Pattern[str]") -> list[str]:
    group = "secret" if "secret" in pattern.groupindex else 0
    try:
        matches = pattern.finditer(text, concurrent=True, timeout=TIME_LIMIT_SECONDS)
        return [match[group] for match in matches]
    except (TimeoutError, MemoryError):
        raise PatternTooSlow(
            f'The pattern "{name}" in secrets.patterns took over {TIME_LIMIT_SECONDS:g} seconds '
            f"on a text of {len(text):,} characters, because it tries too many ways to match. "
            "Give its repeats a limit, such as {1,64} in place of +, and do not nest them."
        ) from None


@lru_cache(maxsize=256)
def _compile(pattern: str) -> "Pattern[str]":
    import regex

    try:
        # First as it was written, so that an error gives the right position.
        regex.compile(pattern)
        return regex.compile(_skipping_failed_runs(pattern), regex.MULTILINE)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"it is not a valid regular expression: {error}") from None


def _skipping_failed_runs(pattern: str) -> str:
    """Returns a pattern with the same matches, which tries a leading run only from its start.

    What fails from a run's start fails from each later character too, and trying them all takes
    quadratic time on base64. That does not hold for another alternative at the top level.
    """
    run = _LEADING_RUN.match(pattern)
    if not run or "(?x" in pattern or _has_top_level_choice(pattern):
        return pattern
    return f"{pattern}|{run[1]}+(*SKIP)(*FAIL)"


def _has_top_level_choice(pattern: str) -> bool:
    depth = 0
    for token in re.findall(r"\\.|\[(?:[^\]\\]|\\.)+\]|.", pattern):
        depth += (token == "(") - (token == ")")
        if token == "|" and depth == 0:
            return True
    return False
