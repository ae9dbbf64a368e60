"""Finds the rules that match any part of an access.

A partial match is enough to deny or to ask, but never to allow.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from agent_ls.rules.access import Access, Calls, Delegates, Edits, Fetches, Reads, Runs, UsesSkill
from agent_ls.rules.call_files import likely_files, possible_files
from agent_ls.rules.rule import AccessKind, Rule
from agent_ls.rules.shell.command_line import SimpleCommand, parse
from agent_ls.rules.shell.wrappers import unwrap
from agent_ls.util import windows_paths
from agent_ls.util.system import IS_MACOS, IS_WINDOWS, is_within, shell


def restricting(rules: Sequence[Rule], access: Access, root: Path) -> Rule | None:
    """Returns the first rule that matches any part of the access.

    A `Read` rule also holds for edits and MCP calls that name the file. Of a command line, this
    sees only the commands as they are written, and `CommandRestrictions` sees the rest.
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
        case Delegates(name, aliases):
            return _rule_for_names(about(rules, "agent"), [name, *aliases])
        case UsesSkill(name, aliases):
            # A plugin's skill is called `PLUGIN:NAME`, and a rule may leave out the plugin.
            names = [n for each in (name, *aliases) for n in (each, each.rpartition(":")[2])]
            return _rule_for_names(about(rules, "skill"), names)
        case Calls():
            named = (rule for rule in about(rules, "mcp") if rule.matches_call(access.name))
            on_files = about(rules, "read") + ([] if access.is_read_only else about(rules, "edit"))
            # A rule for every file would match any word at all.
            patterned = [rule for rule in on_files if rule.pattern not in (None, "**", "./**")]
            return (
                next(named, None)
                or _rule_for_paths(on_files, likely_files(access, root), root)
                or _rule_for_paths(patterned, possible_files(access, root), root)
            )
        case Runs(line):
            return _rule_for_commands(about(rules, "command"), unwrap(parse(line)).commands)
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
    if isinstance(access, Runs):
        script = unwrap(parse(access.command))
        if not (shell().is_posix and script.is_parsed) or any(map(rule.may_match, script.commands)):
            return True
    return restricting([rule], access, root) is not None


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


def about(rules: Iterable[Rule], *subjects: AccessKind) -> list[Rule]:
    """Returns the rules that have one of these subjects."""
    return [rule for rule in rules if rule.subject in subjects]


def file_shown_by(access: Access) -> Path | None:
    """Returns the path that a file tool would show. An edit shows the file, unless it is new."""
    if isinstance(access, Edits):
        return access.path if os.path.lexists(access.path) else None
    return access.path if isinstance(access, Reads) else None


def spellings(path: Path) -> set[Path]:
    """Returns the path as written and as resolved, so a rule holds for a link and its target."""
    paths = {path, windows_paths.without_streams(path)} if IS_WINDOWS else {path}
    return {Path(spell(each)) for each in paths for spell in (os.path.normpath, os.path.realpath)}


def may_lead_anywhere(path: Path, root: Path) -> bool:
    """Returns whether the path may lead to a file that none of its spellings names."""
    if IS_WINDOWS:
        return windows_paths.is_device_or_share(path) and not is_within(path, Path(root.anchor))
    # This folder has every file under its number.
    return IS_MACOS and any(is_within(spelling, Path("/.vol")) for spelling in spellings(path))


def _rule_for_names(rules: Sequence[Rule], names: Sequence[str]) -> Rule | None:
    return next((rule for rule in rules if any(map(rule.matches_name, names))), None)


def _rule_for_commands(rules: Sequence[Rule], commands: Sequence[SimpleCommand]) -> Rule | None:
    for rule in rules:
        if rule.pattern is None or any(rule.matches_command(c, loosely=True) for c in commands):
            return rule
    return None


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
