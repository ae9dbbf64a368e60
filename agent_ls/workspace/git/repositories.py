"""Asks Git about the workspace's repositories. It writes nothing, and runs none of their code."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.programs.git import top_level
from agent_ls.workspace.git.runner import GitFailed, GitRunner

_ANSWER_SECONDS = 10
# A line of the reflog for a commit whose content the command chose.
_COMMITTED = re.compile(r"(?m)^\w+ (\w+) [^\t\n]*\t(?:commit|am|revert|cherry-pick)\b")


@dataclass(frozen=True)
class Head:
    """Where a repository is."""

    # Empty if it has no commit, or Git cannot tell.
    commit: str = ""
    # The size of its reflog, which says where later entries start.
    log_size: int = 0


def top_of(path: str) -> str | None:
    """Returns the top folder of the repository that holds the path, if there is one."""
    top = top_level(Path(path).parent)
    return top and str(top)


class Repositories:
    """Answers for the repositories of one project. Its methods block, so call them in a thread.

    Git is started only if a repository's own files show that the last answer may be outdated.
    """

    def __init__(self, root: Path, environ: Mapping[str, str]) -> None:
        self._runner = GitRunner(root, environ)
        self._answers: dict[tuple[str, ...], tuple[object, str]] = {}

    def head(self, top: str | None) -> Head:
        if top is None:
            return Head()
        commit = self._cached(top, ("HEAD", "logs/HEAD", "index"), "rev-parse", "--verify", "HEAD")
        log = _stamp(git_folder(top) / "logs/HEAD")
        return Head(commit.strip(), log[-1] if log else 0)

    def tracked_although_ignored(self, top: str) -> set[str]:
        """Returns the files that match an ignore pattern, and that Git tracks all the same."""
        names = self._cached(top, ("index",), "ls-files", "-zci", "--exclude-standard")
        return {os.path.normpath(os.path.join(top, name)) for name in names.split("\0") if name}

    def exclude_files(self, top: str) -> list[str]:
        """Returns the ignore files that hold for a whole repository, the weakest first."""
        return [self.global_file(top, "excludesFile"), str(git_folder(top) / "info/exclude")]

    def global_file(self, top: str, key: str) -> str:
        """Returns the user's own `excludesFile` or `attributesFile`."""
        folder = self._runner.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        usual = os.path.join(folder, "git", "ignore" if key == "excludesFile" else "attributes")
        return self.path_setting(top, f"core.{key}") or usual

    def path_setting(self, top: str, key: str) -> str:
        return self._cached(top, ("config",), "config", "--path", key).strip()

    def tracked_among(self, top: str, names: Sequence[str]) -> list[str]:
        """Returns the tracked files that have one of these names, or are in such a folder."""
        listed = self._cached(
            top, ("index",), "--literal-pathspecs", "ls-files", "-z", "--", *names
        )
        return [name for name in listed.split("\0") if name]

    def tracked_matching(self, folder: str, globs: Sequence[str]) -> list[str]:
        """Returns the tracked files in a folder that match a glob, whose `*` also matches `/`."""
        return [
            name for name in self._git(folder, "ls-files", "-z", "--", *globs).split("\0") if name
        ]

    def ignores(self, top: str, name: str) -> bool | None:
        """Returns whether Git ignores the file, or None if Git cannot tell."""
        arguments = "check-ignore", "-q", "--", f"./{name}"
        with contextlib.suppress(GitFailed):
            return self._runner.run(Path(top), *arguments, seconds=_ANSWER_SECONDS).returncode == 0
        return None

    def differences(self, top: str, one: str, other: str) -> dict[str, tuple[str, str]]:
        """Returns the files that differ between two commits, each with its two object ids.

        With an empty `one`, those are all the files of `other`.
        """
        if not one:
            listed = re.findall(r"\d+ \w+ (\w+)\t([^\0]+)", self._git(top, "ls-tree", "-rz", other))
            return {os.path.normpath(os.path.join(top, name)): ("0", id_) for id_, name in listed}
        return dict(self._diff_tree(top, one, other))

    def changed_by_moving(self, top: str, before: Head) -> dict[str, tuple[str, str]]:
        """Returns the `differences` between the commit `before` and the one that HEAD is at now.

        A file that was committed on the way is not among them, since the command made its content.
        """
        now, log = self.head(top), ""
        with contextlib.suppress(OSError), (git_folder(top) / "logs/HEAD").open("rb") as file:
            file.seek(before.log_size)
            log = file.read().decode(errors="replace")
        if now.commit in ("", before.commit) or not log:
            return {}
        ids = self.differences(top, before.commit, now.commit)
        for commit in _COMMITTED.findall(log):
            for path, _ in self._diff_tree(top, "--root", "-m", "--no-commit-id", commit):
                ids.pop(path, None)
        return ids

    def _diff_tree(self, top: str, *arguments: str) -> Iterator[tuple[str, tuple[str, str]]]:
        output = self._git(top, "diff-tree", "-r", "-z", "--no-renames", *arguments)
        for old, new, name in re.findall(r":\d+ \d+ (\w+) (\w+) \w+\0([^\0]+)", output):
            yield os.path.normpath(os.path.join(top, name)), (old, new)

    def _cached(self, top: str, depends_on: Sequence[str], *arguments: str) -> str:
        folder = git_folder(top)
        key, stamps = (top, *arguments), [_stamp(folder / name) for name in depends_on]
        if key not in self._answers or self._answers[key][0] != stamps:
            self._answers[key] = stamps, self._git(top, *arguments)
        return self._answers[key][1]

    def _git(self, top: str, *arguments: str) -> str:
        """Returns a command's output, or "" if it fails or Git is not installed."""
        with contextlib.suppress(GitFailed):
            done = self._runner.run(Path(top), *arguments, seconds=_ANSWER_SECONDS)
            if done.returncode == 0:
                return os.fsdecode(done.stdout)
        return ""


def git_folder(top: str) -> Path:
    """Returns where Git keeps its data. A worktree or submodule has a file that says so."""
    path = Path(top, ".git")
    if path.is_file():
        with contextlib.suppress(OSError):
            return Path(top, os.fsdecode(path.read_bytes()).removeprefix("gitdir:").strip())
    return path


def _stamp(path: Path) -> tuple[int, int, int] | None:
    with contextlib.suppress(OSError, ValueError):
        status = path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size
    return None
