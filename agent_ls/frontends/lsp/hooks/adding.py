"""Serves the requests that add a hook."""

from collections.abc import Callable

from agent_ls.frontends.lsp.hooks.changes import HookChanges
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.project.hooks.adding import add_recipe
from agent_ls.project.project import Project
from agent_ls.protocol.new_hooks import (
    ADD_HOOK,
    LIST_RECIPES,
    AddHookParams,
    AddHookResult,
    ListRecipesResult,
    RecipeSummary,
)
from agent_ls.store.replay import SessionError
from agent_ls.workbench.recipes import RECIPES


def route_adding(rpc: Rpc, project: Callable[[], Project], changes: HookChanges) -> None:
    async def add(params: AddHookParams) -> AddHookResult:
        recipe = next((recipe for recipe in RECIPES if recipe.id == params.recipe_id), None)
        if not recipe:
            raise SessionError(f"There is no recipe {params.recipe_id}.")
        script = await add_recipe(project(), recipe, is_for_user=params.scope == "user")
        changes.announce()
        return AddHookResult(uri=script.as_uri())

    rpc.on_method(LIST_RECIPES, _list_recipes)
    rpc.on_method(ADD_HOOK, add)


async def _list_recipes(_: object) -> ListRecipesResult:
    return ListRecipesResult(
        recipes=[RecipeSummary(id=r.id, title=r.title, event=r.event) for r in RECIPES]
    )
