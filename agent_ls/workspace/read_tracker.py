"""Which files one agent knows, as they now are."""

import os
from pathlib import Path


class ReadTracker:
    def __init__(self) -> None:
        # For each file: the hash of its text, and the lines of it that the model was not shown.
        self._files: dict[str, tuple[int, set[int]]] = {}
        # Those whose instructions it has been given.
        self.folders: set[Path] = set()

    def clear(self) -> None:
        self._files.clear()
        self.folders.clear()

    def mark_known(self, path: Path, text: str) -> None:
        self._files[os.path.realpath(path)] = hash(text), set()

    def mark_read(self, path: Path, text: str, lines: range, total: int) -> None:
        key = os.path.realpath(path)
        known, unseen = self._files.get(key, (None, set()))
        self._files[key] = (
            hash(text),
            (unseen if known == hash(text) else set(range(total))) - {*lines},
        )

    def knows(self, path: Path, text: str) -> bool:
        return self._files.get(os.path.realpath(path)) == (hash(text), set())
