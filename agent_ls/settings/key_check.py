"""Finds keys that nothing reads. In another agent's file, it reports only likely typos."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from agent_ls.dialects.registry import ALL_EVENTS
from agent_ls.settings.findings import Finding, KeyPath, unknown_key, written
from agent_ls.settings.schema.file import (
    CommandChanges,
    Limits,
    Permissions,
    SecretsSection,
    SettingsFile,
    TelemetrySection,
)
from agent_ls.settings.schema.hooks import HookEntry, HookGroup
from agent_ls.settings.schema.mcp import McpEntry
from agent_ls.settings.schema.providers import ModelPrice, Provider
from agent_ls.settings.schema.sandbox import SandboxFiles, SandboxNetwork, SandboxSection
from agent_ls.util.json_values import items, section
from agent_ls.util.jsonc import Json
from agent_ls.util.text import closest

_TYPO_LIKENESS = 0.8
# These are valid elsewhere, and near enough to one of ours to pass for a typo.
_OTHER_AGENTS_KEYS = ("timeout_ms", "timeoutSec", "headersHelper")


def check_keys(raw: Json, *, is_ours: bool) -> Iterator[Finding]:
    """Yields a finding for each key in a file that is unknown or in the wrong place."""
    for key_path, holder, known in _objects(raw, is_ours):
        for key in (key for key, value in holder.items() if key not in known and value is not None):
            at = (*key_path, key)
            if not key_path and key in ALL_EVENTS:
                yield Finding(
                    "error",
                    f'"{key}" must be inside "hooks", so these never run.',
                    at,
                    is_on_key=True,
                )
            elif is_ours and len(key_path) < 2:
                yield unknown_key(at, known, f'"{written(at)}" is not a setting.')
            elif key_path[:-1] == ("providers",) and not holder.get("baseUrl"):
                # It may be meant as the address, and the chat would then go to another server.
                finding = unknown_key(at, known, f'"{written(at)}" is not a setting.')
                yield replace(finding, severity="error", stops="if in force")
            elif is_ours or (key not in _OTHER_AGENTS_KEYS and closest(key, known, _TYPO_LIKENESS)):
                yield unknown_key(at, known, f'"{written(at)}" is ignored.')


def unread_sandbox_keys(sandbox: Json) -> Iterator[str]:
    """Yields the keys in another agent's `sandbox` that we do not have."""
    for (_, *parents), holder, known in _sandbox_objects(sandbox):
        yield from (written((*parents, key)) for key in holder if key not in known)


def _sandbox_objects(sandbox: Json) -> Iterator[tuple[KeyPath, Json, Collection[str]]]:
    yield ("sandbox",), sandbox, SandboxSection.key_names()
    yield ("sandbox", "filesystem"), section(sandbox, "filesystem"), SandboxFiles.key_names()
    yield ("sandbox", "network"), section(sandbox, "network"), SandboxNetwork.key_names()


def _provider_objects(providers: Json) -> Iterator[tuple[KeyPath, Json, Collection[str]]]:
    for name in providers:
        yield ("providers", name), section(providers, name), Provider.key_names()
        for model, price in section(providers, name, "prices").items():
            yield ("providers", name, "prices", model), section(price), ModelPrice.key_names()


def _objects(raw: Json, is_ours: bool) -> Iterator[tuple[KeyPath, Json, Collection[str]]]:
    """Yields each object to check, with its key path and the keys that it may have."""
    yield (), raw, [*SettingsFile.key_names(), "$schema"] if is_ours else ["hooks", "permissions"]
    yield ("permissions",), section(raw, "permissions"), Permissions.key_names()
    if is_ours:
        yield ("limits",), section(raw, "limits"), Limits.key_names()
        yield ("commandChanges",), section(raw, "commandChanges"), CommandChanges.key_names()
        yield ("secrets",), section(raw, "secrets"), SecretsSection.key_names()
        yield ("telemetry",), section(raw, "telemetry"), TelemetrySection.key_names()
        yield from _sandbox_objects(section(raw, "sandbox"))
        yield from _provider_objects(section(raw, "providers"))
        for name in section(raw, "mcpServers"):
            yield ("mcpServers", name), section(raw, "mcpServers", name), McpEntry.key_names()
    for event, groups in section(raw, "hooks").items():
        for index, group in enumerate(map(section, items(groups))):
            # A group with no list of hooks is an error of its own.
            is_entry = "command" in group and "hooks" not in group
            yield ("hooks", event, index), {} if is_entry else group, HookGroup.key_names()
            for number, entry in enumerate(items(group.get("hooks"))):
                key_path = ("hooks", event, index, "hooks", number)
                yield key_path, section(entry), HookEntry.key_names()
