"""The prompts that an agent is working on in this turn."""

from collections.abc import Callable

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.history import History
from agent_ls.models.messages import Message

# Gets what took a prompt back, or None if the prompt stays in the history.
OnSettled = Callable[[TurnStopped | None], None]


class TurnPrompts:
    """Tracks one turn's prompts, so that compaction keeps them and a refusal can remove them."""

    def __init__(self, history: History) -> None:
        self.messages: list[Message] = []
        self._history = history
        self._unanswered: list[Message] = []
        self._unsettled: list[OnSettled] = []

    def add(self, prompt: Message, on_settled: OnSettled = lambda _: None) -> None:
        """Adds a prompt to the history. `on_settled` is called once, by the next `settle`."""
        self._history.add(prompt)
        self.messages.append(prompt)
        self._unanswered.append(prompt)
        self._unsettled.append(on_settled)

    def add_note(self, note: Message | None) -> None:
        """Adds a note for the next prompt. If that is removed, so is the note."""
        if note:
            self._history.add(note)
            self._unanswered.append(note)

    @property
    def is_settled(self) -> bool:
        return not self._unsettled

    def settle(self, taken_back_by: TurnStopped | None = None) -> None:
        """Says whether the new prompts reach a model, which the hooks before it may prevent."""
        while self._unsettled:
            self._unsettled.pop(0)(taken_back_by)

    def mark_answered(self) -> None:
        """Records that the model has replied to every prompt so far."""
        self._unanswered.clear()

    def remove_unanswered(self) -> bool:
        """Removes the prompts that the model has not answered. Returns whether there were any."""
        unanswered, self._unanswered = set(map(id, self._unanswered)), []
        if unanswered:
            self._history.replace([m for m in self._history.messages if id(m) not in unanswered])
            self.messages = [m for m in self.messages if id(m) not in unanswered]
        return bool(unanswered)
