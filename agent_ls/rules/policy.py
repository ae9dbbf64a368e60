"""Decides whether a call runs, asks or is refused."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.protocol.base import Mode, Placement
from agent_ls.rules.access import (
    Access,
    Calls,
    Decider,
    Decision,
    Delegates,
    Edits,
    Fetches,
    OwnState,
    Reads,
    Request,
    Ruling,
    Runs,
)
from agent_ls.rules.bounds import Bounds, SandboxSettings
from agent_ls.rules.call_files import possible_files
from agent_ls.rules.command_allowance import CommandAllowance
from agent_ls.rules.command_restrictions import CommandRestrictions
from agent_ls.rules.confinement import OUTSIDE, Confinement
from agent_ls.rules.folder_limit import WorkingFolders
from agent_ls.rules.hosts import addresses_of, is_private_address, looks_private
from agent_ls.rules.ignore_rule import ignoring, ignoring_call
from agent_ls.rules.restriction import about, may_lead_anywhere, of_its_kind, restricting, spellings
from agent_ls.rules.rule import AccessKind, Rule
from agent_ls.rules.rulings import allowed_by, asked_by, by_rule
from agent_ls.rules.shell.state import Environment
from agent_ls.rules.shell.trace import Trace
from agent_ls.rules.shell.tracer import trace
from agent_ls.rules.tool_rule import ToolRule, tool_rulings, usual_requests
from agent_ls.util.system import is_within

# An access, with a command line's trace in place of its text.
_Subject = Reads | Edits | Trace | Delegates | Fetches | Calls | OwnState
_PROTECTED = Ruling(Decision.ASK, "This file is protected: it steers the agent, a hook or Git.")
_PRIVATE = Ruling(Decision.ASK, "This folder holds your tokens and passwords for MCP servers.")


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
    # Where tokens are kept. Reading there asks, even if the workspace takes that folder in.
    private: Path | None = None
    # Returns the variables that a command starts with. It may read the disk.
    environment: Callable[[], Environment] = dict
    # The sandbox's bounds, whether or not it is on.
    sandbox: Bounds | None = None

    def decide(self, access: Access, request: Request | None = None) -> Ruling:
        """Returns whether the access is allowed, asks first or is denied.

        The first check that applies decides. It may block on the disk or on a DNS look-up.
        Pass the `request` of a real call. Without one, the rules for a tool's name and arguments
        judge the access as a call of each tool that could make it.
        """
        subject = self._subject(access)
        placement, by_sandbox = self._by_sandbox(access, subject)
        restrictions = self._restrictions(access, subject, placement, request)
        strictest = max(restrictions, key=lambda ruling: ruling.decision, default=None)
        ruling = self._decide(access, subject, placement, strictest, by_sandbox)
        return replace(ruling, changes_nothing=_changes_nothing(subject), placement=placement)

    def _decide(
        self,
        access: Access,
        subject: _Subject,
        placement: Placement | None,
        restriction: Ruling | None,
        by_sandbox: Ruling | None,
    ) -> Ruling:
        if restriction and restriction.decision is Decision.DENY:
            return restriction
        if not self._passes_only_rules(access, subject):
            only = Decider.of("rule", (rule.text for rule in self.only))
            return Ruling(Decision.DENY, f"This agent may use only {only.name}.", by=only)
        if self.mode == "plan" and not _changes_nothing(subject):
            return Ruling(Decision.DENY, "Plan mode is read-only.", by=Decider("mode", "plan"))
        if by_sandbox and by_sandbox.decision is Decision.DENY:
            return by_sandbox
        # A confined command cannot change a protected file, whatever the user answers.
        changed = (
            p for p in self._changed_by(subject) if placement != "inside" or not os.path.isfile(p)
        )
        if asking := restriction or (_PROTECTED if any(map(self.is_protected, changed)) else None):
            # Why the mode would ask does not matter, since this asks in every mode.
            more = by_sandbox.reason if by_sandbox and not by_sandbox.is_by_mode else ""
            return replace(asking, reason="\n".join(filter(None, (asking.reason, more))))
        if by_sandbox:
            return by_sandbox
        if (
            isinstance(access, Fetches)
            and not self.allows_private(access)
            and self._is_private(access)
        ):
            return Ruling(Decision.ASK, "This is a private address.", is_grantable=True)
        return self._by_mode_and_allow_rules(access, subject, placement)

    def _by_mode_and_allow_rules(
        self, access: Access, subject: _Subject, placement: Placement | None
    ) -> Ruling:
        """Returns the ruling on an access that nothing restricts."""
        by_mode = Decider("mode", self.mode)
        if self.mode == "auto":
            return Ruling(Decision.ALLOW, by=by_mode)
        if self._is_allowed(subject):
            rules = self._allowing_rules(subject)
            # A rule that only repeats what the mode allows has decided nothing.
            if rules and not replace(self, allow=(), sandbox=None)._is_allowed(subject):
                return allowed_by(rules)
            return Ruling(Decision.ALLOW, by=by_mode)
        is_outside = isinstance(access, Reads | Edits) and not self._is_in_workspace(access.path)
        reason = "This is outside the project." if is_outside else ""
        reason = OUTSIDE if placement == "outside" else reason
        return Ruling(Decision.ASK, reason, is_by_mode=True, by=by_mode)

    @property
    def bounds(self) -> Bounds | None:
        """The sandbox's bounds, if it is on."""
        return self.sandbox if self.sandbox and self.sandbox.settings.is_on(self.mode) else None

    def trace(self, line: str) -> Trace:
        """Returns what a command line may do. It reads the disk."""
        return trace(line, self.root, self.environment())

    def changes_nothing(self, access: Access) -> bool:
        """Returns whether the access is read-only, as plan mode requires. It reads the disk."""
        return _changes_nothing(self._subject(access))

    def named_files(self, access: Access) -> set[str]:
        """Returns the real paths that the call's own words say it writes. It reads the disk."""
        return set(map(os.path.realpath, self._changed_by(self._subject(access))))

    def decide_on_change(self, path: Path) -> Ruling:
        """Returns what the rules and the protected files say of a change that has been made."""
        protected = _PROTECTED if self.is_protected(path) else Ruling(Decision.ALLOW)
        # The sandbox can close only the paths that exist.
        denied = self.bounds and restricting(
            self.bounds.settings.deny_write, Edits(path), self.root
        )
        by_sandbox = by_rule(Decision.DENY, denied) if denied else None
        return self._restriction(Edits(path), Edits(path)) or by_sandbox or protected

    def command_allowance(self) -> CommandAllowance:
        """Returns what a command line may do by the allow rules and the mode."""
        return CommandAllowance(
            self.root,
            about(self.allow, "command"),
            self.environment(),
            allows_read=lambda path: self._is_allowed(Reads(path)),
            allows_write=lambda path: self._is_allowed(Edits(path)) and not self.is_protected(path),
        )

    def allows_private(self, fetch: Fetches) -> bool:
        """Returns whether an allow rule lets the host have a private address.

        A rule for every host does that only for web_fetch, which can do no more than read a page.
        """
        named = [rule for rule in self._host_rules() if rule.pattern not in (None, "domain:*")]
        rules = named if fetch.is_by_command else [*named, *about(self.allow, "fetch")]
        return any(rule.matches_host(fetch.host) for rule in rules)

    def hides(self, path: Path, tool: str) -> bool:
        """Returns whether a search must omit this file, because reading it asks or is denied."""
        if self._is_private_file(path):
            return True
        bounds = self.bounds
        # The user's own instructions and commands are among our data, and are read as `Read`.
        if bounds and (bounds.denies_read(path) or (tool != "Read" and bounds.is_secret(path))):
            return True
        by_pattern = restricting([*self.deny, *self.ask], Reads(path, tool), self.root)
        if by_pattern or ignoring(self.deny, path):
            return True
        # A rule against the whole tool says nothing about this file.
        return tool == "Read" and self._about_arguments.restricts_read_file(path)

    def restricts_read_file(self, path: Path) -> bool:
        """Returns whether a rule for the tool `read_file` asks about this file or denies it."""
        return any(self._tool_rulings(Reads(path)))

    @functools.cached_property
    def _about_arguments(self) -> "Policy":
        """This policy with no deny or ask rules but those that test a tool's arguments."""
        deny, ask = (
            [rule for rule in rules if isinstance(rule, ToolRule) and rule.calls.regex]
            for rules in (self.deny, self.ask)
        )
        return replace(self, deny=deny, ask=ask)

    def is_protected(self, path: Path) -> bool:
        """Returns whether editing the path always asks, as it steers the agent, a hook or Git."""
        return any(
            ".git" in map(str.lower, spelling.parts)
            # With a HEAD, any folder can be a repository, whose config `git status` would obey.
            or spelling.name.lower() == "head"
            or any(is_within(spelling, other) for other in self._protected_spellings)
            for spelling in spellings(path)
        )

    @functools.cached_property
    def _protected_spellings(self) -> set[Path]:
        protected = self.bounds.protected if self.bounds else self.protected
        return {spelling for path in protected for spelling in spellings(path)}

    def _is_private_file(self, path: Path) -> bool:
        folders = self._private_spellings
        return any(is_within(each, folder) for folder in folders for each in spellings(path))

    @functools.cached_property
    def _private_spellings(self) -> set[Path]:
        return spellings(self.private) if self.private and os.path.isdir(self.private) else set()

    def _host_rules(self) -> list[Rule]:
        domains = self.bounds.settings.allowed_domains if self.bounds else ()
        return [*about(self.allow, "fetch"), *domains]

    def _subject(self, access: Access) -> _Subject:
        return self.trace(access.command) if isinstance(access, Runs) else access

    def _by_sandbox(
        self, access: Access, subject: _Subject
    ) -> tuple[Placement | None, Ruling | None]:
        """Returns where a command would run, and the sandbox's ruling if it has one."""
        if not self.bounds:
            return None, None
        confinement = Confinement(self.bounds, self.mode)
        match access:
            case Runs() if isinstance(subject, Trace):
                return confinement.on_command(access, subject, self.command_allowance())
            case Reads(path):
                return None, confinement.on_read(path)
            case Edits(path):
                # A rule for every edit was written for the project, and not to leave the sandbox.
                named = [rule for rule in self._path_rules("edit", path) if rule.pattern]
                return None, confinement.on_edit(path, named[:1])
        return None, None

    def _restrictions(
        self,
        access: Access,
        subject: _Subject,
        placement: Placement | None,
        request: Request | None,
    ) -> Iterator[Ruling]:
        """Yields what each kind of deny and ask rule says of a call that has not run yet."""
        trace = subject if isinstance(subject, Trace) else None
        if ruling := self._restriction(access, subject, placement):
            yield ruling
        if isinstance(access, Reads | Edits) and self._is_private_file(access.path):
            yield _PRIVATE
        if rule := ignoring_call(self.deny, access, trace, self.root):
            yield by_rule(Decision.DENY, rule)
        yield from self._tool_rulings(access, request, trace)
        temporary = [self.bounds.temporary] if self.bounds else []
        folders = WorkingFolders(
            [self.root, *self.other_folders, *temporary], self.readable, self.environment
        )
        yield from folders.rulings(self.deny, access, trace)

    def _tool_rulings(
        self, access: Access, request: Request | None = None, trace: Trace | None = None
    ) -> Iterator[Ruling]:
        for each in [request] if request else usual_requests(access):
            yield from tool_rulings(self.deny, self.ask, access, each, trace, self.mode, self.root)

    def _restriction(
        self, access: Access, subject: _Subject, placement: Placement | None = None
    ) -> Ruling | None:
        """Returns what the deny rules in our own syntax say, or else the ask rules."""
        settings = self.bounds.settings if self.bounds else SandboxSettings()
        if isinstance(access, Runs) and isinstance(subject, Trace):
            is_confined = placement == "inside"
            return CommandRestrictions(
                access.command,
                subject,
                self.root,
                self.deny,
                self.ask if is_confined else [*self.ask, *settings.deny_read],
                self.environment(),
                may_list_in=self._is_in_workspace,
                is_enforced=lambda rule: is_confined and self._holds_in_sandbox(rule),
                is_hidden=lambda path: is_confined and self._is_in_workspace(path),
            ).ruling()
        deny = [*self.deny, *settings.denied_domains]
        for decision, rules in ((Decision.DENY, deny), (Decision.ASK, self.ask)):
            if rule := restricting(rules, access, self.root):
                return by_rule(decision, rule)
        return self._doubt_about_path(access)

    def _doubt_about_path(self, access: Access) -> Ruling | None:
        """Asks if a rule is for files, and it is not known which file a path leads to."""
        kind = "search" if isinstance(access, Reads) else "edit"
        rules = about([*self.deny, *self.ask], "read", kind)
        paths = [access.path] if isinstance(access, Reads | Edits) else []
        if rules and isinstance(access, Calls):
            paths = possible_files(access, self.root)
        if rules and any(may_lead_anywhere(path, self.root) for path in paths):
            reason = f"Rules such as {rules[0].named} apply, and the path cannot be checked."
            return asked_by(rules[0], reason)
        return None

    def _holds_in_sandbox(self, denying: Rule) -> bool:
        if denying.subject == "read":
            return self.bounds is not None and not self.bounds.is_partly_enforced(denying)
        # Only this mode is sure to put back what a command changed against a rule.
        return denying.subject == "edit" and self.mode == "sandbox"

    def _passes_only_rules(self, access: Access, subject: _Subject) -> bool:
        """Returns whether the access keeps to a sub-agent's `only` rules."""
        if not (rules := of_its_kind(self.only, access)):
            return True
        if isinstance(subject, Trace):
            return replace(self, allow=rules)._is_allowed(subject)
        return restricting(rules, access, self.root) is not None

    def _changed_by(self, subject: _Subject) -> Iterable[Path]:
        """Returns the files that a call is known or likely to write."""
        if isinstance(subject, Calls) and not subject.is_read_only:
            return possible_files(subject, self.root)
        if isinstance(subject, Trace):
            return [write.path for write in subject.writes]
        return [subject.path] if isinstance(subject, Edits) else []

    def _is_allowed(self, access: _Subject) -> bool:
        """Returns whether an allow rule or the mode lets the access run unasked."""
        match access:
            case Reads(path) if self._is_private_file(path):
                return False
            case Reads(path):
                is_readable = any(is_within(Path(os.path.realpath(path)), f) for f in self.readable)
                by_mode = is_readable or self._is_in_workspace(path)
                return by_mode or bool(self._allowing_rules(access))
            case Edits(path):
                by_mode = self.mode in ("edit", "sandbox") and self._is_in_workspace(path)
                return by_mode or bool(self._allowing_rules(access))
            case Fetches() | Calls():
                return bool(self._allowing_rules(access))
            case Delegates() | OwnState():
                return True
            case Trace():
                return self.command_allowance().allows(access)

    def _allowing_rules(self, access: _Subject) -> list[Rule]:
        """Returns the first allow rule that matches the access, or each part of a command line."""
        match access:
            case Reads(path):
                return self._path_rules("read", path)[:1]
            case Edits(path):
                return self._path_rules("edit", path)[:1]
            case Fetches():
                return [rule for rule in self._host_rules() if rule.matches_host(access.host)][:1]
            case Calls():
                return [r for r in about(self.allow, "mcp") if r.matches_call(access.name)][:1]
            case Trace() if self.allow:
                read = (path for each in access.invocations for path in each.effect.reads)
                files = [Reads(path) for path in read if not self._is_in_workspace(path)]
                files += [(Edits if r.is_write else Reads)(r.path) for r in access.redirections]
                for_files = (rule for file in files for rule in self._allowing_rules(file))
                return self.command_allowance().rules_for(access) or list(for_files)
        return []

    def _path_rules(self, subject: AccessKind, path: Path) -> list[Rule]:
        real = Path(os.path.realpath(path))
        return [rule for rule in about(self.allow, subject) if rule.matches_path(real, self.root)]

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


def _changes_nothing(subject: _Subject) -> bool:
    if isinstance(subject, Trace | Calls):
        return subject.is_read_only
    return not isinstance(subject, Edits)
