"""The conversation so far, stored as it changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from agent_ls.models.messages import Message, ToolCall, ToolResult, user_message
from agent_ls.models.size import tokens_of

LOST_RESULT = (
    "The agent was stopped before this call's result was stored. "
    "It may or may not have run: check before you repeat it."
)


class Store(Protocol):
    def add(self, message: Message) -> None: ...

    def replace(self, messages: Sequence[Message]) -> None: ...


@dataclass(frozen=True)
class Sendable:
    """The history as a provider takes it, kept so that a step need not go through it again."""

    messages: tuple[Message, ...] = ()
    tokens: int = 0
    covered: int = 0


class History:
    def __init__(
        self, store: Store, on_forgetting: Callable[[], None], messages: Sequence[Message] = ()
    ) -> None:
        """`on_forgetting` is told when the model may no longer know the files that it had read."""
        self._on_forgetting = on_forgetting
        self._store = store
        self._messages = list(messages)
        # What the provider last counted, and how many of the messages that covered.
        self.counted = (0, 0)
        self._sendable = Sendable()

    @property
    def messages(self) -> tuple[Message, ...]:
        return tuple(self._messages)

    def sendable(self) -> Sendable:
        """Ask between steps only: a call that has no result by then counts as lost."""
        known = self._sendable
        new = tuple(paired(self._messages[known.covered :]))
        self._sendable = Sendable(
            known.messages + new, known.tokens + tokens_of(new), len(self._messages)
        )
        return self._sendable

    def add(self, message: Message) -> None:
        if message.parts:
            self._store.add(message)
            self._messages.append(message)

    def add_reply(self, message: Message) -> None:
        """Unless it is empty, which providers refuse."""
        if message.text or message.only(ToolCall):
            self.add(message)

    def add_context(self, text: str) -> None:
        """A hook's text, as a message of its own."""
        if text:
            self.add(user_message(f"{text.lstrip()}\n\n"))

    def add_result(self, result: ToolResult) -> None:
        self.add(Message(role="user", parts=(result,)))

    def replace(self, messages: Sequence[Message]) -> None:
        self._store.replace(messages)
        self._messages, self.counted, self._sendable = list(messages), (0, 0), Sendable()
        self._on_forgetting()


def paired(messages: Sequence[Message]) -> Iterator[Message]:
    """With exactly one result after each call, whatever a crash or a damaged log has left."""
    results = {
        message.parts[0].call_id: message
        for message in messages
        if message.parts and isinstance(message.parts[0], ToolResult)
    }
    for message in messages:
        if message.parts and not isinstance(message.parts[0], ToolResult):
            yield message
            for call in message.only(ToolCall) if message.role == "model" else ():
                yield results.get(call.id) or _lost(call)


def _lost(call: ToolCall) -> Message:
    return Message(
        role="user", parts=(ToolResult(call_id=call.id, output=LOST_RESULT, is_error=True),)
    )
