"""Stops a model that keeps making the same failing call."""

import json
from collections import Counter
from collections.abc import Sequence

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.tool_call.attempt import Attempt

WARN_AT = 3
STOP_AT = 5


class RepeatDetector:
    """Counts one agent's identical failing calls, for one turn."""

    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()

    def check(self, attempts: Sequence[Attempt]) -> str:
        """Counts a reply's calls, and returns a warning for the model or "".

        Any success starts the count again. Raises TurnStopped after `STOP_AT` failures.
        """
        if any(attempt.status == "ok" for attempt in attempts):
            self._failures.clear()
            return ""
        calls = {json.dumps([a.call.name, a.call.args], sort_keys=True): a.call for a in attempts}
        self._failures.update(calls.keys())
        worst = max(calls, key=self._failures.__getitem__)
        count, name = self._failures[worst], calls[worst].name
        if count >= STOP_AT:
            raise TurnStopped(
                "error",
                f"The model made the same failing {name} call {count} times, so it was stopped. "
                "Tell it what to do instead.",
            )
        if count == WARN_AT:
            return f"[This {name} call has failed {count} times. Do something else.]"
        return ""
