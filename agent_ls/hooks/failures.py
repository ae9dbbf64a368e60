"""What happens when a hook gives no verdict. A guard's failure is never a silent yes."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from agent_ls.channel import Channel, is_yes
from agent_ls.hooks.crash import exception_first, wanted_keys
from agent_ls.hooks.events import AfterTool
from agent_ls.hooks.hook import Hook, OnFailure, Outcome
from agent_ls.hooks.verdict import HookResult, decider
from agent_ls.hooks.wording import Wording
from agent_ls.protocol import phrases
from agent_ls.protocol.questions import Option, Question
from agent_ls.rules.access import USER, Decider, Decision


@dataclass(frozen=True)
class QuestionSubject:
    """What a question is about."""

    # Such as "Run ls" or "Send the prompt".
    action: str
    call_id: str | None = None
    command: str | None = None
    diff: str | None = None


@dataclass(frozen=True)
class FailureAnswer:
    """What came of asking whether to go on without the guards that failed."""

    # The user, or the failed guard if nobody answered. None if there was nothing to ask.
    by: Decider | None = None
    # Why not to go on.
    refusal: Wording | None = None


@dataclass(frozen=True)
class FailurePolicy:
    """Decides what a hook's failure means, and asks the user where that is the policy."""

    # Whether the user chose to be only warned about the hook with this id.
    is_excused: Callable[[str], bool]
    # Takes the hook's id, and whether that choice is for good.
    excuse: Callable[[str, bool], Awaitable[None]]
    # The provider keys that were kept out of the hook's environment.
    withheld: Sequence[str]

    def policy(self, hook: Hook) -> OnFailure:
        """Returns what happens if this hook fails."""
        if hook.on_failure == "block":
            return "block" if hook.can_withhold else "allow"
        if not hook.is_guard or (hook.scope != "system" and self.is_excused(hook.id)):
            return "allow"
        return hook.on_failure

    def apply(self, hook: Hook, outcome: Outcome) -> Outcome:
        """Turns the failure of a fail-closed hook into its deny."""
        if not outcome.failure or self.policy(hook) != "block":
            return outcome
        cause = exception_first(outcome)
        if hook.kind.event_type is AfterTool:
            # The reason goes to the model, and stderr may quote the very result that is withheld.
            cause = outcome.failure.partition("\n")[0]
        reason = f"It failed, and its onFailure is block: {cause}"
        return replace(outcome, decision=Decision.DENY, reason=reason, hides_result=True)

    def describe(self, result: HookResult) -> str:
        """Returns the failure, where the hook is set, and a likely cure, for the user."""
        hook = result.hook
        lines = [
            phrases.HOOK_FAILED.format(hook.display_name) + exception_first(result.outcome),
            f"It is set for {hook.event} in {hook.source}.",
        ]
        if not hook.problem and (wanted := wanted_keys(hook, result.outcome, self.withheld)):
            keys = ", ".join(wanted)
            lines.append(f'It was not given {keys}. If it needs a key, name that in "passEnv".')
        return "\n".join(lines)

    async def ask(
        self, channel: Channel, results: Sequence[HookResult], subject: QuestionSubject
    ) -> FailureAnswer:
        """Asks about each guard that failed, until one is not excused."""
        by = None
        failed = {result.hook.id: result for result in results if result.outcome.failure}
        for result in failed.values():
            if self.policy(result.hook) != "ask":
                continue
            answer = await channel.ask(self._question(result, subject))
            by = USER if answer else decider([result])
            if not is_yes(answer):
                what = f" failed ({result.cause}), and nobody agreed to go on without it."
                return FailureAnswer(by, Wording.about(result.hook, "The guard ", what))
            if answer.option_id != "allow":
                await self.excuse(result.hook.id, answer.option_id == "allowAlways")
        return FailureAnswer(by)

    def _question(self, result: HookResult, subject: QuestionSubject) -> Question:
        name = result.hook.display_name
        options = [Option(id="deny", label="Deny"), Option(id="allow", label="Go on, this once")]
        if result.hook.scope != "system":
            options += [
                Option(id="allowSession", label=f"Go on, and only warn about {name} in this chat"),
                Option(id="allowAlways", label=f"Go on, and always only warn about {name}"),
            ]
        return Question(
            kind="hookFailure",
            title=f"{phrases.GUARD_FAILED.format(name)}{subject.action}?",
            message=self.describe(result),
            options=options,
            call_id=subject.call_id,
            command=subject.command,
            diff=subject.diff,
            # The failure had a notice of its own.
            is_repeat=True,
        )
