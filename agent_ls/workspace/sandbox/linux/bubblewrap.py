"""Confines commands on Linux."""

import contextlib
import io
import os
import socket
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from agent_ls.workspace.sandbox.backend import Launcher, Layout
from agent_ls.workspace.sandbox.linux.mounts import RUN, TMP, Mounts
from agent_ls.workspace.sandbox.linux.namespace import NetworkNamespace, listening_in

# The pipe makes this mount after all others, and bubblewrap fails without it. So no command runs
# with only some of its mounts.
_LAST = f"{RUN}/agent-ls"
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
        self, lay_out: Callable[[], Layout], ports: Collection[int], env: Mapping[str, str]
    ) -> Launcher:
        return _Launcher([*self._network.entering(self._nsenter), self._bwrap], lay_out, env)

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
    """Gives bubblewrap its mounts through a pipe, so that it starts while they are worked out."""

    def __init__(
        self, bwrap: list[str], lay_out: Callable[[], Layout], env: Mapping[str, str]
    ) -> None:
        self._lay_out, self._mounts = lay_out, None
        # LD_LIBRARY_PATH could have bubblewrap itself load a library that a command has written.
        self._withheld = {name: value for name, value in env.items() if name.startswith("LD_")}
        variables = {name: value for name, value in env.items() if name not in self._withheld}
        variables |= {name: str(TMP) for name in ("TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR")}
        if os.geteuid() == 0:  # Root's tar gives files to other users, and the sandbox has none.
            variables["TAR_OPTIONS"] = "--no-same-owner"
        (reading, writing), status = os.pipe(), os.memfd_create("status")
        self._theirs, self._ours = io.FileIO(reading), io.FileIO(writing, "w")
        self._status = io.FileIO(status)
        options = ["--json-status-fd", str(status), "--args", str(reading)]
        super().__init__([*bwrap, *_ISOLATION, *options, "--remount-ro", _LAST, "--"], variables)
        self.files = [reading, status]

    def finish(self) -> None:
        self._theirs.close()
        with contextlib.suppress(BrokenPipeError), io.BufferedWriter(self._ours) as pipe:
            layout = self._lay_out()
            mounts = Mounts(layout)
            variables = (
                ("--setenv", *pair) for pair in {**self._withheld, **layout.variables}.items()
            )
            last = ("--chdir", layout.cwd, "--tmpfs", _LAST, "--remount-ro", RUN)
            options = (*variables, *mounts.options(), last)
            pipe.write(b"".join(os.fsencode(w) + b"\0" for each in options for w in each))
            self._mounts = mounts

    def keep_closed(self, pid: int) -> Path | None:
        return self._mounts and self._mounts.keep_closed(pid)

    def has_run_command(self) -> bool:
        return b"exit-code" in os.pread(self._status.fileno(), 4096, 0)

    def close(self) -> None:
        for file in (self._theirs, self._ours, self._status):
            file.close()
