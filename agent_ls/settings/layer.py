"""One settings file, parsed. A bad value costs only itself."""

import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agent_ls import jsonc
from agent_ls.hooks.hook import Hook, Scope
from agent_ls.messages import Json
from agent_ls.rules.rule import Rule, parse_rule
from agent_ls.settings.hook_entries import HookReader
from agent_ls.settings.schema import Limits, Permissions, SettingsFile
from agent_ls.settings.watch import Watch
from agent_ls.text import did_you_mean, explain


@dataclass
class Layer:
    path: Path
    scope: Scope
    values: SettingsFile = field(default_factory=SettingsFile)
    hooks: list[Hook] = field(default_factory=list)
    allow: list[Rule] = field(default_factory=list)
    ask: list[Rule] = field(default_factory=list)
    deny: list[Rule] = field(default_factory=list)
    # All in the file that does more than restrict, and so needs trust in a project.
    powers: Json = field(default_factory=dict)
    # What could not be read, and may hide a guard or a restriction.
    errors: list[str] = field(default_factory=list)
    # Bad values that matter only if the file's powers are in force.
    power_errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_layer(path: Path, scope: Scope, watch: Watch) -> Layer:
    layer = Layer(path, scope)
    try:
        raw = jsonc.parse(watch.read_text(path) or "")
        if not isinstance(raw, dict):
            raise jsonc.JsonError("it should hold one object, in { }")
    except (OSError, jsonc.JsonError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        layer.errors.append(f"{path} cannot be read: {cause}.")
        return layer
    layer.values = _valid_part(raw, layer)
    _warn_of_unknown_keys(raw, layer)
    reader = HookReader(path, scope, layer.warnings)
    layer.hooks = reader.read(layer.values.hooks)
    rules = layer.values.permissions
    layer.allow = _rules(rules.allow, path, layer.warnings)
    layer.ask = _rules(rules.ask, path, layer.errors)
    layer.deny = _rules(rules.deny, path, layer.errors)
    powers = layer.values.model_dump(by_alias=True, exclude_unset=True, exclude={"permissions"})
    powers["permissions"] = {"allow": rules.allow} if rules.allow else None
    layer.powers = {key: value for key, value in powers.items() if value}
    return layer


def _valid_part(raw: Json, layer: Layer) -> SettingsFile:
    try:
        return SettingsFile.model_validate(raw)
    except ValidationError as error:
        places = [problem["loc"] for problem in error.errors()]
        restricts = any(p[0] in ("hooks", "permissions") and "allow" not in p for p in places)
        (layer.errors if restricts else layer.power_errors).append(
            f"{layer.path}: {explain(error)}."
        )
    rest = copy.deepcopy(raw)
    # From the end, so that removing an item of a list does not move the next one to remove.
    for *parents, last in reversed(places):
        holder: Any = rest
        for key in parents:
            holder = holder[key]
        del holder[last]
    return SettingsFile.model_validate(rest)


def _warn_of_unknown_keys(raw: Json, layer: Layer) -> None:
    sections = (
        ("", raw, SettingsFile),
        ("permissions.", raw.get("permissions"), Permissions),
        ("limits.", raw.get("limits"), Limits),
    )
    for prefix, section, shape in sections:
        for key, value in section.items() if isinstance(section, dict) else ():
            if key not in (*shape.key_names(), "$schema") and value is not None:
                hint = did_you_mean(key, shape.key_names())
                layer.warnings.append(f'{layer.path}: "{prefix}{key}" is not a setting.{hint}')


def _rules(texts: list[str], path: Path, problems: list[str]) -> list[Rule]:
    rules = []
    for text in texts:
        try:
            rules.append(parse_rule(text))
        except ValueError as error:
            problems.append(f"{path}: the rule {text} is not valid: {error}")
    return rules
