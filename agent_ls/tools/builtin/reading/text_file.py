"""A text file as the file tools see it."""

import errno
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.reading.binary_files import (
    HEAD_BYTES,
    binary_file_error,
    refuse_if_binary,
)
from agent_ls.util import files
from agent_ls.workspace.workspace import Workspace

MAX_FILE_BYTES = 20_000_000


@dataclass(frozen=True)
class TextFile:
    """A file's current text, and what is needed to write it back in the same form."""

    # With its own line endings.
    text: str
    encoding: files.Encoding
    # It looks like UTF-8 with a damaged byte, so no encoding is right for new text.
    is_garbled: bool = False
    # The text is the editor's, and not yet on disk.
    is_unsaved: bool = False


def _read_data(path: Path) -> bytes | None:
    """Returns a file's bytes, or None if there is no such file. Raises ToolError."""
    try:
        return files.read_bytes(path, MAX_FILE_BYTES)
    except FileNotFoundError:
        return None
    except OSError as error:
        if error.errno == errno.EFBIG:
            raise ToolError(f"Cannot edit {path}: {error.strerror}. Use a command.") from None
        raise ToolError(f"Cannot read {path}: {error.strerror}.") from None


def load(workspace: Workspace, path: Path) -> TextFile | None:
    """Returns the file's text, or None if it does not exist. Raises ToolError if it is binary.

    An unsaved buffer wins over the disk, and the disk over a clean buffer. It blocks, so call it
    in a thread.
    """
    data = _read_data(path)
    text, encoding = files.decode(data or b"")
    is_garbled = encoding.name == "latin-1" and not (data or b"").decode(errors="ignore").isascii()
    file = TextFile(text, encoding, is_garbled)
    if (unsaved := workspace.buffers.unsaved_text(path)) is not None:
        file = replace(file, text=unsaved, is_unsaved=True)
    elif data is None:
        return None
    else:
        refuse_if_binary(path, data[:HEAD_BYTES])
    if "\x00" in file.text:
        raise binary_file_error(path)
    return file


def newline_of(text: str) -> str | None:
    """Returns the line ending that most lines have, or None if the text has none."""
    if "\n" not in text:
        return None
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def with_newline(text: str, newline: str | None) -> str:
    """Returns the text with this line ending throughout, or unchanged for None."""
    return text.replace("\r\n", "\n").replace("\n", newline) if newline else text


def new_control_character(text: str, known: str) -> str | None:
    """Returns the code of a control character that only `text` has.

    A model can send the character itself where it means an escape such as `\\033`.
    """
    controls = (chr(code) for code in range(32) if chr(code) not in "\t\n\r")
    return next((f"U+{ord(c):04X}" for c in controls if c in text and c not in known), None)
