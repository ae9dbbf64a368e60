"""`agent-ls serve`: connects the protocol's methods to the sessions."""

import asyncio
import logging
import os
from pathlib import Path
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcServerNotInitialized

from agent_ls.protocol import methods
from agent_ls.protocol.methods import CancelParams, Empty, PromptParams, PromptResult, SetKeyParams
from agent_ls.server import stdio
from agent_ls.server.buffers import LspBuffers
from agent_ls.server.editors import AgentEditor, PlainEditor
from agent_ls.server.rpc import Rpc
from agent_ls.sessions.host import Host
from agent_ls.system import on_exit_signal, path_of_uri


class Server:
    def __init__(self) -> None:
        self.rpc = Rpc()
        self._buffers = LspBuffers(self.rpc)
        self._host: Host | None = None
        self._background: set[asyncio.Task[None]] = set()
        self.rpc.feature(types.INITIALIZE)(lambda params: self._initialize(params))
        self.rpc.feature(types.INITIALIZED)(lambda _: self._warm_up())
        self.rpc.feature(types.SHUTDOWN)(lambda _: self._host and self._host.cancel_all())
        self.rpc.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(
            lambda _: self._tell_folders()
        )
        self.rpc.handle(methods.PROMPT, self._prompt)
        self.rpc.handle(methods.CANCEL, self._cancel)
        self.rpc.handle(
            methods.LIST_SESSIONS, lambda params: self.host.list_sessions(params.cursor)
        )
        self.rpc.handle(methods.LOAD_SESSION, lambda params: self.host.load(params.session_id))
        self.rpc.handle(methods.RENAME_SESSION, lambda p: self.host.rename(p.session_id, p.title))
        self.rpc.handle(methods.DELETE_SESSION, lambda params: self.host.delete(params.session_id))
        self.rpc.handle(methods.UNDO, lambda p: self.host.undo(p.session_id, p.turn_id))
        self.rpc.handle(methods.SET_KEY, self._set_key)
        self.rpc.handle(methods.STATUS, lambda _: self.host.status())
        self.rpc.handle(methods.FORGET_TRUST, self._forget_trust)

    @property
    def host(self) -> Host:
        if not self._host:
            raise JsonRpcServerNotInitialized("Send initialize first.")
        return self._host

    async def close(self) -> None:
        if self._host:
            await self._host.close()

    def _initialize(self, params: types.InitializeParams) -> None:
        experimental = params.capabilities.experimental
        ours = experimental.get("agentLs") if isinstance(experimental, dict) else None
        self._buffers.can_save = isinstance(ours, dict) and "save" in ours
        editor = (AgentEditor if ours else PlainEditor)(self.rpc, self._buffers)
        self._host = self._host or Host(_project(params), os.environ, editor)
        self._tell_folders()

    def _tell_folders(self) -> None:
        uris = [uri for uri in self.rpc.workspace.folders if uri.startswith("file:")]
        self.host.set_folders(map(path_of_uri, uris))

    def _warm_up(self) -> None:
        task = asyncio.create_task(self.host.warm_up())
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def _prompt(self, params: PromptParams) -> PromptResult:
        return await self.host.prompt(params)

    async def _cancel(self, params: CancelParams) -> Empty:
        await self.host.cancel(params.session_id, params.turn_id)
        return Empty()

    async def _set_key(self, params: SetKeyParams) -> Empty:
        self.host.set_key(f"{params.provider.upper()}_API_KEY", params.key)
        self._warm_up()
        return Empty()

    async def _forget_trust(self, _: Empty) -> Empty:
        await self.host.forget_trust()
        return Empty()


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
