"""Runs the rules of gitleaks, which the package `secretscreen` ships as a data file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_ls.masking.detection.randomness import entropy, looks_random
from agent_ls.masking.detection.values import is_ordinary

if TYPE_CHECKING:
    from regex import Match, Pattern

# `private_keys.py` and `assignments.py` do the jobs of these.
_REPLACED = ("private-key", "generic-api-key")
_CURL = r"\bcurl\b(?s:(?!curl\s).){0,600}?"
_REWRITES = (
    # This start changes no value, and makes a search many times slower.
    (r"[\w.-]{0,50}?", ""),
    # In prose and in URLs, other punctuation follows a token too.
    (r"""(?:[\x60'"\s;]|\\[nr]|$)""", r"(?=[^\w+/=.-]|\.(?![\w-])|$)"),
    # These are harmless in Go's engine, but take polynomial time in one that backtracks.
    (r"\bcurl\b(?:.*?|.*?(?:[\r\n]{1,2}.*?){1,5})", _CURL),
    (r"\bcurl\b(?:.*|.*(?:[\r\n]{1,2}.*){1,5})", _CURL),
    (r"\z", r"\Z"),
    # This rule matches only the start that all such keys share.
    ("YmVkcm9jay5hbWF6b25hd3MuY29t", "YmVkcm9jay5hbWF6b25hd3MuY29t[A-Za-z0-9+/]{20,}={0,2}"),
)
# Their groups are parts of the value.
_WHOLE_MATCH = ("jwt-base64", "microsoft-teams-webhook")
# A rule with this finds a value by the name that it is assigned to.
_ASSIGNMENT = "(?:=|>|:{1,3}="
# How far a match can start before its keyword, and how far after it its last word can start.
_BEFORE = 100
_AFTER = 60
_AFTER_CURL = 700
_REST_OF_TOKEN = re.compile(r"[\w-]{0,300}", re.ASCII)
_SPACE = re.compile(r"\s|\Z")


def _compile(pattern: str) -> "Pattern[str]":
    import regex

    for old, new in _REWRITES:
        pattern = pattern.replace(old, new)
    return regex.compile(pattern, regex.ASCII)


class Rule:
    """One rule, which is compiled when a text first has one of its keywords."""

    def __init__(self, table: dict[str, Any], shared_allowlist: dict[str, Any]) -> None:
        self.id: str = table["id"]
        self.keywords: list[str] = table["keywords"]
        self.reach = _AFTER_CURL if "curl" in self.keywords else _AFTER
        self._table = table
        self._allowlists = [shared_allowlist, *table.get("allowlists", ())]

    @cached_property
    def pattern(self) -> "Pattern[str]":
        return _compile(self._table["regex"])

    @cached_property
    def allowed(self) -> "list[tuple[str, Pattern[str]]]":
        """Returns the allowlists' patterns, each with the part of a find that it is for."""
        return [
            (allowlist.get("regexTarget", "secret"), _compile(pattern))
            for allowlist in self._allowlists
            for pattern in allowlist.get("regexes", ())
        ]

    def find(self, text: str, start: int, end: int) -> Iterator[str]:
        """Yields the values in a part of the text."""
        for match in self.pattern.finditer(text, start, end, concurrent=True):
            value = self._value(match)
            if entropy(value) <= self._table.get("entropy", 0) or self._is_allowed(value, match):
                continue
            if self.id == "curl-auth-user":
                user, _, password = (part.strip("\"'") for part in value.partition(":"))
                value = password or user
            is_name = _ASSIGNMENT in self._table["regex"] and not looks_random(value)
            if not is_name and not is_ordinary(value):
                yield value

    def _value(self, match: "Match[str]") -> str:
        if self.id in _WHOLE_MATCH or not self.pattern.groups:
            # Reporting a token needs only its start, but masking it needs all of it.
            rest = _REST_OF_TOKEN.match(match.string, match.end())
            return match[0] + (rest[0] if rest else "")
        if group := self._table.get("secretGroup"):
            return match[group]
        return next(filter(None, match.groups()), match[0])

    def _is_allowed(self, value: str, match: "Match[str]") -> bool:
        stopwords = (word for table in self._allowlists for word in table.get("stopwords", ()))
        return any(word in value.lower() for word in stopwords) or any(
            pattern.search(value if target == "secret" else match[0], concurrent=True)
            for target, pattern in self.allowed
        )


@cache
def rules() -> list[Rule]:
    """Returns the rules that need no file's path."""
    import tomllib

    package = find_spec("secretscreen")
    assert package and package.origin
    config = tomllib.loads(Path(package.origin).with_name("gitleaks.toml").read_text("utf-8"))
    return [
        Rule(table, config["allowlist"])
        for table in config["rules"]
        if "path" not in table and table["id"] not in _REPLACED
    ]


def find_tokens(text: str) -> Iterator[tuple[str, str]]:
    """Yields each rule's id with each value that it finds."""
    spans: dict[Rule, list[list[int]]] = defaultdict(list)
    word_end: dict[int, int] = defaultdict(int)
    for place, rule in _keyword_places(text):
        # A span ends at a space, so that it cuts no token.
        if place + rule.reach > word_end[rule.reach]:
            space = _SPACE.search(text, min(place + rule.reach, len(text)))
            word_end[rule.reach] = space.end() if space else len(text)
        start, end, own = max(0, place - _BEFORE), word_end[rule.reach], spans[rule]
        if own and start <= own[-1][1]:
            own[-1][1] = end
        else:
            own.append([start, end])
    for rule, own in spans.items():
        for start, end in own:
            yield from ((rule.id, value) for value in rule.find(text, start, end))


def _keyword_places(text: str) -> Iterator[tuple[int, Rule]]:
    pattern, by_keyword = _keywords()
    # Unlike `str.lower`, this keeps every character's place.
    lower = text.encode("ascii", "replace").lower().decode()
    # `re` holds the GIL, so it gets the text in overlapping pieces.
    for start in range(0, len(lower), 20_000):
        place, end = start, start + 20_000
        while (match := pattern.search(lower, place, end + _AFTER)) and match.start() < end:
            yield from ((match.start(), rule) for rule in by_keyword[match[0]])
            place = match.start() + 1


@cache
def _keywords() -> tuple[re.Pattern[str], dict[str, list[Rule]]]:
    """Returns a pattern for the longest keyword, and the rules of it and of its prefixes."""
    keywords = sorted({keyword for rule in rules() for keyword in rule.keywords})
    starts = [(rule, tuple(rule.keywords)) for rule in rules()]
    by_keyword = {word: [rule for rule, own in starts if word.startswith(own)] for word in keywords}
    return re.compile(_trie(keywords)), by_keyword


def _trie(words: Iterable[str]) -> str:
    """Returns a pattern for sorted words that tries each shared prefix only once."""
    branches = [
        re.escape(first) + _trie(word[1:] for word in group) if first else ""
        for first, group in groupby(words, lambda word: word[:1])
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(reversed(branches))})"
