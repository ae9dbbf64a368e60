"""Leaves out a project's keys that 0.1.0 did not read, so that its trust still covers the rest."""

import json
from dataclasses import replace

from agent_ls.settings.layer import Layer
from agent_ls.settings.load import LoadedSettings
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.schema import SettingsFile, is_later_key
from agent_ls.settings.snapshot import entry_of
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import show


def without_later_powers(loaded: LoadedSettings) -> LoadedSettings:
    """Returns the settings with only the part of those keys that needs no trust."""
    layers = [
        _reduced(layer) if needs_trust(layer.file.scope) and not layer.importer else layer
        for layer in loaded.layers
    ]
    snapshot = dict(loaded.snapshot)
    for layer in loaded.project_layers:
        if text := snapshot.pop(name := show(loaded.root, layer.file.path), None):
            powers = {key: value for key, value in _earlier_part(json.loads(text)).items() if value}
            snapshot |= {name: entry_of(powers)} if powers else {}
    return replace(loaded, layers=layers, snapshot=snapshot)


def _reduced(layer: Layer) -> Layer:
    written = layer.values.model_dump(by_alias=True, exclude_unset=True)
    # The sandbox's own merging takes the part of it that only restricts.
    values = SettingsFile.model_validate(_earlier_part(written) | {"sandbox": layer.values.sandbox})
    return replace(layer, values=values, kept_commands=[], has_unreviewed_sandbox=True)


def _earlier_part(value: Json, key_path: tuple[str, ...] = ()) -> Json:
    return {
        key: _earlier_part(inner, (*key_path, key)) if isinstance(inner, dict) else inner
        for key, inner in value.items()
        if not is_later_key((*key_path, key))
    }
