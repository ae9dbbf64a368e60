"""Finds the machine's Unix sockets on Linux. A read-only mount does not stop a connection."""

import contextlib
import functools
import os
import re
import stat
from pathlib import Path

# A row of /proc/net/unix with a path. An abstract name starts with @, and is in another network.
_BOUND = re.compile(rb"(?m)^\w+:(?: +\w+){5} +(\d+) ([^@\n].*)$")
_MOUNT_POINT = re.compile(rb"(?m)^(?:\S+ ){4}(\S+)")
# Only the mounts of less than a whole file system. A container gets a socket in that way.
_BIND_MOUNT_POINT = re.compile(rb"(?m)^(?:\S+ ){3}/\S+ (\S+)")


def machine_sockets(skipped: tuple[str, ...]) -> set[Path]:
    """Returns the sockets' real paths, except for those whose path starts as in `skipped`."""
    rows = _BOUND.findall(Path("/proc/net/unix").read_bytes())
    names = {os.fsdecode(name) for _, name in rows if name.startswith(b"/")}
    names |= _located(frozenset(row for row in rows if not row[1].startswith(b"/")))
    names |= mount_points("self", _BIND_MOUNT_POINT)
    sockets = (name for name in names if not name.startswith(skipped) and is_socket(name))
    return {Path(os.path.realpath(name)) for name in sockets}


def mount_points(pid: int | str, row: re.Pattern[bytes] = _MOUNT_POINT) -> set[str]:
    """Returns the mount points that a process sees."""
    escaped = row.findall(Path(f"/proc/{pid}/mountinfo").read_bytes())
    plain = (re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), path) for path in escaped)
    return set(map(os.fsdecode, plain))


@functools.lru_cache(maxsize=1)
def _located(rows: frozenset[tuple[bytes, bytes]]) -> set[str]:
    """Returns the sockets that were bound by a relative name, from each process's folder."""
    folders = set()
    for pid in filter(str.isdecimal, os.listdir("/proc")) if rows else ():
        with contextlib.suppress(OSError):
            folders.add(os.readlink(f"/proc/{pid}/cwd"))
    names = {os.fsdecode(name) for _, name in rows}
    return set(filter(is_socket, (os.path.join(f, name) for f in folders for name in names)))


def is_socket(path: Path | str) -> bool:
    try:
        return stat.S_ISSOCK(os.stat(path).st_mode)
    except OSError:
        return False
