"""Notices that hooks may have changed, and tells the client."""

import asyncio
from collections.abc import Callable, Coroutine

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
        rpc.on(types.TEXT_DOCUMENT_DID_SAVE, self._on_save)

    def subscribe(self, listener: Callable[[], object]) -> None:
        """Calls the listener whenever the hooks, their scripts or their trust may have changed."""
        self._listeners.append(listener)

    def announce(self) -> None:
        """Tells the listeners and the client."""
        for listener in self._listeners:
            listener()
        self.refresh_client()
        self.follow_disk()

    def follow_disk(self) -> None:
        """Has the editor watch the files that decide which hooks there are, and their trust."""
        if self._watcher.is_supported:
            self._start(self._watch_settings())

    def refresh_client(self) -> None:
        """Has the client ask for its code lenses and its list of hooks again."""
        workspace = self._rpc.client_capabilities.workspace
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self._rpc.workspace_code_lens_refresh(None)
        if self._rpc.is_agent_client:
            self._rpc.protocol.notify(HOOKS_CHANGED.name, {})

    async def _watch_settings(self) -> None:
        project = self._project()
        loaded = await project.settings.load()
        records = project.paths.trust_record, project.paths.last_guards
        paths = [*loaded.watch.paths, *loaded.turn_watch.paths, *records]
        self._watcher.watch(paths, self.announce)

    def _on_save(self, params: types.DidSaveTextDocumentParams) -> None:
        self._start(self._follow_save(params.text_document.uri))

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._following.add(task)
        task.add_done_callback(self._following.discard)

    async def _follow_save(self, uri: str) -> None:
        """Stores the trust in what the user typed at once, so that a terminal has it too."""
        await self._project().trust.follow_own_edits(path_of_uri(uri))
        self.announce()
