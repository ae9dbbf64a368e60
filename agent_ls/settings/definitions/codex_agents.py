"""Reads Codex's sub-agents: TOML files in `agents/`, and those that its config.toml names."""

import json
import tomllib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from agent_ls.dialects.files import Unapplied
from agent_ls.settings.definitions import front_matter
from agent_ls.settings.definitions.agents import as_name, definition_of, not_loaded
from agent_ls.settings.definitions.definition import Definition, Definitions
from agent_ls.settings.definitions.locations import Location
from agent_ls.settings.layer import Layer
from agent_ls.settings.watch import Watch
from agent_ls.util.json_values import strings
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import resolve

_READ = ("name", "description", "sandbox_mode", "config_file", "nickname_candidates")
_INSTRUCTIONS = "developer_instructions"


def read_codex_agents(
    location: Location, layers: Iterable[Layer], found: Definitions, watch: Watch
) -> None:
    """Adds the location's sub-agents in TOML to `found`. A bad file becomes a warning."""
    declared: list[tuple[Path, Json]] = []
    for layer in (each for each in layers if each.file.path.parent == location.folder):
        for name, entry in layer.imported.agents.items():
            if file := "".join(strings([entry.get("config_file")])):
                declared.append((resolve(location.folder, file), {**entry, "name": name}))
            else:
                advice = "It has no config_file."
                found.unapplied.append(Unapplied(layer.file.path, f"agents.{name}", advice))
    files = (p for start in location.agents for p in front_matter.files_under(start, watch))
    known = {path for path, _ in declared}
    others = [(path, {}) for path in files if path.suffix.lower() == ".toml" and path not in known]
    for path, entry in (*others, *declared):
        try:
            location.check_link(path)
            if (text := watch.read_text(path)) is None:
                raise ValueError("there is no such file")
            _add_agent(path, entry | tomllib.loads(text), location, found)
        except (OSError, ValueError, RecursionError) as error:
            found.warnings.append(not_loaded(path, error))
        found.warnings += watch.encoding_warnings(path)


def _add_agent(path: Path, fields: Json, location: Location, found: Definitions) -> None:
    instructions = str(fields.pop(_INSTRUCTIONS, "")).strip()
    name = as_name(str(fields.get("name") or path.stem))
    agent = definition_of(name, {"description": fields.get("description")}, instructions)
    agent = replace(agent, path=path, is_read_only=fields.get("sandbox_mode") == "read-only")
    head = json.dumps(fields, indent=2, default=str) + "\n"
    found.agents.append(Definition(agent, path, replace(location, is_later=True), head=head))
    found.unapplied += (
        Unapplied(path, key, is_protection=key in ("approval_policy", "hooks"))
        for key in fields
        if key not in _READ
    )
