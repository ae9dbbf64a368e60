"""A process that lives in a chat's network namespace, and makes sockets there for the server.

A socket stays in the namespace in which it was made, whichever process uses it. So the proxy
needs no relay and no path inside the sandbox. This runs with `python -I -S`, and ends when the
server closes its stdin.
"""

import contextlib
import os
import socket


def _serve(server: socket.socket) -> None:
    paths = [f"/proc/self/{name}" for name in ("ns/user", "ns/net", "net/tcp", "net/tcp6")]
    opened = [os.open(path, os.O_RDONLY) for path in paths if os.path.exists(path)]
    socket.send_fds(server, [b"."], opened)
    while family := server.recv(1):
        try:
            with socket.socket(family[0]) as made:
                socket.send_fds(server, [b"."], [made.fileno()])
        except OSError:  # The kernel may have no IPv6.
            server.send(b"!")


if __name__ == "__main__":
    with contextlib.suppress(ConnectionError):
        _serve(socket.socket(fileno=0))
