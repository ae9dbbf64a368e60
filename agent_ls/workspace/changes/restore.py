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
from agent_ls.workspace.changes.entry import Change, Entry, has_same_content, is_real, read_entry
from agent_ls.workspace.changes.plan import Plan, is_bytecode_folder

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
    """Checks that the path is as it was planned on, and clears it for what comes."""
    path, before = Path(change.path), change.before
    if not before:
        return
    if not has_same_content(read_entry(change.path)[0], before):
        raise OSError(errno.ESTALE, "it changed just now")
    if _is_rewrite(change):
        return
    if before.kind == "folder":
        for cache in filter(is_bytecode_folder, list(path.iterdir())):
            shutil.rmtree(cache)
        path.rmdir()
    else:
        path.unlink()


def _create(change: Change, staged: Path | None, copies: Copies) -> None:
    path, after = Path(change.path), change.after
    if not after:
        return
    if not is_real(str(path.parent)) or (os.path.lexists(path) and not _is_rewrite(change)):
        raise OSError(errno.EEXIST, "something else is in its place")
    path.parent.mkdir(parents=True, exist_ok=True)
    if after.kind == "link":
        path.symlink_to(os.fsdecode(_content(after, copies)))
        return
    if after.kind == "folder":
        path.mkdir(exist_ok=True)
    elif staged and not _keeps_its_links(change.before, after):
        files.move_into_place(staged, path)
    else:
        if staged:
            staged.unlink()  # Its room is what the file may need.
        files.write_in_place(path, _content(after, copies))
    if after.mode is not None:
        with contextlib.suppress(PermissionError):  # Only its owner may.
            path.chmod(after.mode)


def _is_rewrite(change: Change) -> bool:
    """Returns whether a file stays a file, or a folder a folder."""
    return bool(
        change.before and change.after and change.before.kind == change.after.kind != "link"
    )


def _keeps_its_links(current: Entry | None, target: Entry) -> bool:
    """Returns whether the file's other hard links are to get the content too.

    They are not if the file was linked to them later. Version 1 stored no inode, and no mode.
    """
    return bool(current and current.inode and (current.inode == target.inode or not target.mode))


def _content(entry: Entry, copies: Copies) -> bytes:
    if (data := copies.read(entry.digest)) is None:
        raise OSError(errno.ENOENT, "its copy is gone")
    return data


def _reason(error: OSError) -> str:
    return f"it could not be written ({error.strerror or error})"
