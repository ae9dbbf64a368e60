"""Checks whether the allow rules and the mode let all of a command line run unasked."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.command_restrictions import cannot_be_checked, files_of
from agent_ls.rules.programs.effect import UnknownFiles
from agent_ls.rules.restriction import spellings
from agent_ls.rules.rule import Rule
from agent_ls.rules.shell.state import Environment
from agent_ls.rules.shell.trace import Invocation, Redirection, Trace
from agent_ls.rules.shell.wrappers import without_timers
from agent_ls.util.system import is_within

# Any other variable of the environment may hold a secret, so printing it asks.
_PUBLIC_VARIABLES = {
    *("HOME", "PWD", "OLDPWD", "PATH", "USER", "SHELL", "LANG", "TMPDIR", "TERM", "CI"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "NODE_ENV", "GOPATH", "JAVA_HOME"),
}


@dataclass(frozen=True)
class CommandAllowance:
    """What a command line may do without a question. Its methods read the disk."""

    root: Path
    # The allow rules for commands.
    rules: Sequence[Rule]
    env: Environment
    allows_read: Callable[[Path], bool]
    allows_write: Callable[[Path], bool]

    def allows(self, trace: Trace) -> bool:
        """Returns whether all of a line's commands, and its reads and writes, are allowed."""
        if any(rule.pattern is None for rule in self.rules):
            return trace.is_complete
        ruled = " ".join(w.text for i in trace.invocations if self._rule_for(i) for w in i.written)
        shown = trace.variables - _PUBLIC_VARIABLES - set(re.findall(r"\$\{?(\w+)", ruled))
        return (
            trace.is_complete
            and not (trace.alters_shell or shown)
            and all(map(self._allows_redirection, trace.redirections))
            and not any(self.needing_a_rule(trace))
        )

    def allows_by_rule(self, trace: Trace) -> bool:
        """Returns whether the line is allowed, and not just because it only reads."""
        return any(map(self._rule_for, trace.invocations)) and self.allows(trace)

    def rules_for(self, trace: Trace) -> list[Rule]:
        """Returns the first rule that matches each of the line's commands, where one does."""
        found = [*map(self._rule_for, trace.invocations)]
        return [rule for rule in found if rule] or [r for r in self.rules if r.pattern is None][:1]

    def needing_a_rule(self, trace: Trace) -> Iterator[Invocation]:
        """Yields the line's commands that neither a rule nor the mode lets run unasked."""
        for invocation in (i for i in trace.invocations if not i.is_nested):
            if not (self._rule_for(invocation) or self._only_reads_what_it_may(invocation)):
                yield invocation

    def _rule_for(self, invocation: Invocation) -> Rule | None:
        if not (invocation.folder and self._may_read(invocation.folder)):
            return None
        matching = (
            rule
            for rule in self.rules
            # In another folder, `rm -r src` is another command.
            if invocation.folder == self.root or "*" in (rule.pattern or "*")
            for command in (invocation.written, without_timers(invocation.written))
            if rule.matches_command(command)
        )
        return next(matching, None)

    def _only_reads_what_it_may(self, invocation: Invocation) -> bool:
        effect = invocation.effect
        paths = [*effect.looks_at, *effect.reads]
        if not effect.is_read_only or (paths and not invocation.folder):
            return False
        try:
            return all(map(self._may_read, paths)) and all(
                # Most are plainly inside, and resolving each would be slow.
                is_within(Path(found), self.root) or self._may_read(Path(found))
                for search in effect.searches
                if search.follows_links
                for found in files_of(search, invocation, self.root, self.env)
            )
        except UnknownFiles:
            return False

    def _allows_redirection(self, redirection: Redirection) -> bool:
        path = redirection.path
        # Bash takes /dev/tcp/HOST/PORT for a connection.
        if not redirection.is_known or re.match(r"/dev/(tcp|udp)/", path.as_posix()):
            return False
        if not redirection.is_write:
            return self._may_read(path)
        # A later glob would give a file such as `-o` to a program as an option.
        return self.allows_write(path) and not path.name.startswith("-")

    def _may_read(self, path: Path) -> bool:
        if cannot_be_checked(path, self.root):
            return False
        # Most arguments that name no file are patterns or options, and reading one shows nothing.
        exists = any(map(os.path.lexists, spellings(path)))
        return not exists or self.allows_read(path)
