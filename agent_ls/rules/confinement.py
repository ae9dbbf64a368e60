"""Decides where a command runs, and what the sandbox adds to the rules and the mode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.protocol.base import Mode, Placement
from agent_ls.rules.access import SANDBOX, Decider, Decision, Ruling, Runs
from agent_ls.rules.bounds import Bounds
from agent_ls.rules.command_allowance import CommandAllowance
from agent_ls.rules.rule import Rule
from agent_ls.rules.rulings import allowed_by
from agent_ls.rules.shell.trace import Trace

_ALLOW = Ruling(Decision.ALLOW, by=SANDBOX)
_ALLOW_BY_MODE = Ruling(Decision.ALLOW, by=Decider("mode", "sandbox"))
_HIDDEN = Ruling(Decision.ASK, "The sandbox hides this from commands.", by=SANDBOX)
_READ_ONLY = Ruling(Decision.ASK, "The sandbox keeps commands from writing here.", by=SANDBOX)
OUTSIDE = "It would run outside the sandbox, with all your rights."
_FORBIDDEN = "The setting sandbox.allowUnsandboxedCommands forbids a command outside the sandbox."


@dataclass(frozen=True)
class Confinement:
    """The sandbox's part in a policy. A ruling of None leaves the decision to the mode."""

    bounds: Bounds
    mode: Mode

    def on_command(
        self, run: Runs, trace: Trace, allowance: CommandAllowance
    ) -> tuple[Placement, Ruling | None]:
        """Returns where the command would run, and the sandbox's ruling. It may block."""
        settings = self.bounds.settings
        if run.leaves_sandbox and not settings.allows_unsandboxed:
            return "outside", _denial(f"{self._why_not_outside} Run it inside.")
        allowance = self._within_bounds(allowance)
        # All of the line must be excluded, or `docker ps; ./script` would take the script out.
        if replace(allowance, rules=settings.excluded).allows_by_rule(trace):
            return "outside", _ALLOW if self.mode == "sandbox" else None
        problem = None if run.leaves_sandbox else self.bounds.find_problem()
        if not (run.leaves_sandbox or problem):
            return "inside", self._on_confined_command(trace, allowance)
        if not settings.allows_unsandboxed:
            return "outside", _denial(f"{problem} {self._why_not_outside}")
        if allowance.allows_by_rule(trace):
            return "outside", allowed_by(allowance.rules_for(trace))
        reason = "\n".join(filter(None, [OUTSIDE, problem]))
        return "outside", Ruling(Decision.ASK, reason, is_grantable=True, by=SANDBOX)

    def on_read(self, path: Path) -> Ruling | None:
        if self.bounds.settings.locked_by and self.bounds.denies_read(path):
            return self._unless_locked(_HIDDEN)
        if self.bounds.hides(path):
            return _HIDDEN
        if self.bounds.is_replaced(path):
            return None
        return _ALLOW_BY_MODE if self.mode == "sandbox" else None

    def on_edit(self, path: Path, rules: Sequence[Rule]) -> Ruling | None:
        """Returns the sandbox's ruling on an edit. `rules` are the allow rules for the path."""
        if self.bounds.denies_write(path):
            return self._unless_locked(_READ_ONLY)
        if self.bounds.hides(path):
            return self._unless_locked(_HIDDEN)
        if self.bounds.is_writable(path):
            return _ALLOW_BY_MODE if self.mode == "sandbox" else None
        unseen = " Commands would not see it." if self.bounds.is_replaced(path) else ""
        reason = f"This is outside the sandbox's folders.{unseen}"
        if rules and not self.bounds.settings.locked_by:
            return allowed_by(rules)
        return self._unless_locked(Ruling(Decision.ASK, reason, is_grantable=True, by=SANDBOX))

    @property
    def _why_not_outside(self) -> str:
        locked_by = self.bounds.settings.locked_by
        return f"The sandbox is required by {locked_by}." if locked_by else _FORBIDDEN

    def _unless_locked(self, question: Ruling) -> Ruling:
        """Turns a file tool's question about leaving into a denial, if no answer may allow that."""
        is_locked = self.bounds.settings.locked_by
        return _denial(f"{question.reason} {self._why_not_outside}") if is_locked else question

    def _within_bounds(self, allowance: CommandAllowance) -> CommandAllowance:
        """Returns the allowance with its reads and redirections kept to the writable folders.

        They leave the sandbox with the command that a rule names, as in `docker ps; cat FILE`.
        """

        def is_free(path: Path) -> bool:
            return self.bounds.is_writable(path) and not self.bounds.hides(path)

        return replace(
            allowance,
            allows_read=lambda path: is_free(path) and allowance.allows_read(path),
            allows_write=lambda path: (
                is_free(path)
                and not self.bounds.denies_write(path)
                and allowance.allows_write(path)
            ),
        )

    def _on_confined_command(self, trace: Trace, allowance: CommandAllowance) -> Ruling | None:
        settings = self.bounds.settings
        if settings.allows_unasked(self.mode):
            return _ALLOW
        if self.mode == "sandbox" and not allowance.allows(trace):
            reason = f"It would run in the sandbox. It asks because {settings.asks_because}."
            return Ruling(Decision.ASK, reason, is_by_mode=True, by=SANDBOX)
        return None


def _denial(reason: str) -> Ruling:
    return Ruling(Decision.DENY, reason, by=SANDBOX)
