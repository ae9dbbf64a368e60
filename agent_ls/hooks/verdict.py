"""Merges what the hooks of one moment said. Pure, so the order of finishing cannot matter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agent_ls.hooks.events import HookEvent, call_id_of
from agent_ls.hooks.hook import Hook, HookChoice, Outcome
from agent_ls.protocol.base import Severity
from agent_ls.protocol.questions import HookSays
from agent_ls.rules.access import Decision


@dataclass(frozen=True)
class HookResult:
    hook: Hook
    saw: HookEvent
    outcome: Outcome

    @property
    def left(self) -> HookEvent:
        """The moment as this hook left it."""
        return self.outcome.rewrite or self.saw

    @property
    def reason(self) -> str:
        return self.outcome.reason or self.outcome.message or "It gave no reason."

    @property
    def identity(self) -> dict[str, Any]:
        """The fields that name the hook in an event."""
        hook, call_id = self.hook, call_id_of(self.saw)
        return {"hook": hook.name, "hook_id": hook.id, "event": hook.event, "call_id": call_id}


@dataclass(frozen=True)
class Verdict:
    # In the order of the settings.
    results: tuple[HookResult, ...] = ()

    def where(self, test: Callable[[Outcome], object]) -> list[HookResult]:
        return [result for result in self.results if test(result.outcome)]

    @property
    def decision(self) -> Decision:
        if self.enders:
            return Decision.DENY
        return max((result.outcome.decision for result in self.results), default=Decision.NONE)

    @property
    def enders(self) -> list[HookResult]:
        return self.where(lambda outcome: outcome.ends_turn)

    @property
    def blockers(self) -> list[HookResult]:
        return self.where(lambda outcome: outcome.refuses)

    @property
    def askers(self) -> list[HookResult]:
        return self.where(lambda outcome: outcome.decision is Decision.ASK)

    @property
    def choices(self) -> dict[str, tuple[HookResult, HookChoice]]:
        """The askers' own answers, by the ids of their options."""
        offered = ((asker, choice) for asker in self.askers for choice in asker.outcome.choices)
        return {f"choice{number}": offer for number, offer in enumerate(offered, 1)}

    @property
    def message(self) -> str:
        if len(self.results) == 1:
            return self.results[0].outcome.message
        speakers = self.where(lambda outcome: outcome.message)
        return "\n".join(f"[{result.hook.name}] {result.outcome.message}" for result in speakers)

    @property
    def severity(self) -> Severity:
        said = {result.outcome.severity for result in self.where(lambda outcome: outcome.message)}
        return "error" if "error" in said else "warning" if "warning" in said else "info"

    @property
    def block_reason(self) -> str:
        return "\n".join(f"Blocked by the hook {r.hook.name}: {r.reason}" for r in self.blockers)

    @property
    def ask_message(self) -> str:
        """The merged messages, then each asker's reason."""
        reasons = [
            f"{r.hook.name} asks: {r.outcome.reason}" for r in self.askers if r.outcome.reason
        ]
        return "\n".join(filter(None, (self.message, *reasons)))

    @property
    def context(self) -> str:
        """What to append to the model's next input."""
        return "".join(
            f'\n\n<hook_context hook="{r.hook.name}">\n{r.outcome.context}\n</hook_context>'
            for r in self.where(lambda outcome: outcome.context)
        )

    @property
    def says(self) -> list[HookSays]:
        return [
            HookSays.model_validate(
                {
                    "hook_id": result.hook.id,
                    "name": result.hook.name,
                    "decision": result.outcome.decision.name.lower(),
                    "message": result.outcome.message,
                    "reason": result.outcome.reason,
                }
            )
            for result in self.results
        ]


def names(results: list[HookResult]) -> str:
    return ", ".join(dict.fromkeys(result.hook.name for result in results))
