"""Names the values in other files that the administrator's file replaces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agent_ls.protocol.base import is_stricter
from agent_ls.rules.change_rules import CHANGE_POLICIES
from agent_ls.settings.findings import KeyPath, written
from agent_ls.settings.layer import Layer
from agent_ls.settings.policy.administrator import Administrator
from agent_ls.settings.schema.file import SettingsFile
from agent_ls.util.jsonc import Json

# The other keys add up, or have warnings of their own.
_REPLACED: dict[str, Any] = {
    **dict.fromkeys(("model", "effort", "mode", "limits", "providers"), True),
    **dict.fromkeys(("keep_sessions_days", "hook_sources"), True),
    "command_changes": {"policy"},
    "sandbox": {"enabled"},
}


@dataclass(frozen=True)
class Override:
    """A value that is not in force, because the administrator's file has another."""

    message: str
    # It was the stricter of the two, so every chat says so, and not only doctor.
    is_protection: bool


def overrides(in_force: Sequence[Layer]) -> Iterator[Override]:
    """Yields each such value, and each MCP server that gives way to one of the same name."""
    own = next((layer for layer in in_force if layer.is_administrators), None)
    if not (own and own.values.model_fields_set):
        return
    administrator, names = Administrator.of(in_force), {server.name for server in own.servers}
    for layer in (each for each in in_force if each.file.scope != "system"):
        replaced = {} if layer.importer else dict(_replaced(layer.values, administrator))
        for name in (server.name for server in layer.servers if server.name in names):
            if layer.values.mcp_servers.get(name) != own.values.mcp_servers.get(name):
                replaced[f"mcpServers.{name}"] = False
        for key, is_protection in replaced.items():
            why = f"the administrator's {administrator.path} sets it"
            message = f'{layer.file.path}: "{key}" is not in force, because {why}.'
            yield Override(message, is_protection)


def _replaced(values: SettingsFile, administrator: Administrator) -> Iterator[tuple[str, bool]]:
    """Yields the keys that give way, each with whether its value was the stricter."""
    theirs = _written_values(administrator.values)
    for key_path, value in _written_values(values).items():
        name, other = written(key_path), theirs.get(key_path)
        if value == other:
            continue
        # An entry with an address replaces all of an earlier one.
        if key_path[0] == "providers" and (*key_path[:2], "baseUrl") in theirs:
            yield written(key_path[:2]), False
        elif other is not None:
            is_stricter_value = _is_stricter(name, value, other)
            holds = is_stricter_value and name in ("mode", "limits.costUsd")
            # A required sandbox has a warning of its own.
            if not (holds or (name == "sandbox.enabled" and other)):
                yield name, is_stricter_value


def _is_stricter(name: str, value: Any, other: Any) -> bool:
    match name:
        case "mode":
            return is_stricter(value, other)
        case "limits.steps" | "limits.costUsd":
            return value < other
        case "commandChanges.policy":
            return CHANGE_POLICIES.index(value) > CHANGE_POLICIES.index(other)
    return name == "sandbox.enabled" and value


def _written_values(values: SettingsFile) -> dict[KeyPath, Any]:
    content = values.model_dump(
        by_alias=True, include=_REPLACED, exclude_unset=True, exclude_none=True
    )
    return dict(_leaves(content, ()))


def _leaves(holder: Json, parents: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    for key, value in holder.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*parents, key))
        else:
            yield (*parents, key), value
