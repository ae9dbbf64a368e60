"""Reads and writes files safely, keeping their encoding, links, mode and owner."""

import errno
import os
import stat
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from agent_ls.util.encoding import byte_order_mark
from agent_ls.util.system import UNTRANSLATED, copy_owner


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
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise IsADirectoryError(errno.EISDIR, "It is a folder", str(path))
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "It is not a regular file", str(path))
    if status.st_size > limit:
        raise OSError(errno.EFBIG, f"It is over the limit of {limit / 1e6:g} MB", str(path))
    return path.read_bytes()


def write_bytes(path: Path, data: bytes, new_mode: int = 0o666) -> None:
    """Replaces a file's content in one step, and keeps its links, mode and owner."""
    path = Path(os.path.realpath(path))
    original = path.stat() if path.exists() else None
    if original and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "It is read-only", str(path))
    if original and (original.st_nlink > 1 or not os.access(path.parent, os.W_OK)):
        # A rename would part the file from its hard links, or is not allowed.
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".agent-ls-{uuid4().hex[:8]}.tmp")
    mode = 0o600 if original else new_mode
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if original:
            copy_owner(original, temporary)
            temporary.chmod(stat.S_IMODE(original.st_mode))
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def append_private(path: Path, data: bytes) -> None:
    """Appends to a file. If it is new, only its owner can read it."""
    # Not `open`, which costs several times as much, and this runs for every event.
    file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | UNTRANSLATED, 0o600)
    try:
        while data:
            data = data[os.write(file, data) :]
    finally:
        os.close(file)


def make_private_folder(path: Path) -> None:
    """Creates a folder and any missing parents, so that only their owner can enter them."""
    if not path.is_dir():
        make_private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
