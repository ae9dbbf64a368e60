"""Parses one settings file, ours or another agent's. A bad value is left out on its own."""

import copy
import json
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agent_ls.dialects.files import Importer, SourceFile
from agent_ls.models.providers import KEY_VARIABLES
from agent_ls.rules.rule import RULE_TOOLS, Rule, parse_rule
from agent_ls.rules.tool_rule import ToolRule, parse_restriction
from agent_ls.settings.findings import Finding, KeyPath, change_to, invalid
from agent_ls.settings.hooks.entries import HookReader
from agent_ls.settings.key_check import check_keys, unread_sandbox_keys
from agent_ls.settings.layer import Layer
from agent_ls.settings.mcp.entries import read_servers
from agent_ls.settings.paths import system_settings
from agent_ls.settings.policy.limit_check import check_limits
from agent_ls.settings.schema.file import ADMINISTRATORS_KEYS, SettingsFile, is_later_key
from agent_ls.settings.watch import Watch
from agent_ls.util import jsonc
from agent_ls.util.json_values import items, section, strings
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import resolve
from agent_ls.util.text import closest, invisible_character


def read_object(
    path: Path, watch: Watch, findings: list[Finding], *, may_hide_guards: bool = True
) -> Json:
    """Returns a JSON or TOML file's content, and adds any problem to `findings`.

    The result is empty if the file is missing or cannot be read.
    """
    text = ""
    try:
        text = watch.read_text(path) or ""
        if bad := watch.invalid_bytes.get(path):
            findings.append(Finding("warning", bad.message, line_and_column=(bad.line, bad.column)))
        if path.suffix == ".toml":
            return json.loads(json.dumps(tomllib.loads(text.removeprefix("\ufeff")), default=str))
        if isinstance(raw := jsonc.parse(text), dict):
            return raw
        cause = "it should hold one object, in { }"
    except OSError as error:
        cause = error.strerror
    except ValueError as error:
        cause = str(error)
    except RecursionError:
        cause = "it is nested too deeply"
    finding = _unreadable(cause or "", text)
    findings.append(replace(finding, stops="always") if may_hide_guards else finding)
    return {}


def _unreadable(cause: str, text: str) -> Finding:
    """Returns the error for a file that cannot be parsed, at the position that `cause` gives."""
    position = re.search(r"line (\d+), column (\d+)", cause)
    line, column = (int(position[1]), int(position[2])) if position else (1, 1)
    message = f"The file cannot be read: {cause}."
    row = "".join(text.split("\n")[line - 1 : line]) if position else ""
    if character := invisible_character(row[column - 1 : column]):
        message += f" Remove the invisible {character} there."
    return Finding("error", message, line_and_column=(line, column))


def read_own(file: SourceFile, watch: Watch) -> Layer:
    """Reads one of our own settings files."""
    layer = Layer(file, is_administrators=file.scope == "system")
    raw = read_object(file.path, watch, layer.findings)
    if layer.is_administrators:
        layer.findings += (*_dangling_links(file.path, watch), *check_limits(raw))
    reported = {finding.key_path for finding in layer.findings}
    layer.findings += (f for f in check_keys(raw, is_ours=True) if f.key_path not in reported)
    for key in () if layer.is_administrators else ADMINISTRATORS_KEYS:
        if raw.pop(key, None) is not None:
            message = f'"{key}" is not in force. It counts only in {system_settings()}.'
            layer.findings.append(Finding("warning", message, (key,), is_on_key=True))
    return _fill(layer, raw)


def read_imported(file: SourceFile, importer: Importer, root: Path, watch: Watch) -> Layer:
    """Reads another agent's settings file, and keeps its hooks, rules, servers and variables."""
    layer = Layer(file, importer)
    raw = layer.content = read_object(file.path, watch, layer.findings)
    layer.findings += check_keys(raw, is_ours=False)
    imported = importer.translate(raw, file, root)
    unread = (*imported.unread_sandbox_keys, *unread_sandbox_keys(section(imported.sandbox)))
    layer.imported = replace(imported, unread_sandbox_keys=unread)
    layer.unapplied += imported.unapplied
    layer.env = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in section(imported.env).items()
        # That agent's own keys stay out of our hooks, commands and questions.
        if name not in KEY_VARIABLES
    }
    taken = {
        "hooks": imported.hooks,
        "permissions": imported.permissions,
        "mcpServers": imported.mcp_servers,
        "sandbox": imported.sandbox,
    }
    return _fill(layer, {key: value for key, value in taken.items() if value})


def later_part(layer: Layer, root: Path) -> Layer | None:
    """Returns the powers in another agent's file that 0.1.0 did not read, as a layer apart."""
    imported = layer.imported
    if not (imported.later or imported.folders):
        return None
    part = _fill(Layer(layer.file, layer.importer, is_later=True), imported.later)
    part.folders = [Path(os.path.realpath(resolve(root, name))) for name in imported.folders]
    return part


def read_front_matter(file: SourceFile, importer: Importer | None, raw: Json) -> Layer:
    """Turns the `hooks` and `permissions` of a command, a skill or a sub-agent into a layer."""
    layer = Layer(file, importer, is_later=True, is_front_matter=True, content=raw)
    hooks = importer.translate(raw, file, file.path.parent).hooks if importer else raw["hooks"]
    return _fill(layer, raw | {"hooks": hooks or {}})


