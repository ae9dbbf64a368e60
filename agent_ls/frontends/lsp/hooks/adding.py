"""Serves the requests that add a hook or a rule."""

from collections.abc import Callable

from agent_ls.frontends.lsp.hooks.changes import HookChanges
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.project.hooks.adding import add_recipe
from agent_ls.project.hooks.offers import list_offers, take_offer
from agent_ls.project.project import Project
from agent_ls.protocol.new_hooks import (
    ADD_HOOK,
    LIST_OFFERS,
    LIST_RECIPES,
    TAKE_OFFER,
    AddHookParams,
    AddHookResult,
    ListRecipesResult,
    RecipeSummary,
    TakeOfferParams,
    TakeOfferResult,
)
from agent_ls.store.replay import SessionError
from agent_ls.workbench.recipes import RECIPES


def route_adding(rpc: Rpc, project: Callable[[], Project], changes: HookChanges) -> None:
    async def add(params: AddHookParams) -> AddHookResult:
        recipe = next((recipe for recipe in RECIPES if recipe.id == params.recipe_id), None)
        if not recipe:
            raise SessionError(f"There is no recipe {params.recipe_id}.")
        script = await add_recipe(project(), recipe, params.scope)
        changes.announce()
        return AddHookResult(uri=script.as_uri())

    async def take(params: TakeOfferParams) -> TakeOfferResult:
        result = await take_offer(project(), params)
        changes.announce()
        return result

    rpc.on_method(LIST_OFFERS, lambda params: list_offers(project(), params))
    rpc.on_method(TAKE_OFFER, take)
    rpc.on_method(LIST_RECIPES, _list_recipes)
    rpc.on_method(ADD_HOOK, add)


async def _list_recipes(_: object) -> ListRecipesResult:
    return ListRecipesResult(
        recipes=[RecipeSummary(id=r.id, title=r.title, event=r.event) for r in RECIPES]
    )
