"""Reads the files in which other agents' `mcp` commands store the user's servers and switches."""

import os
from collections.abc import Sequence
from pathlib import Path

from agent_ls.dialects.files import ImportedSettings, SourceFile
from agent_ls.settings.layer import Layer
from agent_ls.settings.mcp.entries import read_servers
from agent_ls.settings.parsing import read_object
from agent_ls.settings.paths import Paths
from agent_ls.settings.watch import Watch
from agent_ls.util.json_values import section, strings
from agent_ls.util.system import comparable


def read_claude_json(paths: Paths, watch: Watch) -> Layer:
    """Returns the servers in `~/.claude.json`, with those that are for this project alone."""
    in_folder = paths.claude_home / ".claude.json"
    watch.note(in_folder)
    path = in_folder if os.path.isfile(in_folder) else Path.home() / in_folder.name
    layer = Layer(SourceFile("user", path), is_mcp_file=True, is_later=True)
    raw = read_object(path, watch, layer.findings, may_hide_guards=False)
    # Claude Code files a project under the top of its repository.
    folders = [comparable(folder) for folder in (paths.repository_top, paths.root)]
    projects = {comparable(name): entry for name, entry in section(raw, "projects").items()}
    project = section(projects, folders[0]) | section(projects, folders[1])
    entries = section(raw, "mcpServers") | section(project, "mcpServers")
    layer.servers = list(
        read_servers(entries, layer.file, "mcpServers", layer.findings, layer.unapplied)
    )
    off = (project.get(key) for key in ("disabledMcpServers", "disabledMcpjsonServers"))
    layer.imported = ImportedSettings(
        disabled_servers=tuple(name for names in off for name in strings(names))
    )
    return layer


def read_gemini_switches(paths: Paths, layers: Sequence[Layer], watch: Watch) -> Layer:
    """Returns a layer that turns off the servers that Gemini CLI has been told to disable."""
    file = SourceFile("user", paths.gemini_home / "mcp-server-enablement.json")
    layer = Layer(file, is_mcp_file=True, is_later=True)
    states = read_object(file.path, watch, layer.findings, may_hide_guards=False)
    theirs = (each for each in layers if each.importer and each.importer.id == "gemini-cli")
    names = (server.name for each in theirs for server in each.servers)
    off = (name for name in names if section(states, name.lower()).get("enabled") is False)
    layer.imported = ImportedSettings(disabled_servers=tuple(off))
    return layer
