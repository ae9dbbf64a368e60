"""`agent-ls serve`: connects the protocol's methods to the sessions."""

import argparse
import asyncio
import logging
import os
from collections.abc import Awaitable, Container
from pathlib import Path
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcServerNotInitialized

from agent_ls.frontends.lsp import stdio
from agent_ls.frontends.lsp.agent_editor import AgentEditor
from agent_ls.frontends.lsp.buffers.buffers import LspBuffers
from agent_ls.frontends.lsp.diagnostics import Diagnostics
from agent_ls.frontends.lsp.file_watcher import FileWatcher
from agent_ls.frontends.lsp.hooks.adding import route_adding
from agent_ls.frontends.lsp.hooks.changes import HookChanges
from agent_ls.frontends.lsp.hooks.commands import HookCommands
from agent_ls.frontends.lsp.hooks.files import HookFiles
from agent_ls.frontends.lsp.hooks.listing import route_listing
from agent_ls.frontends.lsp.hooks.reports import HookReports
from agent_ls.frontends.lsp.mcp_logins import LspLoginPrompts, route_logins
from agent_ls.frontends.lsp.plain.commands import PlainCommands
from agent_ls.frontends.lsp.plain.editor import PlainEditor
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.frontends.markdown import to_markdown
from agent_ls.project import listings
from agent_ls.project.doctor.checks import examine
from agent_ls.project.project import Project
from agent_ls.protocol import methods, private
from agent_ls.protocol.base import WireModel
from agent_ls.protocol.private import DoctorResult, Document, SetKeyParams
from agent_ls.session.session import Session
from agent_ls.settings.save import save_masking_on
from agent_ls.store.replay import SessionError
from agent_ls.util.system import on_exit_signal, path_of_uri


