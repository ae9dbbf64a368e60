"""What keeps a test of time limits and dying processes from depending on the machine's speed."""

import time

import psutil

from tests.support.client import TIMEOUT_SECONDS
from tests.support.project import is_gone
from tests.support.systems import skip_on_windows

# For a command that must get somewhere before it is timed out: try each until it has got there.
TIME_LIMITS = (0.5, 3, 30)


def ends(pid):
    """Returns whether the process ends. One that was killed stays until it is next scheduled."""
    skip_on_windows("Git Bash's process ids are not the system's")
    try:
        process = psutil.Process(pid)
    except psutil.NoSuchProcess:
        return True
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not is_gone(process) and time.monotonic() < deadline:
        time.sleep(0.01)
    return is_gone(process)
