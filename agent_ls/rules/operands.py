"""Finds the files that a command line names."""

import glob
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_ls.rules.shell import CommandLine, Word

_MAX_GLOB_MATCHES = 2000
_MAX_FOLDERS = 16
_CD_COMMANDS = ("cd", "pushd")
_PRINT_ONLY = {"echo", "printf", "tr", "basename", "dirname"}


def arguments(script: CommandLine) -> Iterator[Word]:
    """Yields every word that may name a file to read."""
    yield from script.reads
    for command in script.commands:
        if command[0].text in _PRINT_ONLY:
            continue
        for word in command[1:]:
            yield word
            # As in --file=.env, -f.env, @.env and HEAD:.env.
            if inner := re.fullmatch(r"(?:[^=:]*[=:]@?|-\w*?f|-\w|@)(.+)", word.text):
                yield Word(inner[1], word.is_dynamic, word.is_glob)


def paths(words: Iterable[Word], script: CommandLine, root: Path) -> Iterator[Path]:
    """Yields the paths that the words may stand for, in any folder that the script changes to."""
    folders = working_folders(script, root)
    for word, folder in itertools.product(dict.fromkeys(words), folders):
        for text in _expand_braces(word):
            text = os.path.expanduser(re.sub(r"^(~\+|\$PWD|\$\{PWD\})(?=/)", ".", text))
            yield _resolve_if_missing(folder / text)
            if word.is_glob:
                # Python's glob lacks these two of bash's forms.
                pattern = re.sub(r"\[[^\]]*\[[:=.].*?[:=.]\][^\]]*\]", "?", text).replace(
                    "[^", "[!"
                )
                yield from itertools.islice(_glob_matches(pattern, folder), _MAX_GLOB_MATCHES)


def _resolve_if_missing(path: Path) -> Path:
    """Resolves a path that goes through a missing folder, and returns any other unchanged.

    `new/../.env` names nothing yet, but names `.env` once the command has made `new`.
    """
    needs_resolving = ".." in path.parts and "\0" not in str(path) and not os.path.lexists(path)
    return Path(os.path.realpath(path)) if needs_resolving else path


def _glob_matches(pattern: str, folder: Path) -> Iterator[Path]:
    yield from (folder / match for match in glob.iglob(pattern, root_dir=folder))
    if ".." in (whole := Path(glob.escape(str(folder)), pattern)).parts:
        yield from map(Path, glob.iglob(str(_resolve_if_missing(whole))))


def _expand_braces(word: Word) -> Iterator[str]:
    """Expands the braces in a word: `a.{b,c}` gives `a.b` and `a.c`."""
    pieces = re.split(r"\{([^{}]*,[^{}]*)\}", word.text) if word.is_dynamic else [word.text]
    choices = [piece.split(",") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    return itertools.islice(map("".join, itertools.product(*choices)), _MAX_GLOB_MATCHES)


def moves(script: CommandLine) -> bool:
    """Returns whether the script changes its working folder."""
    return any(command[0].text in _CD_COMMANDS for command in script.commands)


def working_folders(script: CommandLine, root: Path) -> list[Path]:
    """Returns the folders in which the script's commands may run.

    Any `cd` may fail or be skipped, so each is applied to all the folders before it.
    """
    folders = [root]
    for command in script.commands:
        if command[0].text in _CD_COMMANDS and len(command) > 1:
            target = os.path.expanduser(command[-1].text)
            moved = [folder / target for folder in folders]
            folders = list(dict.fromkeys(folders + moved))[-_MAX_FOLDERS:]
    return folders
