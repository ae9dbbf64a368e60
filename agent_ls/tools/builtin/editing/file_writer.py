"""The one way in which the file tools change a file."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from agent_ls.editor import EditRefused
from agent_ls.tools.base import Output, Prepared, ToolError
from agent_ls.tools.builtin.read_diagnostics import with_new_errors
from agent_ls.tools.builtin.reading.text_file import (
    MAX_FILE_BYTES,
    TextFile,
    load,
    new_control_character,
)
from agent_ls.tools.facts import FileChange
from agent_ls.util import files
from agent_ls.util.process import uninterrupted
from agent_ls.util.text import first_few
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace


class Journal(Protocol):
    """Keeps what undo needs. `UndoJournal` implements it."""

    def writing(
        self, path: Path, old: bytes | None, new: bytes
    ) -> AbstractAsyncContextManager[None]: ...


@dataclass(frozen=True)
class Write:
    """A change, with the new text in the file's own encoding."""

    change: FileChange
    data: bytes


@dataclass(frozen=True)
class FileWriter:
    """Writes one agent's edits to the disk or to an unsaved buffer, and records them for undo."""

    workspace: Workspace
    read_tracker: ReadTracker
    journal: Journal

    def plan(self, path: Path, old: TextFile | None, new_text: str) -> Write:
        """Returns the write of a new text. Raises ToolError if the file cannot hold that text."""
        change = FileChange(path, self.workspace.show(path), old.text if old else None, new_text)
        return Write(change, _encoded(change, old))

    def prepare(self, path: Path, old: TextFile | None, new_text: str, report: str) -> Prepared:
        """Returns the write as a call that is ready to run. `report` is its result's text."""
        planned = self.plan(path, old, new_text)
        if control := new_control_character(new_text, old.text if old else ""):
            report += f" It now has the control character {control} itself, not an escape for it."

        async def write() -> Output:
            async with self.workspace.write_lock:
                # A write that has begun is finished, so that its result can say what is on disk.
                await uninterrupted(self._write(planned))
            return Output(report, planned.change)

        return Prepared(lambda: with_new_errors(self.workspace, path, write), change=planned.change)

    async def write_together(self, writes: Sequence[Write], report: str) -> Output:
        """Changes all of these existing files, or none. Raises ToolError."""
        async with self.workspace.write_lock:
            for write in writes:
                await self._unchanged(write.change)
            return await uninterrupted(self._write_all(writes, report))

    async def _write_all(self, writes: Sequence[Write], report: str) -> Output:
        for number, write in enumerate(writes):
            try:
                await self._write(write)
            except ToolError as error:
                left = await self._take_back([each.change for each in writes[:number]])
                names = first_few(change.name for change in left)
                state = f"These are changed all the same: {names}." if left else "No file changed."
                return Output(f"{error} {state}", is_error=True, edits=left)
        return Output(report, edits=tuple(write.change for write in writes))

    async def _take_back(self, changes: Sequence[FileChange]) -> tuple[FileChange, ...]:
        """Gives the files their earlier texts, and returns the changes for which that fails."""
        left = []
        for change in changes:
            back = replace(change, old=change.new, new=change.old or "")
            try:
                await self._write(Write(back, _encoded(back, await self._unchanged(back))))
            except ToolError:
                left.append(change)
        return tuple(left)

    async def _unchanged(self, change: FileChange) -> TextFile | None:
        """Returns the file. Raises ToolError if it differs from what the call was prepared on."""
        current = await asyncio.to_thread(load, self.workspace, change.path)
        if (current.text if current else None) != change.old:
            raise _stale(change)
        return current

    async def _write(self, write: Write) -> None:
        """Writes the file unless it has changed. The caller holds the workspace's write lock."""
        change, data, buffers = write.change, write.data, self.workspace.buffers
        path, current = change.path, await self._unchanged(change)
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
