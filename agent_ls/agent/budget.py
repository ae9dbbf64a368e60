"""What a turn may spend, in steps and in money, and what a chat has cost."""

from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.agent.ending import TurnStopped
from agent_ls.protocol.events import ChatCost
from agent_ls.util.text import dollars


@dataclass
class CostMeter:
    """Holds a session's cost so far, which each of its turns adds to."""

    total: ChatCost = field(default_factory=ChatCost)


@dataclass
class TurnBudget:
    """Counts the model calls of one turn and their cost, its sub-agents' included."""

    chat: CostMeter
    max_steps: int = 0
    max_usd: float | None = None
    # The setting or the flag that gave each limit.
    steps_name: str = '"limits.steps"'
    cost_name: str = '"limits.costUsd"'
    # The administrator's file, for each limit that it sets.
    steps_fixed_by: Path | None = None
    cost_fixed_by: Path | None = None
    _steps: int = 0
    _usd: float = 0

    def check(self) -> None:
        """Raises TurnStopped if the turn may take no further step."""
        if self._steps >= self.max_steps:
            raise TurnStopped(
                "stepLimit",
                f"The turn reached its limit of {self.max_steps} steps. "
                f"{_advice(self.steps_name, self.steps_fixed_by)}",
                remedy="continue",
            )
        self.check_cost()

    def check_cost(self) -> None:
        """Raises TurnStopped if the turn has cost as much as it may."""
        if self.max_usd is not None and self._usd >= self.max_usd:
            raise TurnStopped(
                "costLimit",
                f"The turn has cost {dollars(self._usd)}, and its limit is {dollars(self.max_usd)}."
                f" {_advice(self.cost_name, self.cost_fixed_by)}",
                remedy="continue",
            )

    def take_step(self) -> None:
        """Counts one step. Raises TurnStopped if a limit is already reached."""
        self.check()
        self._steps += 1

    def add_cost(self, usd: float | None) -> ChatCost:
        """Counts one model call, whose cost may be unknown. Returns the chat's cost with it."""
        self._usd += usd or 0
        self.chat.total = self.chat.total.plus(usd)
        return self.chat.total


def _advice(name: str, fixed_by: Path | None) -> str:
    if fixed_by:
        return f"Send a prompt to go on. Only the administrator can raise the limit, in {fixed_by}."
    place = "" if name.startswith("--") else " in the settings"
    return f"Send a prompt to go on, or raise {name}{place}."
