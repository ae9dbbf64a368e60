"""The lines of other agents' ignore files, such as `.geminiignore`, as deny rules.

They are weaker than `Read` rules, since such files often list `node_modules` and build output: they
hold for the file tools and for a command that plainly prints the file. They never make a call ask,
and the sandbox does not hide what they cover.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.access import Access, Runs
from agent_ls.rules.gitignore import Gitignore, patterns_in
from agent_ls.rules.restriction import file_shown_by, spellings
from agent_ls.rules.rule import Rule
from agent_ls.rules.shell.redirections import plain_writes
from agent_ls.rules.shell.trace import Trace

_INSTRUCTION_FILES = {"AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"}
_AGENT_FOLDERS = {".agent-ls", ".agents", ".claude", ".codex", ".cursor", ".gemini", ".github"}
# A line's first command, if it is plain and ends before any other starts.
_FIRST_COMMAND = r"(?:>&|&>|[^;&|\n`(){}<#])*(?=;|&&|\|\||\n)"


@dataclass(frozen=True, kw_only=True)
class IgnoreRule(Rule):
    """One line of an ignore file, which is its `pattern`."""

    # The whole file, since a later line can undo this one.
    file: Gitignore
    folder: Path


def ignore_rules(path: Path, text: str, folder: Path) -> list[Rule]:
    """Returns a rule for each line of an ignore file, whose patterns start at the folder."""
    file = Gitignore(patterns_in(text))
    # A project can name any file as an ignore file, or link to one, and a ruling quotes its rule.
    may_quote = os.path.realpath(path).endswith(("ignore", "exclude"))
    return [
        IgnoreRule(
            f'"{line}"' if may_quote else "for this path",
            "",
            line,
            source=path,
            file=file,
            folder=folder,
        )
        for line in dict.fromkeys(file.lines)
        if not line.startswith("!")
    ]


def ignoring(rules: Sequence[Rule], path: Path) -> Rule | None:
    """Returns the ignore file's line that covers the path, or what it is a link to."""
    lines = [rule for rule in rules if isinstance(rule, IgnoreRule)]
    for one in {rule.source: rule for rule in lines}.values():
        for spelling in spellings(path):
            line = one.file.covering_line(spelling, one.folder)
            if line and not _is_for_agents(spelling, one.folder):
                return next((r for r in lines if (r.source, r.pattern) == (one.source, line)), one)
    return None


def ignoring_call(
    rules: Sequence[Rule], access: Access, trace: Trace | None, root: Path
) -> Rule | None:
    """Returns the ignore file's line that covers a file which the call would show."""
    if not any(isinstance(rule, IgnoreRule) for rule in rules):
        return None
    shown = _shown(access, trace, root)
    return next(filter(None, (ignoring(rules, path) for path in shown)), None)


def _shown(access: Access, trace: Trace | None, root: Path) -> Iterator[Path]:
    if shown := file_shown_by(access):
        yield shown
    if trace and isinstance(access, Runs):
        own = _emptied_first(access.command, trace, root)
        read = [path for invocation in trace.invocations for path in invocation.effect.reads]
        read += [each.path for each in trace.redirections if not each.is_write]
        yield from (path for path in read if path not in own and os.path.lexists(path))


def _emptied_first(line: str, trace: Trace, root: Path) -> set[Path]:
    """Returns the files that lose their text before anything reads them.

    `make > build.log; tail build.log` shows only its own output. A later `>` may come too late, or
    not run at all.
    """
    first = re.match(_FIRST_COMMAND, line)
    if not first or ">>" in first[0]:
        return set()
    written = {write.path for write in plain_writes(first[0], root, {})}
    return written & {write.path for write in trace.writes if write.is_known}


def _is_for_agents(path: Path, folder: Path) -> bool:
    """Returns whether it holds instructions, which an ignore file lists only to save tokens."""
    is_in_their_folder = not _AGENT_FOLDERS.isdisjoint(path.parts[len(folder.parts) :])
    return path.name in _INSTRUCTION_FILES or (
        is_in_their_folder and path.suffix in (".md", ".mdc")
    )
