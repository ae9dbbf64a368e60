"""Joins a chat's own loopback to the machine's, one port at a time."""

import asyncio
import contextlib
import errno
import socket
from collections.abc import Callable, Collection
from functools import partial

from agent_ls.workspace.sandbox.backend import Backend
from agent_ls.workspace.sandbox.network.streams import (
    LOOPBACKS,
    Listener,
    Stream,
    bind,
    join,
    stream_of,
)

_NewSocket = Callable[[socket.AddressFamily], socket.socket]


class PortForwarder:
    """Lets the user's browser reach a chat's servers, and commands the machine's allowed ports."""

    def __init__(self, backend: Backend, warn: Callable[[str], None]) -> None:
        self._backend, self._warn = backend, warn
        # The ports of the running commands' proxies, which the machine must not reach.
        self.proxy_ports: set[int] = set()
        # By the port in the sandbox.
        self._published: dict[int, Listener] = {}
        self._allowed: dict[int, Listener] = {}
        self._lock = asyncio.Lock()

    async def allow(self, ports: Collection[int]) -> None:
        """Has exactly these ports in the sandbox lead to the machine's."""
        async with self._lock:
            for port in self._allowed.keys() - ports:
                await self._allowed.pop(port).close()
            for port in set(ports) - self._allowed.keys():
                try:
                    sockets = await asyncio.to_thread(_bind_both, self._backend.new_socket, port)
                except OSError as error:
                    self._warn(f"Commands cannot reach this machine's port {port}: {error}.")
                else:
                    self._allowed[port] = Listener(sockets, partial(_relay, socket.socket, port))

    async def publish(self) -> None:
        """Opens a port on the machine for each new server, and closes those of ended ones."""
        async with self._lock:
            # Also those from before the look, in case a command ends during it.
            ours = {*self.proxy_ports, *self._allowed}
            ports = await asyncio.to_thread(self._backend.own_ports) - ours - self.proxy_ports
            for port in self._published.keys() - ports:
                await self._published.pop(port).close()
            for port in ports - self._published.keys():
                with contextlib.suppress(OSError):  # The next look tries again.
                    relay = partial(_relay, self._backend.new_socket, port)
                    self._published[port] = Listener(self._bind_on_machine(port), relay)

    async def withdraw_ended(self) -> None:
        """Frees the machine's ports at once, in case the next command wants one outside."""
        if self._published:
            await self.publish()

    async def close(self) -> None:
        async with self._lock:
            for listeners in (self._published, self._allowed):
                while listeners:
                    await listeners.popitem()[1].close()

    def _bind_on_machine(self, port: int) -> list[socket.socket]:
        with contextlib.suppress(OSError):
            return _bind_both(socket.socket, port)
        sockets = _bind_both(socket.socket, 0)
        self._warn(
            f"A server in the sandbox listens on port {port}, which is not free on this machine. "
            f"Your browser reaches it at http://localhost:{sockets[0].getsockname()[1]}."
        )
        return sockets


def _bind_both(new_socket: _NewSocket, port: int) -> list[socket.socket]:
    """Binds both loopback addresses, or raises OSError.

    Taking only the free one would catch requests for `localhost` that are meant for another server.
    """
    first = bind(new_socket(socket.AF_INET), port)
    try:
        return [first, bind(new_socket(socket.AF_INET6), first.getsockname()[1])]
    except OSError as error:
        if error.errno != errno.EADDRINUSE:  # There is no IPv6.
            return [first]
        first.close()
        raise


async def _relay(new_socket: _NewSocket, port: int, client: Stream) -> None:
    for family, address in LOOPBACKS.items():
        with contextlib.suppress(OSError), await asyncio.to_thread(new_socket, family) as server:
            server.setblocking(False)
            await asyncio.get_running_loop().sock_connect(server, (address, port))
            await join(client, await stream_of(server.dup()))
            return
