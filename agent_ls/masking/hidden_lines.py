"""Tracks the lines that hooks rewrote for the model, which no placeholder can bring back."""

import os
from collections.abc import Iterable
from pathlib import Path


class HiddenLines:
    """The lines that hooks have rewritten in one session. It is a part of its `Masks`."""

    def __init__(self) -> None:
        # Hashes, so that secrets are not kept a second time.
        self._hidden: set[int] = set()
        # For each file: the hashes of its excerpts, with their lines' numbers.
        self._excerpts: dict[str, dict[int, int]] = {}

    def record(self, real: Iterable[str], shown: Iterable[str]) -> None:
        """Remembers each line of the `real` texts that is missing from the `shown` ones."""
        self._hidden |= _hashes(real) - _hashes(shown)

    def note_excerpt(self, path: Path, number: int, text: str) -> None:
        """Remembers that a read gave this text for a line, of which it is only a part.

        No line of the file equals it, so if a hook masks it, the whole file is protected.
        """
        self._excerpts.setdefault(os.path.realpath(path), {})[hash(text.strip())] = number

    @property
    def are_in_use(self) -> bool:
        return bool(self._hidden)

    def hides(self, line: str) -> bool:
        return hash(line.strip()) in self._hidden

    def masked_excerpt(self, path: Path) -> int | None:
        """Returns the number of a line of the file that was masked in an excerpt, or None."""
        excerpts = self._excerpts.get(os.path.realpath(path), {}).copy()
        return next((number for key, number in excerpts.items() if key in self._hidden), None)

    def first_lost(self, old: str, new: str, path: Path | None = None) -> int | None:
        """Returns the number of the first masked line of `old` that `new` lacks, or None."""
        if path and old and (number := self.masked_excerpt(path)):
            return number
        lost = (_hashes([old]) & self._hidden) - _hashes([new]) if self._hidden else None
        lines = enumerate(old.split("\n"), 1) if lost else ()
        return next((number for number, line in lines if lost and hash(line.strip()) in lost), None)


def _hashes(texts: Iterable[str]) -> set[int]:
    return {hash(bare) for text in texts for line in text.split("\n") if (bare := line.strip())}
