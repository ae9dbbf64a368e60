"""Acts on the verdict of guards that stand before a prompt or a model call."""

from collections.abc import Mapping

from agent_ls.agent.ending import TurnStopped
from agent_ls.channel import Channel, is_yes
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.failures import QuestionSubject
from agent_ls.hooks.hook import HookChoice
from agent_ls.hooks.verdict import HookResult, Verdict, decider, names, naming
from agent_ls.protocol.questions import Option, Question

DENY = Option(id="deny", label="Deny")
ALLOW = Option(id="allow", label="Allow")


def options_with(choices: Mapping[str, HookChoice]) -> list[Option]:
    """Returns Deny, Allow, and the hooks' own choices under their ids."""
    own = (
        Option(id=option_id, label=choice.label, decision="allow" if choice.allows else "deny")
        for option_id, choice in choices.items()
    )
    return [DENY, ALLOW, *own]


def end_if_blocked(hooks: HookEngine, blockers: list[HookResult]) -> None:
    """Shows the blocks and ends the turn, if there are any."""
    if blockers:
        hooks.show_blocks(blockers)
        reason = Verdict(tuple(blockers)).block_reason
        raise TurnStopped("blocked", reason, is_repeat=True, by=decider(blockers))


async def enforce_verdict(
    hooks: HookEngine, channel: Channel, verdict: Verdict, action: str
) -> None:
    """Ends the turn unless the guards, or the user when a guard asks or fails, allow the action."""
    end_if_blocked(hooks, verdict.blockers)
    failed = await hooks.ask_about_failures(verdict.results, QuestionSubject(action))
    if failed.refusal:
        raise TurnStopped("blocked", failed.refusal, by=failed.by)
    if asking_names := names(verdict.askers):
        choices = verdict.choices
        question = Question(
            kind="hook",
            title=f"{asking_names} asks: {action}?",
            message=verdict.ask_message,
            options=options_with({key: choice for key, (_, choice) in choices.items()}),
            hooks=verdict.says,
        )
        answer = await channel.ask(question)
        if not is_yes(answer) or (
            answer.option_id in choices and not choices[answer.option_id][1].allows
        ):
            outcome = "the answer was no" if answer else "nobody answered"
            why = naming(verdict.askers, "The hook ", f" asked, and {outcome}.")
            raise TurnStopped("blocked", why)
