"""One project: all the state that outlives a chat. A front end starts here."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from agent_ls.editor import BrowserOnly, Editor, LoginPrompts
from agent_ls.models.catalog import PROVIDERS, Catalog, check_name, unknown_provider
from agent_ls.project import warm_up
from agent_ls.project.file_finder import FileFinder
from agent_ls.project.sessions import SessionManager
from agent_ls.protocol.methods import PromptParams, PromptResult
from agent_ls.session.session import Session
from agent_ls.session.turn import Requirements
from agent_ls.settings.cache import SettingsCache
from agent_ls.settings.flags import Flags
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.settings.paths import Paths
from agent_ls.store.replay import SessionError
from agent_ls.telemetry.exporter import TraceExporter
from agent_ls.tools.mcp.logins import McpLogins
from agent_ls.tools.mcp.pool import McpPool
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.util import process
from agent_ls.util.system import is_within
from agent_ls.workbench.runs.records import HookRecords
from agent_ls.workspace.changes.tracker import ChangeTracker
from agent_ls.workspace.git.repositories import Repositories
from agent_ls.workspace.sandbox.support import SandboxSupport
from agent_ls.workspace.workspace import Workspace


class Project:
    """Owns a folder's settings, trust, keys, MCP servers, tracker, hook records and sessions.

    It lives as long as the front end's connection. A session gets the parts that it needs, and
    never the project itself.
    """

    def __init__(
        self,
        root: Path,
        environ: Mapping[str, str],
        editor: Editor,
        trust: bool | None = None,
        login_prompts: LoginPrompts | None = None,
        flags: Flags | None = None,
    ) -> None:
        """`trust` is --trust or --no-trust."""
        paths = self.paths = Paths.of(root, environ)
        self._editor = editor
        self.workspace = Workspace(paths.root, editor.buffers, editor.view)
        self.keys = ProviderKeys(environ)
        self.settings = SettingsCache(paths, self.keys, flags or Flags())
        self.trust = ProjectTrust(paths, trust, self.settings, editor.buffers)
        self.mcp_pool = McpPool(
            paths.root, McpLogins(paths.home / "mcp", login_prompts or BrowserOnly())
        )
        self.hook_records = HookRecords(
            paths.home / "hook-runs" / paths.project_key, paths.root, self.keys.redact
        )
        self.file_finder = FileFinder()
        tracker = ChangeTracker(paths.snapshot, Repositories(paths.root, environ), editor.buffers)
        self.sandbox_support = SandboxSupport(paths.root, environ)
        self._traces = TraceExporter(self._warn)
        new_session = partial(
            Session,
            editor=editor,
            paths=paths,
            workspace=self.workspace,
            settings_cache=self.settings,
            project_trust=self.trust,
            keys=self.keys,
            mcp_pool=self.mcp_pool,
            hook_records=self.hook_records,
            tracker=tracker,
            sandbox_support=self.sandbox_support,
            traces=self._traces,
        )
        self.sessions = SessionManager(
            paths, self.settings, self.keys, tracker, self.hook_records, new_session
        )
        self._warming: set[asyncio.Task[None]] = set()

    async def prompt(
        self, params: PromptParams, requirements: Requirements | None = None
    ) -> PromptResult:
        """Queues a prompt in its session, or in a new one. Raises SessionError."""
        if params.model:
            await self._check_name(params.model)
        session_id = params.session_id
        session = self.sessions.create() if session_id is None else self.sessions.get(session_id)
        turn_id = await session.submit(params, requirements or Requirements())
        return PromptResult(session_id=session.id, turn_id=turn_id)

    async def check_model(self, model: str) -> None:
        """Raises SessionError unless the name is that of a model that the administrator allows."""
        await self._check_name(model)
        if refusal := self.catalog(await self.likely_settings()).refusal(model):
            raise SessionError(refusal)

    async def _check_name(self, model: str) -> None:
        """Raises SessionError unless the name is PROVIDER/NAME, with a provider that exists."""
        try:
            is_built_in = check_name(model).partition("/")[0] in PROVIDERS
        except ValueError as error:
            raise SessionError(f"{error}.") from None
        named = {} if is_built_in else (await self.likely_settings()).providers
        if problem := unknown_provider(model, named):
            raise SessionError(problem)

    def set_folders(self, folders: Iterable[Path]) -> None:
        """Takes the editor's workspace folders. The agent may work in all of them."""
        real = dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders)
        self.workspace.other_folders = [f for f in real if not is_within(f, self.paths.root)]

    async def load_with_trust(
        self, session_id: str | None = None
    ) -> tuple[LoadedSettings, bool | None]:
        """Returns the settings on disk, and whether they are trusted, or None if that is undecided.

        With a session's id, trust that was given for that chat alone counts too.
        """
        loaded, session = await self.settings.load(), self.sessions.find_open(session_id)
        if session and session.trust.was_given_in_chat(loaded):
            return loaded, True
        loaded, is_trusted = await self.trust.usable_part(loaded)
        self.keys.learn_variables(loaded, is_trusted=is_trusted is True)
        return loaded, is_trusted

    async def likely_settings(self) -> Settings:
        """Returns a new session's settings, if the user trusts the project when asked."""
        loaded, is_trusted = await self.load_with_trust()
        return loaded.settings(is_trusted=is_trusted is not False)

    async def trusted_settings(self) -> Settings:
        """Returns the settings that may be used without asking, to run or send something."""
        loaded, is_trusted = await self.load_with_trust()
        return loaded.settings(is_trusted=is_trusted is True)

    def catalog(self, settings: Settings) -> Catalog:
        return Catalog(
            self.paths.root, self.keys.environ, settings.providers, settings.model_limits
        )

    async def review_trust(self) -> bool:
        """Asks for trust again, for all sessions. Returns False if nothing needs trust."""
        loaded = await self.settings.load()
        sessions = self.sessions.open
        in_force = [each for session in sessions for each in session.guards.in_force]
        if loaded.snapshot and await self.trust.review(loaded, self._editor, in_force):
            for session in self.sessions.open:
                session.trust.forget_answer()
        return bool(loaded.snapshot)

    def start_warm_up(self) -> None:
        """Starts the MCP servers and loads the model's client, so that no prompt waits for them."""
        task = asyncio.create_task(self._warm_up())
        self._warming.add(task)
        task.add_done_callback(self._warming.discard)

    async def close(self) -> None:
        """Closes the sessions, ends every child process, and deletes the expired sessions."""
        for task in self._warming:
            task.cancel()
        await asyncio.gather(*(each.close(is_interrupted=True) for each in self.sessions.open))
        await asyncio.gather(self.end_processes(), self.hook_records.flush(), self._traces.close())
        await self.trust.follow_own_edits()
        await self.sessions.delete_expired()

    async def end_processes(self) -> None:
        """Ends the MCP servers, and whatever hooks and commands have left running."""
        await self.mcp_pool.close()
        await process.end_all()

    async def _warn(self, session_id: str, message: str) -> None:
        """Shows a warning in that chat, or in the last used one if that has been deleted."""
        if session := self.sessions.find_open(session_id) or next(
            reversed(self.sessions.open), None
        ):
            await session.warn(message)

    async def _warm_up(self) -> None:
        settings = await self.trusted_settings()
        self.mcp_pool.start_early(settings.mcp_servers, self.keys.env_for_children(settings))
        await warm_up.load_models(self.catalog(settings), settings.model)
        await warm_up.build_schemas()
