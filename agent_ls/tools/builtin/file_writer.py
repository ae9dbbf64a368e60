"""The one way in which the file tools change a file."""

import asyncio
import re
from collections import Counter
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agent_ls.editor import EditRefused
from agent_ls.tools.base import Output, Prepared, ToolError
from agent_ls.tools.builtin.read_diagnostics import with_new_errors
from agent_ls.tools.builtin.text_file import MAX_FILE_BYTES, TextFile, load
from agent_ls.tools.facts import FileChange
from agent_ls.util import files
from agent_ls.util.process import uninterrupted
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace


class Journal(Protocol):
    """Keeps what undo needs. `UndoJournal` implements it."""

    def writing(
        self, path: Path, old: bytes | None, new: bytes
    ) -> AbstractAsyncContextManager[None]: ...


@dataclass(frozen=True)
class FileWriter:
    """Writes one agent's edits to the disk or to an unsaved buffer, and records them for undo."""

    workspace: Workspace
    read_tracker: ReadTracker
    journal: Journal

    def prepare(self, path: Path, old: TextFile | None, new_text: str, report: str) -> Prepared:
        """Returns the write as a call that is ready to run. `report` is its result's text."""
        change = FileChange(path, self.workspace.show(path), old.text if old else None, new_text)
        data = _encoded(change, old)

        async def write() -> Output:
            # A write that has begun is finished, so that its result can say what is on disk.
            return await uninterrupted(self._write(change, data, report))

        return Prepared(lambda: with_new_errors(self.workspace, path, write), change=change)

    async def _write(self, change: FileChange, data: bytes, report: str) -> Output:
        """Writes the change, unless the file differs from what the call was prepared on."""
        path, buffers = change.path, self.workspace.buffers
        current = await asyncio.to_thread(load, self.workspace, path)
        if (current.text if current else None) != change.old:
            raise _stale(change)
        try:
            old_data = current.encoding.encode(current.text) if current else None
            async with self.journal.writing(path, old_data, data):
                is_saved = False
                if current and current.is_unsaved:
                    is_saved = await buffers.edit(path, current.text, change.new)
                elif current:
                    buffers.note_overwrite(path, current.text, change.new)
                if not is_saved:
                    await asyncio.to_thread(files.write_bytes, path, data)
        except (EditRefused, UnicodeEncodeError):
            raise _stale(change) from None
        except OSError as error:
            raise ToolError(f"Cannot write {change.name}: {error.strerror}.") from None
        if not change.old or self.read_tracker.knows(path, change.old):
            self.read_tracker.mark_known(path, change.new)
        return Output(report, change)


def _encoded(change: FileChange, old: TextFile | None) -> bytes:
    """Returns the new text in the file's own encoding. Raises ToolError if it does not fit."""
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
