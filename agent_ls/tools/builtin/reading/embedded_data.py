"""Leaves embedded base64 out of what the model reads, and keeps it whole when the model edits.

That is the data of a data URI in any file, and the images in a notebook's outputs.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from agent_ls.tools.base import ToolError
from agent_ls.workspace.read_tracker import Fingerprint

_DIGIT = "[A-Za-z0-9+/]"
# How wrapped data goes on: in a JSON string or a list of them, in an XML attribute, or plainly.
_WRAP = r'(?:\\n(?:",\r?\n {0,80}")?|&#(?:10|x[aA]);|\r?\n[ \t]{0,80}| )'
_IS_LONG = rf"(?={_DIGIT}{{200}}|(?:{_DIGIT}{{60,199}}+{_WRAP}){{2}}{_DIGIT}{{60}})"
# Digits, hexadecimal and DNA are not.
_IS_MIXED = r"(?=[A-Z0-9+/]{0,199}+[a-z])(?=[a-z0-9+/]{0,199}+[A-Z])"
_DATA_URI = rf";base64,{_WRAP}?{_IS_LONG}"
_OTHER_LEADS = {".ipynb": '"', ".svg": r"\n"}
# A checksum on the next line is not more of the data.
_DATA = re.compile(rf"(?:{_DIGIT}++|{_WRAP}(?={_DIGIT}{{60}})(?![0-9a-f]{{60}}))*+={{0,2}}")
# More than the patterns above ever look ahead.
_LOOKAHEAD = 1000
# A search holds up all other threads until it returns.
_CHUNK_CHARS = 250_000
_MARK = re.compile(r"\[base64 #[0-9a-f]{8}: \d+ characters left out\]")
# No text file has a NUL. The line endings keep the numbers of the later lines.
_STAND_IN = re.compile("\0([\U000f0000-\U0010ffff])(?:\r?\n\0\0)*")
_FIRST_STAND_IN = 0xF0000


@dataclass(frozen=True)
class Base64Run:
    """One run of base64."""

    fingerprint: Fingerprint
    newlines: int = 0

    @property
    def mark(self) -> str:
        """What the model reads in its place."""
        data = self.fingerprint
        return f"[base64 #{data.checksum:08x}: {data.length} characters left out]"


def without_data(path: Path, chunks: Iterable[str]) -> Iterator[str | Base64Run]:
    """Yields a text that begins at the start of a line, in pieces, with its base64 left out."""
    lead, data = _lead(path.suffix.lower()), None
    # The line ending before the text can lead to data, and is itself not yielded.
    buffer, at, hidden = "\n", 0, 1
    for chunk in itertools.chain(chunks, [None]):
        buffer, at = buffer[at:] + (chunk or ""), 0
        end = len(buffer) - (0 if chunk is None else _LOOKAHEAD)
        while at < end or (data and chunk is None):
            if data is None:
                found = lead.search(buffer, at)
                if found and found.start() < end:
                    data = Base64Run(Fingerprint())
                stop = found.end() if found and data else end
                yield buffer[at + hidden : stop]
                at, hidden = stop, 0
                continue
            run = match[0] if (match := _DATA.match(buffer, at)) else ""
            is_whole = at + len(run) <= end
            run = run if is_whole else run.rstrip("=")
            data = Base64Run(data.fingerprint.adding(run), data.newlines + run.count("\n"))
            at += len(run)
            if not is_whole:
                break
            yield data
            data = None


@functools.cache
def _lead(suffix: str) -> re.Pattern[str]:
    """Returns the pattern of what comes just before data."""
    other = _OTHER_LEADS.get(suffix)
    return re.compile(f"{_DATA_URI}|{other}{_IS_LONG}{_IS_MIXED}" if other else _DATA_URI)


class EditableText:
    """A file's text with a stand-in for each run of base64, so that no edit can match inside it."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        # Text that only looks like a mark.
        self._literal = set(_MARK.findall(text))
        # Each distinct run's mark and data. Its stand-in holds its place in this list.
        self._runs: list[tuple[str, str]] = []
        self._stand_ins: dict[str, str] = {}
        pieces, offset = [], 0
        chunks = (text[at : at + _CHUNK_CHARS] for at in range(0, len(text), _CHUNK_CHARS))
        for piece in without_data(path, chunks):
            if isinstance(piece, str):
                pieces.append(piece)
                offset += len(piece)
            else:
                end = offset + piece.fingerprint.length
                pieces.append(self._add(piece.mark, text[offset:end]))
                offset = end
        self.text = "".join(pieces) if self._runs else text

    def _add(self, mark: str, data: str) -> str:
        if mark not in self._stand_ins:
            endings = "".join(f"{ending}\0\0" for ending in re.findall(r"\r?\n", data))
            self._stand_ins[mark] = f"\0{chr(_FIRST_STAND_IN + len(self._runs))}{endings}"
            self._runs.append((mark, data))
        return self._stand_ins[mark]

    def with_stand_ins(self, argument: str) -> str:
        """Returns the model's text with stand-ins for its marks. Raises ToolError."""

        def stand_in(match: re.Match[str]) -> str:
            if (mark := match[0]) in self._stand_ins or mark in self._literal:
                return self._stand_ins.get(mark, mark)
            raise ToolError(
                f"{mark} stands for data that this file does not have. Nothing was written. "
                "Read the file again, or copy another file's data with a command."
            )

        return _MARK.sub(stand_in, argument)

    def with_data(self, text: str) -> str:
        """Returns a text with the data back in place of its stand-ins."""
        return self._filled(text, 1)

    def with_marks(self, text: str) -> str:
        """Returns a text with its stand-ins as the model read them."""
        return self._filled(text, 0).replace("\0", "")

    def first_lost(self, text: str) -> str | None:
        """Returns the mark of the first data that a text with stand-ins lacks, or None."""
        if not self._runs:
            return None
        spelled_out = (p.mark for p in without_data(self._path, [text]) if isinstance(p, Base64Run))
        kept = {*_MARK.findall(self.with_marks(text)), *spelled_out}
        return next((mark for mark, _ in self._runs if mark not in kept), None)

    def _filled(self, text: str, field: int) -> str:
        def fill(match: re.Match[str]) -> str:
            index = ord(match[1]) - _FIRST_STAND_IN
            return self._runs[index][field] if index < len(self._runs) else match[0]

        return _STAND_IN.sub(fill, text) if self._runs else text
