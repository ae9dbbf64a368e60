"""The many spellings that one path has on Windows. All of this is text, and reads no disk."""

import re
import tempfile
from pathlib import Path

from agent_ls.util import system

# Each comes before a drive's letter: Git Bash's mounts, the device prefixes, and this machine's
# administrative shares.
_DRIVE = re.compile(
    r"(?:/(?:(?:proc/)?cygdrive/)?([a-z])"
    r"|[/\\]{2}[?.][/\\]([a-z]):"
    r"|[/\\]{2}(?:[?.][/\\]UNC[/\\])?(?:localhost|127\.0\.0\.1)[/\\]([a-z])\$)(?:[/\\]+|$)",
    re.IGNORECASE,
)
_DEVICE_SHARE = re.compile(r"[/\\]{2}[?.][/\\]UNC[/\\]", re.IGNORECASE)
_GIT_BASH_FOLDER = re.compile(r"/(tmp|dev|proc|bin|cmd|etc|usr|mingw64|clangarm64)(?=/|$)")
# Windows ignores these at the end of a name. `::$DATA` is the stream with a file's own content.
_IGNORED_ENDING = re.compile(r"(?<=[^/\\:. ])[. ]*(?:::\$DATA)?(?=[/\\]|\Z)", re.IGNORECASE)
_STREAM = re.compile(r"(?<![. ])[. ]*:[^/\\]*")


def with_drive(path: str) -> str:
    r"""Returns the path with its usual start: `/c/Users` and `\\?\C:\Users` become `C:/Users`."""
    if drive := _DRIVE.match(path):
        return f"{drive[drive.lastindex or 0].upper()}:/{path[drive.end() :]}"
    if share := _DEVICE_SHARE.match(path):
        return f"//{path[share.end() :]}"
    if (top := _GIT_BASH_FOLDER.match(path)) and (git := system.git_bash_folder()):
        # Git Bash makes up /dev and /proc. As devices, they count as paths that cannot be checked.
        places = {"tmp": tempfile.gettempdir(), "dev": "//./dev", "proc": "//./proc"}
        return places.get(top[1], str(git / top[1])).replace("\\", "/") + path[top.end() :]
    return path


def plain(path: str) -> str:
    """Returns the usual spelling of the file that the path opens."""
    return _IGNORED_ENDING.sub("", with_drive(path))


def without_streams(path: Path) -> Path:
    """Returns the file that a stream such as `.env:hidden` belongs to."""
    return Path(path.drive + _STREAM.sub("", str(path)[len(path.drive) :]))


def is_device_or_share(path: Path) -> bool:
    """Returns whether the path starts at no drive's letter, and so may lead to any file."""
    return len(path.drive) > len("C:")
