"""Converts between a path as the model or the user writes it and an absolute one."""

import os
from pathlib import Path

from agent_ls.util import windows_paths
from agent_ls.util.system import IS_WINDOWS


def native(path: str) -> str:
    """Returns a path that someone wrote, such as Git Bash's `/c/Users`, as this system has it."""
    return windows_paths.plain(path) if IS_WINDOWS else path


def resolve(root: Path, path: str) -> Path:
    """Returns the absolute form of a path argument.

    Hooks, rules and tools all use this, so that they mean the same file.
    """
    return Path(os.path.normpath(root / os.path.expanduser(native(path))))


def show(root: Path, path: Path) -> str:
    """Returns the path relative to the root if it is inside it, and in full if it is not."""
    try:
        return path.relative_to(root).as_posix()
    except ValueError:
        return str(path)
