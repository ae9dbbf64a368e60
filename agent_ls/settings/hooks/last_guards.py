"""Remembers the guards of a project's last turn, so that one that vanishes can be announced."""

import contextlib
import json
from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import Field

from agent_ls.protocol.base import WireModel
from agent_ls.settings.hooks.identity import HookTraits, Pairing, file_of, traits_of
from agent_ls.settings.hooks.switches import hooks_to_trust
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.paths import Paths
from agent_ls.util import files, jsonc


class KnownGuard(WireModel):
    """A guard that was in force, with what names it once it is gone."""

    hook_id: str
    display_name: str
    source: str
    traits: HookTraits


class KnownGuards(WireModel):
    """The guards of one turn, from every settings file."""

    version: Literal[1] = 1
    guards: list[KnownGuard] = Field(default=[])


def compare_guards(
    before: Sequence[KnownGuard], loaded: LoadedSettings, in_force: Collection[str] = ()
) -> tuple[list[KnownGuard], list[KnownGuard]]:
    """Returns the guards that have vanished, and those to remember. `in_force` has hooks' ids.

    A guard has not vanished if it was only edited, lacks trust, or was turned off by the user.
    """
    layers = [layer for layer in loaded.layers if not layer.is_front_matter]
    now = [
        KnownGuard(
            hook_id=hook.id,
            display_name=hook.display_name,
            source=str(hook.source),
            traits=traits_of(hook, file_of(layer, loaded.root)),
        )
        for layer in layers
        for hook in (hooks_to_trust([layer], layers) if layer.hooks else ())
        if hook.can_withhold
    ]
    pairing = Pairing([guard.traits for guard in before], [guard.traits for guard in now])
    pairing.pair_unchanged()
    pairing.pair_edited(pairing.unpaired)
    off = loaded.switches.unticked | loaded.switches.off_everywhere
    kept = [
        guard
        for index, guard in enumerate(now)
        if guard.hook_id in in_force or (index in pairing.earlier and guard.hook_id not in off)
    ]
    return [before[index] for index in pairing.unpaired], kept


def read_last_guards(paths: Paths) -> list[KnownGuard]:
    """Returns the guards of the last turn in any chat, or none if that is not known."""
    with contextlib.suppress(OSError, ValueError):
        return KnownGuards.model_validate(jsonc.read(paths.last_guards)).guards
    return []


def update_last_guards(
    paths: Paths, loaded: LoadedSettings, in_force: Collection[str] = ()
) -> list[KnownGuard]:
    """Stores the guards as they are now, and returns those that have vanished."""
    before = read_last_guards(paths)
    vanished, kept = compare_guards(before, loaded, in_force)
    if kept != before:
        with contextlib.suppress(OSError):  # If it is not stored, it is announced again.
            files.make_private_folder(paths.last_guards.parent)
            text = json.dumps(KnownGuards(guards=kept).to_wire())
            files.write_bytes(paths.last_guards, text.encode(), 0o600, is_synced=False)
    return vanished
