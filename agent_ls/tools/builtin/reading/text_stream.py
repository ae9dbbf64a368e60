"""Reads a text file of any size in chunks, so that a range of it takes little memory."""

import bisect
import codecs
import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO

from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.reading.binary_files import (
    HEAD_BYTES,
    binary_file_error,
    refuse_if_binary,
)
from agent_ls.tools.builtin.reading.text_file import MAX_FILE_BYTES
from agent_ls.util import files
from agent_ls.util.encoding import byte_order_mark
from agent_ls.workspace.read_tracker import Fingerprint
from agent_ls.workspace.workspace import Workspace

# Yields the text from an offset on, each chunk with an offset from which it can be read again.
Chunks = Callable[[int], Iterator[tuple[int, str]]]

CHUNK_SIZE = 256 * 1024
# Past this, counting all the lines is not worth the wait.
MAX_COUNTED_BYTES = 1_000_000_000
_ESCAPED_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


@dataclass
class TextStream:
    """An open file's text as `text_file.load` would give it, with its lines counted."""

    path: Path
    chunks: Chunks
    stop: threading.Event
    # None for a file that is too large to edit.
    fingerprint: Fingerprint | None
    is_garbled: bool = False
    line_count: int = 0
    # False if the file has more lines than `line_count`, or may have.
    is_count_exact: bool = True
    # For each chunk: how many lines end before it, and its offset.
    _marks: list[tuple[int, int]] = field(default_factory=list)

    def count_lines(self, needed: int | None) -> None:
        """Reads through the file. In a huge one, it may stop once it has found line `needed`."""
        ended = 0
        for offset, text in self._checked(0):
            if needed and ended >= needed and offset > MAX_COUNTED_BYTES:
                self.is_count_exact = False
                return
            # A log can have a hole of NULs after a crash, and be text all around it.
            if (self.fingerprint is not None or not self._marks) and "\x00" in text:
                raise binary_file_error(self.path)
            self._marks.append((ended, offset))
            ended += text.count("\n")
            self.line_count = ended + (text[-1] != "\n")
            if self.fingerprint is not None:
                self.fingerprint = self.fingerprint.adding(text)

    def from_line(self, number: int) -> Iterator[str]:
        """Yields the text from the start of this line on."""
        index = bisect.bisect_left(self._marks, (number - 1, 0)) - 1
        ended, offset = self._marks[index] if index >= 0 else (0, 0)
        for _, text in self._checked(offset):
            if to_skip := number - 1 - ended:
                *skipped, text = text.split("\n", to_skip)
                ended += len(skipped)
            if ended == number - 1:
                yield _with_escapes_as_latin_1(text)

    def _checked(self, offset: int) -> Iterator[tuple[int, str]]:
        for chunk in self.chunks(offset):
            if self.stop.is_set():
                raise ToolError("The read was cancelled.")
            if chunk[1]:
                yield chunk


@contextlib.contextmanager
def open_file(path: Path) -> Iterator[BinaryIO | None]:
    """Opens a file, or gives None if there is none. Any failure to read becomes a ToolError."""
    try:
        with contextlib.ExitStack() as stack:
            try:
                file = stack.enter_context(files.open_regular(path))
            except (FileNotFoundError, NotADirectoryError):
                file = None
            yield file
    except IsADirectoryError:
        raise ToolError(f"Cannot read {path}: It is a folder. Use list_directory.") from None
    except OSError as error:
        raise ToolError(f"Cannot read {path}: {error.strerror}.") from None


def text_stream(
    workspace: Workspace,
    path: Path,
    file: BinaryIO | None,
    needed: int | None,
    stop: threading.Event,
) -> TextStream | None:
    """Returns the unsaved buffer's text or else the file's, or None if there is neither.

    `needed` is the first line that will be read, if that is known. Raises ToolError.
    """
    if (unsaved := workspace.buffers.unsaved_text(path)) is not None:
        stream = TextStream(path, partial(_slices, unsaved), stop, Fingerprint())
    elif file:
        stream = _of_file(path, file, stop)
    else:
        return None
    stream.count_lines(needed)
    return stream


def _slices(text: str, offset: int) -> Iterator[tuple[int, str]]:
    return ((at, text[at : at + CHUNK_SIZE]) for at in range(offset, len(text), CHUNK_SIZE))


def _of_file(path: Path, file: BinaryIO, stop: threading.Event) -> TextStream:
    # What is appended from now on is left for the next read. A file in /proc claims to be empty.
    size = os.fstat(file.fileno()).st_size or MAX_FILE_BYTES
    file.seek(0)
    head = file.read(HEAD_BYTES)
    refuse_if_binary(path, head)
    mark, codec = byte_order_mark(head)

    def chunks(codec: str, errors: str, start: int, offset: int) -> Iterator[tuple[int, str]]:
        decoder, position = codecs.getincrementaldecoder(codec)(errors), max(offset, start)
        while True:
            file.seek(position)
            data = file.read(min(CHUNK_SIZE, size - position))
            yield position - len(decoder.getstate()[0]), decoder.decode(data, not data)
            position += len(data)
            if not data:
                return

    lenient = partial(chunks, codec, "surrogateescape" if codec == "utf-8" else "replace")
    if size > MAX_FILE_BYTES:
        # It is never written back, so one invalid byte need not change how the rest is read.
        return TextStream(path, partial(lenient, len(mark)), stop, None)
    try:
        for _ in chunks(codec, "strict", len(mark), 0):
            pass
    except UnicodeDecodeError:
        is_garbled = not all(text.isascii() for _, text in chunks("utf-8", "ignore", 0, 0))
        latin = partial(chunks, "latin-1", "strict", 0)
        return TextStream(path, latin, stop, Fingerprint(), is_garbled)
    return TextStream(path, partial(lenient, len(mark)), stop, Fingerprint())


def _with_escapes_as_latin_1(text: str) -> str:
    has_escapes = not text.isascii() and re.search("[\udc80-\udcff]", text)
    return text.translate(_ESCAPED_AS_LATIN_1) if has_escapes else text
