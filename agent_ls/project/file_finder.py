"""Finds files by a fuzzy name, to complete `@` in a prompt."""

import asyncio
import heapq
import re
import time
from collections.abc import Sequence
from pathlib import Path

from agent_ls.protocol.private import FindFilesResult, FoundFile
from agent_ls.rules.policy import Policy
from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin import search
from agent_ls.util.paths import show
from agent_ls.workspace.commands import CommandRunner

MAX_MATCHES = 30
# Long enough for one listing to serve every keystroke of a word.
_FRESH_SECONDS = 5


class FileFinder:
    """Matches what is typed against a cached list of files. It lives as long as the project."""

    def __init__(self) -> None:
        self._labels: list[str] = []
        self._listed_at = -float(_FRESH_SECONDS)
        # A query that had no match when the list was new. Its next keystrokes need no newer one.
        self._missed = ""
        self._lock = asyncio.Lock()

    async def find(self, query: str, policy: Policy, commands: CommandRunner) -> FindFilesResult:
        """Returns the files and folders that best match the query, except those that rules hide."""
        async with self._lock:
            if time.monotonic() - self._listed_at < _FRESH_SECONDS:
                files = await asyncio.to_thread(_best, query, self._labels, policy)
                # With no match, the user may mean a file that is newer than the list.
                if files or (self._missed and query.startswith(self._missed)):
                    return FindFilesResult(files=files)
            self._labels = await self._list(commands, policy.root, policy.other_folders)
            self._listed_at = time.monotonic()
            files = await asyncio.to_thread(_best, query, self._labels, policy)
            self._missed = "" if files else query
            return FindFilesResult(files=files)

    async def _list(self, commands: CommandRunner, root: Path, others: Sequence[Path]) -> list[str]:
        """Returns a label for each file and folder. A folder's ends in a slash."""
        files = []
        for start in (root, *others):
            prefix = "" if start == root else f"{Path(show(root, start)).as_posix()}/"
            try:
                files += [prefix + name for name in await search.files_in(commands, start)]
            except ToolError:  # Too large to list. A path can still be typed.
                continue
        parents = {name.rpartition("/")[0] + "/" for name in files if "/" in name}
        folders = {p[: slash.end()] for p in parents for slash in re.finditer("/", p)}
        return [
            *files,
            *(folder for folder in folders if not any(Path(folder) in o.parents for o in others)),
        ]


def _best(query: str, labels: list[str], policy: Policy) -> list[FoundFile]:
    """Returns the labels that have the query's characters in order, best match first."""
    query = query.lower().replace("\\", "/")
    in_order = re.compile("".join(f"[^{re.escape(c)}]*+{re.escape(c)}" for c in query)).match

    def rank(label: str) -> tuple[object, ...]:
        lower = label.lower()
        name = lower.rstrip("/").rpartition("/")[2]
        fits = (name.startswith(query), query in name, query in lower, in_order(name))
        return *(not fit for fit in fits), lower.startswith("."), len(label), label

    matching = (label for label in labels if in_order(label.lower()))
    best = (
        (policy.root / label, label)
        for label in heapq.nsmallest(MAX_MATCHES * 2, matching, key=rank)
    )
    return [
        FoundFile(uri=path.as_uri(), label=label.rstrip("/"), is_folder=label.endswith("/"))
        for path, label in best
        if not policy.hides(path, "Read")
    ][:MAX_MATCHES]
