"""The mounts that give one command its layout on Linux, and their upkeep while it runs."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from agent_ls.util.system import is_within
from agent_ls.workspace.sandbox.backend import Layout
from agent_ls.workspace.sandbox.linux.unix_sockets import machine_sockets, mount_points

TMP, RUN = Path("/tmp"), Path("/run")
_REMOUNT = Path(__file__).with_name("remount.py")
_Option = tuple[str | Path, ...]


class Mounts:
    """Turns one command's layout into mounts, and keeps them in place. Its methods block."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._kept = layout, _kept_in_private_folders(layout)
        self._init: int | None = None

    def options(self) -> Iterator[_Option]:
        """Yields bubblewrap's options, in an order in which a deeper path covers its parent."""
        layout, closing = self._layout, self._closing()
        yield "--ro-bind", "/", "/"
        # The kernel refuses to rename a folder that is a mount point anywhere, even under another
        # mount. A visible one would also make every rename into the folder fail with EXDEV.
        yield from (("--ro-bind", folder, folder) for folder in layout.pinned())
        yield "--dev", "/dev", "--proc", "/proc", "--tmpfs", RUN, "--bind", layout.temporary, TMP
        by_path: dict[Path, _Option] = {
            **{path: ("--ro-bind-try", path, path) for path in (*self._kept, *layout.readable)},
            **{path: ("--bind", path, path) for path in layout.writable},
            **{p: ("--ro-bind", s, p) if s else ("--tmpfs", p) for p, s in closing.items()},
        }
        yield from (by_path[path] for path in sorted(by_path, key=lambda path: len(path.parts)))
        emptied = (path for path, source in closing.items() if not source)
        yield from (("--remount-ro", path) for path in emptied)

    def keep_closed(self, leader: int) -> Path | None:
        """Closes new sockets, and files that lost their mounts by being replaced from outside.

        Returns a path for whose sake the command must end: one that cannot be closed, or a hidden
        one in the project, which a file watcher may have read already.
        """
        if not (mounted := self._mount_points(leader)):
            return None
        lost = {p: s for p, s in self._closing().items() if p not in mounted and os.path.exists(p)}
        layout = self._layout
        if watched := next(
            (p for p in lost if p in layout.hidden and layout.may_write(p.parent)), None
        ):
            return watched
        pairs = (word for path, source in lost.items() for word in (source, path))
        argv = [sys.executable, "-I", "-S", _REMOUNT, str(self._init), *pairs]
        has_failed = lost and subprocess.run(argv, capture_output=True, cwd="/").returncode
        # A socket may have gone meanwhile, and so may the command.
        is_open = has_failed and self._mount_points(leader)
        return next((path for path in lost if os.path.exists(path)), None) if is_open else None

    def _closing(self) -> dict[Path, Path | str]:
        """Returns what to mount on each closed path. An empty text stands for an empty folder."""
        layout, in_view = self._layout, [*self._kept, *self._layout.writable]

        def is_in_view(path: Path) -> bool:
            is_private = any(is_within(path, private) for private in (TMP, RUN))
            return not is_private or any(is_within(path, folder) for folder in in_view)

        skipped = ("/proc/", "/sys/", "/dev/", *(() if self._kept else ("/tmp/", "/run/")))
        sockets = (path for path in machine_sockets(skipped) if not layout.hider_of(path))
        # A device cannot be opened on these mounts, so reading one is "Permission denied".
        return {path: path for path in layout.read_only} | {
            path: layout.stand_ins.get(path, "" if os.path.isdir(path) else os.devnull)
            for path in filter(is_in_view, (*layout.hidden, *sockets))
            if _is_reachable(path)
        }

    def _mount_points(self, leader: int) -> set[Path]:
        """Returns the command's mount points, or none if it is not yet or no longer running."""
        import psutil

        with contextlib.suppress(OSError, psutil.Error):
            if not self._init:
                # Bubblewrap's first process inside starts the command once it has made the mounts.
                started = (p for p in psutil.Process(leader).children() if p.children())
                self._init = next((process.pid for process in started), None)
            return set(map(Path, mount_points(self._init))) if self._init else set()
        return set()


def _is_reachable(path: Path) -> bool:
    """Returns false if root finds the path only by the rights that it lacks in the sandbox."""
    if os.geteuid() != 0:
        return True
    groups = {os.getegid(), *os.getgroups()}
    with contextlib.suppress(OSError):
        return all(
            status.st_uid == 0 or status.st_mode & (0o010 if status.st_gid in groups else 0o001)
            for status in map(os.stat, path.parents)
        )
    return False


def _kept_in_private_folders(layout: Layout) -> set[Path]:
    """Returns what stays in view of the machine's /tmp and /run.

    In /tmp that is the whole entry around a path, or writes beside a project there would vanish.
    """
    kept: set[Path] = set()
    for path in (*layout.writable, *layout.readable, *layout.needed):
        if is_within(path.parent, TMP):
            kept.add(Path(*path.parts[:3]))
        elif is_within(path.parent, RUN):
            kept.add(path)
    return kept
