"""Checks that a hook's matcher fits something, since a typo silently turns a guard off."""

import re
from collections.abc import Iterable, Iterator

from agent_ls.dialects.matchers import matches_all, regex_problem
from agent_ls.dialects.registry import DIALECTS
from agent_ls.hooks.hook import Dialect
from agent_ls.settings.findings import Finding, KeyPath, change_to

_SOURCES = ("startup", "resume", "compact", "clear")


def check_matcher(
    matcher: str, event: str, dialect: Dialect, key_path: KeyPath
) -> Iterator[Finding]:
    """Yields a warning for each part of a tool matcher that fits no tool."""
    if matches_all(matcher) or regex_problem(matcher):
        return
    is_list = re.fullmatch(r"\^?\(?[\w\s,|-]+\)?\$?", matcher)
    words = re.findall(r"[\w-]+", matcher) if is_list else [matcher]
    fits_nothing = not (_fits(dialect, matcher) or "mcp" in matcher)
    if fits_nothing and is_list and all(word in dialect.tools for word in words):
        message = (
            f'the matcher "{matcher}" fits no tool. In {dialect.name}, only | separates names.'
        )
        yield Finding("warning", message, key_path, fix=change_to("|".join(words)))
        return
    for word in words:
        meant, why = _diagnose(word, event, dialect)
        # Beside others, a name may be there for another agent, or for a tool that we do not know.
        is_missed = meant and not dialect.fits_tool(matcher, meant)
        if why and (fits_nothing or is_missed):
            hint = f' Did you mean "{meant}"?' if meant else ""
            message = (
                f'the matcher "{word}" fits no tool, so its hooks never run for one. {why}{hint}'
            )
            yield Finding("warning", message, key_path, within=word, fix=change_to(meant))


def check_source(matcher: str, key_path: KeyPath) -> Iterator[Finding]:
    """Yields a warning for each misspelled source in a SessionStart matcher."""
    for word in matcher.split("|") if re.fullmatch(r"[\w|]+", matcher) else ():
        if word not in _SOURCES and (meant := _correct_spelling(word, _SOURCES)):
            message = f'SessionStart has no source "{word}". Did you mean "{meant}"?'
            yield Finding("warning", message, key_path, within=word, fix=change_to(meant))


def _fits(dialect: Dialect, matcher: str) -> bool:
    return any(dialect.fits_tool(matcher, name) for name in dialect.tools)


def _diagnose(word: str, event: str, dialect: Dialect) -> tuple[str | None, str | None]:
    """Returns what was probably meant, and why the word fits no tool. Both are None if it fits."""
    if "mcp" in word:
        return _diagnose_mcp(word, dialect)
    if _fits(dialect, word):
        return None, None
    if rule := re.fullmatch(r"(\w+)\(.*\)", word):
        return rule[1] if rule[1] in dialect.tools else None, 'A rule goes in a hook\'s "if".'
    why = f"{event} uses {dialect.name}'s tool names, in their exact case."
    our_tools = {
        tool
        for other in DIALECTS
        for name, tool in other.tools.items()
        if name.lower() == word.lower()
    }
    translated = (name for name, tool in dialect.tools.items() if tool and tool in our_tools)
    return next(translated, None) or _correct_spelling(word, dialect.tools), why


def _correct_spelling(word: str, names: Iterable[str]) -> str | None:
    """Returns the name that is a typo or two away. `edit_file` must not become `read_file`."""
    from rapidfuzz.distance import OSA

    max_typos = 1 if len(word) <= 5 else 2
    return next(
        (name for name in names if OSA.distance(word.lower(), name.lower()) <= max_typos), None
    )


def _diagnose_mcp(word: str, dialect: Dialect) -> tuple[str | None, str | None]:
    separator = dialect.mcp_separator
    why = f"{dialect.name} calls an MCP tool mcp{separator}SERVER{separator}TOOL."
    if separator == "_":
        return (word.replace("__", "_"), why) if word.startswith("mcp__") else (None, None)
    if re.match(r"mcp_[^_.*+?]", word):
        return word.replace("_", "__", 2), why
    # A plain word is an exact name there, so a server's name alone fits nothing.
    if re.fullmatch(r"mcp__[\w-]+", word) and "__" not in word[5:].removesuffix("__"):
        return f"{word.removesuffix('__')}__.*", why
    return None, None
