"""Tracks which files an agent has read, so that it overwrites only text that it has seen."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path

# A line and a column. Lines count from 1, and columns from 0.
Position = tuple[int, int]
Span = tuple[Position, Position]

_SLICE_CHARS = 1_000_000


@dataclass(frozen=True)
class Fingerprint:
    """Tells one text from another. It can be built up from chunks, in any division."""

    length: int = 0
    checksum: int = 0

    def adding(self, text: str) -> "Fingerprint":
        checksum = self.checksum
        for start in range(0, len(text), _SLICE_CHARS):
            data = text[start : start + _SLICE_CHARS].encode(errors="surrogatepass")
            checksum = zlib.crc32(data, checksum)
        return Fingerprint(self.length + len(text), checksum)


class ReadTracker:
    """What one agent has seen of each file. It is cleared when that agent's history is replaced."""

    def __init__(self) -> None:
        # For each file: its text's fingerprint, and the spans of it that the model was not shown.
        self._files: dict[str, tuple[Fingerprint, list[Span]]] = {}
        # The fingerprints of the instructions that the agent was given with tools' results.
        self.instructions: set[int] = set()
        # Hashes of the lines that the agent was shown, each with its number.
        self._numbered: set[int] = set()

    def clear(self) -> None:
        self._files.clear()
        self.instructions.clear()
        self._numbered.clear()

    def mark_known(self, path: Path, text: str) -> None:
        """Records that the agent knows all of this text, as after its own write."""
        self._files[os.path.realpath(path)] = Fingerprint().adding(text), []

    def mark_read(self, path: Path, text: Fingerprint, shown: Span, line_count: int) -> None:
        """Records that the agent was shown this span of a text that has so many lines."""
        key = os.path.realpath(path)
        known, unseen = self._files.get(key, (None, []))
        if known != text:
            unseen = [((1, 0), (line_count + 1, 0))]
        around = (
            span
            for start, end in unseen
            for span in ((start, min(end, shown[0])), (max(start, shown[1]), end))
        )
        self._files[key] = text, [(start, end) for start, end in around if start < end]

    def knows(self, path: Path, text: str) -> bool:
        """Returns whether the agent has seen all of the file with exactly this text."""
        known, unseen = self._files.get(os.path.realpath(path), (None, []))
        return known is not None and not unseen and known == Fingerprint().adding(text)

    def first_unseen(self, path: Path, text: str) -> int | None:
        """Returns the first line that is still to be read, if a part of this text has been."""
        known, unseen = self._files.get(os.path.realpath(path), (None, []))
        return unseen[0][0][0] if unseen and known == Fingerprint().adding(text) else None

    def mark_numbered(self, number: int, line: str) -> None:
        self._numbered.add(hash((number, line.strip())))

    def was_numbered(self, number: int, line: str) -> bool:
        """Returns whether the agent was shown this line under this number, in any file."""
        return hash((number, line.strip())) in self._numbered
