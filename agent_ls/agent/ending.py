"""How a turn ends before its work is done."""

from agent_ls.hooks.wording import Wording
from agent_ls.protocol.events import EndReason, Remedy, RemedyAction, TurnEnded
from agent_ls.rules.access import Decider


class TurnStopped(Exception):
    """Ends the turn from any depth, a sub-agent included, and becomes its one `turnEnded`."""

    def __init__(
        self,
        reason: EndReason,
        message: str | Wording,
        *,
        is_repeat: bool = False,
        remedy: RemedyAction | None = None,
        by: Decider | None = None,
    ) -> None:
        """`is_repeat` says that an earlier event has already shown the message.

        `by` is who blocked the turn, for the result of a call that this cuts short.
        """
        self.by = by
        self.wording = Wording.plain(message) if isinstance(message, str) else message
        super().__init__(self.wording.for_model)
        self.is_repeat = is_repeat
        self.reason: EndReason = reason
        self.remedy: RemedyAction | None = remedy

    def as_event(self) -> TurnEnded:
        return TurnEnded(
            reason=self.reason,
            message=str(self),
            shown_text=self.wording.shown_text,
            is_repeat=self.is_repeat or None,
            remedy=Remedy(action=self.remedy) if self.remedy else None,
        )


class RequestBlocked(TurnStopped):
    """Raised when the hooks before a model call stop it."""
