"""Names the files that a path which leads nowhere may have meant."""

import asyncio
import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_ls.rules.policy import Policy
from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.searching import search
from agent_ls.util.system import is_within
from agent_ls.workspace.workspace import Workspace

MAX_CANDIDATES = 5
LISTING_SECONDS = 2
_MAX_FOLDER_ENTRIES = 50_000
# The rules are asked about no more than these.
_MAX_JUDGED = 200


class NoSuchFile(Exception):
    """Raised in a thread, so that its caller can go on to `no_such_file`."""


async def no_such_file(
    path: Path, otherwise: str, workspace: Workspace, policy: Policy
) -> ToolError:
    """Returns the error for a missing file: with the candidates, or else with that advice.

    Only the workspace is looked at, since nobody has allowed a look at any other folder.
    """
    listed: list[tuple[Path, list[str]]] = []
    # In a tree too large to list in time, the folders along the path must do.
    with contextlib.suppress(TimeoutError, ToolError):
        async with asyncio.timeout(LISTING_SECONDS):
            for folder in workspace.folders:
                listed.append((folder, await search.files_in(folder, workspace.root)))
    names = await asyncio.to_thread(_candidates, path, listed, workspace, policy)
    advice = f"Did you mean {' or '.join(names)}?" if names else otherwise
    return ToolError(f"There is no file {workspace.show(path)}. {advice}")


def _candidates(
    path: Path, listed: list[tuple[Path, list[str]]], workspace: Workspace, policy: Policy
) -> list[str]:
    from rapidfuzz import fuzz

    def is_inside(candidate: Path) -> bool:
        real = Path(os.path.realpath(candidate))
        return any(is_within(real, folder) for folder in workspace.folders)

    def may_be_named(candidate: Path) -> bool:
        # A rule may hide all that is in a folder, and not the folder itself.
        judged = [candidate, candidate / path.name] if os.path.isdir(candidate) else [candidate]
        is_hidden = any(policy.hides(each, tool) for each in judged for tool in ("Read", "Glob"))
        return not is_hidden and os.path.exists(candidate) and is_inside(candidate)

    def shown(key: str) -> str:
        return workspace.show(Path(key)) + ("/" if os.path.isdir(key) else "")

    # It finds ignored files and folders too, which the listing lacks.
    near = _nearest_folder(path.parent, workspace.folders)
    neighbours = [(near, _names_in(near))] if near and is_inside(near) else []
    wanted, ranks = workspace.show(path).lower(), {}
    for folder, names in (*listed, *neighbours):
        prefix = "" if folder == workspace.root else f"{workspace.show(folder)}/"
        for distance, name in _similar(path.name.rpartition("\\")[2], names):
            is_elsewhere = "/" in name or folder != near
            # A name that is wrong in two ways is hardly the one.
            rank = distance + is_elsewhere * (1 if distance else 0.5)
            key = os.path.normpath(os.path.join(folder, name))
            score = rank, -fuzz.ratio(wanted, f"{prefix}{name}".lower())
            ranks[key] = min(score, ranks.get(key, score))
    best = sorted(ranks, key=lambda key: (ranks[key], key))[:_MAX_JUDGED]
    visible = list(itertools.islice((k for k in best if may_be_named(Path(k))), MAX_CANDIDATES))
    return [shown(k) for k in visible if ranks[k][0] <= ranks[visible[0]][0] + 0.5]


def _similar(wanted: str, names: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yields each path whose last part is like `wanted`, with 0 if only the case differs."""
    from rapidfuzz.distance import OSA

    wanted = wanted.lower()
    stem = _stem(wanted)
    typos = 0 if len(stem) < 3 else 1 if len(stem) < 8 else 2
    for path in names:
        name = path.rpartition("/")[2].lower()
        if name == wanted:
            yield 0, path
        elif wanted == _stem(name) or stem in (name, _stem(name)):
            yield 1, path
        elif (distance := OSA.distance(wanted, name, score_cutoff=typos)) <= typos:
            yield distance, path


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _nearest_folder(wanted: Path, tops: Iterable[Path]) -> Path | None:
    """Returns the workspace's folder whose path is most like this one, part by part."""
    folder = next((top for top in tops if wanted.is_relative_to(top)), None)
    for part in wanted.relative_to(folder).parts if folder else ():
        assert folder
        if not os.path.isdir(folder / part):
            similar = (name for _, name in sorted(_similar(part, _names_in(folder))))
            part = next((name for name in similar if os.path.isdir(folder / name)), "")
            if not part:
                return None
        folder /= part
    return folder


def _names_in(folder: Path) -> list[str]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return [entry.name for entry in itertools.islice(entries, _MAX_FOLDER_ENTRIES)]
    return []
