"""Offers to apply another agent's sandbox settings, and names those that are not in force."""

import json
from collections.abc import Sequence

from agent_ls.channel import is_yes, save_choice
from agent_ls.protocol.questions import Option, Question
from agent_ls.session.channel import TurnChannel
from agent_ls.settings.layer import Layer
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.other_agents.imports import agent_of, unused_sandboxes
from agent_ls.settings.sections.sandbox import Applied, imported_layers, is_applied
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.util.jsonc import Json


class SandboxOffer:
    """Holds which of those settings apply in one chat. A real answer is stored for the project."""

    def __init__(self, trust: ProjectTrust) -> None:
        self._trust = trust
        self.applied: Applied = {}
        # The answers that this chat was given, in case they could not be stored.
        self._accepted: dict[str, Json] = {}
        self._offered: dict[str, Json] = {}

    async def settle(self, loaded: LoadedSettings, channel: TurnChannel) -> None:
        """Reads the stored answers, and asks about new settings. Call it only as a turn begins."""
        if not (layers := imported_layers(loaded.layers)):
            return
        record = await self._trust.read_record(loaded)
        self.applied = record.applied_sandboxes | self._accepted
        seen = record.declined_sandboxes | self._offered
        unused = [layer for layer in layers if not is_applied(layer, self.applied)]
        new = [layer for layer in unused if _entry(layer)[1] != seen.get(_entry(layer)[0])]
        if new and channel.is_attended:
            await self._offer(new, channel)
        for notice in unused_sandboxes(layers, self.applied):
            channel.notice_once("warning", notice)

    async def _offer(self, layers: Sequence[Layer], channel: TurnChannel) -> None:
        entries = dict(map(_entry, layers))
        answer = await channel.ask(_question(layers))
        self._offered |= entries
        if is_accepted := is_yes(answer):
            self._accepted |= entries
            self.applied = {**self.applied, **entries}
        if answer:
            await save_choice(channel, lambda: self._trust.save_sandboxes(entries, is_accepted))


def _entry(layer: Layer) -> tuple[str, Json]:
    return str(layer.file.path), layer.values.sandbox.as_written()


def _question(layers: Sequence[Layer]) -> Question:
    agents = " and ".join(dict.fromkeys(map(agent_of, layers)))
    lines = [
        f"{path}: {json.dumps(values, ensure_ascii=False)}" for path, values in map(_entry, layers)
    ]
    sections = [layer.values.sandbox for layer in layers]
    if not any(section.enabled for section in sections):
        effect = "They would hold whenever the sandbox is on."
    elif any(section.auto_allow_bash_if_sandboxed is False for section in sections):
        effect = "Commands would run in the sandbox in every mode, also in `agent-ls run`."
    else:
        effect = "Commands would run unasked in the sandbox, in every mode and in `agent-ls run`."
    return Question(
        kind="trust",
        title=f"Apply the sandbox settings of {agents} in this project?",
        message="\n".join([effect, *lines]),
        options=[Option(id="deny", label="Do not apply"), Option(id="allow", label="Apply")],
    )
