"""One settings file, ours or another agent's, parsed. A bad value costs only itself."""

import copy
import json
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agent_ls import jsonc
from agent_ls.dialects.files import File, Imported, Importer, section
from agent_ls.hooks.hook import Hook
from agent_ls.messages import Json
from agent_ls.models.catalog import KEY_VARIABLES
from agent_ls.rules.rule import Rule, parse_rule
from agent_ls.settings.hook_entries import HookReader
from agent_ls.settings.mcp_entries import read_servers
from agent_ls.settings.schema import Limits, Permissions, SettingsFile
from agent_ls.settings.watch import Watch
from agent_ls.text import did_you_mean, explain
from agent_ls.tools.mcp.server import McpServer


@dataclass
class Layer:
    file: File
    # None for our own files.
    importer: Importer | None = None
    # A plugin that our own settings name. Its agent's off switches do not reach it.
    is_named_by_us: bool = False
    imported: Imported = field(default_factory=Imported)
    values: SettingsFile = field(default_factory=SettingsFile)
    hooks: list[Hook] = field(default_factory=list)
    allow: list[Rule] = field(default_factory=list)
    ask: list[Rule] = field(default_factory=list)
    deny: list[Rule] = field(default_factory=list)
    servers: list[McpServer] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    # What could not be read, and may hide a guard or a restriction.
    errors: list[str] = field(default_factory=list)
    # Bad values that matter only if the file's powers are in force.
    power_errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def powers(self) -> Json:
        """All in the file that does more than restrict, and so needs trust in a project."""
        powers = self.values.model_dump(by_alias=True, exclude_unset=True)
        powers["permissions"] = (
            {"allow": [rule.text for rule in self.allow]} if self.allow else None
        )
        powers["hooks"] = self.values.hooks if self.hooks else None
        powers["env"] = self.env
        return {key: value for key, value in powers.items() if value}


def read_object(path: Path, watch: Watch, errors: list[str]) -> Json:
    """Empty if the file is missing, or if it cannot be read, which goes into `errors`."""
    try:
        text = watch.read_text(path) or ""
        if path.suffix == ".toml":
            return json.loads(json.dumps(tomllib.loads(text), default=str))
        if isinstance(raw := jsonc.parse(text), dict):
            return raw
        cause = "it should hold one object, in { }"
    except OSError as error:
        cause = error.strerror
    except ValueError as error:
        cause = str(error)
    except RecursionError:
        cause = "it is nested too deeply"
    errors.append(f"{path} cannot be read: {cause}.")
    return {}


def read_own(file: File, watch: Watch) -> Layer:
    layer = Layer(file)
    raw = read_object(file.path, watch, layer.errors)
    _warn_of_unknown_keys(raw, layer)
    return _filled(layer, raw)


def read_imported(file: File, importer: Importer, root: Path, watch: Watch) -> Layer:
    layer = Layer(file, importer)
    layer.imported = importer.translate(read_object(file.path, watch, layer.errors), file, root)
    layer.env = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in section(layer.imported.env).items()
        # That agent's own keys stay out of our hooks, commands and questions.
        if name not in KEY_VARIABLES
    }
    taken = {
        "hooks": layer.imported.hooks,
        "permissions": layer.imported.permissions,
        "mcpServers": layer.imported.mcp_servers,
    }
    return _filled(layer, {key: value for key, value in taken.items() if value})


def read_mcp_file(file: File, key: str, watch: Watch) -> Layer:
    """It holds no guard, so a broken one is only a warning."""
    layer = Layer(file)
    entries = section(read_object(file.path, watch, layer.warnings), key)
    layer.values = SettingsFile.model_validate({"mcpServers": entries})
    layer.servers = list(read_servers(entries, file.path, layer.warnings, is_ours=False))
    return layer


def _filled(layer: Layer, raw: Json) -> Layer:
    layer.values = _valid_part(raw, layer)
    layer.servers = list(
        read_servers(
            layer.values.mcp_servers, layer.file.path, layer.warnings, is_ours=not layer.importer
        )
    )
    dialect = layer.importer.dialect if layer.importer else None
    layer.hooks = HookReader(layer.file, dialect, layer.warnings).read(layer.values.hooks)
    rules = layer.values.permissions
    # Another agent skips a bad rule with a warning, and its users' files must keep working.
    problems = layer.warnings if layer.importer else layer.errors
    layer.allow = _rules(rules.allow, layer, [] if layer.importer else layer.warnings)
    layer.ask = _rules(rules.ask, layer, problems)
    layer.deny = _rules(rules.deny, layer, problems)
    return layer


def _valid_part(raw: Json, layer: Layer) -> SettingsFile:
    try:
        return SettingsFile.model_validate(raw)
    except ValidationError as error:
        places = [problem["loc"] for problem in error.errors()]
        restricts = any(p[0] in ("hooks", "permissions") and "allow" not in p for p in places)
        problems = layer.errors if restricts else layer.power_errors
        problems.append(f"{layer.file.path}: {explain(error)}.")
    rest = copy.deepcopy(raw)
    # From the end, so that removing an item of a list does not move the next one to remove.
    for *parents, last in dict.fromkeys(
        p[:2] if p[0] == "providers" else p for p in reversed(places)
    ):
        holder: Any = rest
        for key in parents:
            holder = holder[key]
        del holder[last]
    return SettingsFile.model_validate(rest)


def _warn_of_unknown_keys(raw: Json, layer: Layer) -> None:
    for path, shape in (((), SettingsFile), (("permissions",), Permissions), (("limits",), Limits)):
        for key, value in section(raw, *path).items():
            if key not in (*shape.key_names(), "$schema") and value is not None:
                name, hint = ".".join([*path, key]), did_you_mean(key, shape.key_names())
                layer.warnings.append(f'{layer.file.path}: "{name}" is not a setting.{hint}')


def _rules(texts: list[str], layer: Layer, problems: list[str]) -> list[Rule]:
    rules = []
    for text in texts:
        try:
            rules.append(parse_rule(text, any_tool=layer.importer is not None))
        except ValueError as error:
            problems.append(f"{layer.file.path}: the rule {text} is not valid: {error}")
    return [rule for rule in rules if rule.subject]
