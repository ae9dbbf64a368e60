"""Leaves out a project's keys that 0.1.0 did not read, so that its trust still covers the rest."""

from dataclasses import replace

from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.schema.file import SettingsFile, is_later_key
from agent_ls.util.jsonc import Json


def without_later_keys(layer: Layer) -> Layer:
    """Returns the layer with only the part of those keys that needs no trust."""
    if layer.importer or layer.is_later or not needs_trust(layer.file.scope):
        return layer
    powerless = {"secrets": layer.values.secrets, "telemetry": layer.values.telemetry}
    written = layer.values.model_dump(by_alias=True, exclude_unset=True, exclude={*powerless})
    if (earlier := _earlier_part(written)) == written:
        return layer
    # The sandbox's own merging takes the part of it that only restricts.
    restricting = {"sandbox": layer.values.sandbox, **powerless}
    values = SettingsFile.model_validate(earlier | restricting)
    return replace(layer, values=values, kept_commands=[], has_unreviewed_sandbox=True)


def _earlier_part(value: Json, key_path: tuple[str, ...] = ()) -> Json:
    return {
        key: _earlier_part(inner, (*key_path, key)) if isinstance(inner, dict) else inner
        for key, inner in value.items()
        if not is_later_key((*key_path, key))
    }
