"""The permissions of one agent, as the tool pipeline sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.protocol.base import Mode
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import Rule
from agent_ls.session.active_skills import allow_rules
from agent_ls.session.grants import Grants
from agent_ls.session.mode import SessionMode
from agent_ls.session.policy import policy_of
from agent_ls.session.sandbox import SessionSandbox
from agent_ls.session.settings.in_force import SessionSettings
from agent_ls.session.turn import Turn
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.workspace import Workspace


@dataclass(frozen=True)
class AgentPermissions:
    """Joins the session's mode, rules and grants with one agent's limits. It keeps no state."""

    turn: Turn
    settings: SessionSettings
    mode: SessionMode
    grants: Grants
    workspace: Workspace
    commands: CommandRunner
    sandbox: SessionSandbox
    # Folders outside the workspace that may be read unasked: stored output and skills.
    readable: Sequence[Path]
    # Where tokens are kept.
    private: Path
    # A sub-agent's own restrictions.
    only: Sequence[Rule]
    is_read_only: bool

    def policy(self) -> Policy:
        """Returns the policy as it is now. The settings, mode and grants can change in a turn."""
        now = self.settings.in_force
        granted = () if now.has_only_managed_rules else self.grants.rules
        return replace(
            policy_of(now, self.workspace),
            mode="plan" if self.is_read_only else self.mode.current,
            allow=[*now.allow, *granted, *allow_rules(self.turn, now, self.mode.current)],
            deny=[*now.deny, *self.turn.denied],
            only=self.only,
            readable=self.readable,
            private=self.private,
            environment=self.commands.variables,
            sandbox=self.sandbox.bounds(self.readable),
        )

    def can_grant(self) -> bool:
        """Returns whether an answer may add a rule, which an administrator can forbid."""
        return not self.settings.in_force.has_only_managed_rules

    def can_save(self) -> bool:
        """Returns whether a saved rule would hold, which in an untrusted project it would not."""
        return self.settings.is_trusted

    async def grant(self, rules: Sequence[Rule], *, for_good: bool) -> None:
        self.grants.allow(rules)
        if for_good:
            await self.settings.save_allow_rules(self.turn, "permissions", rules)

    def allows_mode(self, mode: Mode) -> bool:
        return mode in self.settings.in_force.mode_limits.allowed

    def switch_mode(self, asked_in: Mode, mode: Mode) -> None:
        self.mode.switch_from(asked_in, mode)

    async def accept_edit(self, path: Path) -> None:
        await self.settings.accept_edit(path)
