"""Recognises an editor's late report of text that the agent has since overwritten on disk.

Such text differs from the file, but it is no unsaved edit. An edit that was made to it would take
back the one before.
"""

from pathlib import Path

from agent_ls.frontends.lsp.buffers.opened_text import plain_text
from agent_ls.util.system import comparable_name, file_key, path_of_uri


class OverwrittenTexts:
    """What each file held before the agent's writes, until the editor reports another text."""

    def __init__(self) -> None:
        # By the file's name first, so that typing in any other file costs no look at the disk.
        self._hashes: dict[str, dict[str, set[int]]] = {}

    def add(self, path: Path, old: str, new: str) -> None:
        by_path = self._hashes.setdefault(comparable_name(path.name), {})
        hashes = by_path.setdefault(file_key(path), set())
        hashes.add(_hash_of(old))
        hashes.discard(_hash_of(new))

    def is_outdated(self, uri: str, text: str) -> bool:
        """Takes in the editor's report of a file's text, and returns whether it came too late."""
        path = path_of_uri(uri)
        if not (by_path := self._hashes.get(comparable_name(path.name))):
            return False
        if _hash_of(text) in by_path.get(key := file_key(path), ()):
            return True
        # The editor has caught up, so only the user's own undo can bring an old text back.
        by_path.pop(key, None)
        return False


def _hash_of(text: str) -> int:
    return hash(plain_text(text))
