"""Parses find's expression, and tells for which files it may reach an action."""

import fnmatch
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_ls.rules.programs.walk import name_test

PLACEHOLDER = "{}"
_NO_VALUE = re.compile(
    r"-(print0?|ls|delete|prune|quit|empty|true|false|depth|xdev|mount|follow|no(user|group|leaf)"
    r"|readable|writable|executable|daystart)"
)
_ONE_VALUE = re.compile(
    r"-(i?(name|path|wholename|regex|lname)|regextype|x?type|size|[acmB](time|min)|perm|user|group"
    r"|[ac]?newer|newer[acmB][acmBt]|(max|min)depth|links|inum|samefile|[ug]id|fstype|printf"
    r"|fprint0?|fls)"
)
_ALWAYS_TRUE = {"-print", "-print0", "-printf", "-ls", "-prune", "-true", "-maxdepth", "-mindepth"}


@dataclass(frozen=True)
class Primary:
    """One test, option or action, such as `-name '*.py'`."""

    name: str
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Found:
    """A file or a folder that find tests. None stands for not known."""

    name: str | None
    # As find would print it.
    path: str | None
    is_folder: bool
    # It is a link to a folder, which find does not follow.
    is_link: bool = False


# The expression's value, and whether a wanted primary was reached on the way to it.
_Outcome = tuple[bool, bool]


@dataclass(frozen=True)
class Expression:
    """Alternatives, each of which is a list of terms. A term comes with whether it is negated."""

    alternatives: Sequence[Sequence[tuple[bool, "Primary | Expression"]]]

    def primaries(self) -> Iterator[Primary]:
        for _, term in (term for terms in self.alternatives for term in terms):
            yield from [term] if isinstance(term, Primary) else term.primaries()

    def reaches(self, wanted: frozenset[Primary], found: Found) -> set[bool]:
        """Returns whether one of these primaries is reached: both answers, if we cannot tell."""
        return {reached for _, reached in self._outcomes(wanted, found)}

    def _outcomes(self, wanted: frozenset[Primary], found: Found) -> set[_Outcome]:
        outcomes: set[_Outcome] = {(False, False)}
        for terms in self.alternatives:
            done = {outcome for outcome in outcomes if outcome[0]}
            outcomes = {(True, reached) for _, reached in outcomes - done}
            for is_negated, term in terms:
                if not (going_on := {outcome for outcome in outcomes if outcome[0]}):
                    break
                if isinstance(term, Primary):
                    own = {(value, term in wanted) for value in _values(term, found)}
                else:
                    own = term._outcomes(wanted, found)
                outcomes = (outcomes - going_on) | {
                    (value != is_negated, before or reached)
                    for _, before in going_on
                    for value, reached in own
                }
            outcomes |= done
        return outcomes


def parse(words: Sequence[str]) -> Expression | None:
    """Returns None if the words hold a primary that we do not know, or are incomplete."""
    rest = deque([*words, ")"])
    try:
        expression = _group(rest)
    except (IndexError, ValueError):
        return None
    return None if rest else expression


def _group(rest: deque[str]) -> Expression:
    """Takes the words up to the closing parenthesis off `rest`."""
    alternatives: list[list[tuple[bool, Primary | Expression]]] = [[]]
    is_negated = False
    while (word := rest.popleft()) != ")":
        if word in ("-o", "-or"):
            alternatives.append([])
        elif word in ("!", "-not"):
            is_negated = not is_negated
        elif word not in ("-a", "-and"):
            term = _group(rest) if word == "(" else _primary(word, rest)
            alternatives[-1].append((is_negated, term))
            is_negated = False
    return Expression(alternatives)


def _primary(name: str, rest: deque[str]) -> Primary:
    if _NO_VALUE.fullmatch(name):
        return Primary(name)
    if _ONE_VALUE.fullmatch(name):
        return Primary(name, (rest.popleft(),))
    if name != "-exec":
        raise ValueError(name)
    command = [rest.popleft()]
    while (word := rest.popleft()) != ";" and (command[-1], word) != (PLACEHOLDER, "+"):
        command.append(word)
    return Primary(name, tuple(command))


def _values(primary: Primary, found: Found) -> tuple[bool, ...]:
    """Returns the values that the primary may have."""
    match primary:
        case Primary("-name" | "-iname" as name, (glob,)) if found.name:
            return (name_test(glob, ignores_case=name == "-iname")(found.name),)
        # Python has other rules than find for brackets and backslashes.
        case Primary("-path", (glob,)) if found.path and not re.search(r"[\[\\]", glob):
            return (fnmatch.fnmatchcase(found.path, glob),)
        case Primary("-type", ("d",)) if not found.is_folder:
            return (False,)
        case Primary("-type", ("d" | "f" as kind,)) if found.is_folder:
            return (kind == "d" and not found.is_link,)
    return (True,) if primary.name in _ALWAYS_TRUE else (True, False)
