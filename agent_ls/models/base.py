"""What every back end takes, gives and raises."""

import functools
import json
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Protocol
from uuid import uuid4

from agent_ls.models.messages import Message, Text, Thought
from agent_ls.util.jsonc import Json

# Stands in where an API wants the user to speak, and nobody has.
CONTINUE = "Continue."


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: Json
    # Its description is text from a user's file, which a hook may edit.
    is_from_file: bool = False

    @functools.cached_property
    def schema_text(self) -> str:
        return json.dumps(self.schema)


@dataclass(frozen=True)
class Request:
    # Bare, without the provider.
    model: str
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    # Text from the user's files, which follows the system prompt. A hook may edit it.
    instructions: Sequence[str] = ()
    # Generation options that a hook set, by Gemini's names: temperature, maxOutputTokens, ...
    config: Json = field(default_factory=dict)
    demands_a_call: bool = False

    @property
    def system_text(self) -> str:
        return "\n\n".join(filter(None, (self.system, *self.instructions)))


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    output: int = 0
    cached: int = 0


@dataclass(frozen=True)
class Reply:
    message: Message
    tokens: Tokens = Tokens()
    # It stopped at the output limit.
    is_cut: bool = False
    # For the user.
    warning: str | None = None


class Model(Protocol):
    provider: str
    name: str
    context_tokens: int

    async def connect(self) -> None:
        """Loads what the first request needs. Raises ModelError if that is missing."""
        ...

    async def warm_up(self) -> None:
        """Connects, and does now what would slow the first request. It sends none."""
        ...

    def stream(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        """Yields pieces, perhaps empty, as signs of life, and last the whole Reply."""
        ...


class ModelError(Exception):
    """Its text names the cause and the cure."""

    def __init__(self, message: str, *, tokens: Tokens | None = None) -> None:
        super().__init__(message)
        self.tokens = tokens


class NotFoundError(ModelError):
    pass


class PromptRefusedError(ModelError):
    """The provider will refuse this history however often it is sent."""


class TooLongError(PromptRefusedError):
    def __init__(self, message: str, *, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


class ImageRefusedError(PromptRefusedError):
    pass


class TransientError(ModelError):
    """Another try may work: after `delay` seconds, if the provider named a time."""

    def __init__(
        self,
        message: str,
        *,
        delay: float | None = None,
        tokens: Tokens | None = None,
        cure: str = "Wait a while, or choose another model",
    ) -> None:
        super().__init__(message, tokens=tokens)
        self.delay = delay
        # What to do if no try works.
        self.cure = cure


class BadReplyError(TransientError):
    """The reply was empty or malformed. Waiting does not help, and each try costs tokens."""


def new_call_id() -> str:
    return f"call_{uuid4().hex[:16]}"
