"""Streams a command's output to the chat, stores it in a file, and tracks what is unread.

All of them get it as a person would read it: in order, without colours or overwritten frames.
"""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from agent_ls.util import files
from agent_ls.util.process import Capture
from agent_ls.util.screen import Decoder, Screen
from agent_ls.util.text import shared_start

MAX_STORED_BYTES = 20_000_000
_TAIL_CHARS, _TAIL_LINES = 2000, 10
MAX_STREAMED_CHARS = 200_000
MAX_SEARCHED_BYTES = 2_000_000
_BATCH_SECONDS = 0.1
# Each frame is stored in the log, so there are fewer of them.
_FRAME_SECONDS = 0.5
_MAX_FRAME_CHARS = 1000

# Gets text to append, and the frame that the command is redrawing below it.
Show = Callable[[str, str], None]


class _Reader:
    """Hands out a screen's text once, although its last rows are read before they are final."""

    def __init__(self, seen: str = "") -> None:
        # What has been handed out beyond the final text.
        self._seen = seen

    def new_in_final(self, text: str) -> str:
        new = self.new_in_rows(text)
        self._seen = "" if new else self._seen[len(text) :]
        return new

    def new_in_rows(self, text: str) -> str:
        """Returns what follows the text that was seen, or else all from the first changed line."""
        if self._seen.startswith(text):
            return ""
        if text.startswith(self._seen):
            return text[len(self._seen) :]
        lines = text.split("\n")
        changed = lines[shared_start(lines, self._seen.split("\n")) :]
        return ("" if self._seen.endswith("\n") else "\n") + "\n".join(changed)

    def take_rows(self, text: str) -> str:
        if new := self.new_in_rows(text):
            self._seen = text
        return new


