"""Carries out a plan, so that a full disk stops it before anything has changed."""

import contextlib
import errno
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from agent_ls.util import files
from agent_ls.workspace.changes.copies import Copies
from agent_ls.workspace.changes.entry import Change, Entry, has_same_content, read_entry
from agent_ls.workspace.changes.plan import Plan, is_bytecode_folder, is_real

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Restoration:
    """One carrying out of a plan: `stage`, `commit` and `clean_up`. Each of them blocks.

    A file that cannot be written moves to the plan's `skipped`.
    """

    def __init__(self, plan: Plan, copies: Copies) -> None:
        self._plan, self._copies = plan, copies
        self._staged: dict[str, Path] = {}

    def stage(self) -> None:
        """Writes each new content beside its file. Raises OSError if the disk is full."""
        for change in self._plan.changes:
            if change.after and change.after.kind == "file":
                self._staged |= _stage(change, change.after, self._copies, self._plan)

    def commit(self) -> None:
        """Removes what is to go, the deepest first, and then moves the rest into place."""
        plan = self._plan
        by_depth = sorted(plan.changes, key=lambda change: change.path)
        for change in reversed(by_depth):
            self._try(change, partial(_remove, change))
        for change in by_depth:
            self._try(change, partial(_create, change, self._staged.get(change.path), self._copies))
        plan.changes = [change for change in plan.changes if change.path not in plan.skipped]

    def clean_up(self) -> None:
        for temporary in self._staged.values():
            temporary.unlink(missing_ok=True)

    def _try(self, change: Change, work: Callable[[], None]) -> None:
        try:
            if change.path not in self._plan.skipped:
                work()
        except OSError as error:
            self._plan.skipped[change.path] = _reason(error)


def _stage(change: Change, entry: Entry, copies: Copies, plan: Plan) -> dict[str, Path]:
    parents = Path(change.path).parents
    folder = next(parent for parent in parents if parent.is_dir() and is_real(str(parent)))
    try:
        mode = 0o666 if entry.mode is None else 0o600
        return {change.path: files.write_temporary(folder, _content(entry, copies), mode)}
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise
        if not files.needs_writing_in_place(Path(change.path)):
            plan.skipped[change.path] = _reason(error)
        return {}


def _remove(change: Change) -> None:
    """Checks that the path is as it was planned on, and clears it unless a file replaces a file."""
    path, before = Path(change.path), change.before
    if not before:
        return
    if not has_same_content(read_entry(change.path)[0], before):
        raise OSError(errno.ESTALE, "it changed just now")
    if before.kind == "folder":
        for cache in filter(is_bytecode_folder, list(path.iterdir())):
            shutil.rmtree(cache)
        path.rmdir()
    elif not (change.after and change.after.kind == before.kind == "file"):
        path.unlink()


def _create(change: Change, staged: Path | None, copies: Copies) -> None:
    path, after = Path(change.path), change.after
    if not after:
        return
    is_rewrite = change.before and change.before.kind == after.kind == "file"
    if not is_real(str(path.parent)) or (os.path.lexists(path) and not is_rewrite):
        raise OSError(errno.EEXIST, "something else is in its place")
    path.parent.mkdir(parents=True, exist_ok=True)
    if after.kind == "link":
        path.symlink_to(os.fsdecode(_content(after, copies)))
        return
    if after.kind == "folder":
        path.mkdir()
    elif staged and not (is_rewrite and files.needs_writing_in_place(path)):
        files.move_into_place(staged, path)
    else:
        if staged:
            staged.unlink()  # Its room is what the file may need.
        files.write_in_place(path, _content(after, copies))
    if after.mode is not None:
        with contextlib.suppress(PermissionError):  # Only its owner may.
            path.chmod(after.mode)


def _content(entry: Entry, copies: Copies) -> bytes:
    if (data := copies.read(entry.digest)) is None:
        raise OSError(errno.ENOENT, "its copy is gone")
    return data


def _reason(error: OSError) -> str:
    return f"it could not be written ({error.strerror or error})"
