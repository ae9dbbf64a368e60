"""A chat as a Markdown file, which the editor shows while it grows."""

import asyncio
import contextlib
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.frontends.markdown import to_markdown
from agent_ls.protocol.events import (
    Event,
    HookRun,
    TextDelta,
    ThoughtDelta,
    ToolOutput,
    TurnStarted,
)
from agent_ls.util import files
from agent_ls.util.text import shared_start, split_lines

_PAUSE_SECONDS = 0.15
_EDIT_SECONDS = 5
# These do not notice by themselves that an open file has changed.
_NEED_EDITS = ("neovim", "helix")


class ChatDocument:
    def __init__(self, rpc: Rpc, path: Path) -> None:
        self._rpc, self._path = rpc, path
        self._events: list[tuple[Event, bool]] = []
        self._messages: dict[str, int] = {}
        # What the editor has. None until it has opened the file.
        self._shown: str | None = None
        self._is_stale = self._should_show = False
        self._updating: asyncio.Task[None] | None = None

    def add(self, event: Event, *, is_nested: bool) -> None:
        if isinstance(event, ThoughtDelta | ToolOutput) or (
            isinstance(event, HookRun) and not event.diagnostics
        ):
            return
        if (
            isinstance(event, TextDelta)
            and (index := self._messages.get(event.message_id)) is not None
        ):
            earlier = "" if event.replace else getattr(self._events[index][0], "text", "")
            self._events[index] = event.model_copy(update={"text": earlier + event.text}), is_nested
        else:
            self._messages |= (
                {event.message_id: len(self._events)} if isinstance(event, TextDelta) else {}
            )
            self._events.append((event, is_nested))
        self._is_stale = True
        self._should_show |= isinstance(event, TurnStarted)
        if not self._updating or self._updating.done():
            self._updating = asyncio.create_task(self._update())

    async def until_current(self) -> None:
        if self._updating:
            await asyncio.shield(self._updating)

    async def _update(self) -> None:
        while self._is_stale:
            self._is_stale = False
            with contextlib.suppress(OSError):  # The turn itself reports a full disk.
                should_show, self._should_show = self._should_show, False
                text = await asyncio.to_thread(self._write, list(self._events))
                if self._shown is not None and self._rpc.client_name in _NEED_EDITS:
                    await self._edit(self._shown, text)
                if should_show:
                    self._shown = text if await self._show(text) else None
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _show(self, text: str) -> bool:
        line = text.count("\n", 0, text.rfind("\n## You\n") + 1)
        # With the focus, Neovim puts it in place of the code. Without, it makes a split.
        take_focus = self._rpc.client_name != "neovim"
        return await self._rpc.show_document(self._path, line, take_focus=take_focus)

    def _write(self, events: list[tuple[Event, bool]]) -> str:
        text = to_markdown("agent-ls", events).encode(errors="replace").decode().replace("\r", "")
        files.write_bytes(self._path, text.encode(), 0o600)
        return text

    async def _edit(self, old: str, new: str) -> None:
        lines = split_lines(new)
        same = shared_start(split_lines(old), lines)
        # To the end of the document, however long the user has made it.
        rest = types.Range(types.Position(same, 0), types.Position(2**30, 0))
        edit = types.WorkspaceEdit(
            changes={self._path.as_uri(): [types.TextEdit(rest, "".join(lines[same:]))]}
        )
        with contextlib.suppress(JsonRpcException, TimeoutError):
            async with asyncio.timeout(_EDIT_SECONDS):
                if (
                    await self._rpc.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))
                ).applied:
                    self._shown = new
