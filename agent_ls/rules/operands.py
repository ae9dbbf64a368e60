"""The files that a command line names."""

import glob
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_ls.rules.shell import CommandLine, Word

_MAX_GLOB_MATCHES = 2000
_MAX_FOLDERS = 16
_MOVES = ("cd", "pushd")
_PRINT_ONLY = {"echo", "printf", "tr", "basename", "dirname"}


def arguments(script: CommandLine) -> Iterator[Word]:
    """Every word that may name a file to read."""
    yield from script.reads
    for command in script.commands:
        for word in command[1:] if command[0].text not in _PRINT_ONLY else ():
            yield word
            # As in --file=.env, -f.env, @.env and HEAD:.env.
            if inner := re.fullmatch(r"(?:[^=:]*[=:]@?|-\w*?f|-\w|@)(.+)", word.text):
                yield Word(inner[1], word.is_dynamic, word.is_glob)


def paths(words: Iterable[Word], script: CommandLine, root: Path) -> Iterator[Path]:
    """What the words may stand for, in any folder that the script moves to."""
    folders = working_folders(script, root)
    for word, folder in itertools.product(dict.fromkeys(words), folders):
        for text in _alternatives(word):
            text = os.path.expanduser(re.sub(r"^(~\+|\$PWD|\$\{PWD\})(?=/)", ".", text))
            yield _reached(folder / text)
            if word.is_glob:
                # Python's glob lacks these two of bash's forms.
                pattern = re.sub(r"\[[^\]]*\[[:=.].*?[:=.]\][^\]]*\]", "?", text).replace(
                    "[^", "[!"
                )
                yield from itertools.islice(_matches(pattern, folder), _MAX_GLOB_MATCHES)


def _reached(path: Path) -> Path:
    """`new/../.env` names nothing now, and names `.env` once the command has made `new`."""
    is_through_a_gap = ".." in path.parts and "\0" not in str(path) and not os.path.lexists(path)
    return Path(os.path.realpath(path)) if is_through_a_gap else path


def _matches(pattern: str, folder: Path) -> Iterator[Path]:
    yield from (folder / match for match in glob.iglob(pattern, root_dir=folder))
    if ".." in (whole := Path(glob.escape(str(folder)), pattern)).parts:
        yield from map(Path, glob.iglob(str(_reached(whole))))


def _alternatives(word: Word) -> Iterator[str]:
    """`a.{b,c}` is `a.b` and `a.c`."""
    pieces = re.split(r"\{([^{}]*,[^{}]*)\}", word.text) if word.is_dynamic else [word.text]
    choices = [piece.split(",") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    return itertools.islice(map("".join, itertools.product(*choices)), _MAX_GLOB_MATCHES)


def moves(script: CommandLine) -> bool:
    return any(command[0].text in _MOVES for command in script.commands)


def working_folders(script: CommandLine, root: Path) -> list[Path]:
    folders = [root]
    for command in script.commands:
        if command[0].text in _MOVES and len(command) > 1:
            target = os.path.expanduser(command[-1].text)
            moved = [folder / target for folder in folders]
            folders = list(dict.fromkeys(folders + moved))[-_MAX_FOLDERS:]
    return folders
