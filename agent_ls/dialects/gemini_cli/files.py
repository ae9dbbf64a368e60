"""Gemini CLI's settings files."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agent_ls.dialects import homes
from agent_ls.dialects.files import (
    ImportedSettings,
    Plugin,
    SearchScope,
    SourceFile,
    each_entry,
    in_seconds,
)
from agent_ls.dialects.gemini_cli.dialect import GeminiCli
from agent_ls.dialects.gemini_cli.extensions import (
    MANIFEST,
    installed_extensions,
    read_extension,
)
from agent_ls.dialects.unread_keys import unread_settings
from agent_ls.hooks.hook import Dialect, Hook, Scope
from agent_ls.protocol.base import Mode
from agent_ls.util.json_values import section, strings, value_at
from agent_ls.util.jsonc import Json
from agent_ls.util.system import administered_folder

# Older versions kept these beside the events.
_SWITCHES = ("enabled", "disabled", "notifications")
# Only these: with Claude Code's "async" or "if", a guard would stop guarding.
_ENTRY_KEYS = ("type", "command", "name", "env", "onFailure", "toolText", "editor")
_READ = (
    *("hooks", "hooksConfig", "mcpServers", "mcp.allowed", "mcp.excluded", "context.fileName"),
    *("tools.exclude", "tools.core", "excludeTools", "coreTools", "tools.confirmationRequired"),
    *("policyPaths", "adminPolicyPaths", "context.fileFiltering.respectGeminiIgnore"),
    "context.fileFiltering.customIgnoreFilePaths",
)
_READ_IN_MANIFEST = (
    *("name", "version", "description", "author", "license", "homepage", "repository", "keywords"),
    *("mcpServers", "contextFileName", "excludeTools"),
)
_FORBIDDING_AUTO = ("security.disableYoloMode", "admin.secureModeEnabled")
_RESTRICTING = r"security\.(?!auth)|admin|tools\.sandbox|sandbox|skills|agents"
_DEFAULT_MODE = "general.defaultApprovalMode"
_MODES: dict[str, Mode] = {"default": "ask", "plan": "plan", "auto_edit": "edit"}


class GeminiCliFiles:
    """The `Importer` for Gemini CLI, whose plugins are called extensions."""

    id = "gemini-cli"
    dialect: Dialect = GeminiCli()
    entry_keys: tuple[str, ...] | None = (*_ENTRY_KEYS, "timeout")
    timeout_key_in_ms: str | None = "timeout"

    def files(self, search: SearchScope) -> list[SourceFile]:
        system = administered_folder(self.id)
        # This file is read as well, so that a user's variable cannot hide the administrator's.
        from_variable = search.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        return [
            SourceFile("system", system / "system-defaults.json"),
            SourceFile("user", homes.gemini_cli(search.environ) / "settings.json"),
            SourceFile("project", search.root / ".gemini/settings.json"),
            *([SourceFile("system", Path(from_variable))] if from_variable else []),
            SourceFile("system", system / "settings.json"),
        ]

    def plugins(self, search: SearchScope, enabled: Mapping[str, Scope]) -> list[Plugin]:
        return list(installed_extensions(search))

    def plugin_in(self, folder: Path, scope: Scope, search: SearchScope) -> Plugin | None:
        return read_extension(folder, scope, search)

    def translate(self, raw: Json, file: SourceFile, root: Path) -> ImportedSettings:
        servers = {
            name: _translate_server(entry) for name, entry in section(raw, "mcpServers").items()
        }
        if file.path.name == MANIFEST:
            unapplied = unread_settings(raw, file, _READ_IN_MANIFEST, _RESTRICTING)
            return ImportedSettings(mcp_servers=servers, unapplied=unapplied)
        switches = section(raw, "hooks") | section(raw, "hooksConfig")
        is_on = switches.get("enabled")
        forbidding = (key for key in _FORBIDDING_AUTO if value_at(raw, key) is True)
        mode = _MODES.get(str(value_at(raw, _DEFAULT_MODE)))
        read = (*_READ, *_FORBIDDING_AUTO, *([_DEFAULT_MODE] if mode else ()))
        return ImportedSettings(
            each_entry(raw.get("hooks"), _translate_entry, skip=_SWITCHES),
            mcp_servers=servers,
            allowed_servers=strings(section(raw, "mcp").get("allowed")) or None,
            disabled_servers=strings(section(raw, "mcp").get("excluded")),
            hooks_enabled=is_on if isinstance(is_on, bool) and not file.plugin else None,
            disabled=() if file.plugin else strings(switches.get("disabled")),
            default_mode=mode,
            forbids_auto_by=next(forbidding, None),
            unapplied=() if file.plugin else unread_settings(raw, file, read, _RESTRICTING),
        )

    def switch_names(self, hook: Hook) -> tuple[str, ...]:
        return (hook.name,) if hook.is_named else (str(hook.action),)


def _translate_server(entry: Any) -> Any:
    """Translates an MCP server's entry. Anything but an object passes through, to be reported."""
    if not isinstance(entry, dict):
        return entry
    # In Gemini CLI, $NAME needs no braces.
    entry = json.loads(re.sub(r"\$([A-Za-z_]\w*)", r"${\1}", json.dumps(entry)))
    if "httpUrl" in entry:
        entry |= {"url": entry["httpUrl"], "type": "http"}
    kind = {"type": "sse"} if str(entry.get("url")).endswith("/sse") else {}
    return kind | entry | {"timeout": in_seconds(entry.get("timeout"))}


def _translate_entry(entry: Json) -> Json:
    """Translates a hook's entry: its known keys, its path separators and its timeout."""
    known = {key: entry[key] for key in _ENTRY_KEYS if key in entry}
    if isinstance(command := known.get("command"), str):
        known["command"] = re.sub(r"\$\{(/|pathSeparator)\}", "/", command)
    return known | {"timeout": in_seconds(entry.get("timeout"))}
