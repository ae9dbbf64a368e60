"""What a session's main agent remembers from one turn to the next."""

import contextlib
from collections.abc import Sequence

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.history import History
from agent_ls.models.messages import Message
from agent_ls.protocol.content import Block
from agent_ls.settings.keys import ProviderKeys
from agent_ls.store.log import SessionLog
from agent_ls.workspace.read_tracker import ReadTracker


class Conversation:
    """A session's history, the files that its model has read, and the prompt for /retry."""

    def __init__(self, log: SessionLog, keys: ProviderKeys) -> None:
        self._log, self._keys = log, keys
        self.read_tracker = ReadTracker()
        self._history: History | None = History(log, self.read_tracker.clear)
        # The last prompt, if its turn ended before it reached the history.
        self.unsent: Sequence[Block] | None = None

    @property
    def history(self) -> History:
        assert self._history, "the session loads its history before it uses it"
        return self._history

    @property
    def is_loaded(self) -> bool:
        return self._history is not None

    def unload(self) -> None:
        """Frees the history's memory. The log has all of it."""
        self._history = None

    def load(self, messages: Sequence[Message]) -> None:
        """Takes the history back from the log.

        If the log has a placeholder for a key, no file counts as read any more, because a write
        that was based on the placeholder would overwrite the key.
        """
        self._history = History(self._log, self.read_tracker.clear, messages)
        if self._log.has_redacted:
            self.read_tracker.clear()

    def reset(self, messages: Sequence[Message], unsent: Sequence[Block] | None = None) -> None:
        """Goes on from another history, as after a resume or an undo."""
        self.load(messages)
        self.read_tracker.clear()
        self.unsent = unsent

    def record_sent(self, turn_id: str) -> None:
        with contextlib.suppress(TurnStopped):  # The next record that must be stored says why.
            self._log.add_sent(turn_id)

    def keep_unsent(self) -> None:
        """Stores the prompt for /retry again, because the log forgets it whenever a turn starts."""
        self.set_unsent(self.unsent)

    def set_unsent(self, content: Sequence[Block] | None) -> None:
        self.unsent = content
        if content:
            with contextlib.suppress(TurnStopped):  # The turn's own error says more.
                self._log.add_unsent(self._keys.redact_prompt(content))
