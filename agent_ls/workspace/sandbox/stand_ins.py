"""Makes what a confined command finds in place of the workspace's hidden files.

A stand-in is a regular file, so that `grep -r`, `cp -r` and programs that load .env keep working.
Git is made to take it for unchanged, or for ignored if it does not track the file. Otherwise
`git add -A` would commit the stand-in, and record a hidden folder as deleted.
"""

import contextlib
import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.rules.programs.git import top_level
from agent_ls.util import files
from agent_ls.util.system import is_within
from agent_ls.workspace.git.repositories import Repositories, git_folder

# The file's name follows.
STAND_IN_TEXT = "# The sandbox hides "
_MAX_PADDING = 65_536
# The filter answers with what the index has, so Git never stores a stand-in.
_FILTER = '[filter "agent-ls-hidden"]\n\tclean = git cat-file blob :0:%f\n\tsmudge = cat\n'


@dataclass
class StandIns:
    """Makes the stand-ins and Git's settings for one command. Its methods block."""

    repositories: Repositories
    # Where the stand-ins and Git's config files go. Commands can read it.
    folder: Path
    is_in_view: Callable[[Path], bool]
    # An untracked folder needs none, and is just empty.
    by_path: dict[Path, Path] = field(default_factory=dict)
    # Git's settings for the command, as keys and values.
    git_config: list[tuple[str, str]] = field(default_factory=list)

    def add(self, hidden: Iterable[Path], workspace: Sequence[Path]) -> None:
        """Prepares those of the paths that are in a workspace folder. Raises OSError."""
        by_top: dict[Path, list[Path]] = {}
        for path in hidden:
            if folder := next((f for f in workspace if is_within(path.parent, f)), None):
                # If there is no repository yet, the command may make one.
                by_top.setdefault(top_level(path.parent) or folder, []).append(path)
        for top, paths in by_top.items():
            self._add_in(top, sorted(paths))

    def _add_in(self, top: Path, hidden: Sequence[Path]) -> None:
        names = [path.relative_to(top).as_posix() for path in hidden]
        tracked = self.repositories.tracked_among(str(top), names)
        attributes = []
        for path, name in zip(hidden, names, strict=True):
            if inside := [top / each for each in tracked if f"{each}/".startswith(f"{name}/")]:
                self.by_path[path] = self._for_tracked(path, inside)
                pattern = _pattern(name) + ("/**" if os.path.isdir(path) else "")
                attributes.append(f"{pattern} filter=agent-ls-hidden -text -ident\n")
            elif not os.path.isdir(path):
                self.by_path[path] = self._store(_text_for(path))
        ignored = self._extending(top, "excludesFile", (f"{_pattern(n)}\n" for n in names))
        filtered = self._extending(top, "attributesFile", attributes)
        text = f"[core]\n\texcludesFile = {ignored}\n\tattributesFile = {filtered}\n{_FILTER}"
        key = f"includeIf.gitdir:{_escaped(os.path.realpath(git_folder(str(top))))}.path"
        self.git_config.append((key, str(self._store(os.fsencode(text)))))

    def _extending(self, top: Path, key: str, lines: Iterable[str]) -> str:
        """Stores the user's own file of this kind with more lines. Returns its path, quoted."""
        own, path = b"", top / self.repositories.global_file(str(top), key)
        with contextlib.suppress(OSError):
            # A new repository's config could name a hidden file, to have it copied.
            if self.is_in_view(real := Path(os.path.realpath(path, strict=True))):
                own = files.read_bytes(real, 1_000_000)
        stored = self._store(own + b"\n" + os.fsencode("".join(lines)))
        return '"' + re.sub(r'["\\]', r"\\\g<0>", str(stored)) + '"'

    def _store(self, data: bytes) -> Path:
        path = self.folder / _name_for(data)
        if not os.path.exists(path):
            files.write_bytes(path, data, 0o600, is_synced=False)
        return path

    def _for_tracked(self, hidden: Path, tracked: Sequence[Path]) -> Path:
        """Returns a file or folder with only the tracked files' names, sizes and modes."""
        statuses = {path: path.lstat() for path in tracked if os.path.lexists(path)}
        shape = [(path, status.st_size, status.st_mode) for path, status in statuses.items()]
        holder = self.folder / _name_for(repr((hidden, shape)).encode())
        if not os.path.exists(holder):
            building = Path(tempfile.mkdtemp(dir=self.folder))
            if os.path.isdir(hidden):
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
            blank.write_bytes(_text_for(path).ljust(min(status.st_size, _MAX_PADDING), b"\n"))
            os.truncate(blank, status.st_size)
            blank.chmod(stat.S_IMODE(status.st_mode) & 0o755)


def _text_for(path: Path) -> bytes:
    return os.fsencode(f"{STAND_IN_TEXT}{path.name}\n")


def _name_for(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _escaped(text: str) -> str:
    return re.sub(r"[*?[\\]", r"\\\g<0>", text)


def _pattern(name: str) -> str:
    """Returns the pattern for just this path, in a form for ignore and attribute files alike."""
    return "/" + re.sub(r"[^\S ]", "?", _escaped(name)).replace(" ", "[[:space:]]")
