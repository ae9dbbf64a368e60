"""One reading of all the settings files, and what is in force under each decision on trust."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from agent_ls.agent.subagent import EXPLORER, AgentDefinition
from agent_ls.dialects.files import Plugin, Unapplied
from agent_ls.hooks.hook import Hook, Scope
from agent_ls.protocol.base import Effort
from agent_ls.rules.bounds import RUN_OUTSIDE
from agent_ls.settings.definitions.definition import Definition, Definitions
from agent_ls.settings.definitions.merging import Powers, choose, run_once, unknown_tools
from agent_ls.settings.flags import Flags
from agent_ls.settings.hooks.project_switches import ProjectSwitches
from agent_ls.settings.hooks.switches import hooks_on, merged_env
from agent_ls.settings.later_keys import without_later_keys
from agent_ls.settings.layer import Layer
from agent_ls.settings.mcp.choice import servers_on
from agent_ls.settings.merged import Settings, merge_change_rules, merge_limits, merge_mode
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.policy.administrator import Administrator
from agent_ls.settings.policy.mode_limits import ModeLimits
from agent_ls.settings.policy.overrides import overrides
from agent_ls.settings.policy.server_limits import ServerLimits
from agent_ls.settings.repository import Repository
from agent_ls.settings.sections.instructions import merge_instruction_options
from agent_ls.settings.sections.providers import merge_providers, unknown_providers
from agent_ls.settings.sections.sandbox import Applied, merge_sandbox, sandbox_warnings
from agent_ls.settings.sections.secrets import merge_secrets, secrets_warnings
from agent_ls.settings.sections.telemetry import telemetry_warnings
from agent_ls.settings.snapshot import Snapshot, changed_names
from agent_ls.settings.url_patterns import within_allowed_urls
from agent_ls.settings.watch import Watch
from agent_ls.tools.template import Template

T = TypeVar("T")


@dataclass(frozen=True)
class LoadedSettings:
    """One reading of all the settings files, before trust is applied.

    `watch` tells when a running turn must read them again, and `turn_watch` when the next one must.
    """

    root: Path
    layers: Sequence[Layer]
    # They are already applied to the layers.
    switches: ProjectSwitches
    definitions: Definitions
    plugins: Sequence[Plugin]
    repository: Repository | None
    # What belongs to no layer, and is not applied.
    unapplied: Sequence[Unapplied]
    protected: Sequence[Path]
    hook_code: Sequence[Path]
    guard_scripts: Mapping[Path, str]
    hook_scripts: Mapping[str, Mapping[Path, bool]]
    # Empty if the project has nothing that needs trust.
    snapshot: Snapshot
    # The same without what version 0.1.0 did not read.
    earlier_snapshot: Snapshot
    # The folders of which the snapshot has every script.
    hook_folders: Sequence[Path]
    watch: Watch
    turn_watch: Watch
    errors: Sequence[str]
    warnings: Sequence[str]
    # Claude Code's limit on stop continuations, as our own environment sets it.
    inherited_cap: str
    # Trust reaches only what version 0.1.0 read.
    is_earlier_part: bool = False
    # In that case, the files that have more.
    unreviewed_files: Sequence[str] = ()
    flags: Flags = field(default_factory=Flags)

    @property
    def earlier_part(self) -> "LoadedSettings | None":
        """The settings for trust that covers only what version 0.1.0 read of the project.

        It is None once the user has asked for the repository's set-up, which 0.1.0 could not do.
        """
        if self.repository and self.repository.is_used:
            return None
        layers = list(map(without_later_keys, self.layers))
        return replace(
            self,
            layers=layers,
            snapshot=self.earlier_snapshot,
            is_earlier_part=True,
            unreviewed_files=changed_names(self.earlier_snapshot, self.snapshot),
        )

    @property
    def agent_files(self) -> list[Path]:
        """The files of the sub-agents that need trust."""
        return [each.path for each in self.definitions.agents if needs_trust(each.location.scope)]

    @property
    def every_hook(self) -> list[Hook]:
        """The hooks of all the files, whether or not they are on and trusted."""
        return [hook for layer in self.layers for hook in layer.hooks]

    @property
    def project_layers(self) -> list[Layer]:
        """The layers that need trust."""
        return [layer for layer in self.layers if needs_trust(layer.file.scope)]

    def in_force(self, *, is_trusted: bool) -> list[Layer]:
        """Returns the layers that apply: the project's only if it is trusted."""
        return [
            layer
            for layer in self.layers
            if self.covers(layer.file.scope, is_trusted=is_trusted, is_later=layer.is_later)
        ]

    def covers(self, scope: Scope, *, is_trusted: bool, is_later: bool) -> bool:
        """Returns whether the powers of such a file are in force."""
        return not needs_trust(scope) or (is_trusted and not (is_later and self.unreviewed_files))

    def settings(self, *, is_trusted: bool, applied: Applied | None = None) -> Settings:
        """Merges the layers in force. `ask` and `deny` rules hold even from an untrusted layer.

        `applied` has the sandbox settings of other agents that the user has applied.
        """
        trusted = self.in_force(is_trusted=is_trusted)
        every = [layer for layer in self.layers if not layer.is_front_matter]
        in_force = [layer for layer in trusted if not layer.is_front_matter]
        values = [layer.values for layer in in_force]
        is_managed = any(layer.imported.has_only_managed_rules for layer in every)
        allowing = [layer for layer in in_force if layer.file.scope == "system" or not is_managed]
        flags, flag_warnings = self.flags.within(every, is_managed=is_managed)

        def powers_of(layer: Layer) -> Powers | None:
            if not self.covers(layer.file.scope, is_trusted=is_trusted, is_later=True):
                return None
            hooks = [within_allowed_urls(hook, every) for hook in hooks_on([layer], in_force)]
            return Powers(hooks, () if is_managed else layer.allow, layer.deny, run_once(layer))

        templates = choose(self._usable_templates(is_trusted), powers_of)
        agents = choose(self._usable_agents(is_trusted), powers_of)
        every_agent = list(({EXPLORER.name: EXPLORER} | agents.by_name).values())
        limits = ServerLimits.of(every, self.root)
        refusals = {server: limits.refusal(server) for server in servers_on(in_force, every)}
        administrator = Administrator.of(every)
        mode_limits, written_mode = ModeLimits.of(every), merge_mode(in_force)
        efforts: list[Effort | None] = [file.effort for file in values]
        return Settings(
            model=_last([file.model for file in values]),
            effort=_last(efforts),
            providers=merge_providers(in_force),
            mode=mode_limits.default(written_mode),
            limits=flags.over(merge_limits(in_force, self.inherited_cap)),
            flags=flags,
            keep_sessions_days=_last([file.keep_sessions_days for file in values]),
            pass_env=[name for file in values for name in file.pass_env],
            env=merged_env(in_force),
            hooks=[within_allowed_urls(hook, every) for hook in hooks_on(in_force, in_force)],
            allow=[*(rule for layer in allowing for rule in layer.allow), *flags.allow],
            ask=[rule for layer in every for rule in layer.ask],
            deny=[*(rule for layer in every for rule in layer.deny), *flags.deny],
            changes=merge_change_rules(in_force),
            sandbox=merge_sandbox(every, self.root, applied or {}, is_trusted=is_trusted),
            secrets=merge_secrets(every),
            instructions=merge_instruction_options(every),
            administrator=administrator,
            mode_limits=mode_limits,
            model_limits=administrator.model_limits,
            has_only_managed_rules=is_managed,
            additional_folders=[folder for layer in in_force for folder in layer.folders],
            templates=list(templates.by_name.values()),
            agents=every_agent,
            template_powers=templates.powers,
            agent_powers=agents.powers,
            plugins=self._usable_plugins(is_trusted),
            mcp_servers=[server for server, refusal in refusals.items() if not refusal],
            server_limits=limits,
            protected=self.protected,
            protected_in_sandbox=[*self.protected, *(self.root / name for name in RUN_OUTSIDE)],
            hook_code=self.hook_code,
            guard_scripts=self.guard_scripts,
            hook_scripts=self.hook_scripts,
            errors=list(dict.fromkeys(self._errors(in_force))),
            warnings=[
                *(w for source in (self, *trusted, templates, agents) for w in source.warnings),
                *flag_warnings,
                *(each.message for each in overrides(in_force) if each.is_protection),
                *unknown_tools(every_agent),
                *secrets_warnings(every),
                *sandbox_warnings(every),
                *mode_limits.warnings(written_mode),
                *telemetry_warnings(every),
                *filter(None, refusals.values()),
            ],
        )

    def _usable_templates(self, is_trusted: bool) -> list[Definition[Template]]:
        """Returns those whose text may be used. A plugin's is from outside the project."""
        return [
            each
            for each in self.definitions.templates
            if not each.location.plugin
            or self.covers(each.location.scope, is_trusted=is_trusted, is_later=True)
        ]

    def _usable_plugins(self, is_trusted: bool) -> list[Plugin]:
        folders = {location.folder for location in self.definitions.plugins}
        return [
            each
            for each in self.plugins
            if each.folder in folders
            and self.covers(each.scope, is_trusted=is_trusted, is_later=True)
        ]

    def _usable_agents(self, is_trusted: bool) -> list[Definition[AgentDefinition]]:
        return [
            each
            for each in self.definitions.agents
            if self.covers(
                each.location.scope, is_trusted=is_trusted, is_later=each.location.is_later
            )
        ]

    def _errors(self, in_force: Sequence[Layer]) -> Iterator[str]:
        yield from self.errors
        yield from (error for layer in self.layers for error in layer.errors)
        for layer in in_force:
            yield from layer.power_errors
            for finding in unknown_providers(layer, in_force):
                yield f"{layer.file.path}: {finding.message}"


def _last(values: Sequence[T | None]) -> T | None:
    """Returns the last value that is set, since later files win."""
    return next(filter(None, reversed(values)), None)
