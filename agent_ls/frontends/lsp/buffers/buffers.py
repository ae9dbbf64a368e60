"""The editor's unsaved text, and edits to it."""

import asyncio
import contextlib
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agent_ls.editor import EditRefused, OwnEdit, Save
from agent_ls.frontends.lsp.buffers.opened_text import has_edits
from agent_ls.frontends.lsp.buffers.overwritten import OverwrittenTexts
from agent_ls.frontends.lsp.buffers.own_edits import OwnEdits
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.protocol.private import SAVE, SaveParams
from agent_ls.util import files
from agent_ls.util.diff import shared_ends
from agent_ls.util.system import file_key, path_of_uri
from agent_ls.util.text import LSP_LINE

_ANSWER_SECONDS = 10
_MAX_COMPARED_BYTES = 2_000_000
_KEPT_SAVES = 1000


@dataclass
class _Buffer:
    """A file's text as the editor last reported it."""

    uri: str
    version: int
    text: str
    # When the editor opened the file, if this is the text that it opened it with.
    opened_ns: int | None = None
    _key: str | None = None
    _is_unsaved: bool | None = None

    def is_for(self, key: str) -> bool:
        self._key = self._key or file_key(path_of_uri(self.uri))
        return self._key == key

    def is_unsaved(self) -> bool:
        """Returns whether the text differs from the file's. The first call reads the disk.

        An editor also reports a clean file that it has reloaded, and no didSave follows that.
        """
        if self._is_unsaved is None:
            path = path_of_uri(self.uri)
            self._is_unsaved = (
                not _is_on_disk(path, self.text)
                if self.opened_ns is None
                else has_edits(path, self.text, self.opened_ns, _MAX_COMPARED_BYTES)
            )
        return self._is_unsaved


