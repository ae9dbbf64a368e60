"""Finds the scripts of guards that are not on the disk.

A hook need not fail without its script: its command may end in `|| true`.
"""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from agent_ls.hooks.hook import Hook
from agent_ls.settings.hooks.scripts import looks_like_script
from agent_ls.settings.merged import Settings
from agent_ls.settings.protections import Protection, script_protection


def existing_scripts(settings: Settings) -> set[Path]:
    """Returns the scripts that the guards name, and that exist."""
    guards = (hook for hook in settings.hooks if hook.can_withhold)
    return {
        path
        for hook in guards
        for path, exists in settings.hook_scripts.get(hook.id, {}).items()
        if exists
    }


def deleted_scripts(
    guards: Iterable[Hook], settings: Settings, existed: Collection[Path]
) -> list[Protection]:
    """Returns the scripts that existed and are gone, although one of these guards names them."""
    return [
        script_protection(path)
        for hook in guards
        for path, exists in settings.hook_scripts.get(hook.id, {}).items()
        if path in existed and not exists
    ]


def missing_scripts(settings: Settings) -> Iterator[tuple[Hook, Path]]:
    """Yields each script that a guard clearly names and that does not exist, with that guard.

    It leaves out guesses: a module, a path with an unknown variable, and a script that may be in
    one of several folders and is in another.
    """
    for hook in (hook for hook in settings.hooks if hook.can_withhold):
        scripts = settings.hook_scripts.get(hook.id, {})
        possible = {path.name for path, exists in scripts.items() if exists or "$" in str(path)}
        for name, path in {path.name: path for path in scripts}.items():
            if name not in possible and name in str(hook.action) and looks_like_script(path):
                yield hook, path
