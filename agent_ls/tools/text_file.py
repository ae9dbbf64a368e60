"""A text file as the file tools see it, and the one way in which they change it."""

import asyncio
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from agent_ls import files
from agent_ls.process import uninterrupted
from agent_ls.tools.base import Output, Prepared, ToolError
from agent_ls.tools.facts import FileChange
from agent_ls.tools.workspace import Workspace

MAX_FILE_BYTES = 20_000_000


@dataclass(frozen=True)
class TextFile:
    data: bytes
    # With its own line endings.
    text: str
    encoding: files.Encoding

    @property
    def is_garbled(self) -> bool:
        """It looks like UTF-8 with a damaged byte, so no encoding is right for new text."""
        return self.encoding.name == "latin-1" and not self.data.decode(errors="ignore").isascii()


def read_data(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        return files.read_bytes(path, MAX_FILE_BYTES)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ToolError(f"Cannot read {path}: {error.strerror}.") from None


def as_text(path: Path, data: bytes) -> TextFile:
    text, encoding = files.decode(data)
    if "\x00" in text:
        raise ToolError(f"{path} is a binary file. Inspect it with a command instead.")
    return TextFile(data, text, encoding)


def load(path: Path) -> TextFile | None:
    data = read_data(path)
    return None if data is None else as_text(path, data)


def newline_of(text: str) -> str | None:
    """The line ending that most lines have, if there is one."""
    if "\n" not in text:
        return None
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def with_newline(text: str, newline: str | None) -> str:
    return re.sub(r"\r?\n", newline, text) if newline else text


def _non_ascii(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\x00-\x7f]", text))


def prepare_change(
    workspace: Workspace, path: Path, old: TextFile | None, new_text: str, report: str
) -> Prepared:
    if old and old.is_garbled and _non_ascii(new_text) - _non_ascii(old.text):
        raise ToolError(
            f"{workspace.show(path)} mixes encodings, so only ASCII can be added to it."
        )
    encoding = old.encoding if old else files.Encoding()
    try:
        data = encoding.encode(new_text)
    except UnicodeEncodeError as error:
        character = ascii(error.object[error.start])
        raise ToolError(
            f"{workspace.show(path)} is in {encoding.name}, which cannot hold {character}. "
            "Nothing was changed. Write that character as an escape, or leave it out."
        ) from None
    if len(data) > MAX_FILE_BYTES:
        raise ToolError(f"The file would be over the limit of {MAX_FILE_BYTES // 1_000_000} MB.")
    change = FileChange(path, workspace.show(path), old.text if old else None, new_text)

    def commit() -> Output:
        if read_data(path) != (old.data if old else None):
            raise ToolError(
                f"{workspace.show(path)} changed while this edit was waiting. "
                "Nothing was written. Read it again, then redo the edit."
            )
        try:
            files.write_bytes(path, data)
        except OSError as error:
            raise ToolError(f"Cannot write {workspace.show(path)}: {error.strerror}.") from None
        if old is None or not old.text or workspace.has_seen(path, old.data):
            workspace.mark_seen(path, data)
        return Output(report, change)

    # A write that has begun is finished, so that its result can say what is on disk.
    return Prepared(lambda: uninterrupted(asyncio.to_thread(commit)), change=change)