def read_powers(file: SourceFile, importer: Importer | None, powers: Json) -> Layer:
    """Turns a snapshot's entry for a settings file into a layer, with the hooks that were on."""
    # The entry says which hooks were off, so today's switches of another agent must not apply.
    layer = _fill(Layer(file, importer, is_named_by_us=True), powers)
    layer.env, layer.prompt = section(powers, "env"), section(powers, "prompt")
    layer.folders = list(map(Path, strings(powers.get("additionalDirectories"))))
    layer.hooks = [hook for hook in layer.hooks if hook.id not in powers.get("switchedOff", ())]
    return layer


def _fill(layer: Layer, raw: Json) -> Layer:
    """Fills the layer with the values, servers, hooks and rules in `raw`, and returns it."""
    values = layer.values = _valid_part(raw, layer)
    layer.servers = list(
        read_servers(
            values.mcp_servers,
            layer.file,
            "mcpServers",
            layer.findings,
            layer.unapplied,
            is_ours=not layer.importer,
        )
    )
    dialect = layer.importer.dialect if layer.importer else None
    layer.hooks = HookReader(layer.file, dialect, layer.findings).read(values.hooks)
    layer.allow, layer.ask, layer.deny = (
        _rules(raw, "permissions", kind, layer) for kind in ("allow", "ask", "deny")
    )
    layer.kept_commands = _rules(raw, "commandChanges", "allow", layer)
    return layer


def _valid_part(raw: Json, layer: Layer) -> SettingsFile:
    """Returns the settings without their invalid values, each of which becomes a finding."""
    try:
        return SettingsFile.model_validate(raw)
    except ValidationError as error:
        problems = list(invalid(error, ()))
    for key_path, problem, fix in problems:
        restricts = key_path[0] in ("hooks", "permissions") and "allow" not in key_path
        stops = "always" if restricts else "if in force"
        message = f"{problem}."
        if layer.is_administrators and _sets_a_limit(raw, key_path[0]):
            stops = "always"
        elif is_later_key(key_path):
            stops, message = None, f"{message} Until that is fixed, this setting is not in force."
        layer.findings.append(Finding("error", message, key_path, fix=fix, stops=stops))
    rest = copy.deepcopy(raw)
    # From the end, so that removing an item of a list does not move the next one to remove.
    paths = (
        key_path[: 4 if is_later_key(key_path) else 2] if key_path[0] == "providers" else key_path
        for key_path, *_ in reversed(problems)
    )
    for *parents, last in dict.fromkeys(paths):
        holder: Any = rest
        for key in parents:
            holder = holder[key]
        del holder[last]
    return SettingsFile.model_validate(rest)


def _dangling_links(path: Path, watch: Watch) -> Iterator[Finding]:
    """Yields an error if the file or its folder is a link to nothing, which looks like no file."""
    for link in (path, path.parent):
        if os.path.islink(link) and not os.path.exists(link):
            # Only its folder shows that such a link was removed.
            watch.note(link.parent)
            cause = f"{link} is a link to {os.path.realpath(link)}, which does not exist"
            yield replace(_unreadable(cause, ""), stops="always")


def _sets_a_limit(raw: Json, key: str | int) -> bool:
    """Returns whether a key of the administrator's file limits users, or may be meant to."""
    if switch := {"sandbox": "enabled", "secrets": "mask"}.get(str(key)):
        value = raw[str(key)]
        return bool(value.get(switch) if isinstance(value, dict) else value)
    return key in ADMINISTRATORS_KEYS


def _rules(raw: Json, holder: str, kind: str, layer: Layer) -> list[Rule]:
    rules, texts = [], section(raw, holder).get(kind)
    parse = parse_rule if kind == "allow" else parse_restriction
    for index, text in enumerate(items(texts)):
        if not isinstance(text, str):
            continue
        key_path = (holder, kind, index)
        try:
            rule = parse(text, any_tool=bool(layer.importer))
        except ValueError as error:
            layer.findings.append(_bad_rule(text, error, key_path, is_ours=not layer.importer))
            continue
        # A refusal names the file, since the user may not know where the rule comes from.
        rules.append(replace(rule, source=layer.file.path) if kind == "deny" else rule)
        if character := invisible_character(text):
            message = f"the rule {text} has an invisible {character}, so it may not match."
            layer.findings.append(Finding("warning", f"{message} Retype it.", key_path))
        if holder == "commandChanges" and rule.subject not in ("command", "mcp"):
            message = f'the rule {text} names no command. Write it as "Bash(make proto)".'
            layer.findings.append(Finding("warning", message, key_path))
    return [rule for rule in rules if rule.subject or isinstance(rule, ToolRule)]


def _bad_rule(text: str, error: ValueError, key_path: KeyPath, *, is_ours: bool) -> Finding:
    tool = text.partition("(")[0].strip()
    fix = None if tool in RULE_TOOLS else change_to(closest(tool, RULE_TOOLS))
    message = f"the rule {text} is not valid: {error}"
    finding = Finding("warning", message, key_path, within=tool if fix else "", fix=fix)
    if key_path[1] == "allow":
        return finding if is_ours else replace(finding, severity="hint")
    # Another agent skips a bad rule with a warning, and its users' files must keep working.
    return replace(finding, severity="error", stops="always") if is_ours else finding
