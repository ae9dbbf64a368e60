"""Finds values that any text assigns to a secret's name, as in `DB_PASSWORD=...`.

It stands in for the rule `generic-api-key` of gitleaks, which misses passwords with symbols,
short ones, and random values in which one of its stop words happens to occur.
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
      # A whole line of an environment, where a password can have any symbol.
      | (?<= (?<!\S) [A-Z_][A-Z\d_]* = ) (?P<value> [^\s"'`\\]{10,200}+ ) (?= \r?\n | \Z )
      | (?&scheme)? (?P<value> [\w+/~.!@#$%^*-]{10,}+ ={0,2}+ ) (?P<code> [(\[=] )?
    )
    (?(DEFINE) (?P<scheme> (?:[Bb]earer|Basic|[Tt]oken) [ ] ) )
"""
# A whole line of a dotenv file, also in a diff, a search or a compose file. Any value counts there.
_ENV_LINE = re.compile(
    r"""(?m)(?:^[-+<> ]{0,12}|(?<=\d:))(?:export )?(?P<name>[A-Z][A-Z\d_]{1,63}+)="""
    r"""(?:'(?P<single>[^'\n]{6,200}+)'|"(?P<double>[^"\n]{6,200}+)"|(?P<bare>[^\s"'`(),;]{6,200}+))\r?$"""
)
_UUID = re.compile(r"\w{8}(?:-\w{4}){3}-\w{12}")
# In another language, words can look random.
_WORDS = re.compile(r"[A-Z]?[a-z]{3,}+(?:(?:[-_.][A-Z]?|[A-Z])[a-z]{3,}+)+|[A-Z][a-z]+")
_ATTRIBUTE = re.compile(r"[A-Za-z_$@][\w$]*(?:!?\.[A-Za-z_$][\w$]*)+!?")


@cache
def _pattern() -> "Pattern[str]":
    import regex

    return regex.compile(_ASSIGNMENT, regex.ASCII)


def find_assigned(text: str) -> Iterator[str]:
    """Yields each value that the text assigns to a secret's name."""
    for line in _ENV_LINE.finditer(text) if "=" in text else ():
        value = line["single"] or line["double"] or line["bare"]
        is_secret = judge_name(line["name"]) is Naming.SECRET and not _is_code(value)
        if is_secret and not (is_ordinary(value) or "://" in value or value.startswith("$")):
            yield value
    for match in _pattern().finditer(text, concurrent=True):
        name, value = match["name"], match["value"].rstrip(".")
        if match["code"] or "://" in value or judge_name(name) not in (Naming.SECRET, Naming.MAYBE):
            continue
        if _is_id(name, value) or _is_code(value) or _WORDS.fullmatch(value) or is_ordinary(value):
            continue
        if looks_random(re.sub(r"[!@#$%^&*]", "0", value)):
            yield value


def _is_code(value: str) -> bool:
    parts = value.split(".")
    return bool(_ATTRIBUTE.fullmatch(value)) and not any(map(looks_random, parts))


def _is_id(name: str, value: str) -> bool:
    """Returns whether the value is more likely a record's id, as that of a bare `key` is."""
    if name.islower() and split_words(name) in (["key"], ["keys"]):
        return len(value) < 24 or value.islower() or value.isupper()
    is_named = name.isupper() or name.lower().endswith(("key", "token", "secret", "password"))
    return bool(_UUID.fullmatch(value)) and not is_named
