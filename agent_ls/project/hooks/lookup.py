"""Finds the hook that the user means."""

import contextlib
from pathlib import Path

from agent_ls.hooks.hook import Hook, called
from agent_ls.settings.hooks.identity import HookTraits, successors
from agent_ls.settings.hooks.scripts import looks_like_script, scripts_of
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.watch import Watch
from agent_ls.store.replay import SessionError
from agent_ls.util.text import did_you_mean


def hook_named(loaded: LoadedSettings, name: str) -> Hook:
    """Returns the one hook with this id, name or display name. Raises SessionError."""
    hooks = loaded.every_hook
    matching = called(hooks, name)
    if len(matching) > 1:
        ids = ", ".join(f"{hook.id} ({place_of(hook)})" for hook in matching)
        raise SessionError(f"Several hooks are called {name}. Give one's id: {ids}.")
    if not matching:
        shown = (hook.display_name for hook in hooks)
        hint = did_you_mean(name, shown) or " If it is new, save its file."
        raise SessionError(f"There is no hook {name}.{hint}")
    return matching[0]


def hook_with_id(loaded: LoadedSettings, hook_id: str | None) -> Hook | None:
    return next((hook for hook in loaded.every_hook if hook.id == hook_id), None)


def same_hook(loaded: LoadedSettings, hook_id: str, traits: HookTraits | None) -> Hook | None:
    """Returns an earlier hook as it is now, even if its entry has been edited since."""
    edited = successors({hook_id: traits} if traits else {}, loaded.every_hook)
    return hook_with_id(loaded, hook_id) or edited.get(hook_id)


def place_of(hook: Hook) -> str:
    """Returns what tells a hook from others of its name, such as "PreToolUse Bash, project"."""
    return f"{hook.event} {hook.matcher}".strip() + f", {hook.scope}"


def scripts_run_by(hook: Hook, root: Path) -> list[Path]:
    """Returns the scripts that the hook's command names and that exist. It reads the disk."""
    named = scripts_of([hook], root, Watch()).by_hook.get(hook.id, {})
    return [path for path, exists in named.items() if exists and not _is_program(path)]


def _is_program(path: Path) -> bool:
    """Returns whether the file is compiled, as an interpreter that is named by its path is."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return b"\0" in file.read(64) and not looks_like_script(path)
    return False
