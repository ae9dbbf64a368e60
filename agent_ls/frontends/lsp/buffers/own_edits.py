"""Tells what the user typed into a file from what reached its buffer in any other way.

LSP reports typing and a reload by the same `didChange`. They differ on the disk: typed text is in
the buffer first, while the file is still untouched, and reloaded text is in the file first.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from agent_ls.editor import OwnEdit
from agent_ls.frontends.lsp.buffers.text_history import TextHistory, text_hash
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.settings.watch import Watch
from agent_ls.util import files
from agent_ls.util.system import path_of_uri

_MAX_FILE_BYTES = 1_000_000
# Editors give up on `willSaveWaitUntil` after about a second.
_SAVE_WAIT_SECONDS = 0.8


@dataclass(frozen=True)
class _OnDisk:
    """A file at one moment. A missing one is empty."""

    data: bytes = b""
    # The time of its last write, and its inode.
    written: tuple[int, int] = (0, 0)
    # The time of its last change of any kind, which no program can set back.
    changed: int = 0
    mode: int = 0

    def is_untouched_since(self, earlier: "_OnDisk") -> bool:
        """Returns whether nothing has written to the file. Making it executable is no write."""
        is_same = (self.data, self.written) == (earlier.data, earlier.written)
        return is_same and (self.changed == earlier.changed or self.mode != earlier.mode)

    def holds(self, text: str) -> bool:
        return files.holds_text(self.data, text)


class _Document:
    """Follows one open buffer, from the last moment at which it was the same as its file."""

    def __init__(self, path: Path, text: str, history: TextHistory) -> None:
        self.path, self._history = path, history
        self._text = text
        # The hashes of the texts that the buffer has held since the last comparison.
        self._uncompared = [text_hash(text)]
        self._has_foreign_text = False
        # None while the buffer has text of unknown origin.
        self._saved: _OnDisk | None = None
        # The last text that was in the buffer while the file was still `_saved`.
        self._typed = ""
        self.has_unsaved_typing = False
        self._last_read: tuple[Watch, _OnDisk | None] | None = None

    def set_text(self, text: str) -> None:
        self._text = text
        self._uncompared.append(text_hash(text))

    def expect_foreign(self, text: str) -> None:
        self._history.add_foreign([text_hash(text)])
        self._has_foreign_text = True

    async def compare_with_disk(self) -> OwnEdit | None:
        """Brings the state up to date. Returns the edit if the user's typing has been saved."""
        texts, self._uncompared = self._uncompared, []
        is_foreign, self._has_foreign_text = self._has_foreign_text, False
        return await asyncio.to_thread(self._compare, self._text, texts, is_foreign)

    def _compare(self, text: str, texts: list[int], is_foreign: bool) -> OwnEdit | None:
        saved, disk, edit = self._saved, self._read_if_changed(), None
        typed = text_hash(self._typed)
        if saved and disk and disk.data != saved.data and disk.holds(self._typed):
            if (origin := self._history.origin_of(typed)) is not None:
                edit = OwnEdit(self.path, saved.data, disk.data, origin)
            self._history.add_saved(typed, disk.data)
            saved = disk
        elif not (texts or is_foreign):
            # No text needs an origin, and the editor may be halfway through writing the file.
            return None
        if saved and disk and disk.is_untouched_since(saved) and not is_foreign:
            self._history.add_typed(typed, texts)
            self._saved, self._typed = disk, text
        else:
            self._history.add_foreign(texts)
            self._saved = None
            if disk and disk.holds(text):
                self._history.add_saved(text_hash(text), disk.data)
                self._saved, self._typed = disk, text
        self.has_unsaved_typing = bool(self._saved and not self._saved.holds(text))
        return edit

    def _read_if_changed(self) -> _OnDisk | None:
        """Returns the file as it is now. While it stays the same, a key costs one `stat`."""
        if not self._last_read or self._last_read[0].may_have_changed():
            watch = Watch()
            watch.note(self.path)
            self._last_read = watch, _read(self.path)
        return self._last_read[1]


