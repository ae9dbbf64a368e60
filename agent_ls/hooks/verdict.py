"""Merges the outcomes of one event's hooks.

The merge is pure, so the order in which the hooks finished cannot matter.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agent_ls.hooks.events import HookEvent, call_id_of
from agent_ls.hooks.hook import Hook, HookChoice, Outcome
from agent_ls.hooks.wording import Wording
from agent_ls.masking.secret import Secret
from agent_ls.protocol.base import Severity
from agent_ls.protocol.questions import HookSays
from agent_ls.rules.access import Decider, Decision


@dataclass(frozen=True)
class HookResult:
    """The outcome of one run of a hook, with the event that the hook was given."""

    hook: Hook
    event: HookEvent
    outcome: Outcome
    run_id: str = field(default_factory=lambda: os.urandom(8).hex(), compare=False)

    @property
    def event_after(self) -> HookEvent:
        """The event after this hook: its rewrite, or else the event that it was given."""
        return self.outcome.rewrite or self.event

    @property
    def reason(self) -> str:
        """The reason to show for its decision. It is never empty."""
        return self.outcome.reason or self.outcome.message or "It gave no reason."

    @property
    def cause(self) -> str | None:
        """Why the hook gave no verdict, in a phrase that quotes nothing that it printed."""
        return self.outcome.failure and self.outcome.failure.partition("\n")[0]

    @property
    def secrets(self) -> list[Secret]:
        source = f"reported by the hook {self.hook.display_name}"
        return [Secret(value, kind, source) for value, kind in self.outcome.secrets]

    @property
    def identity(self) -> dict[str, Any]:
        """The fields that identify the hook and its run in a protocol event."""
        hook, call_id = self.hook, call_id_of(self.event)
        named = {"hook": hook.name, "display_name": hook.display_name, "hook_id": hook.id}
        return named | {"event": hook.event, "call_id": call_id, "run_id": self.run_id}


@dataclass(frozen=True)
class Verdict:
    """The merged results of all the hooks that ran for one event."""

    # In the order of the settings.
    results: tuple[HookResult, ...] = ()

    def where(self, test: Callable[[Outcome], object]) -> list[HookResult]:
        """Returns the results whose outcome passes the test."""
        return [result for result in self.results if test(result.outcome)]

    @property
    def decision(self) -> Decision:
        """The strictest decision. Ending the turn counts as a deny."""
        if self.enders:
            return Decision.DENY
        return max((result.outcome.decision for result in self.results), default=Decision.NONE)

    @property
    def enders(self) -> list[HookResult]:
        """The results of the hooks that end the turn."""
        return self.where(lambda outcome: outcome.ends_turn)

    @property
    def blockers(self) -> list[HookResult]:
        """The results of the hooks that deny or end the turn."""
        return self.where(lambda outcome: outcome.refuses)

    @property
    def askers(self) -> list[HookResult]:
        """The results of the hooks that want the user to be asked."""
        return self.where(lambda outcome: outcome.decision is Decision.ASK)

    @property
    def allowers(self) -> list[HookResult]:
        """The results of the hooks that would spare the user a question."""
        return self.where(lambda outcome: outcome.decision is Decision.ALLOW)

    @property
    def choices(self) -> dict[str, tuple[HookResult, HookChoice]]:
        """The options that the asking hooks offer, each with its hook, by option id."""
        offered = ((result, choice) for result in self.askers for choice in result.outcome.choices)
        return {f"choice{number}": offer for number, offer in enumerate(offered, 1)}

    @property
    def message(self) -> str:
        """The hooks' messages for the user. If several hooks ran, each message names its hook."""
        if len(self.results) == 1:
            return self.results[0].outcome.message
        with_message = self.where(lambda outcome: outcome.message)
        return "\n".join(
            f"[{result.hook.name}] {result.outcome.message}" for result in with_message
        )

    @property
    def severity(self) -> Severity:
        """The highest severity among the hooks that have a message."""
        severities = {
            result.outcome.severity for result in self.where(lambda outcome: outcome.message)
        }
        if "error" in severities:
            return "error"
        return "warning" if "warning" in severities else "info"

    @property
    def block_reason(self) -> Wording:
        """One line for each blocking hook, with its name and its reason."""
        return Wording.joined(
            Wording.about(r.hook, "Blocked by the hook ", f": {r.reason}") for r in self.blockers
        )

    @property
    def ask_message(self) -> str:
        """The text of the question: the merged messages, then each asking hook's reason."""
        reasons = [
            f"{r.hook.display_name} asks: {r.outcome.reason}"
            for r in self.askers
            if r.outcome.reason
        ]
        return "\n".join(filter(None, (self.message, *reasons)))

    @property
    def context(self) -> str:
        """The text that the hooks add to the model's next input, tagged with their names."""
        return "".join(
            f'\n\n<hook_context hook="{r.hook.name}">\n{r.outcome.context}\n</hook_context>'
            for r in self.where(lambda outcome: outcome.context)
        )

    @property
    def says(self) -> list[HookSays]:
        """Each hook's decision, message and reason, in the protocol's form."""
        return [
            HookSays.model_validate(
                {
                    "hook_id": result.hook.id,
                    "name": result.hook.name,
                    "display_name": result.hook.display_name,
                    "decision": result.outcome.decision.name.lower(),
                    "message": result.outcome.message,
                    "reason": result.outcome.reason,
                }
            )
            for result in self.results
        ]


def names(results: list[HookResult]) -> str:
    """Returns the hooks' display names, separated by commas and without repeats."""
    return ", ".join(dict.fromkeys(result.hook.display_name for result in results))


def decider(results: list[HookResult]) -> Decider:
    """Returns the hooks as those that decided on a call."""
    return Decider.of("hook", (result.hook.name for result in results))


def naming(results: list[HookResult], before: str, after: str) -> Wording:
    """Returns the text with the hooks' names between its two parts."""
    own_names = ", ".join(dict.fromkeys(result.hook.name for result in results))
    return Wording(f"{before}{own_names}{after}", f"{before}{names(results)}{after}")
