"""The switches that the user has set in one project's Hooks view.

They are stored in the user's folder. They take effect as a change to the user's `disabledHooks`
that holds in this project alone, so they have no bearing on trust.
"""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from agent_ls.hooks.hook import Hook
from agent_ls.protocol.base import WireModel
from agent_ls.settings.hooks.identity import HookTraits, Pairing, file_of, names_of, traits_of
from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import Paths
from agent_ls.settings.watch import Watch
from agent_ls.util import files
from agent_ls.util.system import try_lock

_MAX_ABSENT = 200


class _Entry(WireModel):
    """A hook with a switch, or another in its file, which must not be taken for it."""

    hook: HookTraits
    is_on: bool | None = None
    """True overrides `disabledHooks`."""
    listed_as: str | None = None
    """The id or name by which `disabledHooks` has it, which may be from before an edit."""
    is_absent: bool = False
    """It was not in its file at the last look, as on another branch."""


class _Record(WireModel):
    version: Literal[1] = 1
    hooks: list[_Entry] = Field(default=[])


@dataclass(frozen=True)
class ProjectSwitches:
    """The stored switches, matched to the hooks of one reading of the settings."""

    paths: Paths
    stored: Sequence[_Entry]
    present: Sequence[tuple[Hook, _Entry]]
    absent: Sequence[_Entry]

    @property
    def unticked(self) -> set[str]:
        """The ids of the hooks that are off in this project alone."""
        return {hook.id for hook, entry in self.present if entry.is_on is False}

    @property
    def off_everywhere(self) -> set[str]:
        """The ids of the hooks that the user's `disabledHooks` turns off here."""
        return {h.id for h, entry in self.present if entry.listed_as and entry.is_on is None}

    def applied_to(self, layers: Sequence[Layer]) -> list[Layer]:
        """Returns the layers with the user's `disabledHooks` as it holds in this project."""
        ticked = {name for hook, entry in self.present if entry.is_on for name in names_of(hook)}

        def applied(layer: Layer) -> Layer:
            kept = (name for name in layer.values.disabled_hooks if name not in ticked)
            names = sorted({*kept, *self.unticked, *self.off_everywhere})
            return replace(layer, values=layer.values.model_copy(update={"disabled_hooks": names}))

        return [applied(each) if _is_users(each, self.paths) else each for each in layers]

    def switched(self, hook_id: str, *, is_on: bool) -> "ProjectSwitches":
        present = [
            (hook, _entry(e.hook, is_on, e.listed_as) if hook.id == hook_id else e)
            for hook, e in self.present
        ]
        return replace(self, present=present)

    def save(self) -> bool:
        """Stores the switches with their hooks as those are now. Raises OSError.

        Returns False, and stores nothing, if the file has changed since it was read, or is in use.
        """
        every = [*(entry for _, entry in self.present), *self.absent]
        switched = {e.hook.file for e in every if e.is_on is not None or e.listed_as}
        entries = [entry for entry in every if entry.hook.file in switched]
        if entries == self.stored:
            return True
        path = self.paths.switches
        files.make_private_folder(path.parent)
        files.append_private(path.with_suffix(".lock"), b"")
        with try_lock(path.with_suffix(".lock")) or contextlib.nullcontext() as lock:
            if not lock or _read(self.paths, Watch()) != self.stored:
                return False
            text = json.dumps(_Record(hooks=entries).to_wire(), indent=2)
            files.write_bytes(path, text.encode(), 0o600)
        return True


def read_switches(paths: Paths, layers: Sequence[Layer], watch: Watch) -> ProjectSwitches:
    """Finds each stored switch's hook. If it is unclear which that is, none of them is off."""
    stored = _read(paths, watch)
    listed = {n for layer in layers if _is_users(layer, paths) for n in layer.values.disabled_hooks}
    hooks = [
        (hook, traits_of(hook, file_of(layer, paths.root)))
        for layer in layers
        for hook in layer.hooks
        if hook.scope != "system"
    ]
    pairing = _paired(stored, [traits for _, traits in hooks])
    present = []
    for index, (hook, traits) in enumerate(hooks):
        old = stored[pairing.earlier[index]] if index in pairing.earlier else _Entry(hook=traits)
        # An id changes with the matcher. A new name is the user's way to leave the list.
        old_id = None if old.listed_as == old.hook.name else old.listed_as
        listed_as = next((n for n in (*names_of(hook), old_id) if n in listed), None)
        present.append((hook, _entry(traits, old.is_on, listed_as)))
    # A file that is being edited may be unreadable for a while, and its hooks are not gone.
    unreadable = {file_of(layer, paths.root) for layer in layers if layer.errors}
    absent = [
        entry if entry.hook.file in unreadable else entry.model_copy(update={"is_absent": True})
        for entry in (stored[index] for index in pairing.unpaired[:_MAX_ABSENT])
    ]
    return ProjectSwitches(paths, stored, present, absent)


def _paired(stored: Sequence[_Entry], now: Sequence[HookTraits]) -> Pairing:
    def are_alike(olds: list[int]) -> bool:
        return len({(stored[index].is_on, bool(stored[index].listed_as)) for index in olds}) == 1

    pairing = Pairing([entry.hook for entry in stored], now)
    pairing.pair_unchanged(lambda olds, news: len(news) >= len(olds) or are_alike(olds))
    pairing.pair_edited(
        (index for index, entry in enumerate(stored) if not entry.is_absent),
        lambda olds, news: len(news) <= len(olds) and are_alike(olds),
        # Another branch's guard may have the same name, and must not start off.
        is_name_enough=False,
    )
    return pairing


def _entry(traits: HookTraits, is_on: bool | None, listed_as: str | None) -> _Entry:
    """Keeps a tick only while it overrides something, so that a later `disabledHooks` holds."""
    return _Entry(
        hook=traits, is_on=None if is_on and not listed_as else is_on, listed_as=listed_as
    )


def _is_users(layer: Layer, paths: Paths) -> bool:
    return layer.file.path == paths.user_settings


def _read(paths: Paths, watch: Watch) -> list[_Entry]:
    """Returns the stored entries. A damaged file has none, which turns no hook off."""
    with contextlib.suppress(OSError, ValueError, RecursionError):
        return _Record.model_validate(json.loads(watch.read_text(paths.switches) or "{}")).hooks
    return []
