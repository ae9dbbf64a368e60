"""The conversation so far, stored as it grows."""

from collections.abc import Sequence
from typing import Protocol

from agent_ls.messages import Message, ToolCall, ToolResult, user_says

_LOST = (
    "The agent was stopped before this call's result was stored. "
    "It may or may not have run: check before you repeat it."
)


class Store(Protocol):
    def add(self, message: Message) -> None: ...

    def keep(self, count: int) -> None: ...


class History:
    def __init__(self, store: Store, messages: Sequence[Message] = ()) -> None:
        self._store = store
        self._messages = list(messages)

    @property
    def messages(self) -> tuple[Message, ...]:
        return tuple(self._messages)

    def add(self, message: Message) -> None:
        if message.parts:
            self._store.add(message)
            self._messages.append(message)

    def add_context(self, text: str) -> None:
        """A hook's text, as a message of its own."""
        if text:
            self.add(user_says(f"{text.lstrip()}\n\n"))

    def add_result(self, result: ToolResult) -> None:
        self.add(Message(role="user", parts=(result,)))

    def open_calls(self) -> list[ToolCall]:
        """The calls of the last reply that have no result."""
        answered: set[str] = set()
        for message in reversed(self._messages):
            if message.role == "model":
                return [call for call in message.only(ToolCall) if call.id not in answered]
            answered.update(result.call_id for result in message.only(ToolResult))
        return []

    def close_open_calls(self) -> list[ToolResult]:
        """After a crash, gives each call the result that the provider insists on."""
        results = [ToolResult(call_id=c.id, output=_LOST, is_error=True) for c in self.open_calls()]
        for result in results:
            self.add_result(result)
        return results

    def keep(self, count: int) -> None:
        self._store.keep(count)
        del self._messages[count:]
