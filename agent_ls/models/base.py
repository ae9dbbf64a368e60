"""The interface of a model back end: its request, its reply and its errors."""

import functools
import json
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, Self
from uuid import uuid4

from agent_ls.models.messages import Message, Text, Thought
from agent_ls.protocol.base import Effort
from agent_ls.protocol.events import KeyProvider, RemedyAction
from agent_ls.util.jsonc import Json

# Sent as the user's message where an API demands one and the history has none.
CONTINUE = "Continue."


@dataclass(frozen=True)
class ToolSpec:
    """A tool as the model is told of it."""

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
    """One call to a model, in no provider's terms."""

    # The model's name without its provider.
    model: str
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    # Text from the user's files, which follows the system prompt. A hook may edit it.
    instructions: Sequence[str] = ()
    # Generation options that a hook set, by Gemini's names: temperature, maxOutputTokens, ...
    config: Json = field(default_factory=dict)
    demands_a_call: bool = False
    # None leaves it to the provider.
    effort: Effort | None = None

    @property
    def system_text(self) -> str:
        return "\n\n".join(filter(None, (self.system, *self.instructions)))


@dataclass(frozen=True)
class Tokens:
    """What one request used. The two counts of the cache are parts of `input`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_written: int = 0
    # What the provider says that it charged, in US dollars.
    charged_usd: float | None = None


@dataclass(frozen=True)
class Reply:
    """A model's whole answer to one request."""

    message: Message
    tokens: Tokens = Tokens()
    # It stopped at the output limit.
    is_cut: bool = False
    # For the user.
    warnings: tuple[str, ...] = ()


class Restart:
    """Takes back all the text and thoughts that a stream has yielded so far."""


# What a stream yields before its reply. `Tokens` are those of a request that was not its last.
Progress = Text | Thought | Tokens | Restart


class Model(Protocol):
    """One provider's model. It may keep what it learns from one request for the next."""

    provider: str
    name: str
    context_tokens: int

    async def connect(self) -> None:
        """Starts to load what the first request needs. Raises ModelError if that is missing."""
        ...

    async def until_loaded(self) -> None:
        """Waits for what `connect` has left loading in the background."""
        ...

    async def warm_up(self) -> None:
        """Connects, and does ahead of time what would slow the first request. It sends none."""
        ...

    async def cost_of(self, name: str, tokens: Tokens) -> float | None:
        """Returns what a request cost in US dollars, or None if that is unknown.

        `name` is the request's model, which a hook may have changed.
        """
        ...

    def stream(self, request: Request) -> AsyncGenerator[Progress | Reply]:
        """Yields text and thoughts as they arrive, and last the whole Reply.

        An empty piece shows that the model is still working.
        """
        ...


# Hooks are told these names.
ErrorKind = Literal[
    "authentication_failed",
    "billing_error",
    "cloud_credential_error",
    "invalid_request",
    "max_output_tokens",
    "model_not_found",
    "overloaded",
    "rate_limit",
    "server_error",
    "unknown",
]


class ModelError(Exception):
    """A model call failed. The text is for the user: the cause, the cure, and last any detail."""

    kind: ErrorKind = "unknown"

    def __init__(
        self,
        message: str,
        *,
        detail: str = "",
        remedy: RemedyAction | None = None,
        provider: KeyProvider | None = None,
        tokens: Tokens | None = None,
    ) -> None:
        """`detail` has the provider's own words. `provider` is the one whose key is to be set."""
        super().__init__(f"{message}\n{detail}" if detail else message)
        self.detail, self.tokens = detail, tokens
        self.remedy: RemedyAction | None = remedy
        self.provider: KeyProvider | None = provider

    def of_kind(self, kind: ErrorKind) -> Self:
        self.kind = kind
        return self


class NotFoundError(ModelError):
    """The provider has no such model or route."""

    kind = "model_not_found"


class BadRequestError(ModelError):
    """The provider refused the request for a reason that only `detail` gives."""

    kind = "invalid_request"


class PromptRefusedError(ModelError):
    """The provider will refuse this history however often it is sent."""

    kind = "invalid_request"


class TooLongError(PromptRefusedError):
    """The request does not fit the context window, whose size is `window` if it is known."""

    def __init__(self, message: str, *, detail: str = "", window: int | None = None) -> None:
        super().__init__(message, detail=detail)
        self.window = window


class ImageRefusedError(PromptRefusedError):
    """The model does not take images, or not one of these."""


class TransientError(ModelError):
    """A failure after which another try may work, in `delay` seconds if that is given."""

    kind = "server_error"

    def __init__(
        self,
        cause: str,
        *,
        detail: str = "",
        delay: float | None = None,
        tokens: Tokens | None = None,
        cure: str = "Wait a while, or choose another model",
    ) -> None:
        """`cause` is a sentence without its full stop."""
        super().__init__(f"{cause}.", detail=detail, remedy="retry", tokens=tokens)
        self.cause, self.delay = cause, delay
        # What to do if no try works.
        self.cure = cure

    def with_advice(self, advice: str) -> str:
        """Returns the text with a sentence between the cause and the detail."""
        return f"{self.cause}. {advice}\n{self.detail}".rstrip()


class BadReplyError(TransientError):
    """The reply was empty or malformed. Waiting does not help, and each try costs tokens."""


def new_call_id() -> str:
    return f"call_{uuid4().hex[:16]}"