class Server:
    """The language server for one connection. It routes each method to the project or a session."""

    def __init__(self) -> None:
        rpc = self.rpc = Rpc()
        self._project: Project | None = None
        self._editor: AgentEditor | PlainEditor | None = None

        # Handlers are registered before `initialize` names the project's folder.
        def project() -> Project:
            return self.project

        self._buffers = LspBuffers(rpc)
        rpc.feature(types.INITIALIZE)(lambda params: self._initialize(params))
        rpc.feature(types.INITIALIZED)(lambda _: self._start())
        rpc.feature(types.SHUTDOWN)(lambda _: self._cancel_turns())
        rpc.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(lambda _: self._update_folders())
        rpc.on(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, self._cancel_by_progress)
        changes = self._hook_changes = HookChanges(rpc, project, FileWatcher(rpc))
        diagnostics = Diagnostics(rpc)
        self._hook_reports = HookReports(rpc, diagnostics, project, changes)
        self._hook_files = HookFiles(rpc, project, diagnostics, changes)
        self._hook_commands = HookCommands(rpc, project, self._buffers, self._hook_files, changes)
        self._plain_commands = PlainCommands(rpc, project)
        rpc.on_request(types.TEXT_DOCUMENT_CODE_ACTION, self._code_actions)
        self._route_sessions()
        self._route_project()
        route_listing(rpc, project, changes)
        route_adding(rpc, project, changes)
        route_logins(rpc, project)

    @property
    def project(self) -> Project:
        if not self._project:
            raise JsonRpcServerNotInitialized("Send initialize first.")
        return self._project

    async def close(self) -> None:
        if self._project:
            await self._project.close()

    def _route_sessions(self) -> None:
        def session(session_id: str) -> Session:
            return self.project.sessions.get(session_id)

        def revert(file: private.ChangedFileParams, *, is_reverted: bool) -> Awaitable[WireModel]:
            path = path_of_uri(file.uri)
            return session(file.session_id).revert_file(file.turn_id, path, is_reverted=is_reverted)

        on_method = self.rpc.on_method
        on_method(methods.PROMPT, lambda p: self.project.prompt(p))
        on_method(methods.CANCEL, lambda p: session(p.session_id).cancel(p.turn_id))
        on_method(methods.SET_MODE, lambda p: session(p.session_id).set_mode(p.mode))
        on_method(methods.LIST_SESSIONS, lambda p: self.project.sessions.list_stored(p.cursor))
        on_method(private.SEARCH_SESSIONS, lambda p: self.project.sessions.search(p.query))
        on_method(methods.LOAD_SESSION, self._load_session)
        on_method(methods.UNDO, lambda p: session(p.session_id).undo(p.turn_id))
        on_method(
            private.RENAME_SESSION, lambda p: self.project.sessions.rename(p.session_id, p.title)
        )
        on_method(private.DELETE_SESSION, lambda p: self.project.sessions.delete(p.session_id))
        on_method(private.EXPORT_SESSION, self._export_session)
        on_method(private.LAST_REQUEST, lambda p: _document(session(p.session_id).last_request()))
        on_method(
            private.ORIGINAL,
            lambda p: _document(session(p.session_id).original(p.turn_id, path_of_uri(p.uri))),
        )
        on_method(private.REVERT_FILE, lambda p: revert(p, is_reverted=True))
        on_method(private.REAPPLY_FILE, lambda p: revert(p, is_reverted=False))
        on_method(private.KEEP_FILES, lambda p: session(p.session_id).keep_files(p.turn_id, p.uris))
        on_method(private.PREVIEW_UNDO, lambda p: session(p.session_id).preview_undo(p.turn_id))
        on_method(private.REDO, lambda p: session(p.session_id).redo())
        on_method(private.LIST_JOBS, self._list_jobs)
        on_method(private.STOP_JOB, lambda p: session(p.session_id).stop_job(p.id))

    def _route_project(self) -> None:
        on_method = self.rpc.on_method
        on_method(methods.LIST_MODELS, lambda _: listings.list_models(self.project))
        on_method(private.CHECK_MODEL, lambda p: self.project.check_model(p.model))
        on_method(methods.LIST_COMMANDS, lambda _: listings.list_commands(self.project))
        on_method(private.FIND_FILES, lambda p: listings.find_files(self.project, p.query))
        on_method(private.RESOLVE_FILES, lambda p: listings.resolve_files(self.project, p.names))
        on_method(private.IS_IGNORED, lambda p: listings.check_ignored(self.project, p.uri))
        on_method(private.STATUS, lambda p: listings.status(self.project, p.session_id))
        on_method(private.DOCTOR, self._doctor)
        on_method(private.SET_KEY, self._set_key)
        on_method(private.REVIEW_TRUST, self._review_trust)
        on_method(private.TURN_ON_MASKING, self._turn_on_masking)

    def _initialize(self, params: types.InitializeParams) -> None:
        self.rpc.client_name = params.client_info.name.lower() if params.client_info else ""
        if not self._project:
            features = _features_of(params) if self.rpc.is_agent_client else {}
            self._editor = self._new_editor(features)
            self._hook_commands.pages.is_drawn_by_client = "_hookPage" in features
            prompts = LspLoginPrompts(self.rpc, features)
            self._project = Project(
                _root_of(params), os.environ, self._editor, login_prompts=prompts
            )
            self._project.hook_records.on_change = self._hook_changes.refresh_client
        self._update_folders()

    def _start(self) -> None:
        self.project.start_warm_up()
        self._hook_changes.follow_disk()

    def _new_editor(self, features: Container[str]) -> AgentEditor | PlainEditor:
        if not self.rpc.is_agent_client:
            return PlainEditor(self.rpc, self._buffers, self._hook_reports, self._folder_of)
        self._buffers.can_save = "save" in features
        self._buffers.reports_unsaved = "_reportsUnsaved" in features
        editor = AgentEditor(self.rpc, self._buffers, self._hook_reports, features)
        editor.on_files_touched = lambda: self.project.file_finder.mark_outdated()
        return editor

    def _folder_of(self, session_id: str) -> Path:
        """Returns where a chat's files go. Outside a chat, they go beside the hooks' results."""
        project = self.project
        return project.sessions.folder_of(session_id) if session_id else project.hook_records.folder

    def _update_folders(self) -> None:
        uris = [uri for uri in self.rpc.workspace.folders if uri.startswith("file:")]
        self.project.set_folders(map(path_of_uri, uris))

    def _cancel_turns(self) -> None:
        if self._project:
            self._project.sessions.cancel_all(is_interrupted=True)

    def _cancel_by_progress(self, params: types.WorkDoneProgressCancelParams) -> None:
        """Stops the turn whose progress bar the user cancelled. Its token is the turn's id."""
        editor, turn_id = self._editor, str(params.token)
        if isinstance(editor, PlainEditor) and (session_id := editor.session_running(turn_id)):
            self.project.sessions.get(session_id).cancel_now(turn_id)

    async def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        actions = [*await self._hook_files.fixes(params), *self._plain_commands.actions(params)]
        only = params.context.only
        return [a for a in actions if not only or (a.kind or "").startswith(tuple(only))]

    async def _load_session(self, params: methods.SessionParams) -> methods.LoadSessionResult:
        loaded = await self.project.sessions.load(params.session_id)
        self.project.sessions.get(params.session_id).mode.mark_announced(loaded.mode)
        if not isinstance(self._editor, AgentEditor):
            return loaded
        return await self._editor.with_summaries(loaded)

    async def _export_session(self, params: methods.SessionParams) -> Document:
        sessions = self.project.sessions
        loaded, title = await sessions.load(params.session_id), sessions.title_of(params.session_id)
        return Document(text=await to_markdown(title, loaded.events, loaded.chat_cost))

    async def _list_jobs(self, _: object) -> private.ListJobsResult:
        # By id, since the order of the open sessions changes with their use.
        sessions = sorted(self.project.sessions.open, key=lambda session: session.id)
        return private.ListJobsResult(jobs=[job for each in sessions for job in each.running_jobs])

    async def _doctor(self, params: private.DoctorParams) -> DoctorResult:
        checks = examine(self.project, is_live=bool(params.is_live), model=params.model)
        return DoctorResult(checks=[check async for check in checks])

    async def _set_key(self, params: SetKeyParams) -> None:
        if self.project.keys.set_key(f"{params.provider.upper()}_API_KEY", params.key):
            self.project.start_warm_up()

    async def _turn_on_masking(self, _: object) -> None:
        paths = self.project.paths
        try:
            await asyncio.to_thread(save_masking_on, paths)
        except OSError as error:
            raise SessionError(
                f"Masking was not turned on: {error.strerror}. "
                f'Set "secrets": {{"mask": true}} in {paths.user_settings} yourself.'
            ) from None
        if not (await self.project.trusted_settings()).secrets.mask:
            raise SessionError(
                f'Masking is still off. Check that {paths.user_settings} has "mask" only once.'
            )

    async def _review_trust(self, _: object) -> None:
        if await self.project.review_trust():
            self.project.start_warm_up()
            self._hook_changes.announce()
        else:
            self.rpc.show_message("info", "Nothing in this project needs trust.")


async def _document(text: Awaitable[str | None]) -> Document:
    return Document(text=await text)


def _features_of(params: types.InitializeParams) -> Container[str]:
    announced = (params.capabilities.experimental or {})["agentLs"]
    return announced if isinstance(announced, dict) else {}


def _root_of(params: types.InitializeParams) -> Path:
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


def serve(_: argparse.Namespace) -> None:
    """Serves LSP on stdio until the client leaves or a signal arrives."""
    # pygls logs a traceback for every request that it refuses.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    asyncio.run(_serve(*stdio.claim()))
