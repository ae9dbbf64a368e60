"""Finds the hook that the user means."""

from agent_ls.hooks.hook import Hook, called
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.store.replay import SessionError
from agent_ls.util.text import did_you_mean


def hook_named(loaded: LoadedSettings, name: str) -> Hook:
    """Returns the one hook with this id, name or display name. Raises SessionError."""
    hooks = [hook for layer in loaded.layers for hook in layer.hooks]
    matching = called(hooks, name)
    if len(matching) > 1:
        ids = ", ".join(f"{hook.id} ({hook.event})" for hook in matching)
        raise SessionError(f"Several hooks are called {name}. Give one's id: {ids}.")
    if not matching:
        shown = (hook.display_name for hook in hooks)
        hint = did_you_mean(name, shown) or " If it is new, save its file."
        raise SessionError(f"There is no hook {name}.{hint}")
    return matching[0]
