"""Takes out of a history what one back end cannot be sent: others' signatures, refused images."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from agent_ls.models.messages import Image, Message, Part, Text, Thought, ToolCall, ToolResult

_NO_IMAGE = "[An image was left out, because the model refused it.]"


@dataclass
class HistoryFilter:
    """What one back end has learnt that its server refuses. It lives as long as that back end."""

    provider: str
    _refused_images: set[Image] = field(default_factory=set)
    # The signatures and call ids of the provider's own messages that it no longer takes as such.
    _stale: set[str] = field(default_factory=set)

    def sendable(self, message: Message, api: str) -> Message:
        """Returns the message as it may be sent. Only the API's own keep their `provider`."""
        if message.role == "model":
            return message if self._is_own(message, api) else _unsigned(message)
        if self._refused_images.isdisjoint(_images_in(message)):
            return message
        return message.with_parts(map(self._without_image, message.parts))

    def refuse_images(self, messages: Iterable[Message]) -> bool:
        """Leaves these messages' images out from now on. Returns whether that changes anything."""
        images = {image for message in messages for image in _images_in(message)}
        is_new = not images <= self._refused_images
        self._refused_images |= images
        return is_new

    def refuse_signatures(self, messages: Iterable[Message], api: str) -> bool:
        """Sends these as another provider's from now on. Returns whether that changes anything."""
        marks = {mark for m in messages if self._is_own(m, api) for mark in _marks(m)}
        self._stale |= marks
        return bool(marks)

    def _is_own(self, message: Message, api: str) -> bool:
        # Version 0.1.0 stored no API, since each provider had only one.
        usual = message.provider if message.provider in ("gemini", "anthropic") else "openai-chat"
        is_signer = (message.provider, message.api or usual) == (self.provider, api)
        return is_signer and self._stale.isdisjoint(_marks(message))

    def _without_image(self, part: Part) -> Part:
        if isinstance(part, ToolResult) and self._refused_images.intersection(part.images):
            return part.model_copy(update={"images": (), "output": f"{part.output}\n{_NO_IMAGE}"})
        is_refused = isinstance(part, Image) and part in self._refused_images
        return Text(text=_NO_IMAGE) if is_refused else part


def _unsigned(message: Message) -> Message:
    parts = (
        part.model_copy(update={"provider_id": None, "signature": None})
        if isinstance(part, ToolCall)
        else Text(text=part.text)
        for part in message.parts
        if isinstance(part, Text | ToolCall)
    )
    return Message(role="model", parts=tuple(parts))


def _marks(message: Message) -> Iterator[str]:
    for part in message.parts:
        if isinstance(part, ToolCall):
            yield part.id
        elif isinstance(part, Text | Thought) and part.signature:
            yield part.signature


def _images_in(message: Message) -> Iterator[Image]:
    yield from message.only(Image)
    yield from (image for result in message.only(ToolResult) for image in result.images)
