"""Streams a command's output to the chat, stores it in a file, and tracks what is unread."""

import asyncio
import codecs
import contextlib
from collections.abc import Callable
from pathlib import Path

from agent_ls.util import files, process

MAX_STORED_BYTES = 20_000_000
MAX_STREAMED_CHARS = 200_000
_BATCH_SECONDS = 0.1


class CommandOutput:
    """Collects what one command prints, for as long as the command or its job exists."""

    def __init__(self, file: Path, kept_bytes: int, show: Callable[[str], None] | None) -> None:
        self.file, self.kept_bytes = file, kept_bytes
        self._show = show
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._unshown: list[str] = []
        self._streamed = 0
        self._unread = process.Capture(self.kept_bytes)
        self._unstored = bytearray()
        self._total = 0

    def add(self, data: bytes) -> None:
        """Takes the next piece of output. The chat gets it in batches, and only up to a limit."""
        self._unread.add(data)
        self._store(data)
        if self._show and self._streamed < MAX_STREAMED_CHARS:
            if not self._unshown:
                asyncio.get_running_loop().call_later(_BATCH_SECONDS, self._flush)
            self._unshown.append(self._decoder.decode(data[: MAX_STREAMED_CHARS - self._streamed]))
            self._streamed += len(self._unshown[-1])

    def stop_showing(self) -> None:
        """Shows what is left, and nothing more, because no output may follow a call's result."""
        self._flush()
        self._show = None

    def take_unread(self) -> process.Capture:
        """Returns the output since the last call."""
        unread, self._unread = self._unread, process.Capture(self.kept_bytes)
        return unread

    @property
    def file_note(self) -> str:
        """A sentence that tells the model where the whole output is, or nothing."""
        how_much = (
            "All"
            if self._total <= MAX_STORED_BYTES
            else f"The first {MAX_STORED_BYTES // 10**6} MB"
        )
        return f"[{how_much} of the output is in {self.file}]" if self.file.exists() else ""

    def _flush(self) -> None:
        text, self._unshown = "".join(self._unshown), []
        if self._show and text:
            self._show(text)

    def _store(self, data: bytes) -> None:
        """Appends to the file once the output is too long for a result. Most output never is."""
        self._unstored += data[: max(0, MAX_STORED_BYTES - self._total)]
        self._total += len(data)
        if self._unstored and self._total > self.kept_bytes:
            with contextlib.suppress(OSError):  # On a full disk, the head and tail must do.
                files.make_private_folder(self.file.parent)
                files.append_private(self.file, bytes(self._unstored))
            self._unstored.clear()
