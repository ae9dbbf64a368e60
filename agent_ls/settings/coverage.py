"""Works out what trust must cover in a project."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.agent.subagent import AgentDefinition
from agent_ls.settings import snapshot
from agent_ls.settings.definitions.definition import Definition
from agent_ls.settings.hooks.scripts import Scripts, scripts_of
from agent_ls.settings.hooks.switches import hooks_to_trust
from agent_ls.settings.later_keys import without_later_keys
from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.watch import Watch


@dataclass(frozen=True)
class Coverage:
    """The project's part of one reading of the settings. Its properties read the disk."""

    root: Path
    # Of every scope, since the user's switches bear on the project's hooks.
    layers: Sequence[Layer]
    agents: Sequence[Definition[AgentDefinition]]
    watch: Watch

    def earlier_part(self) -> "Coverage":
        """Returns what version 0.1.0 would have covered."""
        layers = [
            without_later_keys(layer)
            for layer in self.layers
            if not (layer.is_later and needs_trust(layer.file.scope))
        ]
        agents = [each for each in self.agents if not each.location.is_later]
        is_same = layers == list(self.layers) and len(agents) == len(self.agents)
        return self if is_same else replace(self, layers=layers, agents=agents)

    @functools.cached_property
    def scripts(self) -> Scripts:
        return scripts_of(hooks_to_trust(self._of_project, self.layers), self.root, self.watch)

    @functools.cached_property
    def snapshot(self) -> snapshot.Snapshot:
        hooks = hooks_to_trust(self._of_project, self.layers)
        # Version 0.1.0 stored the same front matter, and said that its hooks would not run.
        hooked = {layer.file.path for layer in self._of_project if layer.is_front_matter}
        heads = {
            each.path: each.head + ("# Its hooks run.\n" if each.path in hooked else "")
            for each in self.agents
            if needs_trust(each.location.scope)
        }
        return snapshot.take(self.root, self._of_project, hooks, heads, self.scripts, self.watch)

    @property
    def _of_project(self) -> list[Layer]:
        return [layer for layer in self.layers if needs_trust(layer.file.scope)]
