"""How a turn ends before its work is done."""

from dataclasses import dataclass

from agent_ls.protocol.events import EndReason


class TurnStopped(Exception):
    """Raised at any depth, in a sub-agent too. The session turns it into the one `turnEnded`."""

    def __init__(self, reason: EndReason, message: str, *, is_repeat: bool = False) -> None:
        """`is_repeat` says that an earlier event has already shown the message."""
        super().__init__(message)
        self.is_repeat = is_repeat
        self.reason: EndReason = reason


class RequestBlocked(TurnStopped):
    """The hooks before a model call stopped it."""


@dataclass
class StepBudget:
    """The model calls of one turn, shared with its sub-agents."""

    limit: int
    spent: int = 0

    def spend(self) -> None:
        if self.spent >= self.limit:
            raise TurnStopped(
                "stepLimit",
                f"The turn reached its limit of {self.limit} steps. "
                'Send a prompt to go on, or raise "limits.steps" in the settings.',
            )
        self.spent += 1
