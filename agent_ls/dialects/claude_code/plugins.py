"""Finds Claude Code's installed plugins, and the parts of each."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agent_ls.dialects import homes
from agent_ls.dialects.files import Plugin, SearchScope, SourceFile, Unapplied, paths_inside
from agent_ls.hooks.hook import Scope
from agent_ls.util.json_values import section, strings
from agent_ls.util.jsonc import Json

MANIFEST = ".claude-plugin/plugin.json"
# The parts that we have no use for: each one's key in the manifest, and its usual place.
_OTHER_PARTS = {
    "lspServers": ".lsp.json",
    "outputStyles": "output-styles",
    "monitors": "monitors",
    "themes": "themes",
    "workflows": "workflows",
    "settings": "settings.json",
    "userConfig": "",
    "channels": "",
    "dependencies": "",
    "bin": "bin",
    "apps": ".app.json",
}


def installed_plugins(search: SearchScope, enabled: Mapping[str, Scope]) -> Iterator[Plugin]:
    """Yields the enabled plugins, and reports those that are not installed."""
    index = homes.claude_code(search.environ) / "plugins/installed_plugins.json"
    installed = section(search.disk.read_index(index), "plugins") if enabled else {}
    for key, scope in enabled.items():
        folder = _install_path(installed.get(key), search.root)
        if folder and search.disk.list_folder(folder):
            yield read_plugin(folder, key, scope, search)
        else:
            search.disk.warn(f"The Claude Code plugin {key} is enabled but not installed.")


def read_plugin(folder: Path, key: str, scope: Scope, search: SearchScope) -> Plugin:
    """Returns the plugin in a folder. `key` is its name in the settings, which hooks' ids use."""
    data = homes.claude_code(search.environ) / "plugins/data" / re.sub(r"[^\w-]", "-", key)
    variables = {"CLAUDE_PLUGIN_ROOT": str(folder), "CLAUDE_PLUGIN_DATA": str(data)}
    # Codex's plugins have the same layout, and these names.
    variables |= {name.removeprefix("CLAUDE_"): value for name, value in variables.items()}
    manifest = search.disk.read_index(folder / MANIFEST)
    name = (*strings([manifest.get("name") or None]), key.partition("@")[0])[0]
    entries = {path.name for path in search.disk.list_folder(folder)}

    def places(part: str, *usual: str) -> list[Path]:
        return paths_inside(folder, (*usual, *_declared(manifest, part)), search.disk)

    hooks = ("hooks/hooks.json", MANIFEST, *_declared(manifest, "hooks"))
    inline = [MANIFEST] if section(manifest, "mcpServers") else []
    servers = places("mcpServers", ".mcp.json", *inline)
    others = [
        part for part, place in _OTHER_PARTS.items() if manifest.get(part) or place in entries
    ]
    for part in (*others, *(path.name for path in servers if path.suffix != ".json")):
        search.disk.report(Unapplied(folder, part))
    return Plugin(
        name,
        scope,
        folder,
        variables,
        hook_files=[
            SourceFile(scope, path, key, variables)
            for path in dict.fromkeys(Path(os.path.normpath(folder / each)) for each in hooks)
        ],
        server_files=[
            SourceFile(scope, path, name, variables) for path in servers if path.suffix == ".json"
        ],
        commands=places("commands", "commands"),
        skills=places("skills", "skills", *([] if "skills" in entries else ["SKILL.md"])),
        agents=places("agents", "agents"),
    )


def _declared(manifest: Json, part: str) -> tuple[str, ...]:
    """Returns the paths that a manifest gives for a part."""
    value = manifest.get(part)
    if part == "commands" and isinstance(value, dict):
        value = [section(entry).get("source") for entry in value.values()]
    return (*strings([value]), *strings(value))


def _install_path(installs: Any, root: Path) -> Path | None:
    """Returns a plugin's folder: this project's own copy if there is one, or else the user's."""
    records = installs if isinstance(installs, list) else [installs]
    usable = [record for record in map(section, records) if strings([record.get("installPath")])]
    usable.sort(key=lambda r: (r.get("projectPath") != str(root), "projectPath" in r))
    return Path(usable[0]["installPath"]) if usable else None
