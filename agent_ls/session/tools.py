"""Every tool that an agent could have: ours, sub-agents, skills and MCP servers'."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from agent_ls.agent.subagent import AgentDefinition, AgentTool
from agent_ls.tools.base import CallContext, Tool
from agent_ls.tools.builtin.activate_skill import ActivateSkill, Template
from agent_ls.tools.builtin.read_diagnostics import ReadDiagnostics
from agent_ls.tools.builtin.registry import BUILTIN_TOOLS
from agent_ls.tools.mcp.pool import McpServers
from agent_ls.tools.mcp.tool import tools_of
from agent_ls.util.jsonc import Json
from agent_ls.workspace.workspace import Workspace


class Toolbox:
    def __init__(
        self,
        workspace: Workspace,
        skills: Sequence[Template],
        agents: Sequence[AgentDefinition],
        run_agent: Callable[[AgentDefinition, str, CallContext], Awaitable[str]],
        servers: McpServers,
    ) -> None:
        self._connections, self._output_chars = servers.connections, workspace.output_chars
        self._fixed: list[Tool[Any]] = [tool(workspace) for tool in BUILTIN_TOOLS]
        self._fixed += [ReadDiagnostics(workspace)] if workspace.view.has_diagnostics else []
        self._fixed += [ActivateSkill(workspace, skills)] if skills else []
        self._fixed += [AgentTool(agent, run_agent, workspace.output_chars) for agent in agents]
        self._listings: list[list[Json]] | None = None
        self._tools: dict[str, Tool[Any]] = {}

    def current(self) -> Mapping[str, Tool[Any]]:
        listings = [connection.tools for connection in self._connections]
        if listings != self._listings:
            every = (*self._fixed, *tools_of(self._connections, self._output_chars))
            self._listings, self._tools = listings, {tool.name: tool for tool in every}
        return self._tools
