"""Off switches. A project's reach only the project's hooks, and none reaches an administrator's."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ls.hooks.hook import Hook
from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.sources import chosen_sources


def is_off(hook: Hook, home: Layer, layers: Sequence[Layer]) -> bool:
    """`home` is the hook's own file, and `layers` are those whose switches count."""
    if hook.scope == "system":
        return False
    heard = [
        layer for layer in layers if needs_trust(hook.scope) or not needs_trust(layer.file.scope)
    ]
    # Not a name such as "node", which many hooks get from their command.
    own_names = {hook.id, hook.name} if hook.is_named else {hook.id}
    if any(own_names & {*layer.values.disabled_hooks} for layer in heard):
        return True
    if home.importer is None or home.is_named_by_us:
        return False
    theirs = [layer.imported for layer in heard if layer.importer is home.importer]
    states = [file.hooks_enabled for file in theirs if file.hooks_enabled is not None]
    names = set(home.importer.switch_names(hook))
    return (
        home.importer.id not in chosen_sources(heard)
        or states[-1:] == [False]
        or any(names & {*file.disabled} for file in theirs)
    )


def without_own_switches(layers: Sequence[Layer]) -> list[Layer]:
    """As if the user had turned off no single hook, so that doing so never changes trust."""
    return [
        layer
        if needs_trust(layer.file.scope)
        else replace(layer, values=layer.values.model_copy(update={"disabled_hooks": []}))
        for layer in layers
    ]
