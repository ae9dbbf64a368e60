"""A chat's copies of the contents that undo and redo need."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from agent_ls.util import files
from agent_ls.workspace.changes.entry import ReadCopy, digest_of


@dataclass(frozen=True)
class Copies:
    """A folder with one file for each content, named by its digest. Its methods block."""

    folder: Path
    # The project's snapshot, which may have a content that found no room here.
    read_elsewhere: ReadCopy

    def save(self, data: bytes, *, is_synced: bool = False) -> str:
        """Stores a content, and returns its digest. Raises OSError.

        Syncing is for the only copy of a file that is about to be overwritten. It is too slow for
        the thousands of files that a command can change.
        """
        digest = digest_of(data)
        if self._read_own(digest) is None:
            files.make_private_folder(self.folder)
            files.write_bytes(self.folder / digest, data, new_mode=0o600, is_synced=is_synced)
        return digest

    def read(self, digest: str) -> bytes | None:
        """Returns a content, or None if its copy is missing or damaged."""
        data = self._read_own(digest)
        return self.read_elsewhere(digest) if data is None else data

    def _read_own(self, digest: str) -> bytes | None:
        if digest.isalnum():
            with contextlib.suppress(OSError):
                if digest_of(data := (self.folder / digest).read_bytes()) == digest:
                    return data
        return None
