"""Everything that differs between Linux, macOS and Windows."""

import asyncio
import contextlib
import functools
import math
import os
import shutil
import signal
import subprocess
import sys
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote, urlsplit

IS_WINDOWS = sys.platform == "win32"
IS_MACOS = sys.platform == "darwin"
PATHS_IGNORE_CASE = IS_WINDOWS or IS_MACOS
# Linux refuses to start a process with a variable or argument over 128 KiB, and Windows 32 K.
MAX_VARIABLE_BYTES = 30_000 if IS_WINDOWS else 120_000
# Without this flag, Windows turns each LF that is written into CRLF.
UNTRANSLATED: int = getattr(os, "O_BINARY", 0)
PYTHON_COMMAND = "python" if IS_WINDOWS else "python3"
# Python reads and writes a pipe in the locale's encoding, which on Windows is not UTF-8.
_PYTHON_UTF8_PIPES = {"PYTHONIOENCODING": "utf-8:surrogateescape"}
# A hook's pipes are UTF-8 everywhere, and so is the transcript that it may open.
HOOK_ENCODING = _PYTHON_UTF8_PIPES | ({"PYTHONUTF8": "1"} if IS_WINDOWS else {})
HAS_OWN_POWERSHELL = IS_WINDOWS
OS_NAME = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, "Linux")
# A confined command gets its own version of these, and does not see the machine's.
SANDBOX_PRIVATE_FOLDERS = tuple(map(Path, ("/tmp", "/run", "/proc", "/dev")))

_MACOS_DATA_VOLUME = "/system/volumes/data"
_SYSTEM_FOLDER_NAMES = {
    "darwin": {"claude-code": "ClaudeCode", "gemini-cli": "GeminiCli", "codex": "/etc/codex"},
    "win32": {"claude-code": "C:/Program Files/ClaudeCode", "codex": "OpenAI/Codex"},
}

# PowerShell uses the console's code page. Without a console, setting that fails.
_POWERSHELL_START = (
    "$OutputEncoding = New-Object Text.UTF8Encoding; "
    "try { [Console]::InputEncoding = [Console]::OutputEncoding = $OutputEncoding } catch {}; "
)
# By itself, PowerShell exits with 1 after any failure, so a hook's 2 would not block.
_POWERSHELL_END = "\nif ($LASTEXITCODE) { exit $LASTEXITCODE } elseif (-not $?) { exit 1 }"

OWN_PROCESS_GROUP: dict[str, Any]
if sys.platform == "win32":
    SYSTEM_SETTINGS_ROOT = Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"))
    # With a hidden console of its own, a child cannot change the code page of the user's.
    OWN_PROCESS_GROUP = {
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    }
else:
    SYSTEM_SETTINGS_ROOT = Path(
        "/Library/Application Support" if sys.platform == "darwin" else "/etc"
    )
    # A session of its own also takes the terminal away, so that no prompt can wait on it.
    OWN_PROCESS_GROUP = {"start_new_session": True}


def child_defaults() -> dict[str, str]:
    """Returns the variables that a child process gets, unless the user has set them."""
    return _PYTHON_UTF8_PIPES if IS_WINDOWS else {}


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
        line = command if self.is_posix else _POWERSHELL_START + command + _POWERSHELL_END
        return [*self.prefix, line]


@functools.cache
def shell() -> Shell:
    """Returns the shell for commands and hooks. It prefers bash, which also runs sh's scripts."""
    if not IS_WINDOWS:
        bash = shutil.which("bash")
        return Shell("bash", (bash, "-c")) if bash else Shell("sh", ("/bin/sh", "-c"))
    # The bash on Windows's PATH is usually WSL's, which sees another file system.
    folder = git_bash_folder()
    return Shell("Git Bash", (str(folder / "bin/bash.exe"), "-c")) if folder else _powershell()


def hook_shell(*, prefers_powershell: bool) -> Shell:
    """Returns the shell for a hook. The preference counts only on Windows."""
    return _powershell() if prefers_powershell and HAS_OWN_POWERSHELL else shell()


@functools.cache
def _powershell() -> Shell:
    path = os.environ.get("PATH", "")
    program = which("pwsh", path) or which("powershell", path) or "powershell.exe"
    return Shell("PowerShell", (program, "-NoProfile", "-NonInteractive", "-Command"))


