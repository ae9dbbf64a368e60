"""Finds out how background commands ended, from the sentences that a log has about them."""

import re

from agent_ls.protocol.events import ToolCalled, ToolFinished
from agent_ls.util.text import one_line

_TITLE_ENDS = (" in the background", " in the background (outside the sandbox)")
# It begins a notice, and the last line of a result. Stored chats keep these words.
_STATE = re.compile(r"\[?Background command (\d+) (?:(is running)|has exited with code (-?\d+)\b)?")


def is_background(called: ToolCalled, result: ToolFinished | None) -> bool:
    """Returns whether this call of `run_shell_command` starts a background command."""
    if result and result.title:  # A hook rewrote the arguments.
        return result.title.endswith(_TITLE_ENDS)
    return bool(called.args.get("is_background")) and called.title.endswith(_TITLE_ENDS)


def has_exited_at_once(result: ToolFinished) -> bool:
    """Returns whether a background command was over when the call that started it returned."""
    state = _state_in(result)
    return result.status == "error" or bool(state and state[3])


class BackgroundExits:
    """Follows one log's background commands that outlast their calls."""

    def __init__(self) -> None:
        # By the id of the call that started it.
        self.codes: dict[str, int] = {}
        self._running: dict[str, ToolCalled] = {}

    def add_result(self, called: ToolCalled, result: ToolFinished) -> None:
        if called.name == "background_command":
            self._end(_state_in(result), called.title)
        elif called.name == "run_shell_command" and is_background(called, result):
            state = _state_in(result)
            if state and state[2]:
                self._running[state[1]] = called

    def add_notice(self, message: str) -> None:
        self._end(_STATE.match(message), message.partition("\n")[0])

    def _end(self, state: re.Match[str] | None, title: str) -> None:
        if not state or state[2] or not (called := self._running.pop(state[1], None)):
            return
        # A resumed chat numbers its commands from 1 again, so the number alone can mislead.
        start = one_line(str(called.args.get("command")), 60).removesuffix("…")
        if state[3] and start in title:
            self.codes[called.call_id] = int(state[3])


def _state_in(result: ToolFinished) -> re.Match[str] | None:
    return _STATE.match(result.output.rpartition("\n")[2])
