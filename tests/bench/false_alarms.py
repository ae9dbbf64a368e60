"""Lists what masking would find in some folders, so that its false alarms can be counted.

    python -m tests.bench.false_alarms FOLDER...

It looks for shapes in every text file, and for values in the `.env*` files. It prints the values.
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from agent_ls.masking.detection.files import SecretFiles
from agent_ls.masking.detection.shapes import find_shapes
from agent_ls.util.encoding import decode_text
from agent_ls.util.files import read_bytes
from agent_ls.util.text import counted
from agent_ls.workspace.workspace import Workspace

MAX_BYTES = 20_000_000


def text_files(folder: Path) -> Iterator[tuple[Path, str]]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {".git", "node_modules", ".venv"})
        for path in (Path(parent, name) for name in sorted(set(names) - {".git"})):
            try:
                text = decode_text(read_bytes(path, MAX_BYTES)).text
            except OSError as error:
                print(f"Skipped {path}: {error.strerror}")
                continue
            if "\0" not in text:
                yield path, text


def report(folder: Path) -> None:
    secrets, warnings = SecretFiles().scan(Workspace(folder), [".env*"])
    finds = {secret.value: f"{secret.kind} {secret.source}" for secret in secrets}
    files = lines = 0
    for path, text in text_files(folder):
        files += 1
        lines += len(text.splitlines())
        for secret in find_shapes(text):
            finds.setdefault(secret.value, f"{secret.kind} in {path.relative_to(folder)}")
    print(f"{folder}: {files:,} files, {lines:,} lines, {counted(len(finds), 'distinct find')}")
    for value, where in finds.items():
        print(f"  {where}: {value[:70]!r}")
    for warning in warnings:
        print(f"  {warning}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Lists what masking would find in some folders.")
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    for folder in parser.parse_args().folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder.")
        report(folder.resolve())


if __name__ == "__main__":
    main()
