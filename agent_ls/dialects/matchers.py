"""Matches a hook's matcher, which is a list of names or a regular expression."""

import contextlib
import functools
import re
from collections.abc import Callable, Collection

from agent_ls.rules.tool_rule import regex_test

_MAX_REPEATS_FOR_RE = 4


def matches_all(matcher: str) -> bool:
    return matcher in ("", "*")


def by_regex(matcher: str, subject: str) -> bool:
    """Returns whether the regular expression is found in the subject.

    An invalid one matches everything, so that its hook is seen to fail.
    """
    regex = _compiled(matcher)
    return isinstance(regex, str) or bool(_search_with(regex)(subject))


def by_list_or_regex(matcher: str, subjects: Collection[str], *, list_syntax: str) -> bool:
    """Returns whether the matcher matches any of the subjects.

    A matcher that fits `list_syntax` is a list of exact names, and any other is a regular
    expression. With no subjects, the matcher is ignored.
    """
    if subjects and re.fullmatch(list_syntax, matcher):
        return any(name.strip() in subjects for name in re.split(r"[,|]", matcher))
    return not subjects or any(by_regex(matcher, subject) for subject in subjects)


def regex_problem(matcher: str) -> str | None:
    """Returns why the matcher is not a valid regular expression, or None if it is one."""
    regex = _compiled(matcher)
    return f"its matcher is not a regular expression ({regex})" if isinstance(regex, str) else None


@functools.cache
def _search_with(regex: re.Pattern[str]) -> Callable[[str], object]:
    """Returns the search, in linear time if `re` could take too long and Rust has the syntax."""
    repeats = sum(map(regex.pattern.count, "*+?{"))
    if repeats > _MAX_REPEATS_FOR_RE or re.search(r"\)[*+{]", regex.pattern):
        with contextlib.suppress(ValueError):
            return regex_test(regex.pattern)
    return regex.search


@functools.cache
def _compiled(matcher: str) -> re.Pattern[str] | str:
    """Returns the compiled matcher, or the error's text if it does not compile."""
    # JavaScript and Rust spell a named group without the P.
    pattern = "" if matches_all(matcher) else re.sub(r"\(\?<(?=\w)", "(?P<", matcher)
    try:
        return re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        return str(error)
