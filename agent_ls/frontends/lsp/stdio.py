"""Reads and writes LSP frames on stdin and stdout, off the event loop."""

import asyncio
import contextlib
import json
import os
import queue
import sys
import threading
from dataclasses import dataclass
from typing import Any, BinaryIO

MAX_MESSAGE_BYTES = 64_000_000
_MAX_HEADER_BYTES = 4096
_DRAIN_SECONDS = 2


@dataclass(frozen=True)
class BadFrame:
    """A message that could not be read. It goes in the inbox, so that it gets an error reply."""

    problem: str
    # Its request's id, if that could be made out.
    id: Any = None


def claim() -> tuple[BinaryIO, BinaryIO]:
    """Takes stdin and stdout for the protocol, and returns them.

    From then on, descriptor 0 is empty and descriptor 1 is stderr, so that no child process or
    stray print can corrupt the protocol.
    """
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as devnull:
        os.dup2(devnull.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return incoming, outgoing


class Writer:
    """Writes the server's output on a thread, for the life of the process.

    A client that is not reading thus cannot freeze the event loop.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._queue: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._pump, args=(stream,), daemon=True)
        self._thread.start()

    def write(self, data: bytes) -> None:
        self._queue.put(data)

    def close(self) -> None:
        """Waits briefly for the queued output to be written, and ends the thread."""
        self._queue.put(None)
        self._thread.join(_DRAIN_SECONDS)

    def _pump(self, stream: BinaryIO) -> None:
        with contextlib.suppress(OSError):  # The client has gone. Its end of stdin will say so.
            while True:
                # All that waits goes in one write. A busy event loop seldom lets this thread run,
                # so with a write for each message it would fall ever further behind.
                batch = [
                    self._queue.get(),
                    *(self._queue.get() for _ in range(self._queue.qsize())),
                ]
                stream.write(b"".join(filter(None, batch)))
                stream.flush()
                if None in batch:
                    return


def read_into(inbox: "asyncio.Queue[Any]", stream: BinaryIO) -> None:
    """Starts a thread that puts each message or BadFrame in the inbox, and None at the end."""
    loop = asyncio.get_running_loop()

    def pump() -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            with contextlib.suppress(OSError):
                while (length := _read_content_length(stream)) is not None:
                    loop.call_soon_threadsafe(inbox.put_nowait, _read_body(stream, length))
            loop.call_soon_threadsafe(inbox.put_nowait, None)

    threading.Thread(target=pump, daemon=True).start()


def _read_content_length(stream: BinaryIO) -> int | None:
    """Reads a frame's headers, and returns its body's length, or None at the end of the input."""
    length = None
    while line := stream.readline(_MAX_HEADER_BYTES):
        # After stray bytes, the next header can start in the middle of a line.
        _, header, value = line.lower().rpartition(b"content-length:")
        if header and value.strip().isdigit():
            length = int(value)
        elif length is not None and not line.strip():
            return length
    return None


def _read_body(stream: BinaryIO, length: int) -> Any:
    """Reads a frame's body, and returns its JSON object or a BadFrame."""
    if length > MAX_MESSAGE_BYTES:
        return BadFrame(
            f"A message may hold {MAX_MESSAGE_BYTES // 10**6} MB.", _skip_body(stream, length)
        )
    try:
        message = json.loads(stream.read(length))
    except (ValueError, RecursionError):
        return BadFrame("The message is not valid JSON.")
    return message if isinstance(message, dict) else BadFrame("A message must be a JSON object.")


def _skip_body(stream: BinaryIO, length: int) -> Any:
    """Discards a body, and returns the id at its start, so that its sender can get a reply."""
    head = stream.read(200)
    length -= len(head)
    while length > 0 and (chunk := stream.read(min(length, 1 << 20))):
        length -= len(chunk)
    after_id = head.partition(b'"params"')[0].partition(b'"id"')[2].lstrip(b" :")
    with contextlib.suppress(ValueError):
        return json.JSONDecoder().raw_decode(after_id.decode(errors="replace"))[0]
    return None
