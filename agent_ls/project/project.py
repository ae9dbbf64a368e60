"""What a front end may ask about a project, outside any session."""

import asyncio
import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from agent_ls.editor import Editor
from agent_ls.models.base import ModelError
from agent_ls.models.catalog import PROVIDERS, Catalog, check_name, unknown_provider
from agent_ls.project import listings
from agent_ls.project.doctor import examine
from agent_ls.project.file_finder import FileFinder
from agent_ls.project.warm_up import build_shapes
from agent_ls.protocol.methods import ListCommandsResult, ListModelsResult
from agent_ls.protocol.private import DoctorResult, FindFilesResult, Status
from agent_ls.rules.policy import Policy
from agent_ls.settings.cache import SettingsReader
from agent_ls.settings.keys import Keys
from agent_ls.settings.load import LoadedSettings, Settings
from agent_ls.settings.paths import Paths
from agent_ls.settings.templates import read_templates
from agent_ls.store.replay import SessionError
from agent_ls.tools.mcp.pool import McpPool
from agent_ls.trust.project_trust import TRUST_NAMES, ProjectTrust
from agent_ls.util.system import is_within
from agent_ls.workbench.records import HookRecords


class Project:
    def __init__(self, root: Path, environ: Mapping[str, str], trust: bool | None) -> None:
        """`trust` is a decision for this run."""
        self.paths = Paths.of(root, environ)
        self.given_trust = trust
        # These two change in place, so that sessions see it.
        self.environ = dict(environ)
        self.other_folders: list[Path] = []
        self.pool = McpPool(self.paths.root)
        self.records = HookRecords(
            self.paths.home / "hook-runs" / self.paths.project_key, self.paths.root
        )
        self._finder = FileFinder(self.environ)
        self.reader = SettingsReader(self.paths)

    def set_folders(self, folders: Iterable[Path]) -> None:
        real = dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders)
        self.other_folders[:] = [f for f in real if not is_within(f, self.paths.root)]

    def set_key(self, variable: str, key: str | None) -> None:
        self.environ.pop(variable, None)
        if key := key or self.paths.environ.get(variable):
            self.environ[variable] = key

    async def loaded(
        self, of_chat: ProjectTrust | None = None
    ) -> tuple[LoadedSettings, bool | None]:
        """What is on disk, and whether it is trusted. None if that is undecided."""
        loaded = await self.reader.read()
        if of_chat and of_chat.was_given_in_chat(loaded):
            return loaded, True
        return loaded, ProjectTrust(self.paths, self.given_trust).known(loaded)

    async def likely_settings(self) -> Settings:
        """Those of a new session, if the user trusts the project when asked."""
        loaded, is_trusted = await self.loaded()
        return loaded.settings(is_trusted=is_trusted is not False)

    async def safe_settings(self) -> Settings:
        """With the project's only if it is trusted already, for what runs or sends something."""
        loaded, is_trusted = await self.loaded()
        return loaded.settings(is_trusted=is_trusted is True)

    async def status(self, of_chat: ProjectTrust | None) -> Status:
        settings = await self.likely_settings()
        catalog = self.catalog(await self.safe_settings())
        usual = await catalog.candidates(settings.model)
        provider = usual[0].partition("/")[0] if len(usual) == 1 else ""
        return Status(
            model=usual[0] if provider else None,
            is_scripted=provider == "script",
            needs_key=not usual or self.catalog(settings).lacks_key(provider),
            mode=settings.mode,
            trust=TRUST_NAMES[(await self.loaded(of_chat))[1]],
        )

    async def check_model(self, model: str) -> None:
        """Raises SessionError."""
        try:
            is_built_in = check_name(model).partition("/")[0] in PROVIDERS
        except ValueError as error:
            raise SessionError(f"{error}.") from None
        named = {} if is_built_in else (await self.likely_settings()).providers
        if problem := unknown_provider(model, named):
            raise SessionError(problem)

    async def list_models(self) -> ListModelsResult:
        settings = await self.safe_settings()
        return await listings.list_models(self.catalog(settings), settings.model)

    async def list_commands(self) -> ListCommandsResult:
        return listings.list_commands(await asyncio.to_thread(read_templates, self.paths))

    async def find_files(self, query: str) -> FindFilesResult:
        deny = (await self.safe_settings()).deny
        policy = Policy(self.paths.root, "ask", deny=deny, other_folders=self.other_folders)
        return await self._finder.find(query, policy)

    async def doctor(self) -> DoctorResult:
        return DoctorResult(checks=[c async for c in examine(self.paths, self.environ, self.pool)])

    async def review_trust(self, editor: Editor) -> bool:
        """False if nothing needs trust."""
        loaded, _ = await self.loaded()
        if loaded.snapshot:
            await ProjectTrust(self.paths, None).review(loaded, editor)
        return bool(loaded.snapshot)

    async def warm_up(self) -> None:
        """Starts the MCP servers and loads the model's client, so that no prompt waits for them."""
        settings = await self.safe_settings()
        catalog, keys = self.catalog(settings), self.keys(settings)
        self.pool.start_early(settings.mcp_servers, keys.env_for_children(settings.pass_env))
        for model in await catalog.candidates(settings.model):
            with contextlib.suppress(ModelError):
                await catalog.open(model).warm_up()
        await build_shapes()

    def keys(self, settings: Settings) -> Keys:
        return Keys(self.environ, self.catalog(settings).key_variables)

    def catalog(self, settings: Settings) -> Catalog:
        return Catalog(self.paths.root, self.environ, settings.providers)
