"""The private methods that add a hook or a rule."""

from typing import Literal

from agent_ls.protocol.base import WireModel
from agent_ls.protocol.methods import Empty, Method, SessionParams

OwnScope = Literal["project", "local", "user"]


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


class ListOffersParams(SessionParams):
    """Asks which rules and guards can be made for one of a chat's tool calls."""

    call_id: str


class CallOffer(WireModel):
    """A rule that matches the call, or a guard that blocks it."""

    id: str
    kind: Literal["deny", "ask", "guard", "allow"]
    label: str
    covers: str
    """A phrase, such as "with any arguments"."""
    warning: str | None = None
    """What would win over it."""


class ScopeOffer(WireModel):
    """A settings file to add it to."""

    scope: OwnScope
    label: str
    description: str


class ListOffersResult(WireModel):
    """What can be made, and where. The first offer never allows anything."""

    title: str
    """The call's."""
    note: str | None = None
    """Why a kind of rule is not offered."""
    offers: list[CallOffer]
    scopes: list[ScopeOffer]


class TakeOfferParams(ListOffersParams):
    """Writes the rule or the guard, unless it is there already."""

    offer_id: str
    scope: OwnScope


class TakeOfferResult(WireModel):
    """Where the rule or the guard's script is, for the client to open."""

    uri: str
    line: int
    """Counted from 1."""
    message: str
    is_warning: bool
    """The message says why it does not hold for this call, or not yet."""
    hook_id: str | None = None
    """The guard's."""


LIST_RECIPES = Method("agent/_listRecipes", "request", Empty, ListRecipesResult)
ADD_HOOK = Method("agent/_addHook", "request", AddHookParams, AddHookResult)
LIST_OFFERS = Method("agent/_listOffers", "request", ListOffersParams, ListOffersResult)
TAKE_OFFER = Method("agent/_takeOffer", "request", TakeOfferParams, TakeOfferResult)
