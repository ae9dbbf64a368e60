"""A text file as the file tools see it, and the one way in which they change it."""

import asyncio
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.editor import EditRefused
from agent_ls.tools.base import Output, Prepared, ToolError
from agent_ls.tools.builtin.read_diagnostics import with_new_errors
from agent_ls.tools.facts import FileChange
from agent_ls.util import files
from agent_ls.util.process import uninterrupted
from agent_ls.workspace.workspace import Workspace

MAX_FILE_BYTES = 20_000_000


@dataclass(frozen=True)
class TextFile:
    # With its own line endings.
    text: str
    encoding: files.Encoding
    # It looks like UTF-8 with a damaged byte, so no encoding is right for new text.
    is_garbled: bool = False
    # The text is the editor's, and not yet on disk.
    is_unsaved: bool = False


def read_data(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        return files.read_bytes(path, MAX_FILE_BYTES)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ToolError(f"Cannot read {path}: {error.strerror}.") from None


def as_text(workspace: Workspace, path: Path, data: bytes | None) -> TextFile | None:
    """An unsaved buffer wins over the disk, and the disk over a clean buffer."""
    text, encoding = files.decode(data or b"")
    is_garbled = encoding.name == "latin-1" and not (data or b"").decode(errors="ignore").isascii()
    file = TextFile(text, encoding, is_garbled)
    if (unsaved := workspace.buffers.unsaved_text(path)) is not None:
        file = replace(file, text=unsaved, is_unsaved=True)
    elif data is None:
        return None
    if "\x00" in file.text:
        raise ToolError(f"{path} is a binary file. Inspect it with a command instead.")
    return file


def load(workspace: Workspace, path: Path) -> TextFile | None:
    return as_text(workspace, path, read_data(path))


def newline_of(text: str) -> str | None:
    """The line ending that most lines have, if there is one."""
    if "\n" not in text:
        return None
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def with_newline(text: str, newline: str | None) -> str:
    return re.sub(r"\r?\n", newline, text) if newline else text


def prepare_change(
    workspace: Workspace, path: Path, old: TextFile | None, new_text: str, report: str
) -> Prepared:
    change = FileChange(path, workspace.show(path), old.text if old else None, new_text)
    data = _encoded(change, old)

    async def commit() -> Output:
        now = await asyncio.to_thread(load, workspace, path)
        if (now and now.text) != change.old:
            raise _stale(change)
        try:
            await workspace.journal.before_write(path, now and now.encoding.encode(now.text), data)
            is_saved = (
                now and now.is_unsaved and await workspace.buffers.edit(path, now.text, new_text)
            )
            if not is_saved:
                await asyncio.to_thread(files.write_bytes, path, data)
        except (EditRefused, UnicodeEncodeError):
            raise _stale(change) from None
        except OSError as error:
            raise ToolError(f"Cannot write {change.name}: {error.strerror}.") from None
        if not change.old or workspace.seen.knows(path, change.old):
            workspace.seen.mark_known(path, new_text)
        saves = workspace.buffers.save_count(path)

        async def after_hooks() -> None:
            if workspace.buffers.save_count(path) == saves:  # Else the change is the user's.
                await workspace.journal.after_hooks(path, data)

        return Output(report, change, after_hooks=after_hooks)

    # A write that has begun is finished, so that its result can say what is on disk.
    return Prepared(
        lambda: with_new_errors(workspace, path, lambda: uninterrupted(commit())), change=change
    )


def _encoded(change: FileChange, old: TextFile | None) -> bytes:
    if old and old.is_garbled and _non_ascii(change.new) - _non_ascii(old.text):
        raise ToolError(f"{change.name} mixes encodings, so only ASCII can be added to it.")
    encoding = old.encoding if old else files.Encoding()
    try:
        data = encoding.encode(change.new)
    except UnicodeEncodeError as error:
        character = ascii(error.object[error.start])
        raise ToolError(
            f"{change.name} is in {encoding.name}, which cannot hold {character}. "
            "Nothing was changed. Write that character as an escape, or leave it out."
        ) from None
    if len(data) > MAX_FILE_BYTES:
        raise ToolError(f"The file would be over the limit of {MAX_FILE_BYTES // 1_000_000} MB.")
    return data


def _non_ascii(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\x00-\x7f]", text))


def _stale(change: FileChange) -> ToolError:
    return ToolError(
        f"{change.name} changed while this edit was waiting, or the editor refused it. "
        "The file was not written. Read it again, then redo the edit."
    )
