"""Finds other agents' files that agent-ls does not read at all, so that they can be named."""

import os
from collections.abc import Iterator
from pathlib import Path

from agent_ls.dialects.files import Unapplied
from agent_ls.settings.paths import Paths
from agent_ls.settings.watch import Watch
from agent_ls.util.system import administered_folder

_HOOKS = "agent-ls does not run these yet. Copy the guards that you need to its settings."
_RULES = 'Copy the rules that you need to "permissions".'
# For each file or folder: what it holds, and for a protection what to do about it.
_SHARED = {
    ".cursor/hooks.json": ("Cursor's hooks", _HOOKS),
    ".cursor/sandbox.json": ("Cursor's sandbox settings", 'Set "sandbox" to match.'),
    ".cursor/mcp.json": ("Cursor's MCP servers", ""),
    ".cursor/commands": ("Cursor's commands", ""),
    ".cursor/agents": ("Cursor's sub-agents", ""),
    ".claude/hooks.json": ("hooks", "Claude Code reads them only from settings.json, as we do."),
    ".claude/mcp.json": ("MCP servers, which belong in .mcp.json", ""),
    ".claude/output-styles": ("Claude Code's output styles", ""),
    ".claude/workflows": ("Claude Code's workflows", ""),
}
_IN_PROJECT = {
    ".github/hooks": ("Copilot's hooks", _HOOKS),
    ".windsurf/hooks.json": ("Windsurf's hooks", _HOOKS),
    ".clinerules/hooks": ("Cline's hooks", _HOOKS),
    ".kiro/hooks": ("Kiro's hooks", _HOOKS),
    ".cursor/cli.json": ("Cursor's permissions", _RULES),
    **dict.fromkeys(("opencode.json", "opencode.jsonc"), ("OpenCode's settings", _RULES)),
    ".github/prompts": ("Copilot's prompts", ""),
    ".github/agents": ("Copilot's agents", ""),
    ".github/chatmodes": ("Copilot's chat modes", ""),
    ".gemini/system.md": ("Gemini CLI's system prompt", ""),
    ".gemini/.env": ("Gemini CLI's variables", ""),
    **{
        name: (f"{agent}'s set-up", "")
        for agent, names in {
            "Windsurf": (".windsurf/workflows", ".windsurf/skills"),
            "Roo Code": (".roomodes", ".roo/mcp.json", ".roo/commands"),
            "Kiro": (".kiro/agents", ".kiro/settings", ".kiro/skills"),
            "OpenCode": (".opencode",),
            "Qwen Code": (".qwen",),
            "Factory": (".factory",),
        }.items()
        for name in names
    },
}
_IN_HOME = {
    ".copilot/hooks": ("Copilot's hooks", _HOOKS),
    ".codeium/windsurf/hooks.json": ("Windsurf's hooks", _HOOKS),
    ".cursor/cli-config.json": ("Cursor's permissions", _RULES),
    ".cursor/skills": ("Cursor's skills", ""),
    ".copilot/skills": ("Copilot's skills", ""),
    ".copilot/mcp-config.json": ("Copilot's MCP servers", ""),
}
_ADMINISTERED = {
    "cursor": {"hooks.json": ("Cursor's hooks", _HOOKS)},
    "claude-code": {
        "managed-mcp.json": ("Claude Code's only MCP servers", "Set allowedMcpServers beside it.")
    },
}


def unread_files(paths: Paths, watch: Watch) -> Iterator[Unapplied]:
    """Yields those that exist: in the project, at its repository's top, and elsewhere."""
    tables = {
        **{administered_folder(agent): table for agent, table in _ADMINISTERED.items()},
        Path.home(): _SHARED | _IN_HOME,
        **dict.fromkeys((paths.repository_top, paths.root), _SHARED | _IN_PROJECT),
    }
    for folder, table in tables.items():
        for name, (what, advice) in table.items():
            if _has_content(path := folder / name, watch):
                yield Unapplied(path, what, advice, is_protection=bool(advice))


def _has_content(path: Path, watch: Watch) -> bool:
    entries = watch.list_folder(path)
    # This folder often holds Git's own hooks, and Copilot's are JSON files.
    if path.parts[-2:] == (".github", "hooks"):
        return any(entry.suffix == ".json" for entry in entries)
    return bool(entries) or os.path.isfile(path)