class _LiveOutput:
    """Shows what a screen gets from now on, in batches and up to a limit."""

    def __init__(self, screen: Screen, show: Show) -> None:
        self._screen, self._show, self._reader = screen, show, _Reader(screen.text)
        self._unshown, self._frame = "", ""
        self._room = MAX_STREAMED_CHARS
        self._timer: asyncio.TimerHandle | None = None

    def add(self, final: str) -> None:
        if len(self._unshown) < self._room:
            self._unshown += self._reader.new_in_final(final)
            self._timer = self._timer or asyncio.get_running_loop().call_later(
                _FRAME_SECONDS if self._frame else _BATCH_SECONDS, self._flush
            )

    def finish(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._flush()

    def _flush(self) -> None:
        steady, frame = self._screen.split_at_frame()
        text = (self._unshown + self._reader.take_rows(steady))[: self._room]
        if len(text) == self._room:
            frame = ""
        elif len(frame) > _MAX_FRAME_CHARS:
            # Whole lines, since a provider's key that is cut would not be taken out.
            frame = frame[-_MAX_FRAME_CHARS:].partition("\n")[2]
        if text or frame != self._frame:
            self._show(text, frame)
            self._room = max(0, self._room - len(text) - len(frame))
        self._unshown, self._frame, self._timer = "", frame, None


class _Stream:
    """Keeps the head and the tail of stdout or stderr alone, for the hooks that get them apart."""

    def __init__(self, kept_bytes: int) -> None:
        self._screen, self._kept = Screen(), Capture(kept_bytes)

    def add(self, text: str) -> None:
        self._kept.add(self._screen.write(text).encode())

    def finish(self) -> str:
        self._kept.add(self._screen.finish().encode())
        return self._kept.text


class CommandOutput:
    """Collects what one command prints, for as long as the command or its job exists.

    Only one pipe for both streams keeps their exact order, so there are two only with
    `has_streams_apart`. Then the order is that in which the pipes were read.
    """

    def __init__(
        self,
        file: Path,
        kept_bytes: int,
        *,
        has_streams_apart: bool = False,
        is_searchable: bool = False,
    ) -> None:
        self.file, self.kept_bytes, self.has_streams_apart = file, kept_bytes, has_streams_apart
        # Stdout and stderr, if they were kept apart, once the command has ended.
        self.streams: tuple[str, str] | None = None
        self._screen, self._reader = Screen(), _Reader()
        self._live: _LiveOutput | None = None
        self._decoders = Decoder(), Decoder()
        self._streams = _Stream(kept_bytes), _Stream(kept_bytes)
        self._unread = Capture(kept_bytes)
        self._is_searchable, self._unsearched = is_searchable, bytearray()
        self._unstored = bytearray()
        self._total = 0
        self._tail = ""

    @contextlib.contextmanager
    def shown(self, show: Show) -> Iterator[None]:
        """Shows what comes during the block, and nothing later: none may follow a call's result."""
        live = self._live = _LiveOutput(self._screen, show)
        try:
            yield
        finally:
            self._live = None
            live.finish()

    def begin(self) -> None:
        """Drops the few lines that a launch of the sandbox printed before it failed."""
        self._screen.finish()
        self._streams = _Stream(self.kept_bytes), _Stream(self.kept_bytes)

    def add(self, data: bytes) -> None:
        self._draw(0, self._decoders[0].decode(data))

    def add_stderr(self, data: bytes) -> None:
        self._draw(1, self._decoders[1].decode(data))

    def finish(self) -> None:
        """Takes the last rows as final. A child that it left running may still add more."""
        for index, decoder in enumerate(self._decoders):
            self._draw(index, decoder.decode(b"", is_last=True))
        self._keep(self._screen.finish())
        if self.has_streams_apart:
            self.streams = self._streams[0].finish(), self._streams[1].finish()

    def take_unread(self) -> Capture:
        """Returns the output since the last call. A line that was redrawn comes again."""
        unread, self._unread = self._unread, Capture(self.kept_bytes)
        unread.add(self._reader.take_rows(self._screen.text).encode())
        self._unsearched.clear()
        return unread

    @property
    def has_unread(self) -> bool:
        return bool(self._unread.total or self._reader.new_in_rows(self._screen.text))

    def take_unsearched(self) -> str:
        """Returns the unread output, without the lines that were final at the last call."""
        final, self._unsearched = self._unsearched, bytearray()
        return final.decode(errors="replace") + self._reader.new_in_rows(self._screen.text)

    @property
    def last_lines(self) -> str:
        """The last few final lines. None is cut, since half a key would not be redacted."""
        lines = self._tail.rstrip().split("\n")
        return "\n".join(lines[len(self._tail) == _TAIL_CHARS :][-_TAIL_LINES:])

    @property
    def file_note(self) -> str:
        """A sentence that tells the model where the whole output is, or nothing."""
        how_much = "All but the last lines" if self._screen.text else "All"
        if self._total > MAX_STORED_BYTES:
            how_much = f"The first {MAX_STORED_BYTES // 10**6} MB"
        return f"[{how_much} of the output is in {self.file}]" if self.file.exists() else ""

    def _draw(self, stream: int, text: str) -> None:
        if self.has_streams_apart:
            self._streams[stream].add(text)
        self._keep(self._screen.write(text))

    def _keep(self, final: str) -> None:
        self._tail = (self._tail + final[-_TAIL_CHARS:])[-_TAIL_CHARS:]
        unread = self._reader.new_in_final(final).encode()
        self._unread.add(unread)
        if self._is_searchable:
            self._unsearched += unread
            del self._unsearched[:-MAX_SEARCHED_BYTES]
        self._store(final.encode())
        if self._live:
            self._live.add(final)

    def _store(self, data: bytes) -> None:
        """Appends to the file once the output is too long for a result. Most output never is."""
        self._unstored += data[: max(0, MAX_STORED_BYTES - self._total)]
        self._total += len(data)
        if self._unstored and self._total > self.kept_bytes:
            with contextlib.suppress(OSError):  # On a full disk, the head and tail must do.
                files.make_private_folder(self.file.parent)
                files.append_private(self.file, bytes(self._unstored))
            self._unstored.clear()
