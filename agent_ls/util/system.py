"""Everything that differs between Linux, macOS and Windows."""

import asyncio
import contextlib
import functools
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote, urlsplit

IS_WINDOWS = sys.platform == "win32"
PATHS_IGNORE_CASE = sys.platform in ("win32", "darwin")
# Linux refuses to start a process with a variable or argument over 128 KiB, and Windows 32 K.
MAX_VARIABLE_BYTES = 30_000 if IS_WINDOWS else 120_000
# Without this flag, Windows turns each LF that is written into CRLF.
UNTRANSLATED: int = getattr(os, "O_BINARY", 0)
PYTHON_COMMAND = "python" if IS_WINDOWS else "python3"
OS_NAME = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, "Linux")
# A confined command gets its own version of these, and does not see the machine's.
SANDBOX_PRIVATE_FOLDERS = tuple(map(Path, ("/tmp", "/run", "/proc", "/dev")))

_SYSTEM_FOLDER_NAMES = {
    "darwin": {"claude-code": "ClaudeCode", "gemini-cli": "GeminiCli", "codex": "/etc/codex"},
    "win32": {"claude-code": "C:/Program Files/ClaudeCode", "codex": "OpenAI/Codex"},
}

OWN_PROCESS_GROUP: dict[str, Any]
if sys.platform == "win32":
    SYSTEM_SETTINGS_ROOT = Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"))
    OWN_PROCESS_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    SYSTEM_SETTINGS_ROOT = Path(
        "/Library/Application Support" if sys.platform == "darwin" else "/etc"
    )
    # A session of its own also takes the terminal away, so that no prompt can wait on it.
    OWN_PROCESS_GROUP = {"start_new_session": True}


def folder_named_by(variable: str, environ: Mapping[str, str], default: str) -> Path:
    """Returns the folder that an environment variable names, or else the default."""
    return Path(os.path.expanduser(environ.get(variable) or default))


def administered_folder(program: str) -> Path:
    """Returns the folder of a program's system-wide settings, given its name under /etc."""
    return SYSTEM_SETTINGS_ROOT / _SYSTEM_FOLDER_NAMES.get(sys.platform, {}).get(program, program)


@dataclass(frozen=True)
class Shell:
    name: str
    prefix: tuple[str, ...]

    @property
    def is_posix(self) -> bool:
        return self.name != "PowerShell"

    def argv(self, command: str) -> list[str]:
        return [*self.prefix, command]


@functools.cache
def shell() -> Shell:
    """Returns the shell for commands and hooks. It prefers bash, which also runs sh's scripts."""
    if not IS_WINDOWS:
        bash = shutil.which("bash")
        return Shell("bash", (bash, "-c")) if bash else Shell("sh", ("/bin/sh", "-c"))
    # The bash on Windows's PATH is usually WSL's, which sees another file system.
    git = shutil.which("git")
    for folder in Path(git).parents if git else ():
        if (folder / "bin/bash.exe").is_file():
            return Shell("Git Bash", (str(folder / "bin/bash.exe"), "-c"))
    program = shutil.which("pwsh") or "powershell.exe"
    return Shell("PowerShell", (program, "-NoProfile", "-NonInteractive", "-Command"))


def find_program(name: str, path: str, *, not_in: Path) -> str | None:
    """Returns a program on this PATH, passing over a folder in which a command could plant it."""
    folders = (folder for folder in path.split(os.pathsep) if os.path.isabs(folder))
    is_home = is_within(Path.home(), not_in)
    kept = [folder for folder in folders if is_home or not is_within(Path(folder), not_in)]
    return shutil.which(name, path=os.pathsep.join(kept))


def watch_children_cheaply() -> None:
    """Stops Python 3.11 from starting a thread for each child. Later versions need no help."""
    if sys.version_info < (3, 12) and sys.platform == "linux":
        with contextlib.suppress(AttributeError, OSError):  # An old kernel, or a sandbox.
            os.close(os.pidfd_open(os.getpid()))
            watcher = asyncio.PidfdChildWatcher()
            watcher.attach_loop(asyncio.get_running_loop())
            asyncio.set_child_watcher(watcher)


def kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def run_if_we_are_killed(argv: list[str]) -> Callable[[], None]:
    """Starts a shell that runs `argv` if this process dies. Returns the way to call that off.

    It does nothing on Windows.
    """
    if sys.platform == "win32":
        return lambda: None
    read_end, write_end = os.pipe()
    # The pipe closes with no line in it only if we die. The subshell is no child of ours.
    script = 'exec 3<&0; (read -r line <&3 || exec "$@") &'
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **OWN_PROCESS_GROUP}
    subprocess.run(["/bin/sh", "-c", script, "sh", *argv], stdin=read_end, cwd="/", **quiet)
    os.close(read_end)

    def call_off() -> None:
        with contextlib.suppress(OSError):
            os.write(write_end, b"\n")

    return call_off


def on_exit_signal(callback: Callable[[], object]) -> None:
    """Calls back, on the running loop, at Ctrl+C or when the process is asked to end."""
    loop = asyncio.get_running_loop()
    if sys.platform == "win32":
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(callback))
    else:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, callback)


def discard_typed_input() -> None:
    """Drops what was typed ahead, so that it cannot answer a question that was not yet shown."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def has_piped_input() -> bool:
    """Returns whether stdin has data waiting, without reading it. On Windows it is false."""
    if sys.platform != "win32":
        import fcntl
        import termios

        with contextlib.suppress(OSError):
            return not os.isatty(0) and any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    return False


def try_lock(path: Path) -> BinaryIO | None:
    """Locks a file, and returns it open. Closing it unlocks. Returns None if it is locked."""
    file = path.open("r+b")
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        file.close()
        return None
    return file


def copy_owner(original: os.stat_result, path: Path) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(PermissionError):
            os.chown(path, original.st_uid, original.st_gid)


def comparable(path: Path | str) -> str:
    """Returns the path with slashes, in lower case where the file system ignores case."""
    text = str(path).replace(os.sep, "/")
    return text.lower() if PATHS_IGNORE_CASE else text


def is_same_file(one: Path, other: Path) -> bool:
    """Returns whether two paths lead to one file, even if that file does not exist yet."""
    return len({comparable(Path(os.path.realpath(path))) for path in (one, other)}) == 1


def is_within(path: Path, folder: Path) -> bool:
    """Returns whether the path is the folder or inside it. Links are not followed."""
    return f"{comparable(path)}/".startswith(f"{comparable(folder).rstrip('/')}/")


def path_of_uri(uri: str) -> Path:
    parts = urlsplit(uri)
    path = unquote(parts.path)
    if parts.netloc not in ("", "localhost"):
        return Path(f"//{parts.netloc}{path}")
    return Path(path[1:] if IS_WINDOWS and path[2:3] == ":" else path)
