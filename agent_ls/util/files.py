"""Reads and writes files safely, keeping their encoding, links, mode and owner."""

import contextlib
import errno
import os
import shutil
import stat
import time
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from agent_ls.util.encoding import byte_order_mark
from agent_ls.util.system import UNTRANSLATED, copy_owner

# How long a file system's clock can stand still.
_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_000_000_000


@dataclass(frozen=True)
class Encoding:
    """How a file's text is saved: its codec, and the byte-order mark before it."""

    name: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.name)


def decode(data: bytes) -> tuple[str, Encoding]:
    """Returns the text, and the encoding that turns it back into exactly these bytes.

    It is for files that are edited or compared. One invalid byte makes all of the data count as
    Latin-1, so text whose meaning matters goes through `encoding.decode_text`.
    """
    mark, name = byte_order_mark(data)
    try:
        return data[len(mark) :].decode(name), Encoding(name, mark)
    except UnicodeDecodeError:
        return data.decode("latin-1"), Encoding("latin-1")


def read_bytes(path: Path, limit: int) -> bytes:
    """Returns a regular file's content.

    Raises OSError if it has more than `limit` bytes, or is a pipe or device, which could block for
    ever.
    """
    if _regular_status(path).st_size > limit:
        raise OSError(errno.EFBIG, f"It is over the limit of {limit / 1e6:g} MB", str(path))
    return path.read_bytes()


def open_regular(path: Path) -> BinaryIO:
    """Opens a file for reading. Raises OSError if it is a folder, a pipe or a device."""
    _regular_status(path)
    return path.open("rb")


def _regular_status(path: Path) -> os.stat_result:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise IsADirectoryError(errno.EISDIR, "It is a folder", str(path))
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "It is not a regular file", str(path))
    return status


def is_reading_of(data: bytes, text: str) -> bool:
    """Returns whether an editor could have read this text from these bytes."""
    # It may have evened out the line endings, or decoded the bytes in another way than we do.
    readings = (decode(data)[0], data.decode(errors="replace"), data.decode("cp1252", "replace"))
    return text.replace("\r\n", "\n") in (reading.replace("\r\n", "\n") for reading in readings)


def holds_text(data: bytes, text: str) -> bool:
    """Returns whether the bytes read as the text, apart from a final newline, which Vim adds."""
    bare = text.removesuffix("\n").removesuffix("\r")
    return any(is_reading_of(data, each) for each in (text, bare, f"{text}\n"))


def is_too_fresh(changed_ns: int) -> bool:
    """Returns whether a file that changed at this time could change again and keep the time."""
    tick = _TICK_NS if changed_ns % 10_000_000 else _COARSE_TICK_NS
    return abs(time.time_ns() - changed_ns) < tick


def write_bytes(path: Path, data: bytes, new_mode: int = 0o666, *, is_synced: bool = True) -> None:
    """Replaces a file's content, and keeps its links, mode and owner. A failure leaves it whole."""
    path = Path(os.path.realpath(path))
    exists = path.exists()
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "It is read-only", str(path))
    if needs_writing_in_place(path):
        write_in_place(path, data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = write_temporary(
        path.parent, data, 0o600 if exists else new_mode, is_synced=is_synced
    )
    try:
        move_into_place(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def needs_writing_in_place(path: Path) -> bool:
    """Returns whether a rename would part the file from its hard links, or is not allowed."""
    return path.is_file() and (path.stat().st_nlink > 1 or not os.access(path.parent, os.W_OK))


def write_in_place(path: Path, data: bytes) -> None:
    """Overwrites a file. What it grows by is written first, so a full disk leaves it as it was."""
    with open(path, "r+b", buffering=0) as file:
        old = file.readall()
        try:
            _write_all(file.fileno(), data[len(old) :])
            os.fsync(file.fileno())
            file.seek(0)
            _write_all(file.fileno(), data[: len(old)])
        except OSError:
            file.truncate(len(old))
            file.seek(0)
            # A copy-on-write file system can run out of room for an overwrite too.
            _write_all(file.fileno(), old)
            raise
        file.truncate(len(data))


def write_temporary(folder: Path, data: bytes, mode: int, *, is_synced: bool = False) -> Path:
    """Writes a new file with a name of its own in the folder. A failure leaves nothing there."""
    temporary = folder / f".agent-ls-{uuid4().hex[:8]}.tmp"
    file = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | UNTRANSLATED, mode)
    try:
        with open(file, "wb", buffering=0):
            _write_all(file, data)
            if is_synced:
                os.fsync(file)
    except OSError:
        temporary.unlink()
        raise
    return temporary


def move_into_place(temporary: Path, path: Path) -> None:
    """Renames a file, and gives it the mode and owner of any file that it replaces."""
    if path.exists():
        original = path.stat()
        copy_owner(original, temporary)
        temporary.chmod(stat.S_IMODE(original.st_mode))
    temporary.replace(path)


def append_private(path: Path, data: bytes) -> None:
    """Appends all of the data to a file, or none. If it is new, only its owner can read it."""
    # Not `open`, which costs several times as much, and this runs for every event.
    file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | UNTRANSLATED, 0o600)
    size = os.lseek(file, 0, os.SEEK_END)
    try:
        _write_all(file, data)
    except OSError:
        os.ftruncate(file, size)
        raise
    finally:
        os.close(file)


def _write_all(file: int, data: bytes) -> None:
    while data:
        data = data[os.write(file, data) :]


def remove_tree(folder: Path) -> None:
    """Deletes as much of a folder as it can, including read-only folders such as Go's modules."""
    for parent, names, _ in os.walk(folder):
        for inner in (os.path.join(parent, name) for name in names):
            with contextlib.suppress(OSError):
                if not os.path.islink(inner):
                    os.chmod(inner, 0o700)
    shutil.rmtree(folder, ignore_errors=True)


def make_private_folder(path: Path) -> None:
    """Creates a folder and any missing parents, so that only their owner can enter them."""
    if not path.is_dir():
        make_private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
