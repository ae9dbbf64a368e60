"""Offers, once, to start in the mode that the user's other agent starts in."""

from agent_ls.channel import Channel, is_yes, save_choice
from agent_ls.protocol.base import Mode
from agent_ls.protocol.questions import Option, Question
from agent_ls.settings.layer import Layer
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.settings.other_agents.imports import agent_of
from agent_ls.settings.other_agents.unapplied import default_mode
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.util.paths import show

_EFFECTS: dict[Mode, str] = {
    "plan": "The agent would only read, until you accept its plan.",
    "edit": "Edits in the project would run without a question.",
    "auto": "Every edit and command would run without a question, and with no sandbox.",
}


async def offer_mode(
    loaded: LoadedSettings, settings: Settings, trust: ProjectTrust, channel: Channel
) -> tuple[Mode, Layer] | None:
    """Returns the mode and the file that it is from, if the user takes it now."""
    wanted = default_mode(loaded.layers)
    if not wanted or any(layer.values.mode for layer in loaded.layers):
        return None
    mode, layer = wanted
    key = f"mode {mode}"
    if mode not in _EFFECTS or settings.mode_limits.refusal(mode):
        return None
    if key in (await trust.read_record(loaded)).announced_imports:
        return None
    where = "every project" if layer.file.scope == "user" else "this project"
    question = Question(
        kind="trust",
        title=f"Start in the mode {mode}, as {agent_of(layer)} does?",
        message=f"{show(loaded.root, layer.file.path)} sets that mode. {_EFFECTS[mode]}",
        options=[
            Option(id="deny", label=f"No, stay in the mode {settings.mode}"),
            Option(id="allow", label=f"Yes, in {where}"),
        ],
    )
    if answer := await channel.ask(question):
        await save_choice(channel, lambda: trust.save_announced([key]))
    return wanted if is_yes(answer) else None
