"""Caches a history in a provider's format, so that each step translates only what is new."""

from collections.abc import Callable, Sequence

from agent_ls.models.messages import Message, ToolCall, ToolResult
from agent_ls.util.jsonc import Json


class Translation:
    """The translated start of one history. It lives as long as its back end."""

    def __init__(self, translate: Callable[[Sequence[Message]], list[Json]]) -> None:
        self._translate = translate
        self._messages: list[Message] = []
        self._wire: list[Json] = []

    def clear(self) -> None:
        """Forgets what is cached, because the same messages now translate differently."""
        self._messages, self._wire = [], []

    def of(self, messages: Sequence[Message]) -> list[Json]:
        """Returns the messages in the provider's format, as a new list.

        The caller may change the list and its last item. The other items may be cached.
        """
        cached = len(self._messages)
        if list(messages[:cached]) != self._messages or not _can_split_at(messages, cached):
            self._messages, self._wire, cached = [], [], 0
        split = next(
            (i for i in range(len(messages) - 1, cached, -1) if _can_split_at(messages, i)), cached
        )
        self._wire += self._translate(messages[cached:split])
        self._messages += messages[cached:split]
        return [*self._wire, *self._translate(messages[split:])]


def _can_split_at(messages: Sequence[Message], index: int) -> bool:
    """Returns whether the messages before and from `index` can be translated separately.

    That holds between a result and the next call, where no provider joins messages or refers back.
    """
    return 0 < index < len(messages) and bool(
        messages[index - 1].only(ToolResult) and messages[index].only(ToolCall)
    )
