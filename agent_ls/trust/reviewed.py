"""Rebuilds the settings that an earlier review was made on, from its snapshot."""

import json
from collections.abc import Iterator
from dataclasses import replace

from agent_ls.dialects.files import SourceFile
from agent_ls.settings.layer import Layer
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.parsing import read_powers
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.protections import Protection, project_protections
from agent_ls.settings.snapshot import SETTINGS_SUFFIXES, Snapshot
from agent_ls.settings.top_layers import from_top
from agent_ls.trust.record import Review
from agent_ls.util.paths import show


def as_reviewed(loaded: LoadedSettings, snapshot: Snapshot) -> LoadedSettings:
    """Returns the settings with the project's files as the snapshot has them.

    The result is for comparing and naming. Nothing is ever run from it.
    """
    own = [layer for layer in loaded.layers if not needs_trust(layer.file.scope)]
    # Later layers win, and the administrator's win over a project's.
    layers = [
        *(layer for layer in own if layer.file.scope != "system"),
        *_layers(loaded, snapshot),
        *(layer for layer in own if layer.file.scope == "system"),
    ]
    return replace(loaded, layers=layers, snapshot=snapshot)


def reviewed_protections(loaded: LoadedSettings, review: Review | None) -> list[Protection]:
    """Returns the protections that a review put in force, whatever the files say now."""
    if not (review and review.is_trusted):
        return []
    return project_protections(as_reviewed(loaded, review.snapshot))


def _layers(loaded: LoadedSettings, snapshot: Snapshot) -> Iterator[Layer]:
    texts = {loaded.root / name: text for name, text in snapshot.items() if text}
    by_path = {layer.file.path: layer for layer in loaded.project_layers}
    # Such as the file of a plugin that is no longer named.
    unlisted = (path for path in texts if path.suffix in SETTINGS_SUFFIXES and path not in by_path)
    by_path |= {path: Layer(SourceFile("project", path)) for path in unlisted}
    for path, now in by_path.items():
        name = show(loaded.root, path)
        # A sub-agent's entry is its front matter as it is written, and no JSON.
        if path in loaded.agent_files and snapshot.get(name) == loaded.snapshot.get(name):
            yield now
            continue
        try:
            powers = json.loads(texts.get(path, "{}"))
        except (ValueError, RecursionError):
            continue
        if isinstance(powers, dict):
            then = read_powers(now.file, now.importer, powers)
            then.is_front_matter = now.is_front_matter
            yield from_top(then, now.top) if now.top else then
