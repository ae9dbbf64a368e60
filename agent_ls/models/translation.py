"""A history in a provider's shapes. Each step translates only what the last one added."""

from collections.abc import Callable, Sequence

from agent_ls.models.messages import Message, ToolCall, ToolResult
from agent_ls.util.jsonc import Json


class Translation:
    def __init__(self, translate: Callable[[Sequence[Message]], list[Json]]) -> None:
        self._translate = translate
        self._messages: list[Message] = []
        self._wire: list[Json] = []

    def of(self, messages: Sequence[Message]) -> list[Json]:
        """A new list. Its last item is new too, and the only one that the caller may change."""
        done = len(self._messages)
        if list(messages[:done]) != self._messages or not _is_seam(messages, done):
            self._messages, self._wire, done = [], [], 0
        seam = next((i for i in range(len(messages) - 1, done, -1) if _is_seam(messages, i)), done)
        self._wire += self._translate(messages[done:seam])
        self._messages += messages[done:seam]
        return [*self._wire, *self._translate(messages[seam:])]


def _is_seam(messages: Sequence[Message], index: int) -> bool:
    """Between a result and the next call, no provider joins messages or refers back."""
    return 0 < index < len(messages) and bool(
        messages[index - 1].only(ToolResult) and messages[index].only(ToolCall)
    )
