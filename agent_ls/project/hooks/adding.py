"""Adds a hook or a rule to the settings, as the user's own edit."""

from collections.abc import Callable
from pathlib import Path

from agent_ls.editor import OwnEdit
from agent_ls.project.project import Project
from agent_ls.protocol.new_hooks import OwnScope
from agent_ls.store.replay import SessionError
from agent_ls.workbench.recipes import Recipe
from agent_ls.workbench.writing.additions import Added, Additions, CannotAdd


async def add_recipe(project: Project, recipe: Recipe, scope: OwnScope) -> Path:
    """Adds a hook from a recipe, and returns its script. Raises SessionError."""
    return (await add(project, scope, lambda additions: additions.add_recipe(recipe))).path


async def add(project: Project, scope: OwnScope, write: Callable[[Additions], Added]) -> Added:
    """Runs `write` on a thread, and extends trust to what it wrote. Raises SessionError."""
    results: list[Added] = []

    def edit() -> list[OwnEdit]:
        results.append(write(Additions(project.paths, scope, project.workspace.buffers)))
        return results[0].edits

    try:
        earlier = (await project.settings.load()).every_hook
        await project.trust.make_own_edits(edit)
        loaded = await project.settings.load()
        # A hook that was once here and off may have had the same entry or name.
        off = loaded.switches.unticked | loaded.switches.off_everywhere
        for hook_id in off - {hook.id for hook in earlier}:
            await project.settings.switch_hook(hook_id, is_on=True)
    except CannotAdd as refusal:
        raise SessionError(str(refusal)) from None
    except OSError as error:
        cause = ": ".join(str(part) for part in (error.filename, error.strerror) if part)
        raise SessionError(f"It could not be saved. {cause or error}") from None
    return results[0]
