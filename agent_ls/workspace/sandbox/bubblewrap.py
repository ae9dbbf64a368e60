"""Confines commands on Linux."""

import contextlib
import os
import socket
from collections.abc import Collection, Iterator
from pathlib import Path

from agent_ls.util.system import is_within
from agent_ls.workspace.sandbox.backend import Layout
from agent_ls.workspace.sandbox.namespace import NetworkNamespace, listening_in
from agent_ls.workspace.sandbox.unix_sockets import machine_sockets

_TMP, _RUN = Path("/tmp"), Path("/run")
_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts"),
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

    def launcher(self, layout: Layout, machine_ports: Collection[int]) -> list[str]:
        mounts = [str(word) for mount in _mounts(layout) for word in mount]
        options = [*_ISOLATION, *mounts, "--chdir", str(layout.cwd)]
        return [*self._network.entering(self._nsenter), self._bwrap, *options, "--"]

    def variables(self, layout: Layout) -> dict[str, str]:
        # Root's tar gives files to other users, and the sandbox has none.
        as_root = {"TAR_OPTIONS": "--no-same-owner"} if os.geteuid() == 0 else {}
        return dict.fromkeys(("TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR"), str(_TMP)) | as_root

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


def _mounts(layout: Layout) -> Iterator[tuple[str | Path, ...]]:
    """Yields bubblewrap's mount options, in an order in which a deeper path covers its parent."""
    yield "--ro-bind", "/", "/"
    # The kernel refuses to rename a folder that is a mount point anywhere, even under another
    # mount. A visible one would also make every rename into the folder fail with EXDEV.
    yield from (("--ro-bind", folder, folder) for folder in layout.pinned())
    yield "--dev", "/dev", "--proc", "/proc", "--tmpfs", _RUN, "--bind", layout.temporary, _TMP
    kept = _kept_in_private_folders(layout)
    in_view = [*kept, *layout.writable]

    def is_in_view(path: Path) -> bool:
        is_private = any(is_within(path, private) for private in (_TMP, _RUN))
        return not is_private or any(is_within(path, folder) for folder in in_view)

    skipped = ("/proc/", "/sys/", "/dev/", *(() if kept else ("/tmp/", "/run/")))
    sockets = [path for path in machine_sockets(skipped) if not layout.hider_of(path)]
    hidden = [path for path in (*layout.hidden, *sockets) if is_in_view(path)]
    emptied = [path for path in hidden if path.is_dir() and path not in layout.stand_ins]
    by_path: dict[Path, tuple[str | Path, ...]] = {
        **{path: ("--ro-bind-try", path, path) for path in (*kept, *layout.readable)},
        **{path: ("--bind", path, path) for path in layout.writable},
        **{path: ("--ro-bind", path, path) for path in layout.read_only},
        # A device cannot be opened on these mounts, and programs that load a file such as .env
        # skip what is no regular file.
        **{path: ("--ro-bind", layout.stand_ins.get(path, os.devnull), path) for path in hidden},
        **{path: ("--tmpfs", path) for path in emptied},
    }
    yield from (by_path[path] for path in sorted(by_path, key=lambda path: len(path.parts)))
    yield from (("--remount-ro", path) for path in (*emptied, _RUN))


def _kept_in_private_folders(layout: Layout) -> set[Path]:
    """Returns what stays in view of the machine's /tmp and /run.

    In /tmp that is the whole entry around a path, or writes beside a project there would vanish.
    """
    kept: set[Path] = set()
    for path in (*layout.writable, *layout.readable, *layout.needed):
        if is_within(path.parent, _TMP):
            kept.add(Path(*path.parts[:3]))
        elif is_within(path.parent, _RUN):
            kept.add(path)
    return kept
