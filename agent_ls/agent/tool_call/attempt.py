"""The state of one tool call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.agent.tool_call.change_tracking import CallChanges
from agent_ls.hooks.events import (
    ToolUse,
)
from agent_ls.models.messages import ToolCall
from agent_ls.protocol import phrases
from agent_ls.protocol.base import Placement
from agent_ls.protocol.events import ToolStatus
from agent_ls.rules.access import Decider
from agent_ls.tools.base import Output


@dataclass
class Attempt:
    """One call's state as it goes through the pipeline.

    It always holds the result that would be true if the turn ended at this point.
    """

    # As it was meant, if it was repaired.
    call: ToolCall
    original_name: str
    changes: CallChanges
    # The other calls of its reply that had not succeeded when it began.
    other_calls: Sequence[ToolCall] = ()
    status: ToolStatus = "cancelled"
    output: Output = field(default_factory=lambda: Output(phrases.NOT_RUN))
    decided_by: Decider | None = None
    # How long the tool ran, without its waits for the user.
    duration_ms: int = 0
    # The output's text with hooks' display names, if that differs.
    shown_text: str | None = None
    # What hooks and instruction files add to the result, for the model.
    added_text: str = ""
    # None unless it ran.
    use: ToolUse | None = None
    rewritten_title: str | None = None
    # The changed file and its diff, which the user sees even if a hook withholds the result.
    changed: Path | None = None
    diff: str | None = None
    # Where its command ran, and what the sandbox refused. The user sees these too.
    placement: Placement | None = None
    refusals: tuple[str, ...] = ()
    # An earlier event has already shown the output.
    is_repeat: bool = False

    def set_result(self, status: ToolStatus, text: str) -> None:
        self.status, self.output, self.shown_text = status, Output(text), None
