"""Gemini CLI's settings files and extensions."""

import fnmatch
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agent_ls.dialects.files import (
    File,
    Imported,
    SearchScope,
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
    id = "gemini-cli"
    dialect: Dialect = GeminiCli()
    entry_keys: tuple[str, ...] | None = (*_ENTRY_KEYS, "timeout")
    timeout_key_in_ms: str | None = "timeout"

    def files(self, where: SearchScope) -> list[File]:
        system = administered_folder(self.id)
        # In addition: a variable that a user sets must not hide the administrator's file.
        moved = where.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        return [
            File("system", system / "system-defaults.json"),
            File("user", _home(where) / "settings.json"),
            File("project", where.root / ".gemini/settings.json"),
            *([File("system", Path(moved))] if moved else []),
            File("system", system / "settings.json"),
        ]

    def plugin_files(self, where: SearchScope, enabled: Mapping[str, Scope]) -> list[File]:
        extensions, files = _home(where) / "extensions", []
        for folder in filter(os.path.isdir, where.disk.list_folder(extensions)):
            install = where.disk.read_index(folder / ".gemini-extension-install.json")
            if install.get("type") == "link" and strings([install.get("source")]):
                folder = Path(install["source"])
            if not where.disk.list_folder(folder / "hooks"):
                continue
            name = where.disk.read_index(folder / _MANIFEST).get("name")
            rules = where.disk.read_index(extensions / "extension-enablement.json")
            if isinstance(name, str) and _is_enabled(section(rules, name), where.root):
                files += self.files_in_plugin(folder, "user", where)
        return files

    def files_in_plugin(self, folder: Path, scope: Scope, where: SearchScope) -> list[File]:
        variables = {"extensionPath": str(folder), "workspacePath": str(where.root)}
        return [File(scope, folder / "hooks/hooks.json", folder.name, variables)]

    def translate(self, raw: Json, file: File, root: Path) -> Imported:
        switches = section(raw, "hooks") | section(raw, "hooksConfig")
        is_on = switches.get("enabled")
        return Imported(
            each_entry(raw.get("hooks"), _entry, skip=_SWITCHES),
            mcp_servers={
                name: _server(entry) for name, entry in section(raw, "mcpServers").items()
            },
            allowed_servers=strings(section(raw, "mcp").get("allowed")) or None,
            disabled_servers=strings(section(raw, "mcp").get("excluded")),
            hooks_enabled=is_on if isinstance(is_on, bool) and not file.plugin else None,
            disabled=() if file.plugin else strings(switches.get("disabled")),
        )

    def switch_names(self, hook: Hook) -> tuple[str, ...]:
        return (hook.name,) if hook.is_named else (str(hook.action),)


def _home(where: SearchScope) -> Path:
    return where.home("GEMINI_CLI_HOME", "~") / ".gemini"


def _is_enabled(enablement: Json, root: Path) -> bool:
    """The last rule that matches decides. One that starts with ! disables."""
    place = "/" + f"{root.as_posix()}/".lstrip("/")
    rules = strings(enablement.get("overrides"))
    fitting = [r for r in rules if fnmatch.fnmatchcase(place, r.lstrip("!").replace("[", "[[]"))]
    return not (fitting and fitting[-1].startswith("!"))


def _server(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    # There, $NAME needs no braces.
    entry = json.loads(re.sub(r"\$([A-Za-z_]\w*)", r"${\1}", json.dumps(entry)))
    entry |= {"url": entry["httpUrl"], "type": "http"} if "httpUrl" in entry else {}
    kind = {"type": "sse"} if str(entry.get("url")).endswith("/sse") else {}
    return kind | entry | {"timeout": in_seconds(entry.get("timeout"))}


def _entry(entry: Json) -> Json:
    known = {key: entry[key] for key in _ENTRY_KEYS if key in entry}
    if isinstance(command := known.get("command"), str):
        known["command"] = re.sub(r"\$\{(/|pathSeparator)\}", "/", command)
    return known | {"timeout": in_seconds(entry.get("timeout"))}
