"""Claude Code's settings files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agent_ls.dialects import homes
from agent_ls.dialects.claude_code.dialect import ClaudeCode
from agent_ls.dialects.claude_code.plugins import (
    MANIFEST,
    installed_plugins,
    read_plugin,
)
from agent_ls.dialects.files import ImportedSettings, Plugin, SearchScope, SourceFile, each_entry
from agent_ls.dialects.unread_keys import unread_settings
from agent_ls.hooks.hook import Dialect, Hook, Scope
from agent_ls.protocol.base import Mode
from agent_ls.util.json_values import section, strings
from agent_ls.util.jsonc import Json
from agent_ls.util.system import administered_folder

_READ = (
    *("hooks", "disableAllHooks", "allowedHttpHookUrls", "env", "sandbox", "enabledPlugins"),
    *("deniedMcpServers", "allowedMcpServers", "disabledMcpjsonServers", "claudeMdExcludes"),
    *(f"permissions.{key}" for key in ("allow", "ask", "deny", "additionalDirectories")),
    *(f"permissions.block{kind}OutsideWorkingDirectories" for kind in ("Reads", "Writes")),
    *("permissions.disableBypassPermissionsMode", "disableBypassPermissionsMode"),
    # Our question about trust takes the place of these.
    *("enableAllProjectMcpServers", "enabledMcpjsonServers"),
)
# Claude Code takes these only from an administrator.
_READ_IF_MANAGED = (
    *("allowManagedHooksOnly", "allowManagedPermissionRulesOnly", "allowManagedMcpServersOnly"),
)
_RESTRICTING = (
    r"permissions\.(?!defaultMode)|disable|allowManaged|block|denied|strict|force|availableModels"
    r"|deny|ask|httpHookAllowedEnvVars|ignorePatterns|skillOverrides"
)
_MODES: dict[str, Mode] = {
    "default": "ask",
    "manual": "ask",
    "plan": "plan",
    "acceptEdits": "edit",
    "bypassPermissions": "auto",
}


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
            SourceFile("user", homes.claude_code(search.environ) / "settings.json"),
            SourceFile("project", search.root / ".claude/settings.json"),
            SourceFile("local", search.root / ".claude/settings.local.json"),
            SourceFile("system", managed / "managed-settings.json"),
            *(SourceFile("system", path) for path in drop_ins if path.suffix == ".json"),
        ]

    def plugins(self, search: SearchScope, enabled: Mapping[str, Scope]) -> list[Plugin]:
        return list(installed_plugins(search, enabled))

    def plugin_in(self, folder: Path, scope: Scope, search: SearchScope) -> Plugin | None:
        # The manifest is optional, so any folder counts unless it has only Gemini CLI's manifest.
        if not search.disk.read_index(folder / MANIFEST) and search.disk.read_index(
            folder / "gemini-extension.json"
        ):
            return None
        return read_plugin(folder, folder.name, scope, search)

    def translate(self, raw: Json, file: SourceFile, root: Path) -> ImportedSettings:
        # A manifest's "hooks" holds hooks only if it is an object. Otherwise it names files.
        if file.path.name == "plugin.json":
            raw = section(raw, "hooks")
            raw = raw if "hooks" in raw else {"hooks": raw}
        hooks = each_entry(raw.get("hooks"), _translate_entry)
        if file.plugin:
            return ImportedSettings(hooks)
        managed = raw if file.scope == "system" else {}
        is_off = managed.get("allowManagedHooksOnly") is True or raw.get("disableAllHooks")
        permissions = section(raw, "permissions")
        mode, bypass = _default_mode(permissions, file.scope), "disableBypassPermissionsMode"
        read = (
            *_READ,
            *(_READ_IF_MANAGED if managed else ()),
            *(["permissions.defaultMode"] if mode else ()),
        )
        return ImportedSettings(
            hooks,
            permissions=raw.get("permissions"),
            env=raw.get("env"),
            sandbox=raw.get("sandbox"),
            disabled_servers=strings(raw.get("disabledMcpjsonServers")),
            hooks_enabled=not is_off if isinstance(is_off, bool) else None,
            plugins={name: bool(is_on) for name, is_on in section(raw, "enabledPlugins").items()},
            folders=strings(permissions.get("additionalDirectories")),
            default_mode=mode,
            forbids_auto_by=bypass if permissions.get(bypass) or raw.get(bypass) else None,
            has_only_managed_rules=bool(managed.get("allowManagedPermissionRulesOnly")),
            denied_entries=_entries(raw.get("deniedMcpServers")) or (),
            allowed_entries=_entries(raw.get("allowedMcpServers")),
            has_only_managed_servers=bool(managed.get("allowManagedMcpServersOnly")),
            allowed_hook_urls=_urls(raw.get("allowedHttpHookUrls")),
            unapplied=unread_settings(raw, file, read, _RESTRICTING),
        )

    def switch_names(self, hook: Hook) -> tuple[str, ...]:
        return ()


def _default_mode(permissions: Json, scope: Scope) -> Mode | None:
    """Returns our mode for `defaultMode`. A project cannot have everything run unasked."""
    mode = _MODES.get(str(permissions.get("defaultMode")))
    return None if mode == "auto" and scope in ("project", "local") else mode


def _entries(value: Any) -> tuple[Any, ...] | None:
    """Returns a list's entries. A single value counts as a list of one, so that it still holds."""
    return None if value is None else tuple(value) if isinstance(value, list) else (value,)


def _urls(value: Any) -> tuple[str, ...] | None:
    entries = _entries(value)
    return None if entries is None else strings(list(entries))


def _translate_entry(entry: Json) -> Json:
    """Translates a hook's entry: PowerShell becomes a program, and `asyncRewake` sets `async`."""
    if entry.get("shell") == "powershell" and "args" not in entry:
        entry = entry | {
            "command": "pwsh",
            "args": ["-NoProfile", "-Command", entry.get("command")],
        }
    return entry | {"async": True} if entry.get("asyncRewake") is True else entry
