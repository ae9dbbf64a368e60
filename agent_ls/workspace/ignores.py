"""Reads ignore files, and matches paths against them as Git does.

A walk asks about every file, so a run of patterns becomes one regular expression. With pathspec,
which tries them one by one, that took most of a search's time.
"""

import contextlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from agent_ls.util.encoding import decode_text
from agent_ls.util.files import read_bytes
from agent_ls.util.rust_regex import Test, printable, rust_regex

# Searches obey these, and Git does not.
SEARCH_IGNORE_FILES = (".ignore", ".rgignore")

_MAX_FILE_BYTES = 10_000_000
_TOKEN = re.compile(r"(?s)\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^\]])*+(\])?|\*+|.")
_SET_MEMBER = re.compile(r"(?s)(\[:\w+:\])|(\\.|.)(?:-(\\.|.))?")
# In what is matched, a folder's name ends in NUL, which no wildcard matches.
_CHARACTER = r"[^/\x00]"


@dataclass(frozen=True)
class Ignores:
    """The patterns that hold in one folder: its own, and those of the folders around it."""

    # The length of the patterns' folder's path, their test, and whether a match is ignored.
    # The first that matches decides.
    tests: tuple[tuple[int, Test, bool], ...] = ()

    def adding(self, folder: str, files: Iterable[str]) -> "Ignores":
        """Returns these patterns and those of the files, which start at the folder."""
        lines: list[str] = []
        for name in files:
            with contextlib.suppress(OSError):
                data = read_bytes(Path(folder, name), _MAX_FILE_BYTES)
                lines += decode_text(data).text.splitlines()
        patterns = [line for line in reversed(lines) if line.strip("!/ ") and line[0] != "#"]
        start = len(os.path.join(folder, ""))
        own = [
            (start, test, is_ignored)
            for is_ignored, run in itertools.groupby(patterns, lambda line: line[0] != "!")
            for test in _compiled([_regex(line.removeprefix("!")) for line in run])
        ]
        return Ignores((*own, *self.tests)) if own else self

    def match(self, path: str) -> bool:
        """Returns whether the path is ignored.

        A folder's path must end with a slash, and the folders above it count too.
        """
        path = printable(path).replace(os.sep, "/")
        if not path.endswith("/"):
            return self._decide(path)
        return any(self._decide(f"{path[: slash.start()]}\0") for slash in re.finditer("/", path))

    def _decide(self, path: str) -> bool:
        for start, test, is_ignored in self.tests:
            if len(path) > start and test(path[start:]):
                return is_ignored
        return False


def _compiled(regexes: list[str]) -> Iterator[Test]:
    """Yields tests that together match what the regexes do. An invalid one matches nothing."""
    try:
        yield rust_regex(rf"(?:{'|'.join(regexes)})\z")
    except ValueError:  # One is invalid, or they are too large together.
        if half := len(regexes) // 2:
            yield from _compiled(regexes[:half])
            yield from _compiled(regexes[half:])


def _regex(line: str) -> str:
    pattern = line.rstrip(" ")
    pattern += " " if pattern.endswith("\\") and pattern != line else ""
    body = pattern.removesuffix("/")
    *folders, name = body.removeprefix("/").split("/")
    start = "^" if "/" in body else "(?:^|/)"
    middle = "".join("(?:[^/]+/)*" if part == "**" else f"{_name(part)}/" for part in folders)
    end = r"[^\x00]+" if folders and name == "**" else _name(name)
    return start + middle + end + (r"\x00" if pattern.endswith("/") else r"\x00?")


def _name(glob: str) -> str:
    return _TOKEN.sub(_translated, glob)


def _translated(token: re.Match[str]) -> str:
    text = token[0]
    if text[0] in "*?":
        return _CHARACTER if text == "?" else f"{_CHARACTER}*"
    if text == "\\" or (text[0] == "[" and not token[1]):
        return r"[^\s\S]"  # Git matches nothing with a pattern that is not complete.
    if text[0] != "[":
        return re.escape(text[-1])
    is_negated = text[1] in "!^"
    members = "".join(
        named or f"{re.escape(first[-1])}-{re.escape(max(first[-1], last[-1:]))}"
        for named, first, last in _SET_MEMBER.findall(text[1 + is_negated : -1])
    )
    return f"[{_CHARACTER}&&[{'^' if is_negated else ''}{members}]]"
