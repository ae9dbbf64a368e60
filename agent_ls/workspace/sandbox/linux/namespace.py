"""The network namespace that one chat's commands share on Linux."""

import contextlib
import os
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

from agent_ls.util.system import OWN_PROCESS_GROUP
from agent_ls.workspace.sandbox.backend import SandboxError

_HOLDER = Path(__file__).with_name("namespace_holder.py")
_ANSWER_SECONDS = 20
# A row of /proc/net/tcp in the state LISTEN, with its local port.
_LISTENING = re.compile(rb"(?m)^ *\d+: \w+:(\w{4}) \w+:\w{4} 0A ")


class NetworkNamespace:
    """A network with only a loopback, until `close`. Its methods block, and raise OSError."""

    def __init__(self, bwrap: str) -> None:
        self._lock, self._files = threading.Lock(), list[int]()
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(_ANSWER_SECONDS)
        # With --dev, bubblewrap would nest a second user namespace, which does not own the network.
        options = ["--unshare-user", "--unshare-net", "--cap-drop", "ALL", "--ro-bind", "/", "/"]
        with theirs:
            self._holder = subprocess.Popen(
                [bwrap, *options, sys.executable, "-I", "-S", _HOLDER],
                cwd="/",
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                errors="replace",
                **OWN_PROCESS_GROUP,
            )
        with contextlib.suppress(OSError):
            self._files = socket.recv_fds(self._channel, 1, 4)[1]
        if not self._files:
            raise SandboxError(self.close() or "bubblewrap did not start")

    @property
    def is_alive(self) -> bool:
        return self._holder.poll() is None

    def entering(self, nsenter: str) -> list[str]:
        """Returns the words that run a program in the namespace."""
        # Our own descriptors, since the holder's id could pass to another process.
        user, net = (f"/proc/{os.getpid()}/fd/{file}" for file in self._files[:2])
        return [nsenter, "--preserve-credentials", f"--user={user}", f"--net={net}", "--"]

    def new_socket(self, family: socket.AddressFamily) -> socket.socket:
        with self._lock:
            self._channel.send(bytes([family]))
            made = socket.recv_fds(self._channel, 1, 1)[1]
        if not made:
            raise SandboxError("The sandbox's network gave no socket.")
        return socket.socket(fileno=made[0])

    def listening_ports(self) -> set[int]:
        with self._lock:
            return {port for table in self._files[2:] for port in listening_in(table)}

    def close(self) -> str:
        """Ends the holder, and returns what it wrote to stderr."""
        with self._lock:
            self._channel.close()
            while self._files:
                os.close(self._files.pop())
            self._holder.kill()
            return self._holder.communicate()[1].strip()


def listening_in(table: int) -> set[int]:
    """Returns the listening ports in an open /proc/net/tcp or tcp6."""
    with open(table, "rb", buffering=0, closefd=False) as file:
        file.seek(0)
        return {int(port, 16) for port in _LISTENING.findall(file.readall())}
