"""The base class of the back ends that talk to a server."""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from agent_ls.models import http
from agent_ls.models.base import (
    BadReplyError,
    ImageRefusedError,
    ModelError,
    Reply,
    Request,
    Tokens,
    TooLongError,
    TransientError,
)
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.messages import Image, Message, Part, Text, Thought, ToolResult
from agent_ls.models.prices import Listing, find_listing
from agent_ls.models.translation import Translation
from agent_ls.util.jsonc import Json

_NO_IMAGE = "[An image was left out, because the model refused it.]"

# What each server has said of each model. It is asked once in a process.
_descriptions: dict[tuple[Endpoint, str], Json] = {}


class RemoteModel(ABC):
    """A model behind an HTTP API. A subclass supplies that API's formats.

    An instance keeps what the server has told it, such as the window's size and the images that it
    refused.
    """

    # A default, until the server gives the real size.
    context_tokens: int

    def __init__(self, endpoint: Endpoint, name: str) -> None:
        self.endpoint, self.provider, self.name = endpoint, endpoint.provider, name
        self._is_connected = False
        self._listing: Listing | None = None
        self._refused_images: set[Image] = set()
        self.translation = Translation(self.translate)

    async def connect(self) -> None:
        if self._is_connected:
            return
        if not (self.endpoint.key.isascii() and self.endpoint.key.isprintable()):
            raise self.endpoint.key_error(
                f"The {self.endpoint.label} API key has characters that no key has. Copy it again."
            )
        await asyncio.to_thread(self.load)
        self._listing = await asyncio.to_thread(find_listing, self.endpoint.base_url, self.name)
        key = (self.endpoint, self.name)
        if key not in _descriptions:
            try:
                _descriptions[key] = await self.describe()
            except ModelError as error:
                # The request itself will say what is wrong, if anything is.
                if not isinstance(error, TransientError):
                    _descriptions[key] = {}
        self.adopt(_descriptions.get(key, {}))
        self._is_connected = True

    async def warm_up(self) -> None:
        await self.connect()

    def cost_of(self, tokens: Tokens) -> float | None:
        return self._listing.cost_of(tokens) if self._listing else None

    async def stream(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        if refused := self._refused_images:
            request = replace(
                request, messages=[_without_images(refused, m) for m in request.messages]
            )
        try:
            with http.explained(self.endpoint):
                async with contextlib.aclosing(self.pieces(request)) as pieces:
                    async for piece in pieces:
                        yield piece
        except TooLongError as error:
            self.context_tokens = min(self.context_tokens, error.window or self.context_tokens)
            raise
        except ImageRefusedError as error:
            images = {image for message in request.messages for image in _images_in(message)}
            if not images:
                raise
            # An image in a tool's result would else get every later request refused.
            self._refused_images |= images
            cause = f"{self.endpoint.label} refused an image, so the images so far are left out"
            raise BadReplyError(cause, detail=error.detail) from None

    def load(self) -> None:
        """Does the slow imports and builds the HTTP client. It runs in a thread."""
        http.client()

    @abstractmethod
    async def list_names(self) -> list[str]:
        """Returns the names of the provider's models."""

    @abstractmethod
    async def describe(self) -> Json:
        """Returns what the provider says of this model."""

    @abstractmethod
    def adopt(self, description: Json) -> None:
        """Takes the model's limits and abilities from what `describe` returned."""

    @abstractmethod
    def translate(self, messages: Sequence[Message]) -> list[Json]:
        """Returns the messages in the API's format."""

    @abstractmethod
    def pieces(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        """Sends the request, and yields as `Model.stream` does."""


def _images_in(message: Message) -> list[Image]:
    return [
        *message.only(Image),
        *(i for result in message.only(ToolResult) for i in result.images),
    ]


def _without_images(refused: set[Image], message: Message) -> Message:
    """Returns the message with a note in place of each refused image."""

    def without_image(part: Part) -> Part:
        if isinstance(part, ToolResult) and refused.intersection(part.images):
            return part.model_copy(update={"images": (), "output": f"{part.output}\n{_NO_IMAGE}"})
        return Text(text=_NO_IMAGE) if isinstance(part, Image) and part in refused else part

    return message.with_parts(map(without_image, message.parts))
