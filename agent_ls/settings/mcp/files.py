"""Reads the files that hold nothing but MCP servers."""

from agent_ls.dialects.files import SourceFile
from agent_ls.settings.layer import Layer
from agent_ls.settings.mcp.entries import read_servers
from agent_ls.settings.parsing import read_object
from agent_ls.settings.schema.file import SettingsFile
from agent_ls.settings.watch import Watch
from agent_ls.util.json_values import section


def read_mcp_file(file: SourceFile, key: str, watch: Watch) -> Layer:
    """Reads a file that has only MCP servers, under `key`. A plugin's may have them at the top."""
    layer = Layer(file, is_mcp_file=True)
    raw = read_object(file.path, watch, layer.findings, may_hide_guards=False)
    is_bare = bool(file.plugin) and key not in raw
    entries = {k: v for k, v in raw.items() if section(v)} if is_bare else section(raw, key)
    layer.values = SettingsFile.model_validate({"mcpServers": entries})
    under, inputs = None if is_bare else key, raw.get("inputs")
    layer.servers = list(
        read_servers(entries, file, under, layer.findings, layer.unapplied, inputs=inputs)
    )
    return layer
