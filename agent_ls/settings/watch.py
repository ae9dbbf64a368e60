"""Remembers which files were read, so that asking whether any has changed costs a few stats."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from agent_ls.util import files
from agent_ls.util.encoding import InvalidBytes, decode_text
from agent_ls.util.jsonc import MAX_FILE_BYTES
from agent_ls.util.system import is_same_file

Stamp = tuple[int, int, int, int, int] | None


class Watch:
    """Reads files for one loading of the settings, and later tells whether any has changed."""

    def __init__(self, unsaved: Mapping[Path, str] | None = None) -> None:
        """Takes texts to use in place of the disk's, to check a file as it is being typed."""
        self._unsaved = unsaved or {}
        self._stamps: dict[str, Stamp] = {}
        self._is_too_fresh = False
        # The files that were read although some of their bytes are not UTF-8.
        self.invalid_bytes: dict[Path, InvalidBytes] = {}

    def note(self, path: Path) -> None:
        """Starts to watch a path. Call it before reading, so that a change in between is seen."""
        if "\0" in str(path):  # No file has such a name.
            return
        stamp = self._stamps.setdefault(str(path), stamp_of(str(path)))
        if stamp:
            self._is_too_fresh |= files.is_too_fresh(max(stamp[:2]))

    def read_text(self, path: Path) -> str | None:
        """Returns the file's text, or None if there is no such file. Raises OSError."""
        self.note(path)
        for other, text in self._unsaved.items():
            if other.name == path.name and is_same_file(other, path):
                # An editor's text does not show which of the saved bytes are invalid.
                with contextlib.suppress(OSError):
                    self._read_saved(path)
                return text
        try:
            return self._read_saved(path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def encoding_warnings(self, path: Path) -> list[str]:
        """Returns what to tell the user about the bytes of a file that has been read."""
        invalid = self.invalid_bytes.get(path)
        return [invalid.warning(path)] if invalid else []

    def list_folder(self, folder: Path) -> list[Path]:
        """Returns a folder's entries, sorted, or none if it cannot be read."""
        self.note(folder)
        try:
            return sorted(folder.iterdir())
        except OSError:
            return []

    @property
    def paths(self) -> list[Path]:
        """All that was read or looked for."""
        return [Path(path) for path in self._stamps]

    def may_have_changed(self) -> bool:
        """Returns whether any watched path has changed, or was too new to tell."""
        # Most of the files do not exist, and `access` says so without raising.
        return self._is_too_fresh or any(
            stamp_of(path) != stamp if stamp else os.access(path, os.F_OK)
            for path, stamp in self._stamps.items()
        )

    def _read_saved(self, path: Path) -> str:
        decoded = decode_text(files.read_bytes(path, MAX_FILE_BYTES))
        text = decoded.whole_text()
        if decoded.invalid:
            self.invalid_bytes[path] = decoded.invalid
        return text


def stamp_of(path: str) -> Stamp:
    """Returns what changes whenever the file does, or None if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, status.st_mode
