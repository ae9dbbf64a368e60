"""The deny rules that keep reads, or writes, inside the working folders."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.access import Access, Decision, Edits, Ruling
from agent_ls.rules.command_restrictions import cannot_be_checked, files_of, names_a_file
from agent_ls.rules.programs.effect import UnknownFiles, paths_in
from agent_ls.rules.programs.plain import SHOW_NOTHING
from agent_ls.rules.restriction import file_shown_by
from agent_ls.rules.rule import Rule
from agent_ls.rules.rulings import asked_by, by_rule
from agent_ls.rules.shell.command_line import SimpleCommand
from agent_ls.rules.shell.state import Environment
from agent_ls.rules.shell.trace import Invocation, Trace
from agent_ls.rules.shell.wrappers import might_run, program
from agent_ls.util.system import is_within

_INTERPRETERS = re.compile(r"python[\d.]*|node|bun|deno|perl|ruby|php|lua")
_INLINE_CODE = re.compile(r"-[A-Za-z]*[ceEr]|-p|--eval|--print|eval|-")
# These read the files that they are given, although they are not read-only.
_COPIERS = {"cp", "mv", "sed", "awk"}
_DEVICES = {Path("/dev", name) for name in ("zero", "random", "urandom", "tty")}


@dataclass(frozen=True, kw_only=True)
class FolderLimit(Rule):
    """Denies the reads, or the writes, outside the working folders."""

    is_for_writes: bool


@dataclass(frozen=True)
class WorkingFolders:
    """Judges calls by the `FolderLimit` rules. Its methods read the disk."""

    # The first is the project's root.
    folders: Sequence[Path]
    # Further folders that may be read: the long output of commands, and skills.
    readable: Sequence[Path]
    environment: Callable[[], Environment]

    def rulings(
        self, rules: Sequence[Rule], access: Access, trace: Trace | None
    ) -> Iterator[Ruling]:
        """Yields a denial if the call leaves the folders, or an ask if it might."""
        for rule in (rule for rule in rules if isinstance(rule, FolderLimit)):
            judge = self._on_writes if rule.is_for_writes else self._on_reads
            decision = max(judge(access, trace), default=None)
            if decision is Decision.DENY:
                yield by_rule(decision, rule)
            elif decision:
                doubt = "applies, and this command may go outside the working folders"
                yield asked_by(rule, f"The rule {rule.text} in {rule.source} {doubt}.")

    def _on_writes(self, access: Access, trace: Trace | None) -> Iterator[Decision]:
        if isinstance(access, Edits) and self._is_outside(access.path):
            yield Decision.DENY
        for write in trace.writes if trace else ():
            if not write.is_known:
                yield Decision.ASK
            elif self._is_outside(write.path):
                yield Decision.DENY

    def _on_reads(self, access: Access, trace: Trace | None) -> Iterator[Decision]:
        if (shown := file_shown_by(access)) and self._is_closed(shown):
            yield Decision.DENY
        if not trace:
            return
        if trace.opens_unknown_files or not trace.is_complete:
            yield Decision.ASK
        for redirection in (each for each in trace.redirections if not each.is_write):
            if not redirection.is_known:
                yield Decision.ASK
            elif self._is_closed(redirection.path):
                yield Decision.DENY
        for invocation in trace.invocations:
            yield from self._on_command(invocation)

    def _on_command(self, invocation: Invocation) -> Iterator[Decision]:
        effect, folder = invocation.effect, invocation.folder
        commands = list(might_run(invocation.expanded)) if invocation.expanded else []
        name = program(commands[0]) if commands else ""
        if not folder or self._is_closed(folder):
            yield Decision.ASK
        if not folder:
            return
        opened = [*effect.reads, *effect.looks_at]
        if name in _COPIERS and not effect.is_read_only:
            words = [word.text for word in invocation.expanded[1:]]
            opened += paths_in(folder, words[:-1] if name in ("cp", "mv") else words)
        if any(self._is_closed(path) for path in opened if names_a_file(path)):
            yield Decision.DENY
        mentioned = () if name in (*SHOW_NOTHING, "cp", "mv") else effect.mentions
        if (
            effect.may_read_more
            or any(self._is_closed(path) for path in mentioned if names_a_file(path))
            or any(_runs_inline_code(command, invocation.is_fed) for command in commands)
            or self._follows_a_link_out(invocation)
        ):
            yield Decision.ASK

    def _follows_a_link_out(self, invocation: Invocation) -> bool:
        searches = (search for search in invocation.effect.searches if search.follows_links)
        root = self.folders[0]
        found = (p for s in searches for p in files_of(s, invocation, root, self.environment()))
        try:
            return any(self._is_closed(Path(path)) for path in found)
        except UnknownFiles:
            return True

    def _is_closed(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return self._is_outside(path) and not any(is_within(real, f) for f in self.readable)

    def _is_outside(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        is_inside = real in _DEVICES or any(is_within(real, folder) for folder in self.folders)
        return not is_inside or cannot_be_checked(path, self.folders[0])


def _runs_inline_code(command: SimpleCommand, is_fed: bool) -> bool:
    """Returns whether an interpreter gets its code from the line, as in `python -c`."""
    if not _INTERPRETERS.fullmatch(program(command)):
        return False
    for word in command[1:]:
        if _INLINE_CODE.fullmatch(word.text):
            return True
        if not word.text.startswith("-"):
            return False
    return is_fed
