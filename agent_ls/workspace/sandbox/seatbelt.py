"""Confines commands on macOS."""

import contextlib
import re
import socket
import subprocess
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

from agent_ls.workspace.sandbox.backend import Launcher, Layout

SANDBOX_EXEC = "/usr/bin/sandbox-exec"
# User look-ups, logging, preferences, file events and certificate checks. The keychain is not here.
_SERVICES = (
    *("com.apple.system.opendirectoryd.libinfo", "com.apple.system.opendirectoryd.membership"),
    *("com.apple.system.logger", "com.apple.logd", "com.apple.system.notification_center"),
    *("com.apple.cfprefsd.agent", "com.apple.cfprefsd.daemon", "com.apple.bsd.dirhelper"),
    *("com.apple.FSEvents", "com.apple.trustd.agent"),
)
_BASE = (
    "(version 1)",
    "(deny default)",
    "(allow process-exec process-fork sysctl-read ipc-posix-shm ipc-posix-sem pseudo-tty)",
    "(allow signal process-info* (target same-sandbox))",
    *(f'(allow mach-lookup (global-name "{name}"))' for name in _SERVICES),
    "(allow file-read*)",
    '(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|ptmx|ttys[0-9]+|fd/[0-9]+)$"))',
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
)
_LISTENING = re.compile(r"(?m)^tcp\S* +\d+ +\d+ +\S*\.(\d+) +\S+ +LISTEN")


class Seatbelt:
    """The `Backend` for macOS, where commands share the machine's loopback.

    So a command is kept from the ports that were in use on the machine when it started.
    """

    has_own_loopback = False
    is_alive = True

    def __init__(self) -> None:
        self._temporary: Path | None = None

    def launcher(
        self, lay_out: Callable[[], Layout], ports: Collection[int], env: Mapping[str, str]
    ) -> Launcher:
        layout = lay_out()
        self._temporary = layout.temporary
        closed = self.machine_ports() - self.own_ports() - set(ports)
        words = [SANDBOX_EXEC, "-p", "\n".join(profile(layout, closed)), "--"]
        temporary = {name: str(layout.temporary) for name in ("TMPDIR", "TMP", "TEMP")}
        return Launcher(words, {**env, **layout.variables, **temporary})

    def new_socket(self, family: socket.AddressFamily) -> socket.socket:
        return socket.socket(family)

    def own_ports(self) -> set[int]:
        import psutil

        ports: set[int] = set()
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if child.environ().get("TMPDIR") == str(self._temporary):
                    listening = (c for c in child.net_connections("tcp") if c.status == "LISTEN")
                    ports.update(connection.laddr.port for connection in listening)
        return ports

    def machine_ports(self) -> set[int]:
        # psutil needs root to list other users' sockets here.
        table = subprocess.run(["/usr/sbin/netstat", "-anp", "tcp"], capture_output=True, text=True)
        return set(map(int, _LISTENING.findall(table.stdout)))

    def close(self) -> None:
        """Does nothing, since a profile ends with its command."""


def profile(layout: Layout, closed_ports: Collection[int]) -> Iterator[str]:
    """Yields the rules of a Seatbelt profile, in which the last matching rule decides."""
    yield from _BASE
    yield from (
        f'(deny network-outbound (remote ip "localhost:{p}"))' for p in sorted(closed_ports)
    )
    yield "(allow system-socket (socket-domain AF_UNIX))"
    yield f"(allow network-bind network-outbound (subpath {_quoted(layout.temporary)}))"
    # A hidden file's status stays readable, so that Git takes a tracked one for unchanged.
    rules = [
        *((path, "allow file-read-data") for path in layout.readable),
        *((p, "allow file-read-data file-write*") for p in (layout.temporary, *layout.writable)),
        *((path, "deny file-write*") for path in layout.read_only),
        *((path, "deny file-read-data file-write*") for path in layout.hidden),
    ]
    for path, rule in sorted(rules, key=lambda pair: len(pair[0].parts)):
        yield f"({rule} (subpath {_quoted(path)}))"
    for folder in (*layout.writable, *layout.pinned()):
        yield f"(deny file-write-unlink (literal {_quoted(folder)}))"


def _quoted(path: Path) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", str(path)) + '"'
