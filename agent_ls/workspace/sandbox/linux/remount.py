"""A process that closes paths again in a running command's mount namespace.

It runs with `python -I -S`, and takes the id of a process in that namespace, then pairs of a
source and a target. An empty source stands for an empty folder.
"""

import ctypes
import fcntl
import os
import sys

_NS_GET_USERNS = 0xB701
_MS_RDONLY, _MS_NOSUID, _MS_NODEV, _MS_NOEXEC, _MS_REMOUNT, _MS_BIND = 1, 2, 4, 8, 32, 4096
_CLOSED = _MS_RDONLY | _MS_NOSUID | _MS_NODEV
_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _close(source: bytes, target: bytes) -> None:
    if not source:
        _check(_libc.mount(b"tmpfs", target, b"tmpfs", _CLOSED, None))
        return
    _check(_libc.mount(source, target, None, _MS_BIND, None))
    # The kernel refuses to drop a flag that the outer mount has.
    flags = _MS_REMOUNT | _MS_BIND | _CLOSED | os.statvfs(target).f_flag & _MS_NOEXEC
    _check(_libc.mount(None, target, None, flags, None))


if __name__ == "__main__":
    pid, *paths = map(os.fsencode, sys.argv[1:])
    mounts = os.open(b"/proc/%b/ns/mnt" % pid, os.O_RDONLY)
    # The command's own user namespace is below the one that owns its mounts.
    _check(_libc.setns(fcntl.ioctl(mounts, _NS_GET_USERNS), 0))
    _check(_libc.setns(mounts, 0))
    for pair in zip(paths[::2], paths[1::2], strict=True):
        _close(*pair)
