"""Notices that hooks may have changed, and tells the client."""

import asyncio
from collections.abc import Callable

from lsprotocol import types

from agent_ls.frontends.lsp.file_watcher import FileWatcher
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.project.project import Project
from agent_ls.protocol.hooks import HOOKS_CHANGED
from agent_ls.util.system import path_of_uri


class HookChanges:
    """Keeps the client's lenses and its list of hooks up to date, for one connection."""

    def __init__(self, rpc: Rpc, project: Callable[[], Project], watcher: FileWatcher) -> None:
        self._rpc, self._project, self._watcher = rpc, project, watcher
        self._following: set[asyncio.Task[None]] = set()
        self._listeners: list[Callable[[], object]] = []
        rpc.on(types.TEXT_DOCUMENT_DID_SAVE, lambda p: self._on_save(p.text_document.uri))

    def subscribe(self, listener: Callable[[], object]) -> None:
        """Calls the listener whenever the hooks, their scripts or their trust may have changed."""
        self._listeners.append(listener)

    def announce(self) -> None:
        """Tells the listeners and the client."""
        for listener in self._listeners:
            listener()
        self.refresh_client()

    def refresh_client(self) -> None:
        """Has the client ask for its code lenses and its list of hooks again."""
        workspace = self._rpc.client_capabilities.workspace
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self._rpc.workspace_code_lens_refresh(None)
        if self._rpc.is_agent_client:
            self._rpc.protocol.notify(HOOKS_CHANGED.name, {})

    def _on_save(self, uri: str) -> None:
        task = asyncio.create_task(self._follow_save(uri))
        self._following.add(task)
        task.add_done_callback(self._following.discard)

    async def _follow_save(self, uri: str) -> None:
        """Stores the trust in what the user typed at once, so that a terminal has it too."""
        await self._project().trust.follow_own_edits(path_of_uri(uri))
        self.announce()
