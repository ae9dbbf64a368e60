"""Claude Code's settings files and plugins."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agent_ls.dialects.claude_code.dialect import ClaudeCode
from agent_ls.dialects.files import (
    ImportedSettings,
    SearchScope,
    SourceFile,
    each_entry,
    section,
    strings,
)
from agent_ls.hooks.hook import Dialect, Hook, Scope
from agent_ls.util.jsonc import Json
from agent_ls.util.system import administered_folder

_MANIFEST = ".claude-plugin/plugin.json"


class ClaudeCodeFiles:
    """The `Importer` for Claude Code."""

    id = "claude-code"
    dialect: Dialect = ClaudeCode()
    entry_keys: tuple[str, ...] | None = None
    timeout_key_in_ms: str | None = None

    def files(self, search: SearchScope) -> list[SourceFile]:
        managed = administered_folder(self.id)
        drop_ins = search.disk.list_folder(managed / "managed-settings.d")
        return [
            SourceFile("user", _home(search) / "settings.json"),
            SourceFile("project", search.root / ".claude/settings.json"),
            SourceFile("local", search.root / ".claude/settings.local.json"),
            SourceFile("system", managed / "managed-settings.json"),
            *(SourceFile("system", path) for path in drop_ins if path.suffix == ".json"),
        ]

    def plugin_files(self, search: SearchScope, enabled: Mapping[str, Scope]) -> list[SourceFile]:
        index = _home(search) / "plugins/installed_plugins.json"
        installed = section(search.disk.read_index(index), "plugins") if enabled else {}
        files = []
        for name, scope in enabled.items():
            folder = _install_path(installed.get(name), search.root)
            if folder and search.disk.list_folder(folder):
                files += _plugin_files(folder, name, scope, search)
            else:
                search.disk.warn(f"The Claude Code plugin {name} is enabled but not installed.")
        return files

    def files_in_plugin(self, folder: Path, scope: Scope, search: SearchScope) -> list[SourceFile]:
        # The manifest is optional, so any folder counts unless it has only Gemini CLI's manifest.
        if not search.disk.read_index(folder / _MANIFEST) and search.disk.read_index(
            folder / "gemini-extension.json"
        ):
            return []
        return _plugin_files(folder, folder.name, scope, search)

    def translate(self, raw: Json, file: SourceFile, root: Path) -> ImportedSettings:
        # A manifest's "hooks" holds hooks only if it is an object. Otherwise it names files.
        if file.path.name == "plugin.json":
            raw = section(raw, "hooks")
            raw = raw if "hooks" in raw else {"hooks": raw}
        hooks = each_entry(raw.get("hooks"), _translate_entry)
        if file.plugin:
            return ImportedSettings(hooks)
        is_off = raw.get("disableAllHooks")
        if file.scope == "system" and raw.get("allowManagedHooksOnly") is True:
            is_off = True
        return ImportedSettings(
            hooks,
            permissions=raw.get("permissions"),
            env=raw.get("env"),
            sandbox=raw.get("sandbox"),
            disabled_servers=strings(raw.get("disabledMcpjsonServers")),
            hooks_enabled=not is_off if isinstance(is_off, bool) else None,
            plugins={name: bool(is_on) for name, is_on in section(raw, "enabledPlugins").items()},
        )

    def switch_names(self, hook: Hook) -> tuple[str, ...]:
        return ()


def _plugin_files(folder: Path, name: str, scope: Scope, search: SearchScope) -> list[SourceFile]:
    """Returns the files in which a plugin may have hooks, with those that its manifest names."""
    data = _home(search) / "plugins/data" / re.sub(r"[^\w-]", "-", name)
    variables = {"CLAUDE_PLUGIN_ROOT": str(folder), "CLAUDE_PLUGIN_DATA": str(data)}
    # Codex's plugins have the same layout, and these names.
    variables |= {key.removeprefix("CLAUDE_"): value for key, value in variables.items()}
    declared = search.disk.read_index(folder / _MANIFEST).get("hooks")
    names = ["hooks/hooks.json", _MANIFEST, *strings([declared]), *strings(declared)]
    paths = dict.fromkeys(Path(os.path.normpath(folder / relative)) for relative in names)
    return [SourceFile(scope, path, name, variables) for path in paths]


def _home(search: SearchScope) -> Path:
    return search.home("CLAUDE_CONFIG_DIR", "~/.claude")


def _install_path(installs: Any, root: Path) -> Path | None:
    """Returns a plugin's folder: this project's own copy if there is one, or else the user's."""
    records = installs if isinstance(installs, list) else [installs]
    usable = [record for record in map(section, records) if strings([record.get("installPath")])]
    usable.sort(key=lambda r: (r.get("projectPath") != str(root), "projectPath" in r))
    return Path(usable[0]["installPath"]) if usable else None


def _translate_entry(entry: Json) -> Json:
    """Translates a hook's entry: PowerShell becomes a program, and `asyncRewake` sets `async`."""
    if entry.get("shell") == "powershell" and "args" not in entry:
        entry = entry | {
            "command": "pwsh",
            "args": ["-NoProfile", "-Command", entry.get("command")],
        }
    return entry | {"async": True} if entry.get("asyncRewake") is True else entry
