"""The two kinds of matcher: a list of names, and a regular expression."""

import functools
import re
from collections.abc import Collection


def matches_all(matcher: str) -> bool:
    return matcher in ("", "*")


def by_regex(matcher: str, subject: str) -> bool:
    """A broken one matches, so that its hook is seen to fail."""
    regex = _compiled(matcher)
    return isinstance(regex, str) or bool(regex.search(subject))


def by_list_or_regex(matcher: str, subjects: Collection[str], *, list_syntax: str) -> bool:
    """With no subjects, the matcher is ignored."""
    if subjects and re.fullmatch(list_syntax, matcher):
        return any(name.strip() in subjects for name in re.split(r"[,|]", matcher))
    return not subjects or any(by_regex(matcher, subject) for subject in subjects)


def regex_problem(matcher: str) -> str | None:
    regex = _compiled(matcher)
    return f"its matcher is not a regular expression ({regex})" if isinstance(regex, str) else None


@functools.cache
def _compiled(matcher: str) -> re.Pattern[str] | str:
    # JavaScript and Rust spell a named group without the P.
    pattern = "" if matches_all(matcher) else re.sub(r"\(\?<(?=\w)", "(?P<", matcher)
    try:
        return re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        return str(error)
