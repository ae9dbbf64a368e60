"""A session's mode: what runs without a question."""

from collections.abc import Callable
from dataclasses import replace

from agent_ls.agent.ending import TurnStopped
from agent_ls.protocol.base import Mode, is_stricter
from agent_ls.protocol.events import ModeChanged
from agent_ls.session.events import EventStream
from agent_ls.session.queue import TurnQueue
from agent_ls.session.turn import Turn
from agent_ls.settings.policy.mode_limits import ModeLimits


class SessionMode:
    """Holds a session's mode. The rules and the hooks read it here at each call, and keep no copy.

    A queued prompt only carries the mode that it was sent in, until its turn begins.
    """

    def __init__(self, queue: TurnQueue, events: EventStream, save: Callable[[], object]) -> None:
        """`save` stores the chosen mode in the session's log."""
        # For the prompts that come from now on. None leaves it to the settings.
        self.chosen: Mode | None = None
        # Of the running turn, or else of the last one.
        self.current: Mode = "ask"
        # Also of that turn.
        self.limits = ModeLimits()
        # The last that the front end was told, or named itself. None: it shows the settings' mode.
        self._announced: Mode | None = None
        self._current_turn: Turn | None = None
        self._queue, self._events, self._save = queue, events, save

    @property
    def has_turn_begun(self) -> bool:
        """Whether a turn is running, and has taken its mode."""
        return bool(self._queue.turns) and self._queue.turns[0] is self._current_turn

    @property
    def shown(self) -> Mode | None:
        """The mode of the running turn, or else of the next one. None: the settings will decide."""
        if not (turns := self._queue.turns):
            return self.chosen
        return self.current if self.has_turn_begun else turns[0].selection.mode

    @property
    def known_choice(self) -> Mode | None:
        """The chosen mode, unless the front end has not heard of it."""
        return self.chosen if self.chosen == self._announced else None

    def mark_announced(self, mode: Mode | None) -> None:
        """Records the mode that the front end was given when it opened the session."""
        self._announced = mode

    def choose(self, mode: Mode) -> None:
        """Takes the mode that the front end named for the prompts that come from now on."""
        self.chosen = self._announced = mode

    def begin_turn(self, turn: Turn, default: Mode, limits: ModeLimits) -> None:
        """Takes the mode that the turn's prompt was sent in, and announces it if that is news.

        Another process or the settings may have changed the mode since the front end heard of it.
        Raises TurnStopped if the mode is forbidden, and no stricter one is allowed.
        """
        self.current, self._current_turn = turn.selection.mode or default, turn
        is_replaced = self.keep_within(limits, turn)
        if not is_replaced and self.current != (self._announced or default):
            self._announce()

    def keep_within(self, limits: ModeLimits, turn: Turn) -> bool:
        """Leaves a forbidden mode for a stricter one, or raises TurnStopped if there is none.

        Returns whether it changed the mode.
        """
        self.limits = limits
        if not (refusal := limits.refusal(self.current)):
            return False
        if (mode := limits.in_place_of(self.current)) == self.current:
            raise TurnStopped("blocked", f"{refusal} Choose one of those, and try again.")
        turn.channel.notice("warning", f"{refusal} The mode is {mode}.")
        self.switch(mode)
        return True

    def switch(self, mode: Mode) -> None:
        """Changes the mode from the next tool call on, for queued and later prompts too.

        A queued prompt keeps a stricter mode, if it was sent to have another than the running turn.
        """
        before, turns = self.shown, self._queue.turns
        for turn in turns:
            own = turn.selection.mode
            if turn is turns[0] or own is None or own == before or not is_stricter(own, mode):
                turn.selection = replace(turn.selection, mode=mode)
        self.current = self.chosen = mode
        self._save()
        self._announce()

    def switch_from(self, asked_in: Mode, mode: Mode) -> None:
        """Changes the mode by the answer to a question, wherever it is still `asked_in`.

        So an answer never undoes a mode that the user has chosen since the question was asked.
        """
        if self.current != asked_in or self.limits.refusal(mode):
            return
        for turn in self._queue.turns:
            if turn.selection.mode in (None, asked_in):
                turn.selection = replace(turn.selection, mode=mode)
        if self.chosen in (None, asked_in):
            self.chosen = mode
        self.current = mode
        self._save()
        self._announce()

    def _announce(self) -> None:
        self._announced, turns = self.current, self._queue.turns
        self._events.publish(ModeChanged(mode=self.current), turns[0].id if turns else None)
