"""Keeps what the file tools overwrite, and puts it back."""

import asyncio
import contextlib
import hashlib
import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.editor import Buffers
from agent_ls.protocol.methods import UndoResult
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import Change, Checkpoint, SessionError
from agent_ls.tools.builtin.text_file import MAX_FILE_BYTES
from agent_ls.util import files
from agent_ls.util.system import is_same_file


@dataclass(frozen=True)
class UndoJournal:
    """Records a session's file changes in its log, with copies of the old content.

    It holds no state of its own, so undo also works after a restart.
    """

    log: SessionLog

    async def before_write(self, path: Path, old: bytes | None, new: bytes) -> None:
        """Records a write before it happens, so that no crash leaves one that cannot be undone."""
        before = None if old is None else await asyncio.to_thread(self._save_copy, old)
        self.log.add_change(Change(os.path.realpath(path), before, _digest(new)))

    async def after_hooks(self, path: Path, written: bytes) -> None:
        """Records what hooks, such as a formatter, made of the file.

        Undo then treats that as part of the edit, and not as the user's change.
        """
        with contextlib.suppress(OSError):
            data = await asyncio.to_thread(files.read_bytes, path, MAX_FILE_BYTES)
            if data != written:
                # With a copy, in case another program wrote it at the same time.
                current = await asyncio.to_thread(self._save_copy, data)
                self.log.add_change(Change(os.path.realpath(path), _digest(written), current))

    def restore(self, changes: Sequence[Change], buffers: Buffers) -> UndoResult:
        """Puts each file back as it was before these changes. Call it in a thread.

        A file that someone else has changed too is left alone, and reported as a conflict.
        """
        restored, conflicts = [], []
        for name in dict.fromkeys(change.path for change in changes):
            steps, path = [change for change in changes if change.path == name], Path(name)
            current = _current_digest(path)
            if current == steps[0].before:
                continue
            # A gap between two of our writes is someone else's change too.
            is_all_ours = all(b.before in (a.after, a.before) for a, b in itertools.pairwise(steps))
            is_untouched = (
                current in (steps[-1].after, steps[-1].before)
                and buffers.unsaved_text(path) is None
            )
            is_restored = is_all_ours and is_untouched and self._put_back(path, steps[0].before)
            (restored if is_restored else conflicts).append(name)
        return UndoResult(restored=restored, conflicts=conflicts)

    def since(self, turn_id: str) -> tuple[Checkpoint, list[Change]]:
        """Returns a turn's checkpoint and the changes made since it began.

        It reads the log, so call it in a thread.
        """
        stored = self.log.read()
        if not (checkpoint := stored.checkpoints.get(turn_id)):
            raise SessionError(f"This session has no turn {turn_id}.")
        return checkpoint, stored.changes[checkpoint.change_count :]

    def changes_to(self, path: Path, turn_id: str) -> list[Change]:
        """Returns one file's changes since that turn began. Call it in a thread."""
        if not (own := [c for c in self.since(turn_id)[1] if is_same_file(Path(c.path), path)]):
            raise SessionError(f"The file tools have not changed {path} since that turn.")
        return own

    def text_before(self, turn_id: str, path: Path) -> str | None:
        """Returns a file's text before that turn, or None if it is new. Call it in a thread."""
        digest = self.changes_to(path, turn_id)[0].before
        if not digest:
            return digest
        return files.decode((self.log.folder / "undo" / digest).read_bytes())[0]

    def _put_back(self, path: Path, digest: str | None) -> bool:
        """Restores the copy with this digest, or deletes the file for None. Returns success."""
        with contextlib.suppress(OSError):
            if digest is None:
                path.unlink()
                return True
            if _digest(data := (self.log.folder / "undo" / digest).read_bytes()) == digest:
                files.write_bytes(path, data)
                return True
        return False

    def _save_copy(self, data: bytes) -> str:
        """Stores the content under its digest, and returns that digest."""
        copy = self.log.folder / "undo" / _digest(data)
        if not copy.exists():
            files.make_private_folder(copy.parent)
            files.write_bytes(copy, data, new_mode=0o600)
        return copy.name


def _current_digest(path: Path) -> str | None:
    try:
        return _digest(files.read_bytes(path, MAX_FILE_BYTES))
    except FileNotFoundError:
        return None
    except OSError:
        return "unreadable"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
