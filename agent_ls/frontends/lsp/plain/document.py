"""A chat as a Markdown file, which the editor shows while it grows."""

import asyncio
import contextlib
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.frontends.markdown import to_markdown
from agent_ls.protocol.events import (
    ChatCost,
    Envelope,
    Event,
    HookRun,
    Notice,
    QuestionAsked,
    ThoughtDelta,
    ToolOutput,
    TurnStarted,
    Usage,
    event_to_wire,
)
from agent_ls.store.joining import join_deltas
from agent_ls.util import files
from agent_ls.util.jsonc import Json
from agent_ls.util.text import shared_start, split_lines

_PAUSE_SECONDS = 0.15
_EDIT_SECONDS = 5
# These do not notice by themselves that an open file has changed.
_NEED_EDITS = ("neovim", "helix")


class ChatDocument:
    """Keeps one session's Markdown file, and the editor's view of it, up to date."""

    def __init__(self, rpc: Rpc, path: Path) -> None:
        self._rpc, self._path = rpc, path
        self._events: list[Json] = []
        self._cost: ChatCost | None = None
        # That of the last question.
        self._asking: Envelope | None = None
        # What the editor has. None until it has opened the file.
        self._shown: str | None = None
        self._is_stale = self._should_show = False
        self._updating: asyncio.Task[None] | None = None

    def add(self, envelope: Envelope, event: Event) -> None:
        """Adds an event, and schedules an update. Events that the document omits are dropped."""
        if isinstance(event, ThoughtDelta | ToolOutput) or (
            isinstance(event, HookRun) and not event.diagnostics
        ):
            return
        if isinstance(event, QuestionAsked):
            self._asking = envelope
        elif isinstance(event, Usage):
            self._cost = event.chat_cost
        self._events.append(event_to_wire(envelope, event))
        self._is_stale = True
        self._should_show |= isinstance(event, TurnStarted)
        if not self._updating or self._updating.done():
            self._updating = asyncio.create_task(self._update())

    def add_hint(self, message: str) -> None:
        """Adds a notice about the last question, which belongs in this document alone."""
        if self._asking:
            self.add(self._asking, Notice(severity="warning", message=message))

    async def until_current(self) -> None:
        """Waits until the file has every event that was added."""
        if self._updating:
            await asyncio.shield(self._updating)

    async def _update(self) -> None:
        while self._is_stale:
            self._is_stale = False
            with contextlib.suppress(OSError):  # The turn itself reports a full disk.
                should_show, self._should_show = self._should_show, False
                text = await self._write()
                if self._shown is not None and self._rpc.client_name in _NEED_EDITS:
                    await self._edit(self._shown, text)
                if should_show:
                    self._shown = text if await self._show(text) else None
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _show(self, text: str) -> bool:
        """Opens the file at the latest prompt, and returns whether the editor did so."""
        line = text.count("\n", 0, text.rfind("\n## You") + 1)
        # With the focus, Neovim puts it in place of the code. Without, it makes a split.
        take_focus = self._rpc.client_name != "neovim"
        return await self._rpc.show_document(self._path, line, take_focus=take_focus)

    async def _write(self) -> str:
        """Writes the file from the events so far, and returns its text."""
        count = len(self._events)
        joined = await asyncio.to_thread(join_deltas, self._events[:count])
        self._events[:count] = joined
        # The editor shows the source, in which an image would be megabytes of Base64.
        text = await to_markdown("agent-ls", joined, self._cost, embeds_images=False)
        data = text.replace("\r", "").encode(errors="replace")
        await asyncio.to_thread(files.write_bytes, self._path, data, 0o600)
        return data.decode()

    async def _edit(self, old: str, new: str) -> None:
        """Updates the editor's buffer from the first line that differs."""
        lines = split_lines(new)
        same = shared_start(split_lines(old), lines)
        # To the end of the document, however long the user has made it.
        rest = types.Range(types.Position(same, 0), types.Position(2**30, 0))
        edit = types.WorkspaceEdit(
            changes={self._path.as_uri(): [types.TextEdit(rest, "".join(lines[same:]))]}
        )
        params = types.ApplyWorkspaceEditParams(edit)
        with contextlib.suppress(JsonRpcException, TimeoutError):
            async with asyncio.timeout(_EDIT_SECONDS):
                if (await self._rpc.workspace_apply_edit_async(params)).applied:
                    self._shown = new
