"""Guesses which files an MCP call's arguments name, since no schema says which are paths."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from agent_ls.rules.access import Calls
from agent_ls.util.paths import native
from agent_ls.util.system import path_of_uri

_MAX_PATH_CHARS = 4096


def likely_files(call: Calls, root: Path) -> Iterator[Path]:
    """Yields the named files that exist, and the new ones in a folder that exists."""
    return (path for word, path in _candidates(call, root) if _is_likely(word, path))


def possible_files(call: Calls, root: Path) -> Iterator[Path]:
    """Yields the `likely_files`, and those that a tool that writes could create in new folders."""
    for word, path in _candidates(call, root):
        is_prose = " " in word and not re.search(r"[/\\]", word)
        # Far more often than a file, HEAD is a revision.
        is_revision = word.lower() == "head"
        could_be_new = not (call.is_read_only or is_prose or is_revision or "://" in word)
        if could_be_new or _is_likely(word, path):
            yield path


def _is_likely(word: str, path: Path) -> bool:
    # A server may take `new/../.env` for `.env`, where the system would look for `new`.
    short = Path(os.path.normpath(path))
    looks_like_path = bool(re.search(r"[./\\]", word))
    return any(
        os.path.lexists(spelling) or (looks_like_path and os.path.isdir(spelling.parent))
        for spelling in (path, short)
    )


def _candidates(call: Calls, root: Path) -> Iterator[tuple[str, Path]]:
    """Yields each argument that could be a path, with each place that it could stand for."""
    words = [
        str(path_of_uri(word))
        if re.match(r"file:(///|//localhost/|/[^/])", word)
        else word.removeprefix("file://")
        for word in dict.fromkeys(call.words)
        if word and not re.search(r"[\n\0]", word) and len(os.path.normpath(word)) < _MAX_PATH_CHARS
    ]
    own = root.joinpath(*call.folders[:1])
    starts = [root, *filter(os.path.isdir, (own / native(name) for name in call.folders))]
    # One argument may name a folder, and another a file in it.
    given = list(filter(os.path.isdir, (own / native(word) for word in words if len(words) <= 8)))
    for word, start in itertools.product(words, dict.fromkeys(starts + given)):
        yield word, start / os.path.expanduser(native(word))
