"""How a no to a tool call reaches the pipeline."""

from agent_ls.agent.ending import TurnStopped
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import PermissionDenied
from agent_ls.hooks.verdict import Verdict, decider
from agent_ls.hooks.wording import Wording
from agent_ls.rules.access import Decider


class Refused(Exception):
    """Raised when a rule, a hook, a failed guard or the user says no. The model gets the text."""

    def __init__(
        self,
        message: str | Wording,
        *,
        by: Decider,
        ends_turn: bool = False,
        is_repeat: bool = False,
        denial: PermissionDenied | None = None,
    ) -> None:
        """`is_repeat` says that an earlier event has already shown the message.

        `denial` is the event to fire, if it was the rules or a question that refused.
        """
        self.by, self.denial = by, denial
        self.wording = Wording.plain(message) if isinstance(message, str) else message
        super().__init__(self.wording.for_model)
        self.is_repeat = is_repeat
        self.ends_turn = ends_turn

    def as_stop(self) -> TurnStopped:
        return TurnStopped("blocked", self.wording, is_repeat=self.is_repeat, by=self.by)


def refuse_if_blocked(hooks: HookEngine, verdict: Verdict) -> None:
    """Shows the blocks and raises Refused, if there are any."""
    if verdict.blockers:
        hooks.show_blocks(verdict.blockers)
        raise Refused(
            verdict.block_reason,
            by=decider(verdict.blockers),
            ends_turn=bool(verdict.enders),
            is_repeat=True,
        )
