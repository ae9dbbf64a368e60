"""Holds an MCP server against the lists of allowed and denied servers."""

import contextlib
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.policy.administrator import Administrator
from agent_ls.settings.url_patterns import matches_url
from agent_ls.tools.mcp.server import McpServer, MissingValue
from agent_ls.util.json_values import section


@dataclass(frozen=True)
class ServerLimits:
    """The administrator's `allowedMcpServers`, and Claude Code's lists. All hold for any server."""

    root: Path
    layers: Sequence[Layer]
    administrator: Administrator
    # The servers that the administrator's file, or a plugin that it names, defines.
    administered: Sequence[McpServer]

    @classmethod
    def of(cls, every: Sequence[Layer], root: Path) -> "ServerLimits":
        limiting = [
            layer
            for layer in every
            if layer.imported.denied_entries
            or layer.imported.allowed_entries is not None
            or layer.imported.has_only_managed_servers
        ]
        administered = [
            server
            for layer in every
            if layer.is_administrators or (layer.is_named_by_us and layer.file.scope == "system")
            for server in layer.servers
        ]
        return cls(root, limiting, Administrator.of(every), administered)

    @property
    def listed(self) -> Sequence[Any] | None:
        """The entries of the administrator's list, or None if there is no list."""
        administrator = self.administrator
        return () if administrator.is_broken else administrator.values.allowed_mcp_servers

    @property
    def summary(self) -> str:
        """A sentence that says what the administrator's list allows."""
        return f"Allowed MCP servers: {', '.join(map(_shown, self.listed or ())) or 'none'}."

    @property
    def undefined_names(self) -> list[str]:
        """The names in that list that allow nothing, since the administrator has no such server."""
        names = filter(None, map(_name_in, self.listed or ()))
        return [n for n in names if not any(_matches(n, each) for each in self.administered)]

    def refusal(self, server: McpServer) -> str | None:
        """Returns a sentence that says why the server must not run, or None if it may."""
        if self.listed is not None and not any(self._admits(e, server) for e in self.listed):
            source = self.administrator.source_of("allowedMcpServers")
            has_name = any(_name_in(entry) == server.name for entry in self.listed)
            why = " A name there stands only for the server that the same file defines."
            return f"{_refusal(server, source)} {self.summary}{why if has_name else ''}"
        filled = server
        with contextlib.suppress(MissingValue):
            filled = server.expanded(self.root, os.environ, {}) if self.layers else server
        for layer in self.layers:
            entries = layer.imported.denied_entries
            # An address that the user has yet to enter could be any.
            is_in_doubt = "${" in (filled.url or "") and any(
                "serverUrl" in section(e) for e in entries
            )
            if is_in_doubt or any(_matches(e, each) for e in entries for each in (server, filled)):
                return _refusal(server, f"deniedMcpServers in {layer.file.path}")
        for layers in self._allow_lists():
            entries = [e for layer in layers for e in layer.imported.allowed_entries or ()]
            # A name proves nothing, so it does not count beside an entry for the server's kind.
            key = "serverUrl" if server.url else "serverCommand"
            entries = [entry for entry in entries if key in section(entry)] or entries
            if layers and not any(_matches(entry, filled) for entry in entries):
                return _refusal(server, f"allowedMcpServers in {layers[-1].file.path}")
        return None

    def _admits(self, entry: Any, server: McpServer) -> bool:
        """Returns whether an entry of the administrator's allows the server, as that is written.

        Anybody can choose a name, and a variable or a `..` can lead away from an allowed address.
        """
        address = unquote((server.url or "").partition("?")[0])
        needs_own_entry = _name_in(entry) or "${" in address or ".." in address
        return _matches(entry, server) and (server in self.administered or not needs_own_entry)

    def _allow_lists(self) -> Iterator[list[Layer]]:
        """Yields groups of files, each of which must allow a server. A project can only narrow."""
        listing = [layer for layer in self.layers if layer.imported.allowed_entries is not None]
        is_managed = any(layer.imported.has_only_managed_servers for layer in self.layers)
        own = [layer for layer in listing if not needs_trust(layer.file.scope)]
        yield [layer for layer in own if layer.file.scope == "system" or not is_managed]
        yield listing if any(needs_trust(layer.file.scope) for layer in listing) else []


def _matches(entry: Any, server: McpServer) -> bool:
    if name := _name_in(entry):
        return name in (server.name, server.own_name)
    match entry:
        case {"serverCommand": list(words)}:
            return words == list(server.argv)
        case {"serverUrl": str(pattern)}:
            return server.url is not None and matches_url(pattern, server.url)
    return False


def _name_in(entry: Any) -> str | None:
    match entry:
        case str(name) | {"serverName": str(name)}:
            return name
    return None


def _shown(entry: Any) -> str:
    return _name_in(entry) or entry.get("serverUrl") or f"`{shlex.join(entry['serverCommand'])}`"


def _refusal(server: McpServer, source: str) -> str:
    return f"The MCP server {server.name} is not started, because of {source}."
