"""code-rs keeps a project's hooks in the user's config.toml, under the project's path."""

import contextlib
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agent_ls.dialects import homes
from agent_ls.dialects.code_rs.dialect import CodeRs
from agent_ls.dialects.files import (
    KEY_PATH,
    ImportedSettings,
    Plugin,
    SearchScope,
    SourceFile,
    in_seconds,
)
from agent_ls.hooks.hook import Dialect, Hook, Scope
from agent_ls.util.json_values import section
from agent_ls.util.jsonc import Json

_ALIASES = {"UserPromptSubmit": "user.prompt_submit", "Stop": "stop"}


class CodeRsFiles:
    """The `Importer` for code-rs. It imports no plugins."""

    id = "code-rs"
    dialect: Dialect = CodeRs()
    entry_keys: tuple[str, ...] | None = ()
    timeout_key_in_ms: str | None = "timeout_ms"

    def files(self, search: SearchScope) -> list[SourceFile]:
        folders = (homes.code_rs(search.environ), homes.codex(search.environ))
        return [SourceFile("user", folder / "config.toml") for folder in folders]

    def plugins(self, search: SearchScope, enabled: Mapping[str, Scope]) -> list[Plugin]:
        return []

    def plugin_in(self, folder: Path, scope: Scope, search: SearchScope) -> Plugin | None:
        return None

    def translate(self, raw: Json, file: SourceFile, root: Path) -> ImportedSettings:
        events: dict[str, Any] = {}
        for path in section(raw, "projects"):
            if Path(os.path.normpath(path)) != root and Path(os.path.realpath(path)) != root:
                continue
            entries = section(raw, "projects", path).get("hooks", [])
            for index, entry in enumerate(
                map(section, entries if isinstance(entries, list) else [entries])
            ):
                event = str(entry.get("event"))
                event = _ALIASES.get(event, event)
                (group,) = events.setdefault(event, [{"sequential": True, "hooks": []}])
                group["hooks"].append(
                    _translate_entry(entry) | {KEY_PATH: ("projects", path, "hooks", index)}
                )
        return ImportedSettings(events)

    def switch_names(self, hook: Hook) -> tuple[str, ...]:
        return ()


def _translate_entry(entry: Json) -> Json:
    """Translates a hook's entry into a program with arguments, which runs with no shell."""
    words = entry.get("run", entry.get("command"))
    if isinstance(words, str):
        with contextlib.suppress(ValueError):
            words = shlex.split(words)
    known = {
        key: entry[key] for key in ("name", "cwd", "env", "onFailure", "editor") if key in entry
    }
    program = {"command": words[0], "args": words[1:]} if isinstance(words, list) and words else {}
    return known | program | {"timeout": in_seconds(entry.get("timeout_ms"))}
