"""Says which of Git's folders a confined command must write to, and which it must not."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from agent_ls.rules.programs.git import top_level
from agent_ls.util.system import is_same_file, is_within
from agent_ls.workspace.git.repositories import Repositories, git_folder

_STEERING_FILES = ("config", "config.worktree", "hooks", "commondir", "gitdir")


def shared_folders(folder: Path) -> list[Path]:
    """Returns Git's folders outside a workspace folder, which a commit there must write to."""
    top = top_level(folder)
    # A repository of the user's dotfiles is not every project's.
    if not top or is_same_file(top, Path.home()):
        return []
    own = Path(os.path.realpath(git_folder(str(top))))
    if is_within(own, folder) or (top == folder and not _belongs_to(own, top)):
        return []
    return [_common_folder(own)]


def steering_paths(top: Path, repositories: Repositories) -> Iterator[Path]:
    """Yields the paths that make Git run programs in this repository. Most do not exist."""
    own = git_folder(str(top))
    if os.path.isfile(top / ".git"):
        yield top / ".git"
    waiting = list({own, _common_folder(own)})
    while waiting:
        folder = waiting.pop()
        if os.path.exists(folder / "HEAD"):
            yield from (folder / name for name in _STEERING_FILES)
            waiting += _subfolders(folder / "modules")
        else:  # A submodule's name may have slashes.
            waiting += _subfolders(folder)
    if hooks := repositories.path_setting(str(top), "core.hooksPath"):
        yield top / hooks


def _belongs_to(own: Path, top: Path) -> bool:
    """Returns whether Git's folder points back, since a command can write any `.git` file."""
    with contextlib.suppress(OSError):
        return is_same_file(own / (own / "gitdir").read_text().strip(), top / ".git")
    return any(is_within(own, parent / ".git/modules") for parent in top.parents)


def _common_folder(own: Path) -> Path:
    """Returns the folder that a worktree shares with its repository, or else the folder itself."""
    real = Path(os.path.realpath(own))
    return real.parent.parent if real.parent.name == "worktrees" else real


def _subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
