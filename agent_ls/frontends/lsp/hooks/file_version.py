"""Tells whether a file, and the editor's text of it, are still what a hook saw."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from agent_ls.settings.watch import stamp_of
from agent_ls.util import files
from agent_ls.util.system import is_same_file

_MAX_FILE_BYTES = 20_000_000

State = Literal["same", "differs in the editor", "changed"]


class FileVersion:
    """A file as it is when this is built. That costs one `stat`, and the file is read later."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp = stamp_of(str(path))
        self._hash: int | None = None
        # The last comparison's texts and result, once a later write would change the stamp.
        self._settled: tuple[list[str], State] | None = None

    def state(self, open_texts: Mapping[Path, str]) -> State:
        """Compares it with the disk and the editor's open files. It may block."""
        path = self.path
        # By name first, because another open file may be on a slow disk.
        texts = [t for p, t in open_texts.items() if p.name == path.name and is_same_file(p, path)]
        if self._settled and self._settled[0] == texts and stamp_of(str(path)) == self._stamp:
            return self._settled[1]
        before = stamp_of(str(path))
        is_settled = not (before and files.is_too_fresh(max(before[:2])))
        data = self._read()
        is_unread = self._hash is None or data is None
        if stamp_of(str(path)) != self._stamp if is_unread else hash(data) != self._hash:
            return "changed"
        self._stamp, self._hash = before, None if data is None else hash(data)
        is_same = all(
            data is not None and files.holds_text(data, text.removeprefix("\ufeff"))
            for text in texts
        )
        state = "same" if is_same else "differs in the editor"
        self._settled = (texts, state) if is_settled else None
        return state

    def _read(self) -> bytes | None:
        try:
            return files.read_bytes(self.path, _MAX_FILE_BYTES)
        except (OSError, ValueError):
            return None
