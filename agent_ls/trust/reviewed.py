"""Rebuilds the settings that an earlier review was made on, from its snapshot."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agent_ls.dialects.files import SourceFile
from agent_ls.settings.layer import Layer, read_powers
from agent_ls.settings.load import LoadedSettings
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.protections import Protection, project_protections
from agent_ls.settings.snapshot import SETTINGS_SUFFIXES, Snapshot
from agent_ls.trust.record import Review


def as_reviewed(loaded: LoadedSettings, snapshot: Snapshot, root: Path) -> LoadedSettings:
    """Returns the settings with the project's files as the snapshot has them.

    The result is for comparing and naming. Nothing is ever run from it.
    """
    own = [layer for layer in loaded.layers if not needs_trust(layer.file.scope)]
    # Later layers win, and the administrator's win over a project's.
    layers = [
        *(layer for layer in own if layer.file.scope != "system"),
        *_layers(loaded, snapshot, root),
        *(layer for layer in own if layer.file.scope == "system"),
    ]
    return replace(loaded, layers=layers, snapshot=snapshot)


def reviewed_protections(
    loaded: LoadedSettings, review: Review | None, root: Path
) -> list[Protection]:
    """Returns the protections that a review put in force, whatever the files say now."""
    if not (review and review.is_trusted):
        return []
    return project_protections(as_reviewed(loaded, review.snapshot, root))


def _layers(loaded: LoadedSettings, snapshot: Snapshot, root: Path) -> Iterator[Layer]:
    texts = {root / name: text for name, text in snapshot.items() if text}
    files = {layer.file.path: (layer.file, layer.importer) for layer in loaded.project_layers}
    # Such as the file of a plugin that is no longer named.
    unlisted = (path for path in texts if path.suffix in SETTINGS_SUFFIXES and path not in files)
    files |= {path: (SourceFile("project", path), None) for path in unlisted}
    for path, (file, importer) in files.items():
        try:
            powers = json.loads(texts.get(path, "{}"))
        except (ValueError, RecursionError):
            continue
        if isinstance(powers, dict):
            yield read_powers(file, importer, powers)
