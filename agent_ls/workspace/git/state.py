"""Reads a project's branch and uncommitted files. It takes no lock, and runs no other program."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.programs.git import top_level
from agent_ls.workspace.git.repositories import git_folder
from agent_ls.workspace.git.runner import GitFailed, GitRunner

# The first prompt waits for this, and it is the one call whose time grows with the repository.
STATUS_SECONDS = 0.5
_LOOKUP_SECONDS = 3
# By the file that marks each. The first that exists counts.
_OPERATIONS = {
    "rebase-apply/applying": "git am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


@dataclass(frozen=True)
class Position:
    """Where a repository stands."""

    # None if HEAD is detached.
    branch: str | None
    # None before the first commit.
    commit: str | None
    # What is under way, such as "merge".
    operation: str | None


@dataclass(frozen=True)
class GitState:
    """Asks Git about the repository that holds a project. Its methods block, so use a thread."""

    root: Path
    top: Path
    runner: GitRunner

    @classmethod
    def of(cls, root: Path, environ: Mapping[str, str]) -> "GitState | None":
        """Returns None if the folder is in no repository."""
        top = top_level(root)
        real = Path(os.path.realpath(root))
        return top and cls(real, top, GitRunner(real, environ))

    def position(self) -> Position:
        """Returns the branch, the commit and what is under way. Raises GitFailed."""
        branch = self._git("symbolic-ref", "-q", "HEAD").strip().removeprefix("refs/heads/")
        commit = self._git("rev-parse", "-q", "--verify", "HEAD").strip()
        folder = git_folder(str(self.top))
        under_way = (name for mark, name in _OPERATIONS.items() if os.path.exists(folder / mark))
        return Position(branch or None, commit or None, next(under_way, None))

    def uncommitted(self) -> list[tuple[str, str]]:
        """Returns the project's files as `git status --short` has them: a code and a name.

        The names start at the project, and an untracked folder's ends in "/". Raises GitFailed.
        """
        inside = self.root.relative_to(self.top).as_posix()
        listed = self._git(
            *self._without_filters(),
            *("--literal-pathspecs", f"--work-tree={self.top}"),
            *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"),
            # Looking inside a submodule would run the filters of its own config.
            *("--ignore-submodules=dirty", "--", inside),
            seconds=STATUS_SECONDS,
        )
        entries = filter(None, listed.split("\0"))
        return [(entry[:2], entry[3:].removeprefix(f"{inside}/") or "./") for entry in entries]

    def _without_filters(self) -> list[str]:
        """Returns options that turn off the filters, which Git runs to compare a touched file."""
        keys = self._git("config", "-z", "--name-only", "--get-regexp", r"^filter\.").split("\0")
        filters = dict.fromkeys(key.rpartition(".")[0] for key in keys if key)
        if any("=" in name for name in filters):  # `-c` would end the name there.
            raise GitFailed
        settings = ("clean=", "process=", "required=false")
        return [word for name in filters for each in settings for word in ("-c", f"{name}.{each}")]

    def _git(self, *arguments: str, seconds: float = _LOOKUP_SECONDS) -> str:
        return os.fsdecode(self.runner.run(self.top, *arguments, seconds=seconds).stdout)