class LspBuffers:
    """Follows the changes to the editor's open files, for the life of the connection."""

    def __init__(self, rpc: Rpc) -> None:
        self.can_save = False
        # The client follows `didOpen` with `didChange` if the buffer is unsaved.
        self.reports_unsaved = False
        self._rpc = rpc
        self._own_edits = OwnEdits(rpc)
        self._overwritten = OverwrittenTexts()
        # Each file's last save, by its URI. The oldest comes first.
        self._saves: dict[str, Save] = {}
        # By URI, the latest change last. Threads read it, so they take a copy first.
        self._changed: dict[str, _Buffer] = {}
        # One for each file at most, so that typing on a slow disk does not use up the threads.
        self._comparing: dict[str, asyncio.Task[None]] = {}
        rpc.on(types.TEXT_DOCUMENT_DID_OPEN, lambda p: self._on_open(p.text_document))
        rpc.on(types.TEXT_DOCUMENT_DID_CHANGE, lambda p: self._on_change(p.text_document))
        rpc.on(types.TEXT_DOCUMENT_DID_SAVE, lambda p: self._on_save(p.text_document.uri))
        rpc.on(types.TEXT_DOCUMENT_DID_CLOSE, lambda p: self._forget(p.text_document.uri))

    def saves_after(self, moment: int) -> dict[Path, Save]:
        return {
            Path(os.path.realpath(path_of_uri(uri))): save
            for uri, save in list(self._saves.items())
            if save.time >= moment
        }

    def unsaved_paths(self) -> list[Path]:
        return [path_of_uri(b.uri) for b in list(self._changed.values()) if b.is_unsaved()]

    def unsaved_text(self, path: Path) -> str | None:
        buffer = self._buffer_of(path)
        return buffer.text if buffer and buffer.is_unsaved() else None

    def note_overwrite(self, path: Path, old: str, new: str) -> None:
        self._overwritten.add(path, old, new)

    async def look_for_saves(self, paths: Iterable[Path]) -> None:
        await self._own_edits.look_for_saves(paths)

    def take_own_edits(self) -> list[OwnEdit]:
        return self._own_edits.take()

    async def edit(self, path: Path, old: str, new: str) -> bool:
        """Edits an unsaved buffer, and returns whether the editor also saved it.

        Raises EditRefused if the buffer's text is not `old`, or the editor does not apply the edit.
        """
        buffer = self._buffer_of(path)
        if not buffer or buffer.text != old:
            raise EditRefused
        self._own_edits.expect_agents_text(buffer.uri, new)
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                result = await self._rpc.workspace_apply_edit_async(self._edit_params(buffer, new))
        except (JsonRpcException, TimeoutError):
            raise EditRefused from None
        if not (result and result.applied):
            raise EditRefused
        is_saved = self.can_save and await self._save(buffer.uri)
        # The editor reports our edit some time after it answers. Until then, the disk is right.
        if (latest := self._buffer_of(path)) and (latest is buffer or latest.text == new):
            self._forget(latest.uri)
        return is_saved

    async def save(self, path: Path) -> bool:
        """Has the editor save an unsaved file, and returns whether it did."""
        buffer = self._buffer_of(path)
        return bool(buffer and self.can_save and await self._save(buffer.uri))

    async def _save(self, uri: str) -> bool:
        with contextlib.suppress(JsonRpcException, TimeoutError):
            async with asyncio.timeout(_ANSWER_SECONDS):
                await self._rpc.protocol.send_request_async(
                    SAVE.name, SaveParams(uri=uri).to_wire()
                )
                return True
        return False

    def _buffer_of(self, path: Path) -> _Buffer | None:
        if not self._changed:
            return None
        key = file_key(path)
        return next((b for b in reversed(list(self._changed.values())) if b.is_for(key)), None)

    def _on_open(self, document: types.TextDocumentItem) -> None:
        uri = document.uri
        if not uri.startswith("file:") or self._overwritten.is_outdated(uri, document.text):
            return
        if not self.reports_unsaved:
            self._forget(uri)
            # First, so that it does not hide what was typed under another of the file's names.
            opened = _Buffer(uri, document.version, document.text, time.time_ns())
            self._changed = {uri: opened, **self._changed}
            self._compare_soon(uri)

    def _on_change(self, document: types.VersionedTextDocumentIdentifier) -> None:
        uri, text = document.uri, self._rpc.text_of(document.uri)
        if uri.startswith("file:") and text is not None:
            self._forget(uri)
            if not self._overwritten.is_outdated(uri, text):
                self._changed[uri] = _Buffer(uri, document.version, text)
                self._compare_soon(uri)

    def _compare_soon(self, uri: str) -> None:
        """Compares now and not when asked, because the file may have changed by then."""
        if uri not in self._comparing:
            self._comparing[uri] = asyncio.create_task(self._compare_with_disk(uri))

    async def _compare_with_disk(self, uri: str) -> None:
        compared = None
        try:
            while (buffer := self._changed.get(uri)) and buffer is not compared:
                await asyncio.to_thread(buffer.is_unsaved)
                compared = buffer
            if buffer and buffer.opened_ns is not None and not buffer.is_unsaved():
                self._forget(uri)
        finally:
            del self._comparing[uri]

    def _on_save(self, uri: str) -> None:
        self._saves.pop(uri, None)
        self._saves[uri] = Save(time.time_ns(), self._rpc.text_of(uri))
        if len(self._saves) > _KEPT_SAVES:
            del self._saves[next(iter(self._saves))]
        self._forget(uri)

    def _forget(self, uri: str) -> None:
        self._changed.pop(uri, None)

    def _edit_params(self, buffer: _Buffer, new_text: str) -> types.ApplyWorkspaceEditParams:
        """Builds an edit of only the lines that differ, so the cursor and undo stay useful."""
        old, new = LSP_LINE.findall(buffer.text), LSP_LINE.findall(new_text)
        first, kept = shared_ends(old, new)
        end = types.Position(len(old) - kept, 0)
        if not kept and old and not old[-1].endswith(("\n", "\r")):
            end = types.Position(
                len(old) - 1, self._rpc.workspace.position_codec.client_num_units(old[-1])
            )
        edit = types.TextEdit(
            types.Range(types.Position(first, 0), end), "".join(new[first : len(new) - kept])
        )
        workspace = self._rpc.client_capabilities.workspace
        if workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes:
            # With its version, the editor refuses the edit if the user has typed since.
            document = types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version)
            change = types.WorkspaceEdit(
                document_changes=[types.TextDocumentEdit(document, [edit])]
            )
        else:
            change = types.WorkspaceEdit(changes={buffer.uri: [edit]})
        return types.ApplyWorkspaceEditParams(change, label="agent-ls")


def _is_on_disk(path: Path, text: str) -> bool:
    """Returns whether an editor could have read this text from the file."""
    try:
        return files.is_reading_of(files.read_bytes(path, _MAX_COMPARED_BYTES), text)
    except OSError:
        return False
