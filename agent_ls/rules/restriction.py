"""Finds the rules that match any part of an access.

A partial match is enough to deny or to ask, but never to allow.
"""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from agent_ls.rules import operands
from agent_ls.rules.access import Access, Calls, Delegates, Edits, Fetches, Reads, Runs, UsesSkill
from agent_ls.rules.rule import AccessKind, Rule
from agent_ls.rules.shell import CommandLine, parse
from agent_ls.rules.wrappers import unwrap
from agent_ls.util.system import shell


def restricting(rules: Sequence[Rule], access: Access, root: Path) -> Rule | None:
    """Returns the first rule that matches any part of the access.

    A `Read` rule also holds for edits, commands and MCP calls that name the file.
    """
    if not rules:
        return None
    match access:
        case Reads(path, tool):
            searching = [rule for rule in about(rules, "search") if rule.tool == tool]
            return _rule_for_paths(about(rules, "read") + searching, [path], root)
        case Edits(path):
            # An edit shows the file: in its diff, and in what a failed match says.
            return _rule_for_paths(about(rules, "edit", "read"), [path], root)
        case Delegates(name) | UsesSkill(name):
            named = about(rules, "agent" if isinstance(access, Delegates) else "skill")
            return next((rule for rule in named if rule.matches_name(name)), None)
        case Calls():
            named = (rule for rule in about(rules, "mcp") if rule.matches_call(access.name))
            on_files = about(rules, "read") + ([] if access.is_read_only else about(rules, "edit"))
            return next(named, None) or _rule_for_paths(on_files, files_named(access, root), root)
        case Runs(line):
            return _rule_for_script(rules, unwrap(parse(line)), root)
        case Fetches(host):
            return next((rule for rule in about(rules, "fetch") if rule.matches_host(host)), None)
    return None


def is_about(rule: Rule, access: Access, root: Path) -> bool:
    """Returns whether a hook's `if` rule matches the access.

    Only a rule for that kind of access counts. A command that cannot be checked matches any command
    rule.
    """
    if not of_its_kind([rule], access):
        return False
    return may_hide_a_command(access) or restricting([rule], access, root) is not None


def of_its_kind(rules: Sequence[Rule], access: Access) -> list[Rule]:
    """Returns the rules that are for this kind of access, whatever their patterns."""
    subjects = {
        Reads: ("read", "search"),
        Edits: ("edit",),
        Runs: ("command",),
        Delegates: ("agent",),
        Fetches: ("fetch",),
        Calls: ("mcp",),
        UsesSkill: ("skill",),
    }
    return [rule for rule in rules if rule.subject in subjects.get(type(access), ())]


def files_named(call: Calls, root: Path) -> Iterator[Path]:
    """Yields the files that an MCP call's arguments seem to name.

    This is a guess: an argument counts if it names a file that exists, or a new one in a folder
    that exists.
    """
    starts = [
        root,
        *filter(os.path.isdir, (root / call.folders[0] / name for name in call.folders)),
    ]
    words = (word for word in call.words if 0 < len(word) < 4096 and "\n" not in word)
    for word, start in itertools.product(words, dict.fromkeys(starts)):
        path = start / os.path.expanduser(word.removeprefix("file://"))
        if os.path.lexists(path) or (re.search(r"[./\\]", word) and os.path.isdir(path.parent)):
            yield path


def may_hide_a_command(access: Access) -> bool:
    """Returns whether the access is a command line that may run something that we cannot see."""
    if not isinstance(access, Runs):
        return False
    return not (shell().is_posix and unwrap(parse(access.command)).is_parsed)


def about(rules: Iterable[Rule], *subjects: AccessKind) -> list[Rule]:
    """Returns the rules that have one of these subjects."""
    return [rule for rule in rules if rule.subject in subjects]


def spellings(path: Path) -> set[Path]:
    """Returns the path as written and as resolved, so a rule holds for a link and its target."""
    return {Path(os.path.normpath(path)), Path(os.path.realpath(path))}


def _rule_for_script(rules: Sequence[Rule], script: CommandLine, root: Path) -> Rule | None:
    for rule in about(rules, "command"):
        if rule.pattern is None or any(
            rule.matches_command(c, loosely=True) for c in script.commands
        ):
            return rule
    named = filter(os.path.lexists, operands.paths(operands.arguments(script), script, root))
    written = operands.paths(script.writes, script, root)
    return _rule_for_paths(about(rules, "read"), named, root) or _rule_for_paths(
        about(rules, "edit", "read"), written, root
    )


def _rule_for_paths(rules: Sequence[Rule], paths: Iterable[Path], root: Path) -> Rule | None:
    """Returns the first rule that matches one of the paths."""
    if not rules:
        return None
    for path in paths:
        for spelling in spellings(path):
            for rule in rules:
                if rule.matches_path(spelling, root, anywhere=True):
                    return rule
    return None