class OwnEdits:
    """Collects the saves that hold only the user's typing, for the life of the connection."""

    def __init__(self, rpc: Rpc) -> None:
        self._rpc = rpc
        self._documents: dict[str, _Document] = {}
        # Kept when a file is closed, because an editor may keep its undo history too.
        self._histories: defaultdict[str, TextHistory] = defaultdict(TextHistory)
        self._edits: list[OwnEdit] = []
        # One task for each document at most, so that typing on a slow disk uses one thread.
        self._comparing: dict[_Document, asyncio.Task[None]] = {}
        self._outdated: set[_Document] = set()
        rpc.on(types.TEXT_DOCUMENT_DID_OPEN, lambda p: self._on_open(p.text_document))
        rpc.on(types.TEXT_DOCUMENT_DID_CHANGE, lambda p: self._on_change(p.text_document.uri))
        rpc.on(types.TEXT_DOCUMENT_DID_SAVE, lambda p: self._on_change(p.text_document.uri))
        rpc.on(types.TEXT_DOCUMENT_DID_CLOSE, lambda p: self._on_close(p.text_document.uri))
        rpc.on_request(types.TEXT_DOCUMENT_WILL_SAVE_WAIT_UNTIL, self._before_save)

    def expect_agents_text(self, uri: str, text: str) -> None:
        """Notes that the agent is about to put this text into the buffer."""
        if document := self._documents.get(uri):
            document.expect_foreign(text)

    async def look_for_saves(self, paths: Iterable[Path]) -> None:
        """Waits for these files alone, since another open file may be on a slow disk."""
        # By name, because following links would touch that disk too.
        names = {path.name for path in paths}
        documents = [each for each in self._documents.values() if each.path.name in names]
        for document in documents:
            if document.has_unsaved_typing:
                self._compare_soon(document)
        if tasks := [task for each, task in self._comparing.items() if each.path.name in names]:
            await asyncio.wait(tasks)

    def take(self) -> list[OwnEdit]:
        edits, self._edits = self._edits, []
        return edits

    def _on_open(self, opened: types.TextDocumentItem) -> None:
        if opened.uri.startswith("file:"):
            document = _Document(path_of_uri(opened.uri), opened.text, self._histories[opened.uri])
            self._documents[opened.uri] = document
            self._compare_soon(document)

    def _on_change(self, uri: str) -> None:
        if (document := self._documents.get(uri)) and (text := self._rpc.text_of(uri)) is not None:
            document.set_text(text)
            self._compare_soon(document)

    def _on_close(self, uri: str) -> None:
        self._documents.pop(uri, None)

    async def _before_save(self, params: types.WillSaveTextDocumentParams) -> None:
        """Holds the save until the last keys are compared, or they would look like a reload."""
        document = self._documents.get(params.text_document.uri)
        if document and (task := self._comparing.get(document)):
            await asyncio.wait([task], timeout=_SAVE_WAIT_SECONDS)

    def _compare_soon(self, document: _Document) -> None:
        self._outdated.add(document)
        if document not in self._comparing:
            self._comparing[document] = asyncio.create_task(self._compare(document))

    async def _compare(self, document: _Document) -> None:
        try:
            while document in self._outdated:
                self._outdated.remove(document)
                if edit := await document.compare_with_disk():
                    self._edits.append(edit)
        finally:
            del self._comparing[document]


def _read(path: Path) -> _OnDisk | None:
    """Returns the file as it is now, or None if it cannot be read."""
    try:
        data = files.read_bytes(path, _MAX_FILE_BYTES)
        # After the read, so that a write in between counts as a change.
        status = path.stat()
    except FileNotFoundError:
        return _OnDisk()
    except (OSError, ValueError):
        return None
    return _OnDisk(data, (status.st_mtime_ns, status.st_ino), status.st_ctime_ns, status.st_mode)
