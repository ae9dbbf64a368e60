"""Confines commands on Linux."""

import contextlib
import os
import socket
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from agent_ls.workspace.sandbox.backend import Launcher, Layout
from agent_ls.workspace.sandbox.mounts import TMP, Mounts
from agent_ls.workspace.sandbox.namespace import NetworkNamespace, listening_in

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc"),
    # Root could otherwise unmount what hides a file.
    *("--cap-drop", "ALL"),
)


class Bubblewrap:
    """The `Backend` for Linux. Each command gets its own mounts and processes, in one network."""

    has_own_loopback = True

    def __init__(self, bwrap: str, nsenter: str) -> None:
        self._bwrap, self._nsenter = bwrap, nsenter
        self._network = NetworkNamespace(bwrap)

    @property
    def is_alive(self) -> bool:
        return self._network.is_alive

    def launcher(
        self, layout: Layout, machine_ports: Collection[int], env: Mapping[str, str]
    ) -> Launcher:
        return _Launcher([*self._network.entering(self._nsenter), self._bwrap], layout, env)

    def new_socket(self, family: socket.AddressFamily) -> socket.socket:
        return self._network.new_socket(family)

    def own_ports(self) -> set[int]:
        return self._network.listening_ports()

    def machine_ports(self) -> set[int]:
        ports: set[int] = set()
        for name in ("tcp", "tcp6"):
            with contextlib.suppress(FileNotFoundError), open(f"/proc/net/{name}", "rb") as table:
                ports |= listening_in(table.fileno())
        return ports

    def close(self) -> None:
        self._network.close()


class _Launcher(Launcher):
    def __init__(self, bwrap: list[str], layout: Layout, env: Mapping[str, str]) -> None:
        self._mounts = Mounts(layout)
        options = [str(word) for option in self._mounts.options() for word in option]
        # LD_LIBRARY_PATH could have bubblewrap itself load a library that a command has written.
        variables = {name: value for name, value in env.items() if not name.startswith("LD_")}
        for name in sorted(env.keys() - variables.keys()):
            options += ["--setenv", name, env[name]]
        variables |= {name: str(TMP) for name in ("TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR")}
        if os.geteuid() == 0:  # Root's tar gives files to other users, and the sandbox has none.
            variables["TAR_OPTIONS"] = "--no-same-owner"
        self._status = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (`close` closes it)
        reporting = ["--json-status-fd", str(self._status.fileno())]
        words = [*bwrap, *_ISOLATION, *options, *reporting, "--chdir", str(layout.cwd), "--"]
        super().__init__(words, variables)
        self.files = [self._status.fileno()]

    def keep_closed(self, pid: int) -> Path | None:
        return self._mounts.keep_closed(pid)

    def has_run_command(self) -> bool:
        return b"exit-code" in os.pread(self._status.fileno(), 4096, 0)

    def close(self) -> None:
        self._status.close()
