"""Whether a rule touches any part of an access. That is enough to deny or ask, never to allow."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from agent_ls.rules import operands
from agent_ls.rules.access import Access, Delegates, Edits, Fetches, Reads, Runs
from agent_ls.rules.rule import Rule, Subject
from agent_ls.rules.shell import Script, parse
from agent_ls.rules.wrappers import unwrap
from agent_ls.system import shell


def restricting(rules: Sequence[Rule], access: Access, root: Path) -> Rule | None:
    """The first rule that does. A `Read` rule also holds for edits and commands."""
    if not rules:
        return None
    match access:
        case Reads(path, tool):
            searching = [rule for rule in about(rules, "search") if rule.tool == tool]
            return _covering(about(rules, "read") + searching, [path], root)
        case Edits(path):
            # An edit shows the file: in its diff, and in what a failed match says.
            return _covering(about(rules, "edit", "read"), [path], root)
        case Delegates(name):
            return next((rule for rule in about(rules, "agent") if rule.matches_agent(name)), None)
        case Runs(line):
            return _restricting_script(rules, unwrap(parse(line)), root)
        case Fetches(host):
            return next((rule for rule in about(rules, "fetch") if rule.matches_host(host)), None)
    return None


def is_about(rule: Rule, access: Access, root: Path) -> bool:
    """For a hook's `if`: only the rule's own tool counts, and so does a command in doubt."""
    subjects = {
        Reads: ("read", "search"),
        Edits: ("edit",),
        Runs: ("command",),
        Delegates: ("agent",),
        Fetches: ("fetch",),
    }
    if rule.subject not in subjects.get(type(access), ()):
        return False
    return may_hide_a_command(access) or restricting([rule], access, root) is not None


def may_hide_a_command(access: Access) -> bool:
    if not isinstance(access, Runs):
        return False
    return not (shell().is_posix and unwrap(parse(access.command)).is_parsed)


def about(rules: Iterable[Rule], *subjects: Subject) -> list[Rule]:
    return [rule for rule in rules if rule.subject in subjects]


def spellings(path: Path) -> set[Path]:
    """As written and as resolved, so that a rule holds for a link and for its target."""
    return {Path(os.path.normpath(path)), Path(os.path.realpath(path))}


def _restricting_script(rules: Sequence[Rule], script: Script, root: Path) -> Rule | None:
    for rule in about(rules, "command"):
        if rule.pattern is None or any(
            rule.matches_command(c, loosely=True) for c in script.commands
        ):
            return rule
    named = filter(os.path.lexists, operands.paths(operands.arguments(script), script, root))
    written = operands.paths(script.writes, script, root)
    return _covering(about(rules, "read"), named, root) or _covering(
        about(rules, "edit", "read"), written, root
    )


def _covering(rules: Sequence[Rule], paths: Iterable[Path], root: Path) -> Rule | None:
    for path in paths if rules else ():
        for spelling in spellings(path):
            for rule in rules:
                if rule.matches_path(spelling, root, anywhere=True):
                    return rule
    return None
