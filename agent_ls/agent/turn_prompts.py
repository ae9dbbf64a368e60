"""The prompts that an agent is working on in this turn."""

from agent_ls.agent.history import History
from agent_ls.models.messages import Message


class TurnPrompts:
    """Tracks one turn's prompts, so that compaction keeps them and a refusal can remove them."""

    def __init__(self, history: History) -> None:
        self.messages: list[Message] = []
        self._history = history
        self._unanswered: list[Message] = []

    def add(self, prompt: Message) -> None:
        """Adds a prompt to the history."""
        self._history.add(prompt)
        self.messages.append(prompt)
        self._unanswered.append(prompt)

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
