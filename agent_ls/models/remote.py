"""What the back ends that talk to a server share."""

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
    TooLongError,
    TransientError,
)
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.messages import Image, Message, Part, Text, Thought, ToolResult
from agent_ls.models.translation import Translation
from agent_ls.util.jsonc import Json

_NO_IMAGE = "[An image was left out, because the model refused it.]"

# What each server has said of each model. It is asked once in a process.
_described: dict[tuple[Endpoint, str], Json] = {}


class RemoteModel(ABC):
    # Until the server tells better.
    context_tokens: int

    def __init__(self, endpoint: Endpoint, name: str) -> None:
        self.endpoint, self.provider, self.name = endpoint, endpoint.provider, name
        self._is_connected = False
        self._refused_images: set[Image] = set()
        self.translation = Translation(self.translate)

    async def connect(self) -> None:
        if self._is_connected:
            return
        if not (self.endpoint.key.isascii() and self.endpoint.key.isprintable()):
            raise ModelError(
                f"The {self.endpoint.label} API key has characters that no key has. Copy it again."
            )
        await asyncio.to_thread(self.load)
        key = (self.endpoint, self.name)
        if key not in _described:
            try:
                _described[key] = await self.describe()
            except ModelError as error:
                # The request itself will say what is wrong, if anything is.
                _described.update({} if isinstance(error, TransientError) else {key: {}})
        self.adopt(_described.get(key, {}))
        self._is_connected = True

    async def warm_up(self) -> None:
        await self.connect()

    async def stream(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        if refused := self._refused_images:
            request = replace(request, messages=[_without(refused, m) for m in request.messages])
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
            raise BadReplyError(f"{error}. The images so far are left out") from None

    def load(self) -> None:
        """The slow imports. It runs on a thread."""
        http.client()

    @abstractmethod
    async def list_names(self) -> list[str]:
        """The provider's models."""

    @abstractmethod
    async def describe(self) -> Json:
        """What the provider says of this model."""

    @abstractmethod
    def adopt(self, description: Json) -> None: ...

    @abstractmethod
    def translate(self, messages: Sequence[Message]) -> list[Json]: ...

    @abstractmethod
    def pieces(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]: ...


def _images_in(message: Message) -> list[Image]:
    return [
        *message.only(Image),
        *(i for result in message.only(ToolResult) for i in result.images),
    ]


def _without(refused: set[Image], message: Message) -> Message:
    def blind(part: Part) -> Part:
        if isinstance(part, ToolResult) and refused.intersection(part.images):
            return part.model_copy(update={"images": (), "output": f"{part.output}\n{_NO_IMAGE}"})
        return Text(text=_NO_IMAGE) if isinstance(part, Image) and part in refused else part

    return message.with_parts(map(blind, message.parts))
