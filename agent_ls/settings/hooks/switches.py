"""Decides which hooks are on, and which variables each gets.

A project's switches reach only the project's hooks, and none reaches an administrator's.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from agent_ls.hooks.hook import AUTHORITY, Hook
from agent_ls.settings.hooks.identity import names_of
from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.sources import chosen_sources


def hooks_on(layers: Sequence[Layer], in_force: Sequence[Layer]) -> list[Hook]:
    """Returns the hooks that no switch turns off, each with the `env` of its own agent's files."""

    def env_of(hook: Hook, layer: Layer) -> dict[str, str]:
        # A PATH from a file with less authority could turn a guard into another program.
        setters = (other for other in in_force if other.importer is layer.importer)
        is_protected = hook.can_withhold or hook.scope == "system"
        return merged_env(
            s
            for s in setters
            if not is_protected or AUTHORITY[s.file.scope] >= AUTHORITY[hook.scope]
        )

    return [
        replace(hook, shared_env=env_of(hook, layer))
        for layer in layers
        for hook in layer.hooks
        if not is_off(hook, layer, in_force)
    ]


def hooks_to_trust(of_project: Sequence[Layer], every: Sequence[Layer]) -> list[Hook]:
    """Returns the project's hooks that trust must cover.

    Those are all that the user can turn on unasked. Turning on any other changes the snapshot.
    """
    return hooks_on(of_project, _without_own_switches(every))


def merged_env(layers: Iterable[Layer]) -> dict[str, str]:
    return {name: value for layer in layers for name, value in layer.env.items()}


def is_off(hook: Hook, own_layer: Layer, layers: Sequence[Layer]) -> bool:
    """Returns whether a switch in `layers` turns the hook off. `own_layer` is the hook's file."""
    if hook.scope == "system":
        return False
    applicable = [
        layer for layer in layers if needs_trust(hook.scope) or not needs_trust(layer.file.scope)
    ]
    own_names = set(names_of(hook))
    if any(own_names & {*layer.values.disabled_hooks} for layer in applicable):
        return True
    if own_layer.importer is None or own_layer.is_named_by_us:
        return False
    same_agents = [layer.imported for layer in applicable if layer.importer is own_layer.importer]
    states = [file.hooks_enabled for file in same_agents if file.hooks_enabled is not None]
    names = set(own_layer.importer.switch_names(hook))
    return (
        own_layer.importer.id not in chosen_sources(applicable)
        or states[-1:] == [False]
        or any(names & {*file.disabled} for file in same_agents)
    )


def _without_own_switches(layers: Sequence[Layer]) -> list[Layer]:
    """Returns the layers without the user's `disabledHooks`, so that those never change trust."""
    return [
        layer
        if needs_trust(layer.file.scope)
        else replace(layer, values=layer.values.model_copy(update={"disabled_hooks": []}))
        for layer in layers
    ]
