"""Decides whether a call runs, asks or is refused."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.protocol.base import Mode
from agent_ls.rules import operands
from agent_ls.rules.access import (
    Access,
    Calls,
    Decision,
    Delegates,
    Edits,
    Fetches,
    OwnState,
    Reads,
    Runs,
)
from agent_ls.rules.hosts import addresses_of, is_private_address, looks_private
from agent_ls.rules.read_only import is_read_only, shows_unnamed_files
from agent_ls.rules.restriction import (
    about,
    files_named,
    may_hide_a_command,
    of_its_kind,
    restricting,
    spellings,
)
from agent_ls.rules.rule import AccessKind, Rule
from agent_ls.rules.shell import CommandLine, SimpleCommand, Word, parse
from agent_ls.rules.wrappers import unwrap
from agent_ls.util.system import is_within, shell


@dataclass(frozen=True)
class Ruling:
    """The policy's decision on one access, with the reason to show."""

    decision: Decision
    reason: str = ""
    # True if only the mode makes it ask, so that a hook's allow may answer for the user.
    is_by_mode: bool = False


@dataclass(frozen=True)
class Policy:
    """The permission rules and the mode, which together decide on each tool call.

    It is an immutable snapshot: when the rules or the mode change, a new one is built.
    """

    root: Path
    mode: Mode
    allow: Sequence[Rule] = ()
    ask: Sequence[Rule] = ()
    deny: Sequence[Rule] = ()
    # A sub-agent's limits: if some are for a call's kind of access, one must match the call.
    only: Sequence[Rule] = ()
    # Files and folders whose edit always asks.
    protected: Sequence[Path] = ()
    # The workspace's folders besides the root.
    other_folders: Sequence[Path] = ()
    # Outside the workspace, and free to read: the long output of commands, and skills.
    readable: Sequence[Path] = ()

    def decide(self, access: Access) -> Ruling:
        """Returns whether the access is allowed, asks first or is denied.

        The first check that applies decides. It may block on the disk or on a DNS look-up.
        """
        if rule := restricting(self.deny, access, self.root):
            return Ruling(Decision.DENY, f"The rule {rule.text} denies this.")
        if not self._passes_only_rules(access):
            return Ruling(
                Decision.DENY, f"This agent may use only {', '.join(r.text for r in self.only)}."
            )
        if self.mode == "plan" and not changes_nothing(access):
            return Ruling(Decision.DENY, "Plan mode is read-only.")
        if rule := restricting(self.ask, access, self.root):
            return Ruling(Decision.ASK, f"The rule {rule.text} asks first.")
        if any(map(self.is_protected, self._changed_by(access))):
            return Ruling(
                Decision.ASK, "This file is protected: it steers the agent, a hook or Git."
            )
        if about(self.deny, "command") and may_hide_a_command(access):
            return Ruling(Decision.ASK, "Deny rules apply, and this command cannot be checked.")
        if (
            isinstance(access, Fetches)
            and not self.allows_host(access.host)
            and self._is_private(access)
        ):
            return Ruling(Decision.ASK, "This is a private address.")
        if self.mode == "auto" or self._is_allowed(access):
            return Ruling(Decision.ALLOW)
        is_outside = isinstance(access, Reads | Edits) and not self._is_in_workspace(access.path)
        reason = "This is outside the project." if is_outside else ""
        return Ruling(Decision.ASK, reason, is_by_mode=True)

    def allows_host(self, host: str) -> bool:
        """Returns whether an allow rule matches the host."""
        return any(rule.matches_host(host) for rule in about(self.allow, "fetch"))

    def hides(self, path: Path, tool: str) -> bool:
        """Returns whether a search must omit this file, because reading it asks or is denied."""
        return restricting([*self.deny, *self.ask], Reads(path, tool), self.root) is not None

    def is_protected(self, path: Path) -> bool:
        """Returns whether editing the path always asks, as it steers the agent, a hook or Git."""
        return any(
            ".git" in map(str.lower, spelling.parts)
            # With a HEAD, any folder can be a repository, whose config `git status` would obey.
            or spelling.name.lower() == "head"
            or any(is_within(spelling, other) for p in self.protected for other in spellings(p))
            for spelling in spellings(path)
        )

    def _passes_only_rules(self, access: Access) -> bool:
        """Returns whether the access keeps to a sub-agent's `only` rules."""
        if not (rules := of_its_kind(self.only, access)):
            return True
        if isinstance(access, Runs):
            return replace(self, allow=rules)._is_allowed(access)
        return restricting(rules, access, self.root) is not None

    def _changed_by(self, access: Access) -> Iterable[Path]:
        """Returns the files that the access is known or likely to write."""
        if isinstance(access, Calls) and not access.is_read_only:
            return files_named(access, self.root)
        if isinstance(access, Runs):
            script = unwrap(parse(access.command))
            return self._paths(script.writes, script)
        return [access.path] if isinstance(access, Edits) else []

    def _is_allowed(self, access: Access) -> bool:
        """Returns whether an allow rule or the mode lets the access run unasked."""
        match access:
            case Reads(path):
                is_readable = any(is_within(Path(os.path.realpath(path)), f) for f in self.readable)
                return is_readable or self._is_in_workspace(path) or self._allows_path("read", path)
            case Edits(path):
                by_mode = self.mode == "edit" and self._is_in_workspace(path)
                return by_mode or self._allows_path("edit", path)
            case Fetches():
                return self.allows_host(access.host)
            case Calls():
                return any(rule.matches_call(access.name) for rule in about(self.allow, "mcp"))
            case Delegates() | OwnState():
                return True
            case Runs(line):
                return self._allows_script(parse(line))

    def _allows_script(self, script: CommandLine) -> bool:
        """Returns whether all of a script's commands, and its reads and writes, are allowed."""
        rules = about(self.allow, "command")
        if not (shell().is_posix and script.is_parsed):
            return False
        if any(rule.pattern is None for rule in rules):
            return True
        if operands.moves(script):
            # In another folder, `rm -r src` is another command.
            rules = [rule for rule in rules if "*" in (rule.pattern or "")]
        unmatched = [c for c in script.commands if not any(r.matches_command(c) for r in rules)]
        read = operands.arguments(CommandLine(unmatched, script.reads))
        written = self._paths(script.writes, script)
        return (
            _is_analysable(script)
            and all(map(self._is_harmless, unmatched))
            and not any(word.is_dynamic for word in (*script.reads, *script.writes))
            and all(self._may_read(path) for path in self._paths(read, script))
            and all(self._is_allowed(Edits(p)) and not self.is_protected(p) for p in written)
        )

    def _is_harmless(self, command: SimpleCommand) -> bool:
        """Returns whether the command only reads, and cannot print a file that a rule hides."""
        hides_files = about((*self.deny, *self.ask), "read")
        return is_read_only(command) and not (hides_files and shows_unnamed_files(command))

    def _may_read(self, path: Path) -> bool:
        # Most arguments that name no file are patterns or options, and reading one shows nothing.
        return not os.path.lexists(path) or self._is_allowed(Reads(path))

    def _allows_path(self, subject: AccessKind, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(rule.matches_path(real, self.root) for rule in about(self.allow, subject))

    def _is_in_workspace(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(is_within(real, folder) for folder in (self.root, *self.other_folders))

    def _is_private(self, fetch: Fetches) -> bool:
        """Returns whether the host is private.

        A name is looked up only if it would be fetched anyway, because the look-up itself sends the
        name out.
        """
        if looks_private(fetch.host):
            return True
        return self.mode == "auto" and any(map(is_private_address, addresses_of(fetch.host)))

    def _paths(self, words: Iterable[Word], script: CommandLine) -> Iterable[Path]:
        return operands.paths(words, script, self.root)


def changes_nothing(access: Access) -> bool:
    """Returns whether the access is read-only, as plan mode requires."""
    if isinstance(access, Runs):
        script = parse(access.command)
        return (
            _is_analysable(script) and not script.writes and all(map(is_read_only, script.commands))
        )
    return access.is_read_only if isinstance(access, Calls) else not isinstance(access, Edits)


def _is_analysable(script: CommandLine) -> bool:
    """Returns whether the script was fully parsed and sets no variable or function."""
    return shell().is_posix and script.is_parsed and not script.is_stateful
