"""Stands in for ripgrep where that is not installed, with the arguments that search.py passes."""

import argparse
import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from agent_ls.util.encoding import decode_text
from agent_ls.util.files import read_bytes
from agent_ls.workspace.ignores import Ignores

_IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore")
_MAX_FILE_BYTES = 100_000_000


def walk(top: Path) -> Iterator[str]:
    ignores = Ignores()
    for folder in reversed(top.parents):
        is_new_repository = (folder / ".git").exists()
        ignores = (Ignores() if is_new_repository else ignores).adding(str(folder), _IGNORE_FILES)
    start = len(os.path.join(top, ""))
    folders = [(str(top), Ignores() if (top / ".git").exists() else ignores)]
    while folders:
        folder, outer = folders.pop()
        ignores = outer.adding(folder, _IGNORE_FILES)
        with contextlib.suppress(OSError):
            for entry in list(os.scandir(folder)):
                if entry.name == ".git":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    if not ignores.match(f"{entry.path}/"):
                        folders.append((entry.path, ignores))
                elif entry.is_file(follow_symlinks=False) and not ignores.match(entry.path):
                    yield entry.path[start:].replace(os.sep, "/")


def matches(name: str, pattern: re.Pattern[str], max_columns: int) -> Iterator[str]:
    try:
        text = decode_text(read_bytes(Path(name), _MAX_FILE_BYTES)).text.replace("\r\n", "\n")
    except OSError:
        return
    if "\0" not in text and pattern.search(text):
        for number, line in enumerate(text.split("\n"), 1):
            if pattern.search(line):
                yield f"{name}\0{number}:{line[:max_columns]}\n"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--regexp")
    parser.add_argument("--ignore-case", action="store_true")
    parser.add_argument("--max-columns", type=int)
    parser.add_argument("target")
    options, _ = parser.parse_known_args()
    names = walk(Path.cwd()) if options.target == "." else [options.target]
    if options.regexp is None:
        records = (f"{name}\0" for name in names)
    else:
        try:
            pattern = re.compile(options.regexp, re.M | (re.I if options.ignore_case else 0))
        except re.error as error:
            parser.exit(2, f"regex parse error: {error}")
        records = (line for name in names for line in matches(name, pattern, options.max_columns))
    sys.stdout.buffer.writelines(record.encode(errors="replace") for record in records)


if __name__ == "__main__":
    main()
