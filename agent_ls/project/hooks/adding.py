"""Adds a hook to the settings, at the user's command."""

from pathlib import Path

from agent_ls.project.project import Project
from agent_ls.workbench.recipes import Recipe, add_hook


async def add_recipe(project: Project, recipe: Recipe, *, is_for_user: bool) -> Path:
    """Adds a hook from a recipe, and returns its script. Raises OSError."""
    script, _ = await project.trust.make_own_edits(
        lambda: add_hook(recipe, project.paths, is_for_user=is_for_user)
    )
    return script.path
