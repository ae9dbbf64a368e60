"""Tells whether one file is ignored, without listing the folders around it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from agent_ls.workspace.git.repositories import Repositories, top_of
from agent_ls.workspace.ignores import SEARCH_IGNORE_FILES, Ignores


def is_ignored(path: Path, root: Path, environ: Mapping[str, str]) -> bool:
    """Returns whether an ignore file covers this file, or the one that it is a link to.

    `root` is the project's. A file that Git tracks is not ignored. Call it in a thread.
    """
    spellings = {Path(os.path.realpath(path.parent), path.name), Path(os.path.realpath(path))}
    return any(_is_ignored(spelling, Repositories(root, environ)) for spelling in spellings)


def _is_ignored(path: Path, repositories: Repositories) -> bool:
    if ".git" in path.parts:
        return True
    top = top_of(str(path))
    start = top or path.anchor
    name = path.relative_to(start).as_posix()
    by_git = repositories.ignores(top, name) if top else None
    if by_git is None:
        outer = Ignores().adding(start, repositories.exclude_files(start))
        by_git = _is_covered(path, start, outer, [".gitignore"])
    if not (by_git or _is_covered(path, start, Ignores(), SEARCH_IGNORE_FILES)):
        return False
    return not (top and repositories.tracked_among(top, [name]))


def _is_covered(path: Path, start: str, ignores: Ignores, files: Sequence[str]) -> bool:
    """Returns whether such files, from `start` down, cover the path or a folder on the way."""
    for folder in reversed([folder for folder in path.parents if folder.is_relative_to(start)]):
        if folder != Path(start) and ignores.match(f"{folder}/"):
            return True
        ignores = ignores.adding(str(folder), files)
    return ignores.match(str(path))
