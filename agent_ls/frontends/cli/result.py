"""Gathers what one turn came to, for `run --result` and for the last lines of any `run`."""

from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.frontends.wording import cost_of
from agent_ls.protocol.events import (
    ChatCost,
    Envelope,
    Event,
    FilesChanged,
    Notice,
    TextDelta,
    ToolCalled,
    ToolFinished,
    TurnEnded,
    Usage,
)
from agent_ls.store.joining import LastMessage
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import show
from agent_ls.util.system import path_of_uri


@dataclass(frozen=True)
class Denial:
    call: ToolCalled
    result: ToolFinished

    def to_wire(self) -> Json:
        decided_by = self.result.decided_by
        return {
            "tool": self.call.name,
            "title": self.call.title,
            "args": self.call.args,
            "reason": self.result.shown_output,
            **({"decidedBy": decided_by.to_wire()} if decided_by else {}),
        }


@dataclass
class TurnResult:
    """Follows the events of one turn, those of its sub-agents included.

    It knows only the events, so it holds no provider's key, and no text that a hook withheld.
    """

    ending: TurnEnded | None = None
    denied: list[Denial] = field(default_factory=list)
    changes: FilesChanged = field(default_factory=lambda: FilesChanged(files=[]))
    usages: list[Usage] = field(default_factory=list)
    _calls: dict[str, ToolCalled] = field(default_factory=dict)
    _answer: LastMessage = field(default_factory=LastMessage)

    @property
    def text(self) -> str:
        """The main agent's last message, unless that went on to call a tool."""
        return self._answer.text

    @property
    def cost(self) -> ChatCost:
        return cost_of(self.usages)

    def add(self, envelope: Envelope, event: Event) -> None:
        match event:
            case ToolCalled():
                self._calls[event.call_id] = event
            case ToolFinished(status="denied"):
                self.denied.append(Denial(self._calls[event.call_id], event))
            case Usage():
                self.usages.append(event)
            case FilesChanged():
                self.changes = event
            case TurnEnded():
                self.ending = event
        if not envelope.parent_call_id:
            self._follow_text(event)

    def to_wire(self, session_id: str, root: Path) -> Json:
        """Returns the object that `--result` prints, once the turn has ended."""
        assert self.ending
        cost = self.cost
        return {
            "sessionId": session_id,
            "reason": self.ending.reason,
            "text": self.text,
            "denied": [denial.to_wire() for denial in self.denied],
            "changes": [
                {"path": show(root, path_of_uri(file.uri)), **file.to_wire()}
                for file in self.changes.files
            ],
            "usage": {
                "modelCalls": len(self.usages),
                "inputTokens": sum(usage.input_tokens for usage in self.usages),
                "outputTokens": sum(usage.output_tokens for usage in self.usages),
                "cachedTokens": sum(usage.cached_tokens for usage in self.usages),
                # A sum that leaves calls out would pass for the whole cost.
                **({} if cost.unpriced_calls else {"costUsd": cost.usd}),
            },
        }

    def _follow_text(self, event: Event) -> None:
        match event:
            case TextDelta():
                self._answer.add(event)
            case ToolCalled():
                self._answer = LastMessage()
            case Notice(is_answer=True):
                self._answer = LastMessage(event.message)
