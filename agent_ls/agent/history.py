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
    """Where a history is written: the session's log, or a sub-agent's transcript."""

    def add(self, message: Message) -> None: ...

    def replace(self, messages: Sequence[Message]) -> None: ...


@dataclass(frozen=True)
class Sendable:
    """The history in the form that providers accept, cached so that each step only extends it."""

    messages: tuple[Message, ...] = ()
    tokens: int = 0
    # How many of the history's messages it was built from.
    covered: int = 0


class History:
    """One agent's messages. Each change is stored before it is made in memory.

    The main agent's lasts across the turns of its session, and a sub-agent's for one task.
    """

    def __init__(
        self, store: Store, on_forgetting: Callable[[], None], messages: Sequence[Message] = ()
    ) -> None:
        """`on_forgetting` is called when the model may no longer know the files that it read."""
        self._on_forgetting = on_forgetting
        self._store = store
        self._messages = list(messages)
        # The provider's last count of tokens, and how many messages that count covered.
        self.counted = (0, 0)
        self._sendable = Sendable()

    @property
    def messages(self) -> tuple[Message, ...]:
        return tuple(self._messages)

    def sendable(self) -> Sendable:
        """Returns the messages with each call followed by its result.

        Call it only between steps, because a call that has no result by then counts as lost.
        """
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
        """Adds a model's reply, unless it is empty, which providers refuse."""
        if message.text or message.only(ToolCall):
            self.add(message)

    def add_context(self, text: str) -> None:
        """Adds text from a hook or from agent-ls, if there is any, as a user message of its own."""
        if text:
            self.add(user_message(f"{text.lstrip()}\n\n"))

    def add_result(self, result: ToolResult) -> None:
        self.add(Message(role="user", parts=(result,)))

    def replace(self, messages: Sequence[Message]) -> None:
        """Replaces all the messages, and drops what was counted or cached about the old ones."""
        self._store.replace(messages)
        self._messages, self.counted, self._sendable = list(messages), (0, 0), Sendable()
        self._on_forgetting()


def paired(messages: Sequence[Message]) -> Iterator[Message]:
    """Yields the messages with exactly one result after each call.

    Providers require that, and a crash or a damaged log can leave a call without its result.
    """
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
