"""`agent-ls serve`: connects the protocol's methods to the sessions."""

import asyncio
import logging
import os
from collections.abc import Awaitable
from pathlib import Path
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcServerNotInitialized

from agent_ls.editor import Editor
from agent_ls.frontends.lsp import stdio
from agent_ls.frontends.lsp.agent_editor import AgentEditor
from agent_ls.frontends.lsp.buffers import LspBuffers
from agent_ls.frontends.lsp.diagnostics import Diagnostics
from agent_ls.frontends.lsp.hook_commands import HookCommands
from agent_ls.frontends.lsp.hook_files import HookFiles
from agent_ls.frontends.lsp.plain.commands import PlainCommands
from agent_ls.frontends.lsp.plain.editor import PlainEditor
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.project.sessions import Host
from agent_ls.protocol import methods, private
from agent_ls.protocol.private import Document, SetKeyParams
from agent_ls.util.system import on_exit_signal, path_of_uri


class Server:
    def __init__(self) -> None:
        self.rpc = Rpc()
        self._buffers = LspBuffers(self.rpc)
        self._host: Host | None = None
        self.rpc.feature(types.INITIALIZE)(lambda params: self._initialize(params))
        self.rpc.feature(types.INITIALIZED)(lambda _: self.host.warm_up())
        self.rpc.feature(types.SHUTDOWN)(lambda _: self._host and self._host.cancel_all())
        self.rpc.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(
            lambda _: self._tell_folders()
        )
        self._diagnostics = Diagnostics(self.rpc)
        self._hook_files = HookFiles(self.rpc, lambda: self.host.project.paths, self._diagnostics)
        self._hook_tools = HookCommands(self.rpc, lambda: self.host, self._hook_files)
        self._plain = PlainCommands(self.rpc, lambda: self.host)
        self.rpc.answer(types.TEXT_DOCUMENT_CODE_ACTION, self._code_actions)
        self._handle_sessions()
        self._handle_project()

    def _handle_sessions(self) -> None:
        handle = self.rpc.handle
        handle(methods.PROMPT, lambda params: self.host.prompt(params))
        handle(methods.CANCEL, lambda p: self.host.session(p.session_id).cancel(p.turn_id))
        handle(methods.LIST_SESSIONS, lambda params: self.host.list_sessions(params.cursor))
        handle(methods.LOAD_SESSION, self._load_session)
        handle(methods.UNDO, lambda p: self.host.session(p.session_id).undo(p.turn_id))
        handle(private.RENAME_SESSION, lambda p: self.host.rename(p.session_id, p.title))
        handle(private.DELETE_SESSION, lambda params: self.host.delete(params.session_id))
        handle(
            private.EXPORT_SESSION, lambda params: _document(self.host.export(params.session_id))
        )
        handle(
            private.ORIGINAL,
            lambda p: _document(
                self.host.session(p.session_id).original(p.turn_id, path_of_uri(p.uri))
            ),
        )
        handle(
            private.REVERT_FILE,
            lambda p: self.host.session(p.session_id).revert_file(p.turn_id, path_of_uri(p.uri)),
        )

    def _handle_project(self) -> None:
        handle = self.rpc.handle
        handle(methods.LIST_MODELS, lambda _: self.host.project.list_models())
        handle(methods.LIST_COMMANDS, lambda _: self.host.project.list_commands())
        handle(private.FIND_FILES, lambda params: self.host.project.find_files(params.query))
        handle(private.DOCTOR, lambda _: self.host.project.doctor())
        handle(private.STATUS, lambda p: self.host.project.status(self.host.trust_in(p.session_id)))
        handle(private.SET_KEY, self._set_key)
        handle(private.REVIEW_TRUST, self._review_trust)

    @property
    def host(self) -> Host:
        if not self._host:
            raise JsonRpcServerNotInitialized("Send initialize first.")
        return self._host

    async def close(self) -> None:
        if self._host:
            await self._host.close()

    def _initialize(self, params: types.InitializeParams) -> None:
        self.rpc.client_name = params.client_info.name.lower() if params.client_info else ""
        editor: Editor = PlainEditor(
            self.rpc, self._buffers, self._diagnostics, lambda id_: self.host.folder_of(id_)
        )
        if self.rpc.speaks_ours:
            ours = (params.capabilities.experimental or {})["agentLs"]
            features = ours if isinstance(ours, dict) else {}
            self._buffers.can_save = "save" in features
            editor = AgentEditor(self.rpc, self._buffers, self._diagnostics, features)
        self._host = self._host or Host(_project(params), os.environ, editor)
        self._host.project.records.on_change = self._hook_tools.announce_change
        self._tell_folders()

    def _tell_folders(self) -> None:
        uris = [uri for uri in self.rpc.workspace.folders if uri.startswith("file:")]
        self.host.project.set_folders(map(path_of_uri, uris))

    async def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        actions, only = (
            [*await self._hook_files.fixes(params), *self._plain.actions(params)],
            params.context.only,
        )
        return [a for a in actions if not only or (a.kind or "").startswith(tuple(only))]

    async def _load_session(self, params: methods.SessionParams) -> methods.LoadSessionResult:
        loaded, editor = await self.host.load(params.session_id), self.host.editor
        if not isinstance(editor, AgentEditor):
            return loaded
        events = await asyncio.to_thread(editor.with_summaries, loaded.events)
        return loaded.model_copy(update={"events": events})

    async def _set_key(self, params: SetKeyParams) -> None:
        variable, before = f"{params.provider.upper()}_API_KEY", dict(self.host.project.environ)
        self.host.project.set_key(variable, params.key)
        if self.host.project.environ != before:
            self.host.warm_up()

    async def _review_trust(self, _: object) -> None:
        if await self.host.review_trust():
            self.host.warm_up()
            self._hook_tools.announce_change()
        else:
            self.rpc.tell("info", "Nothing in this project needs trust.")


async def _document(text: Awaitable[str | None]) -> Document:
    return Document(text=await text)


def _project(params: types.InitializeParams) -> Path:
    uri = params.root_uri or next((folder.uri for folder in params.workspace_folders or ()), None)
    return path_of_uri(uri) if uri else Path(params.root_path or Path.cwd())


async def _serve(incoming: BinaryIO, outgoing: BinaryIO) -> None:
    server, writer = Server(), stdio.Writer(outgoing)
    inbox: asyncio.Queue[Any] = asyncio.Queue()
    server.rpc.protocol.set_writer(writer)
    stdio.read_into(inbox, incoming)
    on_exit_signal(lambda: inbox.put_nowait(None))
    await server.rpc.serve(inbox)
    await server.close()
    writer.close()
    # All is stored and ended. A normal exit would wait for any thread that is still at work.
    os._exit(0)


def serve() -> None:
    # pygls logs a traceback for every request that it refuses.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    asyncio.run(_serve(*stdio.claim()))
