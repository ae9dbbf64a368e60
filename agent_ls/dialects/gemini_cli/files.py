"""Gemini CLI's settings files and extensions."""

import fnmatch
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agent_ls.dialects.files import (
    ImportedSettings,
    SearchScope,
    SourceFile,
    each_entry,
    in_seconds,
    section,
    strings,
)
from agent_ls.dialects.gemini_cli.dialect import GeminiCli
from agent_ls.hooks.hook import Dialect, Hook, Scope
from agent_ls.util.jsonc import Json
from agent_ls.util.system import administered_folder

_MANIFEST = "gemini-extension.json"
# Older versions kept these beside the events.
_SWITCHES = ("enabled", "disabled", "notifications")
# Only these: with Claude Code's "async" or "if", a guard would stop guarding.
_ENTRY_KEYS = ("type", "command", "name", "env", "onFailure", "toolText", "editor")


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
            SourceFile("user", _home(search) / "settings.json"),
            SourceFile("project", search.root / ".gemini/settings.json"),
            *([SourceFile("system", Path(from_variable))] if from_variable else []),
            SourceFile("system", system / "settings.json"),
        ]

    def plugin_files(self, search: SearchScope, enabled: Mapping[str, Scope]) -> list[SourceFile]:
        extensions, files = _home(search) / "extensions", []
        for folder in filter(os.path.isdir, search.disk.list_folder(extensions)):
            install = search.disk.read_index(folder / ".gemini-extension-install.json")
            if install.get("type") == "link" and strings([install.get("source")]):
                folder = Path(install["source"])
            if not search.disk.list_folder(folder / "hooks"):
                continue
            name = search.disk.read_index(folder / _MANIFEST).get("name")
            rules = search.disk.read_index(extensions / "extension-enablement.json")
            if isinstance(name, str) and _is_enabled(section(rules, name), search.root):
                files += self.files_in_plugin(folder, "user", search)
        return files

    def files_in_plugin(self, folder: Path, scope: Scope, search: SearchScope) -> list[SourceFile]:
        variables = {"extensionPath": str(folder), "workspacePath": str(search.root)}
        return [SourceFile(scope, folder / "hooks/hooks.json", folder.name, variables)]

    def translate(self, raw: Json, file: SourceFile, root: Path) -> ImportedSettings:
        switches = section(raw, "hooks") | section(raw, "hooksConfig")
        is_on = switches.get("enabled")
        return ImportedSettings(
            each_entry(raw.get("hooks"), _translate_entry, skip=_SWITCHES),
            mcp_servers={
                name: _translate_server(entry) for name, entry in section(raw, "mcpServers").items()
            },
            allowed_servers=strings(section(raw, "mcp").get("allowed")) or None,
            disabled_servers=strings(section(raw, "mcp").get("excluded")),
            hooks_enabled=is_on if isinstance(is_on, bool) and not file.plugin else None,
            disabled=() if file.plugin else strings(switches.get("disabled")),
        )

    def switch_names(self, hook: Hook) -> tuple[str, ...]:
        return (hook.name,) if hook.is_named else (str(hook.action),)


def _home(search: SearchScope) -> Path:
    return search.home("GEMINI_CLI_HOME", "~") / ".gemini"


def _is_enabled(enablement: Json, root: Path) -> bool:
    """Returns whether an extension is enabled for this project.

    The last override that matches decides, and one that starts with `!` disables.
    """
    root_path = "/" + f"{root.as_posix()}/".lstrip("/")
    rules = strings(enablement.get("overrides"))
    matching = [
        r for r in rules if fnmatch.fnmatchcase(root_path, r.lstrip("!").replace("[", "[[]"))
    ]
    return not (matching and matching[-1].startswith("!"))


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
