"""The questions that stop a turn from going on, unnoticed, with fewer guards than it had."""

from agent_ls.agent.ending import TurnStopped
from agent_ls.channel import Channel, is_yes
from agent_ls.protocol.questions import Option, Question
from agent_ls.session.grants import Grants
from agent_ls.session.turn import Turn
from agent_ls.settings.hooks.guard_scripts import deleted_scripts, existing_scripts
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.settings.policy.administrator import ASK_ADMINISTRATOR
from agent_ls.settings.protections import (
    Protection,
    guard_protection,
    removed_rules,
    rule_protections,
    script_protection,
    without,
)
from agent_ls.trust.questions import lost_details, lost_names

_STOP = Option(id="deny", label="Stop")


async def confirm_errors(
    loaded: LoadedSettings,
    settings: Settings,
    turn: Turn,
    grants: Grants,
    dropped: list[Protection],
) -> bool:
    """Asks whether to go on without settings that cannot be read. Returns whether it asked.

    `dropped` are the protections that going on would lose. Anything but a yes ends the turn.
    """
    tolerated = grants.tolerated_errors | turn.tolerated_errors
    errors = [error for error in settings.errors if error not in tolerated]
    if not errors:
        return False
    message = "\n".join(errors)
    if any(layer.errors for layer in loaded.layers if layer.file.scope == "system"):
        raise TurnStopped("blocked", f"{ASK_ADMINISTRATOR}\n{message}")
    question = Question(
        kind="hookFailure",
        title="Some settings cannot be read, and may hide guards. Go on without them?",
        message=f"{message}\n{describe_dropped(dropped)}" if dropped else message,
        diff=lost_details(dropped) or None,
        options=[
            _STOP,
            Option(id="allow", label="Go on, for this prompt"),
            Option(id="allowSession", label="Go on, for this chat"),
        ],
    )
    answer = await turn.channel.ask(question)
    if not is_yes(answer):
        raise TurnStopped(
            "blocked",
            f"Some settings cannot be read. Fix this, then try again:\n{message}",
            remedy="retry",
        )
    (turn if answer.option_id == "allow" else grants).tolerated_errors.update(errors)
    return True


def dropped_protections(before: Settings, after: Settings, channel: Channel) -> list[Protection]:
    """Returns each guard, guard's script and restricting rule that changed or left.

    A hook after a tool counts only if somebody can answer, so that it never ends a script's run.
    The same holds for the deleted script of a guard whose failure is allowed.
    """
    guards = (h for h in before.hooks if (h.can_withhold if channel.is_attended else h.is_guard))
    kept = [hook for hook in after.hooks if hook.can_withhold]
    required = (h for h in kept if channel.is_attended or (h.is_guard and h.on_failure != "allow"))
    return [
        *without(map(guard_protection, guards), map(guard_protection, kept)),
        *deleted_scripts(required, after, existing_scripts(before)),
        *(
            script_protection(path)
            for path, digest in before.guard_scripts.items()
            if after.guard_scripts.get(path, digest) != digest
        ),
        *removed_rules(rule_protections(before), after),
    ]


def describe_dropped(dropped: list[Protection]) -> str:
    return f"Changed, or no longer in force: {lost_names(dropped)}."


async def confirm_dropped(dropped: list[Protection], channel: Channel) -> None:
    """Asks whether the turn may go on without these protections, and ends it if not."""
    message = describe_dropped(dropped)
    question = Question(
        kind="trust",
        title="A guard or rule of this chat was changed or removed. Go on?",
        message=message,
        diff=lost_details(dropped) or None,
        options=[
            _STOP,
            Option(id="allow", label=f"Go on, despite the change to {lost_names(dropped)}"),
        ],
    )
    if not is_yes(await channel.ask(question)):
        raise TurnStopped("blocked", f"The settings changed, so the turn stopped. {message}")
