"""Tells which names in a reply stand for files of the workspace, so that only those are links."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from pathlib import Path

from agent_ls.protocol.private import ResolvedFile, ResolveFilesResult
from agent_ls.util.system import is_within
from agent_ls.workspace.workspace import Workspace

MAX_URIS = 30


async def resolve_names(
    names: Collection[str], workspace: Workspace, labels: Callable[[], Awaitable[Sequence[str]]]
) -> ResolveFilesResult:
    """Returns the names that are a file's path, or else the end of listed files' paths.

    `labels` lists the workspace, and is called only if some name is no path.
    """
    found = await asyncio.to_thread(_by_path, names, workspace)
    if others := set(names) - found.keys():
        found |= await asyncio.to_thread(_by_ending, others, await labels(), workspace.root)
    return ResolveFilesResult(
        files=[ResolvedFile(name=n, uris=found[n]) for n in dict.fromkeys(names) if found.get(n)]
    )


def _by_path(names: Collection[str], workspace: Workspace) -> dict[str, list[str]]:
    def is_inside(path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(is_within(real, folder) for folder in workspace.folders)

    paths = {name: Path(os.path.normpath(workspace.root / name)) for name in names}
    return {
        name: [path.as_uri()]
        for name, path in paths.items()
        if not name.endswith("/") and os.path.isfile(path) and is_inside(path)
    }


def _by_ending(names: Collection[str], labels: Sequence[str], root: Path) -> dict[str, list[str]]:
    """Returns the files whose labels end in each name, the shortest paths first."""
    last_parts = {name.rpartition("/")[2] for name in names} - {""}
    matches: defaultdict[str, list[str]] = defaultdict(list)
    for label in labels:
        if label.rpartition("/")[2] in last_parts:
            ending = label
            while ending := ending.partition("/")[2]:
                if ending in names:
                    matches[ending].append(label)

    def uris_of(matching: list[str]) -> list[str]:
        first = sorted(matching, key=lambda label: (len(label), label))[:MAX_URIS]
        return [path.as_uri() for label in first if os.path.isfile(path := root / label)]

    return {name: uris_of(matching) for name, matching in matches.items()}
