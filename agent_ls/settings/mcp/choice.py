"""Decides which of the MCP servers in the settings are on, and which wins of two with one name."""

from collections.abc import Sequence
from typing import get_args

from agent_ls.hooks.hook import Scope
from agent_ls.settings.layer import Layer
from agent_ls.tools.mcp.server import McpServer


def servers_on(in_force: Sequence[Layer], every: Sequence[Layer]) -> list[McpServer]:
    """Returns the MCP servers that no switch turns off.

    Of two with one name, the later scope wins. Within a scope our own file wins, which is first,
    and a file that 0.1.0 did not read loses.
    """
    by_age = sorted(in_force, key=lambda layer: layer.is_later)
    ranked = (
        layer for scope in get_args(Scope) for layer in by_age[::-1] if layer.file.scope == scope
    )
    servers = {server.name: server for layer in ranked for server in layer.servers}
    off = {name for layer in every for name in layer.imported.disabled_servers}
    for layer in (layer for layer in every if layer.imported.allowed_servers is not None):
        theirs = (
            s.name for other in every if other.importer is layer.importer for s in other.servers
        )
        off |= {*theirs} - {*(layer.imported.allowed_servers or ())}
    return [servers[name] for name in sorted(servers.keys() - off) if not servers[name].is_off]
