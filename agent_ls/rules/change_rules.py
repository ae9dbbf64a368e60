"""The settings for what commands change, and the commands whose changes raise no question."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from agent_ls.rules.access import Access, Decision, Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.restriction import about
from agent_ls.rules.rule import Rule
from agent_ls.rules.shell.wrappers import might_run, program
from agent_ls.rules.suggestions.suggest import suggest

# The strictest comes last.
ChangePolicy = Literal["off", "track", "ask", "enforce"]
CHANGE_POLICIES: tuple[ChangePolicy, ...] = get_args(ChangePolicy)

_LOCK_FILES = {
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
    "deno": ("deno.lock",),
    "uv": ("uv.lock",),
    "poetry": ("poetry.lock",),
    "pdm": ("pdm.lock",),
    "pipenv": ("Pipfile.lock",),
    "pixi": ("pixi.lock",),
    "cargo": ("Cargo.lock",),
    "go": ("go.sum", "go.work.sum"),
    "bundle": ("Gemfile.lock",),
    "composer": ("composer.lock",),
    "mix": ("mix.lock",),
    "pod": ("Podfile.lock",),
    "swift": ("Package.resolved",),
    "dart": ("pubspec.lock",),
    "flutter": ("pubspec.lock",),
    "dotnet": ("packages.lock.json",),
    "nix": ("flake.lock",),
    "terraform": (".terraform.lock.hcl",),
}
_ALL_LOCK_FILES = {name for names in _LOCK_FILES.values() for name in names}
# With these, most managers only start other code. A few update their lock file first.
_RUNS_OTHER_CODE = {"run", "run-script", "exec", "x", "dlx", "test", "start"}
_LOCKS_BEFORE_RUNNING = {"uv", "pixi", "deno", "cargo", "go"}


@dataclass(frozen=True)
class ChangeRules:
    """The merged `commandChanges` settings."""

    policy: ChangePolicy
    allow: Sequence[Rule]
    # The administrator restricts edits. No other file's `policy` or `allow` gets past that.
    is_administered: bool
    admin_deny: Sequence[Rule]
    admin_allow: Sequence[Rule]

    @property
    def are_tracked(self) -> bool:
        return self.policy != "off" or self.is_administered

    def exempts(self, access: Access, policy: Policy) -> bool:
        """Returns whether an `allow` rule covers this call. It reads the disk."""
        return _covers(self.admin_allow, access, policy) or _covers(self.allow, access, policy)

    def judges(self, access: Access, policy: Policy) -> Literal["all", "admin"] | None:
        """Returns whose rules and guards judge this call's changes. It reads the disk."""
        if _covers(self.admin_allow, access, policy):
            return None
        if self.policy in ("ask", "enforce") and not _covers(self.allow, access, policy):
            return "all"
        return "admin" if self.is_administered else None


def rules_to_keep(access: Access, policy: Policy) -> Sequence[Rule]:
    """Returns the `commandChanges.allow` rules for just this call, if there are such rules."""
    rules = suggest(access, _with_only([], policy)).exact
    return rules if list(rules) == about(rules, "command", "mcp") else []


def own_lock_files(access: Access, policy: Policy, changed: Iterable[str]) -> set[str]:
    """Returns the names of the lock files that a command's package managers write.

    A file that the line itself names is left out, since another of its commands may write it.
    Tracing the line is slow, so there are none unless a lock file is among the `changed` names.
    """
    if not isinstance(access, Runs) or _ALL_LOCK_FILES.isdisjoint(changed):
        return set()
    names: set[str] = set()
    for invocation in policy.trace(access.command).invocations:
        for command in filter(None, might_run(invocation.expanded) if invocation.expanded else ()):
            manager, words = program(command), {word.text for word in command[1:]}
            if manager in _LOCKS_BEFORE_RUNNING or not words & _RUNS_OTHER_CODE:
                names.update(_LOCK_FILES.get(manager, ()))
    return {name for name in names if name not in access.command}


def _covers(rules: Sequence[Rule], access: Access, policy: Policy) -> bool:
    """Returns whether the rules match every part of the call that may write."""
    return bool(rules) and _with_only(rules, policy).decide(access).decision is Decision.ALLOW


def _with_only(rules: Sequence[Rule], policy: Policy) -> Policy:
    allow = about(rules, "command", "mcp")
    return replace(policy, mode="ask", allow=allow, ask=(), deny=(), only=(), sandbox=None)
