"""What a chat has cost, and how full the model's context is."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from agent_ls.frontends.wording import cost_of, summarize_cost
from agent_ls.protocol.events import ChatCost, Envelope, Event, Undone, Usage
from agent_ls.util.text import counted


@dataclass
class ChatUsage:
    """Adds up the `usage` events of the chat on screen."""

    cost: ChatCost | None = None
    # The model that answered last, and the share of its context that it was given.
    model: str | None = None
    context_share: float | None = None
    _last_turn: list[Usage] = field(default_factory=list)
    _last_turn_id: str | None = None

    @classmethod
    def of(cls, events: Iterable[tuple[Envelope, Event]], cost: ChatCost | None) -> "ChatUsage":
        """Returns the usage of a stored chat. Its cost includes turns that were undone."""
        usage = cls()
        for envelope, event in events:
            usage.note(envelope, event)
        usage.cost = cost
        return usage

    def note(self, envelope: Envelope, event: Event) -> None:
        match event:
            case Undone():
                self.context_share = None
            case Usage():
                self.cost = event.chat_cost or self.cost
                self._add(envelope, event)

    @property
    def report(self) -> str:
        if not (calls := self._last_turn) and not self.cost:
            return "This chat has not called a model yet."
        tokens = (
            f"Last turn: {counted(len(calls), 'model call')}, "
            f"{sum(call.input_tokens for call in calls):,} tokens in "
            f"({sum(call.cached_tokens for call in calls):,} cached), "
            f"{sum(call.output_tokens for call in calls):,} out."
        )
        of_chat, of_turn = summarize_cost(self.cost), summarize_cost(cost_of(calls), "turn")
        lines = [of_chat.text if of_chat else "This chat has cost nothing."]
        lines += [f"{tokens} Cost: {of_turn.amount}." if of_turn else tokens] if calls else []
        return "\n".join(lines)

    def _add(self, envelope: Envelope, call: Usage) -> None:
        if envelope.turn_id != self._last_turn_id:
            self._last_turn_id, self._last_turn = envelope.turn_id, []
        self._last_turn.append(call)
        if call.context_tokens and not envelope.parent_call_id:
            self.model = call.model
            self.context_share = (call.input_tokens + call.output_tokens) / call.context_tokens
