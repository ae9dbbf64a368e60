"""Accepts TCP connections, and copies bytes between two of them."""

import asyncio
import contextlib
import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from agent_ls.util.system import free_descriptors

CHUNK_BYTES = 65_536
MAX_CONNECTIONS = 200
LOOPBACKS = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}


@dataclass(frozen=True)
class Stream:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def send(self, data: bytes) -> None:
        self.writer.write(data)
        await self.writer.drain()

    def close(self) -> None:
        self.writer.close()


class Listener:
    """Listens on bound sockets until `close`, which also ends their connections."""

    def __init__(
        self, sockets: Sequence[socket.socket], serve: Callable[[Stream], Awaitable[None]]
    ) -> None:
        self.port: int = sockets[0].getsockname()[1]
        self._sockets, self._serve = sockets, serve
        # Each takes two of our file descriptors, and half of those are left for other work.
        self._room = asyncio.Semaphore(max(1, int(min(MAX_CONNECTIONS, free_descriptors() / 4))))
        self._tasks: set[asyncio.Task[None]] = set()
        for listening in sockets:
            listening.setblocking(False)
            listening.listen(socket.SOMAXCONN)
            self._start(self._accept(listening))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for listening in self._sockets:
            listening.close()

    def _start(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _accept(self, listening: socket.socket) -> None:
        while True:
            await self._room.acquire()
            try:
                accepted, _ = await asyncio.get_running_loop().sock_accept(listening)
                self._start(self._serve_one(await stream_of(accepted)))
            except OSError:  # Most likely we are out of descriptors, until a connection ends.
                self._room.release()
                await asyncio.sleep(0.1)

    async def _serve_one(self, client: Stream) -> None:
        try:
            with contextlib.suppress(OSError), contextlib.closing(client):
                await self._serve(client)
        finally:
            self._room.release()


def bind(listening: socket.socket, port: int) -> socket.socket:
    """Binds a new socket to its loopback address. If that fails, it closes it and raises."""
    try:
        listening.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listening.bind((LOOPBACKS[listening.family], port))
    except OSError:
        listening.close()
        raise
    return listening


async def stream_of(connected: socket.socket) -> Stream:
    return Stream(*await asyncio.open_connection(sock=connected))


async def join(one: Stream, other: Stream) -> None:
    """Copies both ways until both sides have finished, or either breaks. Then it closes `other`."""

    async def copy(source: Stream, target: Stream) -> None:
        try:
            while data := await source.reader.read(CHUNK_BYTES):
                await target.send(data)
            if target.writer.can_write_eof():
                target.writer.write_eof()
            else:
                target.close()
        except OSError:
            source.close()
            target.close()

    with contextlib.closing(other):
        await asyncio.gather(copy(one, other), copy(other, one))
