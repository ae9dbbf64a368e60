"""The state that a session's tools keep between turns, and the tools of each agent."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agent_ls.agent.ending import TurnStopped
from agent_ls.channel import Channel
from agent_ls.masking.masks import Masks
from agent_ls.session.mcp_offers import McpOffers
from agent_ls.session.sandbox import SessionSandbox
from agent_ls.session.settings.in_force import SessionSettings
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.merged import Settings
from agent_ls.store.journal import UndoJournal
from agent_ls.store.log import SessionLog
from agent_ls.tools.base import Tool
from agent_ls.tools.builtin.activate_skill import ActivateSkill
from agent_ls.tools.builtin.registry import builtin_tools
from agent_ls.tools.mcp.pool import McpPool, McpServers
from agent_ls.tools.mcp.server import McpServer
from agent_ls.tools.mcp.tool import tools_of
from agent_ls.tools.template import Template
from agent_ls.util.jsonc import Json
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.jobs import Jobs
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace


class SessionTools:
    """Owns a session's use of MCP servers, and builds its agents' tools."""

    def __init__(
        self,
        *,
        workspace: Workspace,
        mcp_pool: McpPool,
        keys: ProviderKeys,
        settings: SessionSettings,
        log: SessionLog,
        journal: UndoJournal,
        masks: Masks,
        sandbox: SessionSandbox,
        jobs: Jobs,
    ) -> None:
        self._workspace, self._pool, self._keys = workspace, mcp_pool, keys
        self._settings, self._log, self._journal, self._masks = settings, log, journal, masks
        self._jobs, self._sandbox = jobs, sandbox
        self._offers, self.login_folder = McpOffers(mcp_pool.logins), mcp_pool.logins.folder
        # The MCP servers that the front end brings, beside those in the settings.
        self.editors_servers: Sequence[McpServer] = ()
        self._wanted: Sequence[McpServer] = ()

    def start_servers(self) -> McpServers:
        """Starts the session's MCP servers that are not running, without waiting for them."""
        settings = self._settings.in_force
        forbidden = {each: settings.server_limits.refusal(each) for each in self.editors_servers}
        wanted = [*settings.mcp_servers, *(each for each, why in forbidden.items() if not why)]
        self._wanted = wanted
        servers = self._pool.use(self, wanted, self._keys.env_for_children(settings))
        refusals = [*servers.refusals, *filter(None, forbidden.values())]
        return replace(servers, refusals=refusals, output_folder=self._log.output_folder)

    def check_servers(self, settings: Settings) -> None:
        """Raises TurnStopped if these settings forbid a server whose tools the turn has."""
        if refusal := next(filter(None, map(settings.server_limits.refusal, self._wanted)), None):
            message = f"The settings changed, so the turn stopped. {refusal}"
            raise TurnStopped("blocked", message, remedy="retry")

    async def ready_servers(self, started: McpServers, channel: Channel) -> McpServers:
        """Waits briefly for the servers, offers the logins that they lack, and returns them."""
        if started.unanswered:
            for server in self._settings.in_force.mcp_servers:
                await self._offers.offer_inputs(server, channel)
            started = self.start_servers()
        await started.until_ready()
        for connection in started.connections:
            await self._offers.offer_sign_in(connection, channel)
        await started.until_ready()
        return started

    def running_servers(self) -> McpServers:
        return self._pool.running()

    def command_runner(self) -> CommandRunner:
        settings = self._settings.in_force
        env = {**self._keys.env_for_children(settings), **settings.env}
        return CommandRunner(self._workspace.root, env, self._log.env_folder, self._sandbox.runner)

    def build(
        self, read_tracker: ReadTracker, skills: Sequence[Template], output_chars: int
    ) -> list[Tool[Any]]:
        """Returns the built-in tools for one agent."""
        workspace = self._workspace
        tools: list[Tool[Any]] = [
            *builtin_tools(
                workspace,
                commands=self.command_runner(),
                jobs=self._jobs,
                masks=self._masks,
                journal=self._journal,
                read_tracker=read_tracker,
                output_folder=self._log.output_folder,
                output_chars=output_chars,
                has_diagnostics=workspace.view.has_diagnostics,
                has_language_servers=workspace.view.language_servers is not None,
                may_leave_sandbox=self._sandbox.may_be_left,
            )
        ]
        if skills:
            tools.append(ActivateSkill(skills, output_chars))
        return tools

    def unload(self) -> None:
        """Lets go of the MCP servers, and of the sandbox's network unless a command still runs."""
        self._pool.leave(self)
        if not self._jobs.running:
            self._sandbox.runner.close_network()

    async def close(self) -> None:
        await self._jobs.stop_all()
        self.unload()
        await self._sandbox.runner.close()


class Toolset:
    """One agent's tools by name: the fixed ones, and those that MCP servers list right now."""

    def __init__(self, fixed: Sequence[Tool[Any]], servers: McpServers, output_chars: int) -> None:
        self._fixed, self._connections = fixed, servers.connections
        self._output_folder, self._output_chars = servers.output_folder, output_chars
        self._listings: list[list[Json]] | None = None
        self._tools: dict[str, Tool[Any]] = {}

    def by_name(self) -> Mapping[str, Tool[Any]]:
        listings = [connection.tools for connection in self._connections]
        if listings != self._listings:
            listed = tools_of(self._connections, self._output_folder, self._output_chars)
            every = (*self._fixed, *listed)
            self._listings, self._tools = listings, {tool.name: tool for tool in every}
        return self._tools
