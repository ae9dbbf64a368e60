"""Follows the files of `secrets.files`, and reads those that have changed."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from agent_ls.masking.detection.contents import find_in_file
from agent_ls.masking.detection.globs import Glob, parse_glob
from agent_ls.masking.detection.listings import MAX_FOLDERS, FileFinder
from agent_ls.masking.secret import Secret
from agent_ls.util.encoding import decode_text
from agent_ls.util.files import read_bytes
from agent_ls.util.stamps import Stamp, is_settled, stamp_of
from agent_ls.workspace.workspace import Workspace

MAX_FILE_BYTES = 1_000_000


class SecretFiles:
    """Remembers which secret files were read. It lives as long as one chat."""

    def __init__(self) -> None:
        self._scope: tuple[list[Path], list[str]] | None = None
        self._globs: list[Glob] = []
        self._finders: list[FileFinder] = []
        # Files that a tool has read, which no finder may reach.
        self._named: dict[Path, None] = {}
        self._stamps: dict[Path, Stamp] = {}
        # The hash of the last text of each file, and of its unsaved buffer.
        self._hashes: dict[tuple[Path, bool], int] = {}
        self._warned: set[str] = set()
        # The real paths of all the files that have been read.
        self.real_paths: frozenset[str] = frozenset()

    def scan(
        self, workspace: Workspace, globs: Sequence[str], also: Iterable[Path] = ()
    ) -> tuple[list[Secret], list[str]]:
        """Returns the secrets of new and changed files, and warnings not given before.

        The paths in `also` count wherever they are, if they match. Use a thread.
        """
        self._set_scope(workspace, globs)
        self._named.update(dict.fromkeys(self._matching(also)))
        secrets: list[Secret] = []
        warnings: list[str] = []
        for path in self._paths(warnings):
            try:
                secrets += self._secrets(workspace, path, self._read(path), is_buffer=False)
            except OSError as error:
                warnings.append(_unreadable(workspace.show(path), error.strerror or str(error)))
        for path in self._matching(workspace.buffers.unsaved_paths()):
            text = workspace.buffers.unsaved_text(path)
            if text and len(text) > MAX_FILE_BYTES:
                warnings.append(_unreadable(workspace.show(path), "It is over the limit of 1 MB"))
            else:
                secrets += self._secrets(workspace, path, text, is_buffer=True)
        warnings = [warning for warning in dict.fromkeys(warnings) if warning not in self._warned]
        self._warned.update(warnings)
        return secrets, warnings

    def forget_contents(self) -> None:
        """Has the next scan return the secrets of unchanged files too."""
        self._stamps.clear()
        self._hashes.clear()

    def _set_scope(self, workspace: Workspace, globs: Sequence[str]) -> None:
        scope = (workspace.folders, list(globs))
        if scope == self._scope:
            return
        self._scope = scope
        self._globs = [parse_glob(text, workspace.root) for text in globs]
        self._named = dict.fromkeys(self._matching(self._named))
        self._finders = [FileFinder(g.base, [g], g.depth) for g in self._globs if g.base]
        if for_names := [glob for glob in self._globs if glob.base is None]:
            self._finders += [FileFinder(folder, for_names, None) for folder in workspace.folders]

    def _matching(self, paths: Iterable[Path]) -> list[Path]:
        return [path for path in paths if any(glob.matches(path) for glob in self._globs)]

    def _paths(self, warnings: list[str]) -> Iterator[Path]:
        for finder in self._finders:
            paths, is_complete = finder.find()
            yield from paths
            if not is_complete:
                warnings.append(
                    f"{finder.top} has over {MAX_FOLDERS:,} folders, so the deepest were not "
                    "searched for secret files. Give the paths of any there in secrets.files."
                )
        yield from self._named

    def _read(self, path: Path) -> str | None:
        """Returns the text, or None if it has not changed or is not a regular file."""
        try:
            status = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        stamp = stamp_of(status)
        if self._stamps.get(path) == stamp or not stat.S_ISREG(status.st_mode):
            return None
        was_settled = is_settled(stamp)
        data = read_bytes(path, MAX_FILE_BYTES)
        if was_settled:
            self._stamps[path] = stamp
        return decode_text(data).text

    def _secrets(
        self, workspace: Workspace, path: Path, text: str | None, *, is_buffer: bool
    ) -> list[Secret]:
        if text is None or self._hashes.get((path, is_buffer)) == hash(text):
            return []
        self._hashes[path, is_buffer] = hash(text)
        self.real_paths |= {os.path.realpath(path)}
        return find_in_file(text, path.name, f"from {workspace.show(path)}")


def _unreadable(name: str, reason: str) -> str:
    return (
        f"The values in {name} are not masked, because it cannot be read. {reason}. "
        "Correct that, or keep the file from the model with a deny rule."
    )
