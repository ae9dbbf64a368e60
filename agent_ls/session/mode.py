"""A session's mode: what runs without a question."""

from collections.abc import Callable

from agent_ls.protocol.base import Mode
from agent_ls.protocol.events import ModeChanged
from agent_ls.session.turn import Turn


class SessionMode:
    """Holds a session's mode. The rules and the hooks read it here at each call, and keep no copy.

    A queued prompt only carries the mode that it was sent in, until its turn begins.
    """

    def __init__(self, save: Callable[[], object]) -> None:
        """`save` stores the chosen mode in the session's log."""
        # For the prompts that come from now on. None leaves it to the settings.
        self.chosen: Mode | None = None
        # Of the running turn, or else of the last one.
        self.current: Mode = "ask"
        self._current_turn_id: str | None = None
        self._save = save

    def begin_turn(self, turn: Turn, default: Mode) -> None:
        """Takes the mode that the turn's prompt was sent in."""
        self.current, self._current_turn_id = turn.selection.mode or default, turn.id

    def switch(self, turn: Turn, mode: Mode) -> None:
        """Changes the mode for the rest of the running turn, and for later prompts."""
        self.current = self.chosen = mode
        self._save()
        turn.channel.emit(ModeChanged(mode=mode))

    def of(self, turn: Turn) -> Mode | None:
        """Returns a running or queued turn's mode, or None if the settings are yet to decide."""
        return self.current if turn.id == self._current_turn_id else turn.selection.mode
