"""The settings in force, and the merging of those values that have no module of their own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from agent_ls.agent.subagent import AgentDefinition
from agent_ls.dialects.files import Plugin
from agent_ls.hooks.events import BeforeTool
from agent_ls.hooks.hook import Hook
from agent_ls.models.limits import ModelLimits
from agent_ls.protocol.base import MODES, Effort, Mode
from agent_ls.rules.bounds import SandboxSettings
from agent_ls.rules.change_rules import ChangePolicy, ChangeRules
from agent_ls.rules.restriction import about
from agent_ls.rules.rule import Rule
from agent_ls.settings.definitions.merging import Powers
from agent_ls.settings.flags import Flags
from agent_ls.settings.hooks.switches import merged_env
from agent_ls.settings.layer import Layer
from agent_ls.settings.policy.administrator import Administrator
from agent_ls.settings.policy.mode_limits import ModeLimits
from agent_ls.settings.policy.server_limits import ServerLimits
from agent_ls.settings.schema.file import Limits, SettingsFile
from agent_ls.settings.schema.providers import Provider
from agent_ls.settings.sections.instructions import InstructionOptions
from agent_ls.settings.sections.secrets import SecretSettings
from agent_ls.tools.mcp.server import McpServer
from agent_ls.tools.template import Template
from agent_ls.util.jsonc import Json

T = TypeVar("T")
STOP_CAP = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"


@dataclass(frozen=True)
class Settings:
    """The merged settings in force, after trust is applied. A reload makes a new one."""

    model: str | None
    effort: Effort | None
    providers: Mapping[str, Provider]
    mode: Mode
    limits: Limits
    # Those of the command line that are in force. The limits and the rules include them.
    flags: Flags
    keep_sessions_days: int | None
    pass_env: Sequence[str]
    # Variables for the agent's commands.
    env: Mapping[str, str]
    hooks: Sequence[Hook]
    allow: Sequence[Rule]
    ask: Sequence[Rule]
    deny: Sequence[Rule]
    changes: ChangeRules
    sandbox: SandboxSettings
    secrets: SecretSettings
    administrator: Administrator
    mode_limits: ModeLimits
    model_limits: ModelLimits
    # Only the administrator's allow rules count, so no answer may add one.
    has_only_managed_rules: bool
    # More folders whose files the agent may work on as it does on the project's.
    additional_folders: Sequence[Path]
    # The slash commands and skills.
    templates: Sequence[Template]
    agents: Sequence[AgentDefinition]
    # By name, what the front matter of each of those two adds while it is in use.
    template_powers: Mapping[str, Powers]
    agent_powers: Mapping[str, Powers]
    plugins: Sequence[Plugin]
    mcp_servers: Sequence[McpServer]
    instructions: InstructionOptions
    server_limits: ServerLimits
    protected: Sequence[Path]
    # Those of the protected files and folders that hold what hooks run.
    hook_code: Sequence[Path]
    # All that is protected while the sandbox is on.
    protected_in_sandbox: Sequence[Path]
    # The digest of each script that a guard outside the project runs. Trust covers the project's.
    guard_scripts: Mapping[Path, str]
    # By a hook's id, the scripts that it names, and whether each exists.
    hook_scripts: Mapping[str, Mapping[Path, bool]]
    errors: Sequence[str]
    warnings: Sequence[str]

    @property
    def plugin_instructions(self) -> list[Path]:
        return [path for plugin in self.plugins for path in plugin.instructions]


def merge_change_rules(layers: Sequence[Layer]) -> ChangeRules:
    """Merges `commandChanges`, and keeps what the administrator's files say apart too."""

    def policy_of(some: Sequence[Layer]) -> ChangePolicy:
        for layer in reversed(some):
            if policy := layer.values.command_changes.policy:
                return policy
        return "ask"

    system = [layer for layer in layers if layer.file.scope == "system"]
    deny = about((rule for layer in system for rule in layer.deny), "edit")
    has_guard = any(
        hook.is_guard and hook.kind.event_type is BeforeTool
        for layer in system
        for hook in layer.hooks
    )
    return ChangeRules(
        policy=policy_of([*layers, *system]),
        allow=[rule for layer in layers for rule in layer.kept_commands],
        is_administered=bool(deny or has_guard) and policy_of(system) in ("ask", "enforce"),
        admin_deny=deny,
        admin_allow=[rule for layer in system for rule in layer.kept_commands],
    )


def merge_limits(layers: Sequence[Layer], inherited_cap: str) -> Limits:
    """Merges the limits. Claude Code's variable sets `stopContinuations` unless a file does."""
    cap = merged_env(layers).get(STOP_CAP, inherited_cap)
    limits: Json = (
        {"stopContinuations": int(cap)} if cap.isdecimal() and len(cap) < 10 and int(cap) else {}
    )
    for layer in layers:
        limits |= layer.values.limits.model_dump(by_alias=True, exclude_unset=True)
    limits["costUsd"] = min(_contenders(layers, lambda file: file.limits.cost_usd), default=None)
    return Limits.model_validate(limits)


def merge_mode(layers: Sequence[Layer]) -> Mode | None:
    """Returns the mode in the files, before `allowedModes` is applied."""
    modes: list[Mode] = _contenders(layers, lambda file: file.mode)
    return next((mode for mode in MODES if mode in modes), None)


def _contenders(layers: Sequence[Layer], value_in: Callable[[SettingsFile], T | None]) -> list[T]:
    """Returns the administrator's value, and the last of the other files'. The stricter holds."""
    last = {layer.is_administrators: value for layer in layers if (value := value_in(layer.values))}
    return list(last.values())
