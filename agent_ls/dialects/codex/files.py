"""Codex's hooks.json and config.toml."""

import re
from collections.abc import Mapping
from pathlib import Path

from agent_ls.dialects import homes
from agent_ls.dialects.codex.dialect import Codex
from agent_ls.dialects.codex.servers import translate_server
from agent_ls.dialects.files import ImportedSettings, Plugin, SearchScope, SourceFile, each_entry
from agent_ls.dialects.unread_keys import unread_settings
from agent_ls.hooks.hook import Dialect, Hook, Scope
from agent_ls.util.json_values import items, section, strings
from agent_ls.util.jsonc import Json
from agent_ls.util.system import IS_WINDOWS, administered_folder

_NOT_EVENTS = ("state", "managed_dir", "windows_managed_dir")
# Not "if", which Codex ignores: its hook always runs.
_ENTRY_KEYS = (
    *("type", "command", "name", "timeout", "async", "onFailure", "statusMessage", "editor"),
    *("url", "headers", "allowedEnvVars", "prompt"),
)
_READ = (
    *("hooks", "features.hooks", "features.codex_hooks", "allow_managed_hooks_only", "rules"),
    *("sandbox_mode", "sandbox_workspace_write", "mcp_servers", "skills.config", "profile"),
    *("project_doc_fallback_filenames", "projects"),
)
_RESTRICTING = r"approval_policy|shell_environment_policy|(default_)?permissions|plugins"


class CodexFiles:
    """The `Importer` for Codex. It imports no plugins."""

    id = "codex"
    dialect: Dialect = Codex()
    entry_keys: tuple[str, ...] | None = _ENTRY_KEYS
    timeout_key_in_ms: str | None = None

    def files(self, search: SearchScope) -> list[SourceFile]:
        system = administered_folder(self.id)
        folders: list[tuple[Scope, Path]] = [
            ("user", homes.codex(search.environ)),
            ("project", search.root / ".codex"),
            ("system", system),
        ]
        return [
            *(
                SourceFile(scope, folder / name)
                for scope, folder in folders
                for name in ("hooks.json", "config.toml")
            ),
            *(
                SourceFile("system", system / name)
                for name in ("managed_config.toml", "requirements.toml")
            ),
        ]

    def plugins(self, search: SearchScope, enabled: Mapping[str, Scope]) -> list[Plugin]:
        return []

    def plugin_in(self, folder: Path, scope: Scope, search: SearchScope) -> Plugin | None:
        return None

    def translate(self, raw: Json, file: SourceFile, root: Path) -> ImportedSettings:
        features = section(raw, "features")
        is_on = features.get("hooks", features.get("codex_hooks"))
        if file.scope == "system" and raw.get("allow_managed_hooks_only") is True:
            is_on = False
        states = section(raw, "hooks", "state")
        chosen = raw | section(raw, "profiles", str(raw.get("profile")))
        workspace_write = section(chosen, "sandbox_workspace_write")
        agents = {name: a for name, a in section(raw, "agents").items() if isinstance(a, dict)}
        servers = section(raw, "mcp_servers")
        # There, they are the only servers that may run, and define none.
        is_requirements = file.path.name == "requirements.toml"
        read = {*_READ, *(f"agents.{name}" for name in agents)}
        read -= {"mcp_servers"} if is_requirements else set()
        return ImportedSettings(
            each_entry(raw.get("hooks"), _translate_entry, skip=_NOT_EVENTS),
            sandbox=_sandbox(chosen.get("sandbox_mode"), workspace_write),
            unread_sandbox_keys=tuple(
                key for key, value in workspace_write.items() if value and key != "writable_roots"
            ),
            hooks_enabled=is_on if isinstance(is_on, bool) else None,
            disabled=tuple(key for key in states if section(states, key).get("enabled") is False),
            later={"mcpServers": {name: translate_server(s) for name, s in servers.items()}}
            if servers and not is_requirements
            else {},
            disabled_skills=_disabled_skills(section(raw, "skills").get("config")),
            agents=agents,
            unapplied=unread_settings(chosen, file, read | {"description"}, _RESTRICTING),
        )

    def switch_names(self, hook: Hook) -> tuple[str, ...]:
        event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
        return (f"{hook.source}:{event}:{hook.position[0]}:{hook.position[1]}",)


def _sandbox(mode: object, workspace_write: Json) -> Json | None:
    """Translates `sandbox_mode`. Full access is what we do anyway unless the sandbox is on."""
    if mode == "read-only":
        return {"enabled": True, "filesystem": {"denyWrite": ["."]}}
    if mode != "workspace-write":
        return None
    roots = workspace_write.get("writable_roots")
    return {"enabled": True} | ({"filesystem": {"allowWrite": roots}} if roots else {})


def _disabled_skills(entries: object) -> tuple[str, ...]:
    listed = map(section, items(entries))
    return strings([entry.get("path") for entry in listed if entry.get("enabled") is False])


def _translate_entry(entry: Json) -> Json:
    """Keeps the keys that we read from Codex's entries, and picks the command for this system."""
    known = {key: entry[key] for key in _ENTRY_KEYS if key in entry}
    for_windows = entry.get("commandWindows") or entry.get("command_windows")
    return known | {"command": for_windows} if IS_WINDOWS and for_windows else known
