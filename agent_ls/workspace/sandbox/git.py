"""Keeps Git working in the sandbox, with its config and hooks closed and some files hidden."""

import contextlib
import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.rules.programs.git import top_level
from agent_ls.util import files
from agent_ls.util.system import is_same_file, is_within
from agent_ls.workspace.changes.repositories import Repositories, git_folder

_STEERING_FILES = ("config", "config.worktree", "hooks", "commondir", "gitdir")
_STAND_IN_TEXT = b"# The sandbox hides this file.\n"
_MAX_PADDING = 65_536
# The filter answers with what the index has, so Git never stores a stand-in.
_FILTER = '[filter "agent-ls-hidden"]\n\tclean = git cat-file blob :0:%f\n\tsmudge = cat\n'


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
    common = _common_folder(git_folder(str(top)))
    if (top / ".git").is_file():
        yield top / ".git"
    waiting = [common]
    while waiting:
        folder = waiting.pop()
        if (folder / "HEAD").exists():
            yield from (folder / name for name in _STEERING_FILES)
            waiting += [*_subfolders(folder / "modules"), *_subfolders(folder / "worktrees")]
        else:  # A submodule's name may have slashes.
            waiting += _subfolders(folder)
    if hooks := repositories.path_setting(str(top), "core.hooksPath"):
        yield top / hooks


@dataclass
class GitView:
    """Makes Git take hidden files for unchanged, or for ignored if it does not track them.

    Otherwise `git add -A` would fail on a hidden file, and record a hidden folder as deleted.
    """

    repositories: Repositories
    # Where the stand-ins and config files go. Commands can read it.
    folder: Path
    is_in_view: Callable[[Path], bool]
    stand_ins: dict[Path, Path] = field(default_factory=dict)
    # Git's settings for the command, as keys and values.
    config: list[tuple[str, str]] = field(default_factory=list)

    def hide(self, paths: Iterable[Path]) -> None:
        """Prepares the stand-ins and settings for these hidden paths. Raises OSError."""
        by_top: dict[Path, list[Path]] = {}
        for path in paths:
            if top := top_level(path.parent):
                by_top.setdefault(top, []).append(path)
        for top, hidden in by_top.items():
            self._hide_in(top, sorted(hidden))

    def _hide_in(self, top: Path, hidden: Sequence[Path]) -> None:
        names = [path.relative_to(top).as_posix() for path in hidden]
        tracked = self.repositories.tracked_among(str(top), names)
        attributes = []
        for path, name in zip(hidden, names, strict=True):
            if inside := [top / each for each in tracked if f"{each}/".startswith(f"{name}/")]:
                self.stand_ins[path] = self._stand_in(path, inside)
                pattern = _pattern(name) + ("/**" if path.is_dir() else "")
                attributes.append(f"{pattern} filter=agent-ls-hidden -text -ident\n")
        ignored = self._extending(top, "excludesFile", (f"{_pattern(n)}\n" for n in names))
        filtered = self._extending(top, "attributesFile", attributes)
        text = f"[core]\n\texcludesFile = {ignored}\n\tattributesFile = {filtered}\n{_FILTER}"
        where = _escaped(os.path.realpath(git_folder(str(top))))
        self.config.append((f"includeIf.gitdir:{where}.path", str(self._store(os.fsencode(text)))))

    def _extending(self, top: Path, key: str, lines: Iterable[str]) -> str:
        """Stores the user's own file of this kind with more lines. Returns its path, quoted."""
        own = b""
        with contextlib.suppress(OSError):
            path = Path(os.path.realpath(top / self.repositories.global_file(str(top), key)))
            # A new repository's config could name a hidden file, to have it copied.
            if self.is_in_view(path):
                own = files.read_bytes(path, 1_000_000)
        stored = self._store(own + b"\n" + os.fsencode("".join(lines)))
        return '"' + re.sub(r'["\\]', r"\\\g<0>", str(stored)) + '"'

    def _store(self, data: bytes) -> Path:
        path = self.folder / hashlib.sha256(data).hexdigest()[:16]
        if not path.exists():
            files.write_bytes(path, data, 0o600, is_synced=False)
        return path

    def _stand_in(self, hidden: Path, tracked: Sequence[Path]) -> Path:
        """Returns a file or folder with only the tracked files' names, sizes and modes."""
        statuses = {path: path.lstat() for path in tracked if os.path.lexists(path)}
        shape = [(path, status.st_size, status.st_mode) for path, status in statuses.items()]
        holder = self.folder / hashlib.sha256(repr((hidden, shape)).encode()).hexdigest()[:16]
        if not holder.exists():
            building = Path(tempfile.mkdtemp(dir=self.folder))
            if hidden.is_dir():
                (building / hidden.name).mkdir()
            _write_blanks(statuses, hidden.parent, building)
            with contextlib.suppress(OSError):  # Another command has just made the same.
                building.rename(holder)
        return holder / hidden.name


def _write_blanks(statuses: Mapping[Path, os.stat_result], source: Path, target: Path) -> None:
    for path, status in statuses.items():
        blank = target / path.relative_to(source)
        blank.parent.mkdir(parents=True, exist_ok=True)
        if stat.S_ISLNK(status.st_mode):
            blank.symlink_to(os.readlink(path))
        elif stat.S_ISDIR(status.st_mode):
            blank.mkdir(exist_ok=True)
        else:
            # Git takes a file of another size for changed, without running the filter.
            blank.write_bytes(_STAND_IN_TEXT.ljust(min(status.st_size, _MAX_PADDING), b"\n"))
            os.truncate(blank, status.st_size)
            blank.chmod(stat.S_IMODE(status.st_mode) & 0o755)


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


def _escaped(text: str) -> str:
    return re.sub(r"[*?[\\]", r"\\\g<0>", text)


def _pattern(name: str) -> str:
    """Returns the pattern for just this path, in a form for ignore and attribute files alike."""
    return "/" + re.sub(r"[^\S ]", "?", _escaped(name)).replace(" ", "[[:space:]]")
