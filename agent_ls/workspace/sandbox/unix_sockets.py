"""Finds the machine's Unix sockets on Linux. A read-only mount does not stop a connection."""

import contextlib
import functools
import os
import re
import stat
from pathlib import Path

# A row of /proc/net/unix with a path. An abstract name starts with @, and is in another network.
_BOUND = re.compile(rb"(?m)^\w+:(?: +\w+){5} +(\d+) ([^@\n].*)$")
# A row of mountinfo that mounts less than a whole file system, as containers do with a socket.
_BIND_MOUNT = re.compile(rb"(?m)^\d+ \d+ \S+ /\S+ (\S+)")


def machine_sockets(skipped: tuple[str, ...]) -> set[Path]:
    """Returns the sockets' real paths, except for those whose path starts as in `skipped`."""
    rows = _BOUND.findall(Path("/proc/net/unix").read_bytes())
    names = {os.fsdecode(name) for _, name in rows if name.startswith(b"/")}
    names |= _located(frozenset(row for row in rows if not row[1].startswith(b"/")))
    for escaped in _BIND_MOUNT.findall(Path("/proc/self/mountinfo").read_bytes()):
        names.add(os.fsdecode(re.sub(rb"\\(\d{3})", lambda m: bytes([int(m[1], 8)]), escaped)))
    sockets = (name for name in names if not name.startswith(skipped) and _is_socket(name))
    return {Path(os.path.realpath(name)) for name in sockets}


@functools.lru_cache(maxsize=1)
def _located(rows: frozenset[tuple[bytes, bytes]]) -> set[str]:
    """Returns the sockets that were bound by a relative name, from each process's folder."""
    folders = set()
    for pid in filter(str.isdecimal, os.listdir("/proc")) if rows else ():
        with contextlib.suppress(OSError):
            folders.add(os.readlink(f"/proc/{pid}/cwd"))
    names = {os.fsdecode(name) for _, name in rows}
    return set(filter(_is_socket, (os.path.join(f, name) for f in folders for name in names)))


def _is_socket(path: str) -> bool:
    try:
        return stat.S_ISSOCK(os.stat(path).st_mode)
    except OSError:
        return False
