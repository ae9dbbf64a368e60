"""The editor's unsaved text, and edits to it."""

import asyncio
import contextlib
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agent_ls.editor import EditRefused
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.protocol.private import SAVE, SaveParams
from agent_ls.util import files
from agent_ls.util.system import comparable, path_of_uri
from agent_ls.util.text import shared_start

_ANSWER_SECONDS = 10
_MAX_COMPARED_BYTES = 2_000_000
# As LSP counts lines.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class _Buffer:
    uri: str
    version: int
    text: str


class LspBuffers:
    def __init__(self, rpc: Rpc) -> None:
        self.can_save = False
        self._rpc = rpc
        self._saves: Counter[str] = Counter()
        self._unsaved: dict[str, _Buffer] = {}
        rpc.on(types.TEXT_DOCUMENT_DID_CHANGE, lambda params: self._changed(params.text_document))
        rpc.on(
            types.TEXT_DOCUMENT_DID_SAVE, lambda p: self._saved(path_of_uri(p.text_document.uri))
        )
        rpc.on(
            types.TEXT_DOCUMENT_DID_CLOSE, lambda p: self._forget(path_of_uri(p.text_document.uri))
        )

    def save_count(self, path: Path) -> int:
        return self._saves[_key(path)]

    def unsaved_paths(self) -> list[Path]:
        return [path_of_uri(buffer.uri) for buffer in self._unsaved.values()]

    def unsaved_text(self, path: Path) -> str | None:
        buffer = self._unsaved.get(_key(path)) if self._unsaved else None
        return buffer and buffer.text

    async def edit(self, path: Path, old: str, new: str) -> bool:
        buffer = self._unsaved.get(_key(path))
        if not buffer or buffer.text != old:
            raise EditRefused
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                result = await self._rpc.workspace_apply_edit_async(self._edit_params(buffer, new))
        except (JsonRpcException, TimeoutError):
            raise EditRefused from None
        if not (result and result.applied):
            raise EditRefused
        is_saved = self.can_save and await self._save(buffer.uri)
        # The editor reports our edit some time after it answers. Until then, the disk is right.
        if self._unsaved.get(_key(path)) in (buffer, None) or self.unsaved_text(path) == new:
            self._forget(path)
        return is_saved

    async def _save(self, uri: str) -> bool:
        with contextlib.suppress(JsonRpcException, TimeoutError):
            async with asyncio.timeout(_ANSWER_SECONDS):
                await self._rpc.protocol.send_request_async(
                    SAVE.name, SaveParams(uri=uri).to_wire()
                )
                return True
        return False

    def _changed(self, document: types.VersionedTextDocumentIdentifier) -> None:
        if not document.uri.startswith("file:"):
            return
        path, text = (
            path_of_uri(document.uri),
            self._rpc.workspace.get_text_document(document.uri).source,
        )
        self._unsaved[_key(path)] = _Buffer(document.uri, document.version, text)
        # An editor also reports a clean file that it has reloaded, and no didSave follows that.
        with contextlib.suppress(OSError):
            data = files.read_bytes(path, _MAX_COMPARED_BYTES)
            # It may have evened out the line endings, or read other bytes as UTF-8.
            readings = (
                files.decode(data)[0],
                data.decode(errors="replace"),
                data.decode("cp1252", "replace"),
            )
            if text.replace("\r\n", "\n") in (
                reading.replace("\r\n", "\n") for reading in readings
            ):
                self._forget(path)

    def _saved(self, path: Path) -> None:
        self._saves[_key(path)] += 1
        self._forget(path)

    def _forget(self, path: Path) -> None:
        self._unsaved.pop(_key(path), None)

    def _edit_params(self, buffer: _Buffer, new_text: str) -> types.ApplyWorkspaceEditParams:
        """Only the lines that differ, so that the cursor and the undo history stay useful."""
        old, new = _LINE.findall(buffer.text), _LINE.findall(new_text)
        first = shared_start(old, new)
        kept = shared_start(old[first:][::-1], new[first:][::-1])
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


def _key(path: Path) -> str:
    return comparable(Path(os.path.realpath(path)))