@functools.cache
def git_bash_folder() -> Path | None:
    """Returns where Git for Windows is installed, which is the folder that Git Bash calls `/`."""
    git = which("git", os.environ.get("PATH", ""))
    folders = Path(git).parents if git else ()
    return next((folder for folder in folders if (folder / "bin/bash.exe").is_file()), None)


def which(name: str, path: str) -> str | None:
    """Returns a program on this PATH.

    On Windows, `shutil.which` would try the current folder first, which may be a project's.
    """
    if not IS_WINDOWS:
        return shutil.which(name, path=path)
    programs = (Path(folder, f"{name}.exe") for folder in path.split(os.pathsep))
    return next((str(p) for p in programs if p.is_absolute() and os.path.isfile(p)), None)


def find_program(name: str, path: str, *, not_in: Path) -> str | None:
    """Returns a program on this PATH, passing over a folder in which a command could plant it."""
    folders = (folder for folder in path.split(os.pathsep) if os.path.isabs(folder))
    is_home = is_within(Path.home(), not_in)
    kept = [folder for folder in folders if is_home or not is_within(Path(folder), not_in)]
    return which(name, os.pathsep.join(kept))


def watch_children_cheaply() -> None:
    """Stops Python 3.11 from starting a thread for each child. Later versions need no help."""
    if sys.version_info < (3, 12) and sys.platform == "linux":
        with contextlib.suppress(AttributeError, OSError):  # An old kernel, or a sandbox.
            os.close(os.pidfd_open(os.getpid()))
            watcher = asyncio.PidfdChildWatcher()
            watcher.attach_loop(asyncio.get_running_loop())
            asyncio.set_child_watcher(watcher)


def free_descriptors() -> float:
    """Returns how many more files this process may open. Windows has no such limit on pipes.

    We never raise the limit, because children would inherit that, and some programs fail with it.
    """
    if sys.platform == "win32":
        return math.inf
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    try:
        return math.inf if limit == resource.RLIM_INFINITY else limit - len(os.listdir("/dev/fd"))
    except OSError:  # None is free for the listing, or there is no such folder.
        return 0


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


def can_plain_user_replace(path: Path) -> bool:
    """Returns whether somebody other than an administrator can change or remove the file.

    On Windows the answer is no, since Python does not read its access lists.
    """
    if sys.platform == "win32":
        return False
    try:
        statuses = [each.stat() for each in (path, path.parent)]
    except OSError:
        return False
    return any(s.st_uid != 0 or s.st_mode & (0o022 if s.st_gid else 0o002) for s in statuses)


def comparable(path: Path | str) -> str:
    """Returns the path with slashes, and without the differences that the file system ignores."""
    text = str(path).replace(os.sep, "/")
    # On macOS, the top folders are also found in this one, by links that realpath does not see.
    if IS_MACOS and text.lower().startswith(f"{_MACOS_DATA_VOLUME}/"):
        text = text[len(_MACOS_DATA_VOLUME) :]
    return comparable_name(text)


def comparable_name(text: str) -> str:
    """Returns the text in one case and one Unicode form, where the file system ignores those."""
    text = unicodedata.normalize("NFC", text) if IS_MACOS else text
    return text.lower() if PATHS_IGNORE_CASE else text


def file_key(path: Path) -> str:
    """Returns the same string for every spelling of one file's path. Links are followed."""
    return comparable(Path(os.path.realpath(path)))


def is_same_file(one: Path, other: Path) -> bool:
    """Returns whether two paths lead to one file, even if that file does not exist yet."""
    return file_key(one) == file_key(other)


def is_within(path: Path, folder: Path) -> bool:
    """Returns whether the path is the folder or inside it. Links are not followed."""
    return f"{comparable(path)}/".startswith(f"{comparable(folder).rstrip('/')}/")


def path_of_uri(uri: str) -> Path:
    parts = urlsplit(uri)
    path = unquote(parts.path)
    if parts.netloc not in ("", "localhost"):
        return Path(f"//{parts.netloc}{path}")
    return Path(path[1:] if IS_WINDOWS and path[2:3] == ":" else path)
