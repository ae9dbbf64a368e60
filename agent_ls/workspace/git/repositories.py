"""Asks Git about the workspace's repositories. It writes nothing, and runs none of their code."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.rules.programs.effect import UnknownFiles
from agent_ls.rules.programs.git import top_level
from agent_ls.rules.programs.listing import run_listing
from agent_ls.workspace.changes.entry import Change, Entry, ReadCopy
from agent_ls.workspace.changes.git_setup import is_routine_setup

PASSED_VARIABLES = ("PATH", "HOME", "XDG_CONFIG_HOME", "USERPROFILE", "SYSTEMROOT")
SAFE_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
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

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._env = {name: environ[name] for name in PASSED_VARIABLES if name in environ}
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
        folder = self._env.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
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
        argv = ["git", *SAFE_OPTIONS, "check-ignore", "-q", "--", f"./{name}"]
        with contextlib.suppress(UnknownFiles):
            if (done := run_listing(argv, Path(top), self._env)) and done.returncode in (0, 1):
                return done.returncode == 0
        return None

    def differences(self, top: str, one: str, other: str) -> dict[str, tuple[str, str]]:
        """Returns the files that differ between two commits, each with its two object ids.

        With an empty `one`, those are all the files of `other`.
        """
        if not one:
            listed = re.findall(r"\d+ \w+ (\w+)\t([^\0]+)", self._git(top, "ls-tree", "-rz", other))
            return {os.path.normpath(os.path.join(top, name)): ("0", id_) for id_, name in listed}
        return dict(self._diff_tree(top, one, other))

    def mark_gits_own(
        self, top: str, before: Head, changes: Sequence[Change], read: ReadCopy
    ) -> list[Change]:
        """Returns one repository's changes, with `is_by_git` set on those that Git made."""
        ids = self._moved_files(top, before)
        own = {
            change.path
            for change in changes
            if is_routine_setup(change, read)
            or (
                change.path in ids
                and all(map(_is_object, change.files, ids[change.path], (read, read)))
            )
        }
        folders = {str(folder) for path in own for folder in Path(path).parents}
        return [
            replace(change, is_by_git=change.path in (own if change.is_of_a_file else folders))
            for change in changes
        ]

    def _moved_files(self, top: str, before: Head) -> dict[str, tuple[str, str]]:
        """Returns the `differences` since HEAD was there.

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
        with contextlib.suppress(UnknownFiles):
            done = run_listing(["git", *SAFE_OPTIONS, *arguments], Path(top), self._env)
            if done and done.returncode == 0:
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


def _is_object(entry: Entry | None, object_id: str, read: ReadCopy) -> bool:
    """Returns whether a file has the content of Git's object. An id of zeros is no file."""
    if not (entry and object_id.strip("0")):
        return not (entry or object_id.strip("0"))
    if (data := read(entry.digest)) is None:
        return False
    algorithm = "sha1" if len(object_id) == 40 else "sha256"
    pointer = "version https://git-lfs.github.com/spec/v1\n"
    pointer += f"oid sha256:{entry.digest}\nsize {len(data)}\n"
    # Git stores other bytes under `autocrlf` and LFS.
    return any(
        hashlib.new(algorithm, b"blob %d\0%b" % (len(stored), stored)).hexdigest() == object_id
        for stored in (data, data.replace(b"\r\n", b"\n"), pointer.encode())
    )
