"""The private methods that add a hook or a rule."""

from typing import Literal

from agent_ls.protocol.base import WireModel
from agent_ls.protocol.methods import Empty, Method


class RecipeSummary(WireModel):
    """A hook to start from."""

    id: str
    title: str
    event: str


class ListRecipesResult(WireModel):
    """The recipes that the "New hook" command offers."""

    recipes: list[RecipeSummary]


class AddHookParams(WireModel):
    """Writes a recipe's script, and adds its entry to the settings."""

    recipe_id: str
    scope: Literal["user", "project"]


class AddHookResult(WireModel):
    """The new script, for the client to open."""

    uri: str


LIST_RECIPES = Method("agent/_listRecipes", "request", Empty, ListRecipesResult)
ADD_HOOK = Method("agent/_addHook", "request", AddHookParams, AddHookResult)
