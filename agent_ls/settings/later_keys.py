"""Leaves out a project's keys that 0.1.0 did not read, so that its trust still covers the rest."""

import json
from dataclasses import replace

from agent_ls.settings.layer import Layer
from agent_ls.settings.load import LoadedSettings
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.schema import LATER_KEYS, CommandChanges
from agent_ls.settings.snapshot import entry_of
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
            powers = {
                key: value for key, value in json.loads(text).items() if key not in LATER_KEYS
            }
            snapshot |= {name: entry_of(powers)} if powers else {}
    return replace(loaded, layers=layers, snapshot=snapshot)


def _reduced(layer: Layer) -> Layer:
    values = layer.values.model_copy(update={"command_changes": CommandChanges()})
    return replace(layer, values=values, kept_commands=[], has_unreviewed_sandbox=True)
