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


@dataclass(frozen=True)
class Limit:
    """The most that a turn may spend of one thing, and where that was set."""

    most: float | None = None
    # The setting, in quotes, or the flag.
    name: str = ""
    # The administrator's file, if it sets the limit.
    fixed_by: Path | None = None

    @property
    def advice(self) -> str:
        if self.fixed_by:
            who = f"Only the administrator can raise the limit, in {self.fixed_by}."
            return f"Send a prompt to go on. {who}"
        place = "" if self.name.startswith("--") else " in the settings"
        return f"Send a prompt to go on, or raise {self.name}{place}."


@dataclass
class TurnBudget:
    """Counts the model calls of one turn and their cost, its sub-agents' included."""

    chat: CostMeter
    step_limit: Limit = Limit()
    cost_limit: Limit = Limit()
    _steps: int = 0
    _usd: float = 0

    def check(self) -> None:
        """Raises TurnStopped if the turn may take no further step."""
        if (most := self.step_limit.most) is not None and self._steps >= most:
            raise TurnStopped(
                "stepLimit",
                f"The turn reached its limit of {most} steps. {self.step_limit.advice}",
                remedy="continue",
            )
        self.check_cost()

    def check_cost(self) -> None:
        """Raises TurnStopped if the turn has cost as much as it may."""
        if (most := self.cost_limit.most) is not None and self._usd >= most:
            raise TurnStopped(
                "costLimit",
                f"The turn has cost {dollars(self._usd)}, and its limit is {dollars(most)}. "
                f"{self.cost_limit.advice}",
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
