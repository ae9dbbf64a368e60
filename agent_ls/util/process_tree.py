"""Finds and ends our descendants, even those that have detached themselves."""

import contextlib
import sys
import time

import psutil

_GRACE_SECONDS = 0.3


def end(marker: str, value: str | None, root: int | None) -> None:
    """Ends `root`, each process whose variable `marker` is `value`, and their descendants.

    If `value` is None, any value counts. They are asked to end first, so that they can remove their
    lock files.
    """
    targets = _find(marker, value, root)
    if not targets:
        return
    for process in targets:
        with contextlib.suppress(psutil.Error):
            process.terminate()
    # Not psutil.wait_procs, which would reap a child that asyncio is waiting for.
    deadline = time.monotonic() + _GRACE_SECONDS
    while any(map(_is_alive, targets)) and time.monotonic() < deadline:
        time.sleep(0.005)
    for process in targets | _find(marker, value, None):
        with contextlib.suppress(psutil.Error):
            process.kill()


def _find(marker: str, value: str | None, root: int | None) -> set[psutil.Process]:
    matches: set[psutil.Process] = set()
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process not in matches and (pid == root or _is_marked(process, marker, value)):
                matches.add(process)
                matches.update(process.children(recursive=True))
    return matches


def _is_marked(process: psutil.Process, marker: str, value: str | None) -> bool:
    mark = process.environ().get(marker)
    return mark is not None and value in (None, mark)


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


if __name__ == "__main__":
    end(sys.argv[1], None, None)
