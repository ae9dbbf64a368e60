"""The questions that stop a turn from going on, unnoticed, with fewer guards than it had."""

from agent_ls.agent.ending import TurnStopped
from agent_ls.channel import Channel, is_yes
from agent_ls.hooks.hook import Hook
from agent_ls.protocol.questions import Option, Question
from agent_ls.session.grants import Grants
from agent_ls.session.turn import Turn
from agent_ls.settings.load import LoadedSettings, Settings

_STOP = Option(id="deny", label="Stop")


async def confirm_errors(
    loaded: LoadedSettings, settings: Settings, turn: Turn, grants: Grants
) -> bool:
    """Asks whether to go on without settings that cannot be read. Returns whether it asked.

    Anything but a yes ends the turn.
    """
    tolerated = grants.tolerated_errors | turn.tolerated_errors
    errors = [error for error in settings.errors if error not in tolerated]
    if not errors:
        return False
    message = "\n".join(errors)
    if any(layer.errors for layer in loaded.layers if layer.file.scope == "system"):
        raise TurnStopped("blocked", f"{message}\nAsk your administrator to mend it.")
    question = Question(
        kind="hookFailure",
        title="Some settings cannot be read, and may hide guards. Go on without them?",
        message=message,
        options=[
            _STOP,
            Option(id="allow", label="Go on, for this prompt"),
            Option(id="allowSession", label="Go on, for this chat"),
        ],
    )
    answer = await turn.channel.ask(question)
    if not is_yes(answer):
        raise TurnStopped("blocked", f"{message}\nMend that, then send the prompt again.")
    (turn if answer.option_id == "allow" else grants).tolerated_errors.update(errors)
    return True


def dropped_protections(before: Settings, after: Settings) -> list[str]:
    """Returns a phrase for each guard, guard's script and restricting rule that changed or left."""

    def strength(hook: Hook) -> object:
        return hook.id, hook.is_guard, hook.condition, hook.sees_tool_text, hook.on_failure

    kept = set(map(strength, after.hooks))
    return [
        *(f"the guard {h.name}" for h in before.hooks if h.is_guard and strength(h) not in kept),
        *(
            f"the script {path}"
            for path, digest in before.guard_scripts.items()
            if after.guard_scripts.get(path, digest) != digest
        ),
        *(f"the deny rule {rule.text}" for rule in before.deny if rule not in after.deny),
        *(
            f"the ask rule {rule.text}"
            for rule in before.ask
            if rule not in (*after.ask, *after.deny)
        ),
    ]


def describe_dropped(dropped: list[str]) -> str:
    return f"Changed or gone in the settings: {', '.join(dropped)}."


async def confirm_dropped(dropped: list[str], channel: Channel) -> None:
    """Asks whether the turn may go on without these protections, and ends it if not."""
    message = describe_dropped(dropped)
    question = Question(
        kind="trust",
        title="A guard or rule was changed or removed during this turn. Go on?",
        message=message,
        options=[_STOP, Option(id="allow", label="Go on")],
    )
    if not is_yes(await channel.ask(question)):
        raise TurnStopped("blocked", f"The settings changed during the turn. {message}")
