"""Says what a search did not look at, and how to get at it."""

import functools
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agent_ls.rules.ignore_rule import IgnoreRule
from agent_ls.rules.policy import Policy
from agent_ls.rules.restriction import about
from agent_ls.tools.base import Output, ToolError
from agent_ls.tools.facts import Matches
from agent_ls.util.rust_regex import printable
from agent_ls.util.system import is_within
from agent_ls.workspace.search.query import Query, Record
from agent_ls.workspace.workspace import Workspace

# The same whether or not there is such a file, or a model could probe a secret with patterns.
BY_RULES = "any files that the user's rules hide"
# For each kind of omission: how many to name without any result and with some, and the words.
_OMISSIONS = {
    "ignored": (5, 2, "ignored {} (use no_ignore)"),
    "link": (3, 1, "linked {} (use dir_path)"),
    "binary": (2, 1, "binary {} (use dir_path)"),
    "unreadable": (3, 3, "unreadable {}"),
    "long": (3, 3, "{} for a line over 50 MB (use a command)"),
}
# Nobody expects a search to look into these, and most projects have some.
_MEDIA = re.compile(r"(?i)\.(png|jpe?g|gif|webp|avif|ico|mp[34]|webm|wav|woff2?|[ot]tf|eot)\Z")


class LeftOut:
    """Collects what one search passed over. It never names a file that a rule hides."""

    def __init__(self, workspace: Workspace, policy: Policy, tool: str) -> None:
        self._workspace, self._policy, self._tool = workspace, policy, tool
        self.hides = functools.partial(policy.hides, tool=tool)
        # Why the search did not finish.
        self.stopped = ""
        self._records: dict[str, list[tuple[Path, Record]]] = defaultdict(list)
        self._queries: list[Query] = []
        self._has_rules = False

    def begin(self, folder: Path, query: Query) -> None:
        self._queries.append(query)
        if query.file:
            self._has_rules |= self.hides(folder / query.file)
        else:
            self._has_rules |= may_hide_in(folder, self._policy, self._tool)

    def add(self, folder: Path, record: Record) -> None:
        if not (record.kind == "binary" and _MEDIA.search(record.name)):
            self._records[record.kind].append((folder, record))

    def added_to(self, output: Output) -> Output:
        """Returns the output with its notes. Raises ToolError for a pattern that is of no use."""
        is_empty = isinstance(output.facts, Matches) and not output.facts.names
        notes = [*self._about_pattern(is_empty), *self._about_files(is_empty)]
        facts = output.facts
        if self.stopped and isinstance(facts, Matches):
            facts = replace(facts, is_truncated=True)
        text = "\n".join([output.text, *(f"[{note}]" for note in notes)])
        return replace(output, text=text, facts=facts)

    def _about_pattern(self, is_empty: bool) -> Iterator[str]:
        pattern = self._queries[0].pattern
        if literal := self._records["literal"]:
            problem = literal[0][1].detail
            if is_empty:
                raise ToolError(
                    f"regex parse error: {problem}. Nor was the pattern found as plain text. "
                    "Use ripgrep's syntax."
                )
            yield f"Searched as plain text, since it is not a regex: {problem}."
        if not is_empty:
            return
        # With rules, that would tell whether a hidden file has such a name.
        has_no_files = len(self._records["no_files"]) == len(self._queries) and not self._has_rules
        unescaped = (pattern or "").replace("\\\\", "")
        if pattern and has_no_files:
            yield "No file that was searched matches include_pattern."
        elif "\n" in unescaped or "\\n" in unescaped.replace("^\\n", ""):
            yield "A match cannot span lines. Search for one line, with context."
        elif "\\r" in unescaped:
            yield "A line is matched without its ending. Find CRLF with a command."
        elif "\\|" in unescaped:
            yield "\\| is a literal bar. Write | between alternatives."
        if has_no_files and (folders := self._names("folder", 10)):
            yield f"The glob matches only folders: {folders}"

    def _about_files(self, is_empty: bool) -> Iterator[str]:
        parts = [
            words.format(names)
            for kind, (most, fewer, words) in _OMISSIONS.items()
            if (names := self._names(kind, most if is_empty else fewer))
        ]
        if parts := [*parts, *([BY_RULES] if self._has_rules else [])]:
            yield f"Left out: {'; '.join(parts)}."
        if self.stopped:
            yield f"The search was stopped {self.stopped}. Narrow dir_path or the pattern."

    def _names(self, kind: str, count: int) -> str:
        """Returns the first few names of that kind, with those that most likely matter first."""
        has_glob = any(query.glob for query in self._queries)

        def rank(item: tuple[Path, Record]) -> tuple[bool, bool, int]:
            name = item[1].name
            is_minor = "cache" in name or (name.startswith(".") and "env" not in name)
            return is_minor, name.endswith("/") == has_glob, name.rstrip("/").count("/")

        paths = ((folder / r.name, r.name) for folder, r in sorted(self._records[kind], key=rank))
        visible = (
            printable(self._workspace.show(path)) + ("/" if name.endswith("/") else "")
            for path, name in paths
            if not self.hides(path)
        )
        names = list(itertools.islice(visible, count + 1))
        return ", ".join(names[:count]) + (" and more" if len(names) > count else "")


def may_hide_in(folder: Path, policy: Policy, tool: str) -> bool:
    """Returns whether a rule could hide a file in the folder. It does not look for such a file."""
    bounds = policy.bounds
    rules = [*policy.deny, *policy.ask, *(bounds.settings.deny_read if bounds else ())]
    on_paths = about(rules, "read") + [rule for rule in about(rules, "search") if rule.tool == tool]
    starts = [start for rule in on_paths for start in rule.start_folders(policy.root)]
    # A bare name, which starts at the root, also matches outside the project.
    if policy.root in starts:
        return True
    starts += [rule.folder for rule in rules if isinstance(rule, IgnoreRule)]
    stores = [*(bounds.secret if bounds else ()), *filter(None, [policy.private])]
    return any(is_within(start, folder) or is_within(folder, start) for start in starts) or any(
        is_within(store, folder) and os.path.exists(store) for store in stores
    )
