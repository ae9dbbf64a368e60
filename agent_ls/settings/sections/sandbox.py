"""Merges the `sandbox` settings: our own, and those of other agents that the user has applied."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from agent_ls.rules.bounds import SandboxSettings
from agent_ls.rules.rule import Rule
from agent_ls.rules.sandbox_rules import command_rule, host_rule, path_rule
from agent_ls.settings.findings import written
from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.policy.administrator import Administrator
from agent_ls.settings.policy.mode_limits import ModeLimits
from agent_ls.settings.schema.sandbox import SandboxSection
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import resolve

# By the path of another agent's file, its sandbox settings as the user applied them.
Applied = Mapping[str, Json]
_LOOSENING_KEYS = {"excludedCommands", "allowWrite", "allowedDomains", "allowedPorts"}


def imported_layers(layers: Iterable[Layer]) -> list[Layer]:
    """Returns other agents' files that have sandbox settings which would do something here."""
    return [layer for layer in layers if layer.importer and layer.values.sandbox.does_something]


def is_applied(layer: Layer, applied: Applied) -> bool:
    """Returns whether the file is applied as it is now. A project's change needs a new answer."""
    reviewed = applied.get(str(layer.file.path))
    is_same = reviewed == layer.values.sandbox.as_written()
    return reviewed is not None and (is_same or not needs_trust(layer.file.scope))


def merge_sandbox(
    layers: Sequence[Layer], root: Path, applied: Applied, *, is_trusted: bool
) -> SandboxSettings:
    """Returns the settings in force. A file that is not trusted can only tighten them.

    If the administrator requires the sandbox, that is true of every other file.
    """
    administrator = Administrator.of(layers)
    is_required, own = administrator.requires_sandbox, administrator.values.sandbox
    theirs = [layer for layer in imported_layers(layers) if str(layer.file.path) in applied]
    # Later ones win: ours over another agent's, and the administrator's over all.
    every = sorted(
        [*theirs, *(layer for layer in layers if not layer.importer)],
        key=lambda layer: layer.file.scope == "system",
    )
    trusted = [
        layer
        for layer in every
        if (is_trusted or not needs_trust(layer.file.scope))
        and (layer.is_administrators or not is_required)
        and (is_applied(layer, applied) if layer.importer else not layer.has_unreviewed_sandbox)
    ]
    sections, loosening = ([layer.values.sandbox for layer in some] for some in (every, trusted))
    switches = [section.enabled for section in loosening if section.enabled is not None]
    is_enabled = bool(switches) and switches[-1]
    is_demanded = any(layer.values.sandbox.enabled for layer in every if layer not in trusted)
    is_locked = is_required and not own.allow_unsandboxed_commands
    # Running commands unasked is the mode `sandbox` in all but name.
    is_mode_allowed = ModeLimits.of(layers).is_listed("sandbox")
    may_spare_questions = own.auto_allow_bash_if_sandboxed or is_mode_allowed
    return SandboxSettings(
        is_enabled=is_enabled or is_demanded,
        # Being confined by an untrusted file must not let commands run unasked.
        replaces_questions=is_enabled and may_spare_questions,
        asks_because=next(filter(None, map(_why_commands_ask, reversed(every))), None),
        allows_unsandboxed=not (is_locked or any(map(_forbids_leaving, sections))),
        locked_by=administrator.path if is_locked else None,
        excluded=list(_excluded(every, trusted)),
        allow_write=[_folder(root, text) for s in loosening for text in s.filesystem.allow_write],
        deny_write=[path_rule("denyWrite", t) for s in sections for t in s.filesystem.deny_write],
        deny_read=[path_rule("denyRead", t) for s in sections for t in s.filesystem.deny_read],
        allowed_domains=[
            host_rule("allowedDomains", t) for s in loosening for t in s.network.allowed_domains
        ],
        denied_domains=[
            host_rule("deniedDomains", t) for s in sections for t in s.network.denied_domains
        ],
        allowed_ports=[port for section in loosening for port in section.network.allowed_ports],
    )


def sandbox_warnings(layers: Sequence[Layer]) -> Iterator[str]:
    """Yields a warning for each of our files that tries to loosen a required sandbox."""
    administrator = Administrator.of(layers)
    others = (layer for layer in layers if not (layer.importer or layer.is_administrators))
    for layer in others if administrator.requires_sandbox else ():
        if keys := ", ".join(_loosening_keys(layer.values.sandbox)):
            yield (
                f"{layer.file.path}: these sandbox settings are not in force, since "
                f"{administrator.path} requires the sandbox: {keys}."
            )


def _loosening_keys(section: SandboxSection) -> list[str]:
    loosens = {
        "enabled": section.enabled is False,
        "allowUnsandboxedCommands": section.allow_unsandboxed_commands,
        "excludedCommands": section.excluded_commands,
        "allowWrite": section.filesystem.allow_write,
        "allowedDomains": section.network.allowed_domains,
        "allowedPorts": section.network.allowed_ports,
    }
    return [key for key, value in loosens.items() if value]


def _excluded(every: Sequence[Layer], trusted: Sequence[Layer]) -> Iterator[Rule]:
    """Yields the excluded commands. A file that forbids leaving the sandbox keeps only its own."""
    forbidding = [layer for layer in every if _forbids_leaving(layer.values.sandbox)]
    for layer in trusted:
        if all(other is layer for other in forbidding):
            yield from map(command_rule, layer.values.sandbox.excluded_commands)


def _why_commands_ask(layer: Layer) -> str | None:
    """Returns why the file makes confined commands ask, as it does if it may lose a restriction."""
    if layer.values.sandbox.auto_allow_bash_if_sandboxed is False:
        return f"autoAllowBashIfSandboxed is false in {layer.file.path}"
    bad = (
        f.key_path
        for f in layer.findings
        if f.severity == "error" and f.key_path[:1] == ("sandbox",)
    )
    in_doubt = next((key_path for key_path in bad if not set(key_path) & _LOOSENING_KEYS), None)
    return f"{written(in_doubt)} in {layer.file.path} cannot be read" if in_doubt else None


def _forbids_leaving(section: SandboxSection) -> bool:
    return section.allow_unsandboxed_commands is False


def _folder(root: Path, text: str) -> Path:
    plain = text.removesuffix("/**").removesuffix("/*") or os.sep
    return resolve(root, plain[1:] if plain.startswith("//") else plain)
