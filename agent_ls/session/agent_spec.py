"""What sets one agent apart from the others of its turn."""

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agent_ls.agent.subagent import ANY_AGENT, MAX_DEPTH, AgentDefinition, AgentTool
from agent_ls.hooks.events import Subagent
from agent_ls.models.base import Model
from agent_ls.rules.rule import Rule
from agent_ls.session.channel import TurnChannel
from agent_ls.session.turn import Turn
from agent_ls.tools.base import Tool
from agent_ls.tools.builtin.ask_user import AskUser
from agent_ls.tools.mcp.pool import McpServers


@dataclass(frozen=True)
class AgentSpec:
    """Describes an agent for the `AgentFactory`. The defaults are the main agent's."""

    turn: Turn
    channel: TurnChannel
    model: Model
    mcp_servers: McpServers
    # Somebody can answer its questions. Never true of a sub-agent, which reports to its parent.
    can_ask: bool = False
    subagent: Subagent | None = None
    # Globs of tools' names.
    tool_names: Sequence[str] = ("*",)
    denied_tools: Sequence[str] = ()
    only: Sequence[Rule] = ()
    instructions: Sequence[str] = ()
    # The skills whose text it starts with.
    skills: Sequence[str] = ()
    is_read_only: bool = False
    # The names of the sub-agents that led to it, with its own last.
    lineage: Sequence[str] = ()

    def for_subagent(
        self, definition: AgentDefinition, subagent: Subagent, model: Model
    ) -> "AgentSpec":
        """Returns the spec of a sub-agent that this agent starts."""
        return AgentSpec(
            turn=self.turn,
            channel=self.channel.under(subagent.id),
            model=model,
            mcp_servers=self.mcp_servers,
            subagent=subagent,
            tool_names=self.tool_names if definition.tools is None else definition.tools,
            denied_tools=[*self.denied_tools, *definition.denied_tools],
            only=definition.only or self.only,
            instructions=definition.all_instructions,
            skills=definition.skills,
            is_read_only=self.is_read_only or definition.is_read_only,
            lineage=[*self.lineage, definition.name],
        )

    def may_use(self, tool: Tool[Any]) -> bool:
        def is_in(globs: Sequence[str]) -> bool:
            names = (tool.name, ANY_AGENT) if isinstance(tool, AgentTool) else (tool.name,)
            return any(fnmatch.fnmatchcase(name, glob) for name in names for glob in globs)

        if isinstance(tool, AskUser) and not self.can_ask:
            return False
        is_too_deep = isinstance(tool, AgentTool) and len(self.lineage) >= MAX_DEPTH
        return is_in(self.tool_names) and not (is_in(self.denied_tools) or is_too_deep)
