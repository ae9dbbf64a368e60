"""The base class of the back ends that talk to a server."""

import asyncio
import contextlib
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from agent_ls.models import http
from agent_ls.models.base import (
    BadReplyError,
    BadRequestError,
    ImageRefusedError,
    ModelError,
    Progress,
    Reply,
    Request,
    Restart,
    Tokens,
    TooLongError,
    TransientError,
)
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.history_filter import HistoryFilter
from agent_ls.models.messages import Message
from agent_ls.models.prices import Listing, find_listing
from agent_ls.models.refusals import EFFORT, Option, Refusals
from agent_ls.models.translation import Translation
from agent_ls.util.jsonc import Json

# How the APIs say that they do not take back what they signed, or want a signature.
_BAD_SIGNATURE = re.compile(
    r"thinking.* block|thought.?signature|encrypted.content|(?:type|required) 'reasoning'"
    r"|messages.*reasoning",
    re.IGNORECASE,
)

# What each server has said of each model. It is asked once in a process.
_descriptions: dict[tuple[Endpoint, str], Json] = {}


class RemoteModel(ABC):
    """A model behind an HTTP API. A subclass supplies that API's formats.

    An instance keeps what the server has told it, such as the window's size and what it refused.
    """

    # A default, unless the server or the price list gives the real size.
    context_tokens: int

    def __init__(self, endpoint: Endpoint, name: str) -> None:
        self.endpoint, self.provider, self.name = endpoint, endpoint.provider, name
        self.api = endpoint.api
        self._is_connected = False
        self._preloading: asyncio.Task[None] | None = None
        self._listings: dict[str, Listing | None] = {}
        self._filter, self._refusals = HistoryFilter(self.provider), Refusals()
        self._translation = Translation(self._translate_sendable)

    async def connect(self) -> None:
        if self._is_connected:
            return
        self.endpoint.check_characters()
        await asyncio.to_thread(self.load)
        # It goes on while the turn waits for the provider, for MCP servers and for its first hooks.
        self._preloading = self._preloading or asyncio.create_task(asyncio.to_thread(self._preload))
        key = (self.endpoint, self.name)
        if key not in _descriptions:
            try:
                _descriptions[key] = await self.describe()
            except ModelError as error:
                # The request itself will say what is wrong, if anything is.
                if not isinstance(error, TransientError):
                    _descriptions[key] = {}
        window = self.adopt(_descriptions.get(key, {}))
        if not window and (listing := await self._listing(self.name)):
            # A local server may go by the name of an old model, whose window was far smaller.
            least = 0 if listing.is_of_this_address else self.context_tokens
            window = max(listing.context_tokens or 0, least)
        self.context_tokens = window or self.context_tokens
        self._is_connected = True

    async def until_loaded(self) -> None:
        if self._preloading:
            await asyncio.shield(self._preloading)

    async def warm_up(self) -> None:
        await self.connect()
        await self.until_loaded()

    async def cost_of(self, name: str, tokens: Tokens) -> float | None:
        if not tokens.input:  # The server did not count.
            return tokens.charged_usd
        if price := dict(self.endpoint.prices).get(name):
            return price.cost_of(tokens)
        if tokens.charged_usd is not None:
            return tokens.charged_usd
        listing = await self._listing(name)
        return listing.cost_of(tokens) if listing else None

    async def stream(self, request: Request) -> AsyncGenerator[Progress | Reply]:
        """Sends the request, and sends it again at once for as long as a refusal can be met."""
        while True:
            wire = self.body(request, self._translation.of(self.history(request)))
            unmet = self._refusals.leave_out(
                request.model, wire, self.options, self.known_refusals(request.model)
            )
            if request.effort and not self.has_effort(wire):
                unmet.append(EFFORT)
            try:
                with http.explained(self.endpoint):
                    async with contextlib.aclosing(self.send(request, wire)) as pieces:
                        async for piece in pieces:
                            if isinstance(piece, Reply):
                                piece = self._as_own(piece, request.model, unmet)
                            else:
                                # One read can bring thousands, which must not hold up the loop.
                                await asyncio.sleep(0)
                            yield piece
                return
            except ModelError as error:
                if not self.adapt(error, request, wire):
                    raise
            self._translation.clear()
            yield Restart()

    def adapt(self, error: ModelError, request: Request, wire: Json) -> bool:
        """Learns from an error. Returns whether the same request would now be sent differently."""
        if isinstance(error, TooLongError):
            self.context_tokens = min(self.context_tokens, error.window or self.context_tokens)
        # An image in a tool's result would else get every later request refused.
        if isinstance(error, ImageRefusedError) and self._filter.refuse_images(request.messages):
            self._translation.clear()
            cause = f"{self.endpoint.label} refused an image, so the images so far are left out"
            raise BadReplyError(cause, detail=error.detail) from None
        if not isinstance(error, BadRequestError):
            return False
        is_adapted = bool(
            _BAD_SIGNATURE.search(error.detail)
            and self._filter.refuse_signatures(request.messages, self.api)
        ) or self._refusals.learn(request.model, wire, self.options, error.detail)
        if not is_adapted:
            self._refusals.forget()
        return is_adapted

    def has_effort(self, wire: Json) -> bool:
        """Returns whether a request's JSON says how hard to think."""
        places = (option.holder_in(wire) for option in self.options if option.wish == EFFORT)
        return any(key in holder for holder, key in places)

    def load(self) -> None:
        """Builds the HTTP client, and finds the credentials. It runs in a thread."""
        http.client()

    def import_sdk(self) -> None:  # noqa: B027 (most back ends use none)
        """Imports the library that sends the requests. It runs in a thread."""

    def history(self, request: Request) -> Sequence[Message]:
        """Returns the messages to send."""
        return request.messages

    def known_refusals(self, model: str) -> Sequence[str]:
        """Returns the paths of the options that a model of this name is sure to refuse."""
        return ()

    @property
    @abstractmethod
    def options(self) -> Sequence[Option]:
        """The parts of a body that a model may refuse, and that it can then go without."""

    @abstractmethod
    async def list_names(self) -> list[str]:
        """Returns the names of the provider's models."""

    @abstractmethod
    async def describe(self) -> Json:
        """Returns what the provider says of this model."""

    @abstractmethod
    def adopt(self, description: Json) -> int | None:
        """Takes the model's abilities from what `describe` returned, and returns its window."""

    @abstractmethod
    def translate(self, messages: Sequence[Message]) -> list[Json]:
        """Returns the messages in the API's format. All their signatures are the API's own."""

    @abstractmethod
    def body(self, request: Request, history: list[Json]) -> Json:
        """Returns the request's JSON, around a `history` that is already translated."""

    @abstractmethod
    def send(self, request: Request, wire: Json) -> AsyncGenerator[Progress | Reply]:
        """Sends the request's JSON, and yields as `Model.stream` does."""

    def _preload(self) -> None:
        # In this order, so that the SDK reuses the memory that the price list has freed.
        find_listing(self.endpoint.base_url, self.name)
        self.import_sdk()

    def _translate_sendable(self, messages: Sequence[Message]) -> list[Json]:
        return self.translate([self._filter.sendable(message, self.api) for message in messages])

    def _as_own(self, reply: Reply, model: str, unmet: Sequence[str]) -> Reply:
        """Returns the reply marked with its signer, and with the warnings about its request."""
        message = reply.message.model_copy(update={"provider": self.provider, "api": self.api})
        warnings = (*self._refusals.new_warnings(model, unmet), *reply.warnings)
        return replace(reply, message=message, warnings=warnings)

    async def _listing(self, name: str) -> Listing | None:
        if name not in self._listings:
            url = self.endpoint.base_url
            self._listings[name] = await asyncio.to_thread(find_listing, url, name)
        return self._listings[name]
