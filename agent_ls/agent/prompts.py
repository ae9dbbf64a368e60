"""The prompts that an agent is working on in this turn."""

from agent_ls.agent.history import History
from agent_ls.models.messages import Message


class TurnPrompts:
    def __init__(self, history: History) -> None:
        self.prompts: list[Message] = []
        self._history = history
        self._unanswered: list[Message] = []

    def take_up(self, prompt: Message) -> None:
        self._history.add(prompt)
        self.prompts.append(prompt)
        self._unanswered.append(prompt)

    def note_answer(self) -> None:
        self._unanswered.clear()

    def take_back(self) -> bool:
        """The prompts that the model has not answered yet. False if there are none."""
        unanswered, self._unanswered = set(map(id, self._unanswered)), []
        if unanswered:
            self._history.replace([m for m in self._history.messages if id(m) not in unanswered])
            self.prompts = [m for m in self.prompts if id(m) not in unanswered]
        return bool(unanswered)
