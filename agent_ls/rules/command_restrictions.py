"""Checks all that a command line may do against the deny and ask rules."""

import itertools
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.rules.access import Decision, Ruling
from agent_ls.rules.programs.effect import Search, UnknownFiles
from agent_ls.rules.restriction import about, may_lead_anywhere, spellings
from agent_ls.rules.rule import AccessKind, Rule
from agent_ls.rules.rulings import asked_by, by_rule
from agent_ls.rules.shell.command_line import CommandLine, parse
from agent_ls.rules.shell.state import Environment
from agent_ls.rules.shell.trace import Invocation, Trace
from agent_ls.rules.shell.wrappers import might_run, program, unwrap
from agent_ls.util.paths import show

MAX_CHECK_SECONDS = 20
# These lead to another place for the command's process than for ours.
_OF_THE_PROCESS = re.compile(r"/+(proc/(self|thread-self|\d+)/(cwd|root|fd|task)|dev/fd)\b")


@dataclass(frozen=True)
class CommandRestrictions:
    """The deny and ask rules, as they apply to one command line. Doubt about a rule asks."""

    line: str
    trace: Trace
    root: Path
    deny: Sequence[Rule]
    ask: Sequence[Rule]
    env: Environment
    # Whether Git or rg may be started in a folder, to ask it which files it would read.
    may_list_in: Callable[[Path], bool]
    # Whether a deny rule holds while the command runs, so that doubt about it need not ask.
    is_enforced: Callable[[Rule], bool] = lambda _: False
    # Whether the sandbox hides this file, given that a deny rule covers it.
    is_hidden: Callable[[Path], bool] = lambda _: False

    def ruling(self) -> Ruling | None:
        """Returns the first denial, or else the first reason to ask. It may walk whole folders."""
        first_ask = None
        for found in self._rulings():
            if found.decision is Decision.DENY:
                return found
            first_ask = first_ask or found
        return first_ask

    def _rulings(self) -> Iterator[Ruling]:
        yield from self._on_commands()
        for redirection in self.trace.redirections:
            kinds = ("edit", "read") if redirection.is_write else ("read",)
            yield from self._on_paths([redirection.path], *kinds)
            if not redirection.is_known or cannot_be_checked(redirection.path, self.root):
                yield from self._doubt(kinds[0])
        if self._rules("read"):
            deadline = time.monotonic() + MAX_CHECK_SECONDS
            for invocation in self.trace.invocations:
                if time.monotonic() > deadline:
                    yield from self._doubt("read")
                    break
                yield from self._on_reads(invocation)
        if not self.trace.is_complete:
            yield from self._doubt("command")
        if self.trace.opens_unknown_files or not self.trace.is_complete:
            yield from self._doubt("read")
            yield from self._doubt("edit")

    def _on_commands(self) -> Iterator[Ruling]:
        if not (rules := self._rules("command")):
            return
        invocations = self.trace.invocations
        # A rule such as `Bash(rm -rf ~)` is about the words as they are written.
        written = [*unwrap(parse(self.line)).commands, *(i.written for i in invocations)]
        run = unwrap(CommandLine([invocation.expanded for invocation in invocations]))
        for decision, rule in rules:
            commands = (*written, *run.commands)
            if rule.pattern is None or any(rule.matches_command(c, loosely=True) for c in commands):
                yield by_rule(decision, rule)
        if not run.is_parsed or any(r.may_match(c) for _, r in rules for c in run.commands):
            yield from self._doubt("command")

    def _on_reads(self, invocation: Invocation) -> Iterator[Ruling]:
        effect = invocation.effect
        named = [*effect.reads, *effect.mentions]
        # Most arguments that name no file are patterns or options.
        will_exist = effect.reads if invocation.earlier_changes else ()
        yield from self._on_paths([*will_exist, *filter(names_a_file, named)], "read")
        is_lost = invocation.folder is None and bool(named or effect.searches)
        if effect.may_read_more or is_lost or any(cannot_be_checked(p, self.root) for p in named):
            yield from self._doubt("read")
        for search in effect.searches if invocation.folder else ():
            try:
                yield from self._on_search(search, invocation)
            except UnknownFiles:
                yield from self._doubt("read")

    def _on_search(self, search: Search, invocation: Invocation) -> Iterator[Ruling]:
        if search.runs_in and not self.may_list_in(search.runs_in):
            raise UnknownFiles
        tests = [(d, r, r.path_test(self.root, anywhere=True)) for d, r in self._rules("read")]
        # Git shows a file from its history, where nothing is hidden.
        is_of_history = "git" in map(program, might_run(invocation.expanded))
        for path in files_of(search, invocation, self.root, self.env):
            for decision, rule, matches in tests:
                if matches(path):
                    if (
                        decision is Decision.DENY
                        and not is_of_history
                        and self.is_hidden(Path(path))
                    ):
                        break
                    found = f"This command could read {show(self.root, Path(path))}."
                    advice = " Leave that file out." if decision is Decision.DENY else ""
                    ruling = by_rule(decision, rule)
                    yield replace(ruling, reason=f"{found} {ruling.reason}{advice}")

    def _on_paths(self, paths: Iterable[Path], *kinds: AccessKind) -> Iterator[Ruling]:
        if rules := self._rules(*kinds):
            for spelling in (s for path in paths for s in spellings(path)):
                for decision, rule in rules:
                    if rule.matches_path(spelling, self.root, anywhere=True):
                        yield by_rule(decision, rule)

    def _doubt(self, kind: AccessKind) -> Iterator[Ruling]:
        what = {"command": "what it runs", "read": "what it reads", "edit": "what it writes"}[kind]
        doubted = about([*itertools.filterfalse(self.is_enforced, self.deny), *self.ask], kind)
        for rule in doubted[:1]:
            reason = f"Rules such as {rule.named} apply, and {what} cannot be checked."
            yield asked_by(rule, reason)

    def _rules(self, *kinds: AccessKind) -> list[tuple[Decision, Rule]]:
        lists = ((Decision.DENY, self.deny), (Decision.ASK, self.ask))
        return [(decision, rule) for decision, rules in lists for rule in about(rules, *kinds)]


def files_of(search: Search, invocation: Invocation, root: Path, env: Environment) -> Iterator[str]:
    """Yields the files that one search of a command reads. Raises UnknownFiles."""
    # A start hook's script may change PATH, but will hardly bring another Git.
    known = {name: os.environ.get(name, "") if v is None else v for name, v in env.items()}
    return search.files(root, known, invocation.earlier_changes)


def cannot_be_checked(path: Path, root: Path) -> bool:
    """Returns whether a command that opens the path may get another file than we see there."""
    texts = (str(path), os.path.normpath(path))
    return any(map(_OF_THE_PROCESS.match, texts)) or may_lead_anywhere(path, root)


def names_a_file(path: Path) -> bool:
    """Returns whether a command's argument leads to a file or a folder."""
    # `new/../.env` names nothing yet, but names `.env` once the command has made `new`.
    return os.path.lexists(path) or (
        ".." in path.parts and any(map(os.path.lexists, spellings(path)))
    )
