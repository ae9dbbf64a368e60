"""What tests must do differently on Windows."""

import os
import sys

import pytest

IS_WINDOWS = sys.platform == "win32"
VENV_BIN = "Scripts" if IS_WINDOWS else "bin"
# Without these, a process on Windows cannot open a socket, or find a program or a temporary folder.
_WINDOWS_NEEDS = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP")


def home_variables(home):
    """The variables that make this folder the user's home, and those that any process needs."""
    if not IS_WINDOWS:
        return {"HOME": str(home)}
    return {name: os.environ[name] for name in _WINDOWS_NEEDS if name in os.environ} | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "APPDATA": str(home / "AppData/Roaming"),
        "LOCALAPPDATA": str(home / "AppData/Local"),
    }


def skip_on_windows(reason):
    if IS_WINDOWS:
        pytest.skip(f"not on Windows: {reason}")


def open_terminal():
    """Both ends of a new pseudo-terminal."""
    skip_on_windows("Python has no pseudo-terminals there")
    return os.openpty()
