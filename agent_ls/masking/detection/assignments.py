"""Finds random values that any text assigns to a secret's name, as in `DB_PASSWORD=...`.

It stands in for the rule `generic-api-key` of gitleaks, which takes identifiers for secrets, and
misses passwords with symbols and random values in which a stop word happens to occur.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from agent_ls.masking.detection.names import Naming, judge_name
from agent_ls.masking.detection.randomness import looks_random, split_words
from agent_ls.masking.detection.values import is_ordinary

if TYPE_CHECKING:
    from regex import Pattern

# The separator comes first and the name is looked up behind it, which is much faster.
_ASSIGNMENT = r"""(?x)
    [:=] (?<= (?P<name> [\w.-]{2,64}+ ) \\?["']?\]? [ \t]{0,24}+ . ) [=>]? [ \t]{0,24}+
    (?:
        \\?["'`] (?&scheme)? (?P<value> [^\s"'`\\]{10,}+ ) \\?["'`]
      | (?&scheme)? (?P<value> [\w+/~.!@#$%^*-]{10,}+ ={0,2}+ ) (?P<code> [(\[=] )?
    )
    (?(DEFINE) (?P<scheme> (?:[Bb]earer|Basic|[Tt]oken) [ ] ) )
"""
_ATTRIBUTE = re.compile(r"[A-Za-z_$@][\w$]*(?:!?\.[A-Za-z_$][\w$]*)+!?")


@cache
def _pattern() -> "Pattern[str]":
    import regex

    return regex.compile(_ASSIGNMENT, regex.ASCII)


def find_assigned(text: str) -> Iterator[str]:
    """Yields the values."""
    for match in _pattern().finditer(text, concurrent=True):
        name, value = match["name"], match["value"].rstrip(".")
        if match["code"] or judge_name(name) not in (Naming.SECRET, Naming.MAYBE):
            continue
        # In code and data, a bare `key` is nearly always a record's id.
        if name.islower() and split_words(name) in (["key"], ["keys"]) and not _is_mixed(value):
            continue
        if _is_code(value) or is_ordinary(value):
            continue
        if looks_random(re.sub(r"[!@#$%^&*]", "0", value)):
            yield value


def _is_code(value: str) -> bool:
    parts = value.split(".")
    return bool(_ATTRIBUTE.fullmatch(value)) and not any(map(looks_random, parts))


def _is_mixed(value: str) -> bool:
    return len(value) >= 24 and not value.islower() and not value.isupper()
