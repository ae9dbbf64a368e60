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
from agent_ls.tools.builtin.searching import search
from agent_ls.util.paths import show

MAX_MATCHES = 30
# Long enough for one listing to serve every keystroke of a word.
_FRESH_SECONDS = 5


class FileFinder:
    """Matches what is typed against a cached list of files. It lives as long as the project."""

    def __init__(self) -> None:
        self._labels: list[str] = []
        self._listed_at = -float(_FRESH_SECONDS)
        self._is_outdated = False
        # A query that had no match when the list was new. Its next keystrokes need no newer one.
        self._missed = ""
        self._lock = asyncio.Lock()

    async def find(self, query: str, policy: Policy) -> FindFilesResult:
        """Returns the files and folders that best match the query, except those that rules hide."""
        async with self._lock:
            if self._is_fresh:
                files = await asyncio.to_thread(_best, query, self._labels, policy)
                # With no match, the user may mean a file that is newer than the list.
                if files or (self._missed and query.startswith(self._missed)):
                    return FindFilesResult(files=files)
            await self._refresh(policy)
            files = await asyncio.to_thread(_best, query, self._labels, policy)
            self._missed = "" if files else query
            return FindFilesResult(files=files)

    async def labels(self, policy: Policy) -> list[str]:
        """Returns a recent list of the files and folders, as `_list` writes them."""
        async with self._lock:
            if not self._is_fresh:
                await self._refresh(policy)
            return self._labels

    def mark_outdated(self) -> None:
        """Has the next request list the files again, because the agent may have changed them."""
        self._is_outdated = True

    @property
    def _is_fresh(self) -> bool:
        return not self._is_outdated and time.monotonic() - self._listed_at < _FRESH_SECONDS

    async def _refresh(self, policy: Policy) -> None:
        # Before the wait, during which the list can become outdated or the request be cancelled.
        self._is_outdated, self._listed_at, self._missed = False, -float(_FRESH_SECONDS), ""
        self._labels = await self._list(policy.root, policy.other_folders)
        self._listed_at = time.monotonic()

    async def _list(self, root: Path, others: Sequence[Path]) -> list[str]:
        """Returns a label for each file and folder. A folder's ends in a slash."""
        files = []
        for start in (root, *others):
            prefix = "" if start == root else f"{Path(show(root, start)).as_posix()}/"
            try:
                files += [prefix + name for name in await search.files_in(start, root)]
            except ToolError:  # Too large to list. A path can still be typed.
                continue
        return files + await asyncio.to_thread(_folders_of, files, others)


def _folders_of(files: list[str], others: Sequence[Path]) -> list[str]:
    parents = {name.rpartition("/")[0] + "/" for name in files if "/" in name}
    folders = {p[: slash.end()] for p in parents for slash in re.finditer("/", p)}
    return [folder for folder in folders if not any(Path(folder) in o.parents for o in others)]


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
