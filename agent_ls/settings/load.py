"""Reads all the files, and merges them into the settings in force."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.agent.subagent import EXPLORER, AgentDefinition
from agent_ls.hooks.hook import Hook
from agent_ls.protocol.base import Mode
from agent_ls.rules.rule import Rule
from agent_ls.settings import snapshot, trust
from agent_ls.settings.agents import AgentFolder, read_agents
from agent_ls.settings.layer import Layer, read_layer
from agent_ls.settings.places import Places, needs_trust
from agent_ls.settings.schema import Limits
from agent_ls.settings.scripts import Scripts, scripts_of
from agent_ls.settings.watch import Watch
from agent_ls.text import did_you_mean
from agent_ls.tools.builtin import BUILTIN_TOOLS


@dataclass(frozen=True)
class Settings:
    model: str | None
    mode: Mode
    limits: Limits
    pass_env: Sequence[str]
    hooks: Sequence[Hook]
    allow: Sequence[Rule]
    ask: Sequence[Rule]
    deny: Sequence[Rule]
    agents: Sequence[AgentDefinition]
    protected: Sequence[Path]
    errors: Sequence[str]
    warnings: Sequence[str]


@dataclass(frozen=True)
class Found:
    """What is on disk, before trust is applied."""

    layers: Sequence[Layer]
    user_agents: AgentFolder
    project_agents: AgentFolder
    protected: Sequence[Path]
    # Empty if the project has nothing that needs trust.
    snapshot: snapshot.Snapshot
    record: trust.TrustRecord
    watch: Watch

    @property
    def project_layers(self) -> list[Layer]:
        return [layer for layer in self.layers if needs_trust(layer.scope)]

    def settings(self, *, is_trusted: bool) -> Settings:
        every = self.layers
        in_force = [layer for layer in every if is_trusted or not needs_trust(layer.scope)]
        values = [layer.values for layer in in_force]
        limits = {}
        for file in values:
            limits |= file.limits.model_dump(by_alias=True, exclude_unset=True)
        folders = [self.user_agents, self.project_agents] if is_trusted else [self.user_agents]
        agents = {a.name: a for a in (EXPLORER, *(a for f in folders for a in f.agents))}
        modes: list[Mode] = [file.mode for file in values if file.mode]
        return Settings(
            model=next((file.model for file in reversed(values) if file.model), None),
            mode=modes[-1] if modes else "ask",
            limits=Limits.model_validate(limits),
            pass_env=[name for file in values for name in file.pass_env],
            hooks=[hook for layer in in_force for hook in layer.hooks],
            allow=[rule for layer in in_force for rule in layer.allow],
            ask=[rule for layer in every for rule in layer.ask],
            deny=[rule for layer in every for rule in layer.deny],
            agents=list(agents.values()),
            protected=self.protected,
            errors=[
                *(error for layer in every for error in layer.errors),
                *(error for layer in in_force for error in layer.power_errors),
            ],
            warnings=[
                *(warning for source in (*in_force, *folders) for warning in source.warnings),
                *_unknown_tools(list(agents.values())),
            ],
        )


def find(places: Places) -> Found:
    watch = Watch()
    layers = [read_layer(path, scope, watch) for scope, path in places.settings_files]
    ours = [layer for layer in layers if needs_trust(layer.scope)]
    theirs = [layer for layer in layers if not needs_trust(layer.scope)]
    user_agents = read_agents(places.home / "agents", watch)
    is_home = places.own_folder == places.home
    project_agents = AgentFolder() if is_home else read_agents(places.own_folder / "agents", watch)

    def scripts(some: Sequence[Layer]) -> Scripts:
        return scripts_of((hook for layer in some for hook in layer.hooks), places.root, watch)

    project_scripts, other_scripts = scripts(ours), scripts(theirs)
    return Found(
        layers=layers,
        user_agents=user_agents,
        project_agents=project_agents,
        protected=[
            places.home,
            places.own_folder,
            *(layer.path for layer in layers),
            *(p for s in (project_scripts, other_scripts) for p in (*s.named, *s.folders)),
        ],
        snapshot=snapshot.take(places.root, ours, project_agents.powers, project_scripts, watch),
        record=trust.read(places, watch),
        watch=watch,
    )


def _unknown_tools(agents: Sequence[AgentDefinition]) -> list[str]:
    known = [*(tool.name for tool in BUILTIN_TOOLS), *(agent.name for agent in agents)]
    return [
        f'The agent {agent.name} lists "{name}", which is no tool.{did_you_mean(name, known)}'
        for agent in agents
        for name in agent.tools or ()
        if name not in known
    ]
