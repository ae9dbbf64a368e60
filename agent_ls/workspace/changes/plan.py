"""Works out what applying changes would do to the files as they are now.

Undo, redo, revert and putting back are all this, with their changes in one direction or the other.
"""

import itertools
import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.editor import Buffers
from agent_ls.util.system import comparable
from agent_ls.workspace.changes.copies import Copies
from agent_ls.workspace.changes.entry import (
    EMPTY_DIGEST,
    Change,
    Entry,
    by_path,
    has_same_content,
    is_in_git_folder,
    is_real,
    is_same,
    read_entry,
)
from agent_ls.workspace.changes.steps import (
    NO_COPY,
    Conflict,
    PartialConflict,
    is_unbroken,
    state_after,
)
from agent_ls.workspace.git.repositories import Repositories, top_of

_MOVED_HERE = "it was moved here from a file that cannot be restored"


@dataclass
class Plan:
    """The changes to make, and what is left as it is."""

    # Each starts from what is on the disk, and both of its contents have a copy.
    changes: list[Change] = field(default_factory=list)
    # The reason for each path.
    skipped: dict[str, str] = field(default_factory=dict)
    # The reason for each path whose change goes only part of the way.
    partial: dict[str, str] = field(default_factory=dict)
    # The repositories whose HEAD has moved since the changes were made.
    moved: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Planner:
    """Makes plans for one chat. It blocks, and raises OSError if it cannot store a copy."""

    copies: Copies
    buffers: Buffers
    repositories: Repositories

    def plan(self, steps: Sequence[Change]) -> Plan:
        """Returns the plan that takes each file through its steps, and keeps others' edits."""
        plan, grouped = Plan(), by_path(steps)
        spellings = Counter(map(comparable, grouped))
        by_git = self._changed_by_git(grouped, plan.moved)
        for path, own in grouped.items():
            try:
                current = self._current(path, is_case_exact=spellings[comparable(path)] > 1)
                try:
                    target = self._target(current, own, by_git.get(path))
                except PartialConflict as conflict:
                    target, plan.partial[path] = conflict.reached, str(conflict)
                if not is_same(current, target):
                    self._check(change := Change(path, current, target))
                    plan.changes.append(change)
            except Conflict as conflict:
                if any(step.is_of_a_file for step in own):
                    plan.skipped[path] = str(conflict)
        _keep_moved_files(plan, grouped)
        _keep_folders_in_use(plan)
        return plan

    def _changed_by_git(
        self, grouped: Mapping[str, list[Change]], moved: set[str]
    ) -> dict[str, bool]:
        """Returns the paths whose HEAD has moved, and whether each differs between the commits."""
        paths: dict[tuple[str, str], list[str]] = {}
        for path, own in grouped.items():
            if (top := top_of(path)) and (head := own[-1].head) is not None:
                paths.setdefault((top, head), []).append(path)
        differs = {}
        for (top, head), own_paths in paths.items():
            if (now := self.repositories.head(top).commit) != head:
                moved.add(top)
                changed = self.repositories.differences(top, head, now)
                differs |= {path: path in changed for path in own_paths}
        return differs

    def _current(self, path: str, *, is_case_exact: bool) -> Entry | None:
        """Returns what is at the path, and keeps a copy of it."""
        folder, name = os.path.split(path)
        try:
            # What a link leads to is another file, and may be outside the workspace.
            if not is_real(folder) or (is_case_exact and name not in os.listdir(folder)):
                return None
            entry, data = read_entry(path)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Conflict(f"it cannot be read ({error.strerror})") from None
        if data is not None:
            self.copies.save(data, is_synced=True)
        return entry

    def _target(
        self, current: Entry | None, steps: Sequence[Change], differs_in_git: bool | None
    ) -> Entry | None:
        """Returns the state after the steps. `differs_in_git` is None unless HEAD has moved."""
        # An edit between two steps is work to keep, even if the steps end where they start.
        is_untouched = has_same_content(current, steps[0].before)
        has_edit_between = is_untouched and not is_unbroken(current, steps)
        if is_same(current, steps[-1].after) and not has_edit_between:
            return current
        if differs_in_git is not None or is_in_git_folder(steps[0].path):
            steps = list(itertools.takewhile(lambda step: not step.is_by_git, steps))
        if not steps:
            raise Conflict("Git made this change")
        # A merge would carry the change over to another branch's version of the file.
        if differs_in_git and not is_unbroken(current, steps):
            raise Conflict("Git has changed it since")
        return state_after(current, steps, self.copies)

    def _check(self, change: Change) -> None:
        if self.buffers.unsaved_text(Path(change.path)) is not None:
            raise Conflict("it has unsaved changes")
        if any(entry and self.copies.read(entry.digest) is None for entry in change.files):
            raise Conflict(NO_COPY)
        git_folders = (folder for folder in Path(change.path).parents if folder.name == ".git")
        if change.after and not all(folder.exists() for folder in git_folders):
            raise Conflict("its repository is no longer there")


def _keep_moved_files(plan: Plan, steps: Mapping[str, list[Change]]) -> None:
    """Leaves a moved file at its new path if the old one cannot be restored, so a copy remains."""
    unrestored = {
        step.after.digest
        for path in (*plan.skipped, *plan.partial)
        for step in steps[path]
        if step.after and step.after.kind == "file" and not step.files[0]
    }
    unrestored -= {change.after.digest for change in plan.changes if change.after} | {EMPTY_DIGEST}
    for change in plan.changes:
        digests = {step.before.digest for step in steps[change.path] if step.before}
        if change.files[0] and change.path not in plan.partial and digests & unrestored:
            plan.skipped[change.path] = _MOVED_HERE
    plan.changes = [change for change in plan.changes if change.path not in plan.skipped]


def _keep_folders_in_use(plan: Plan) -> None:
    """Takes out the removal of each folder that would not be empty."""
    needed = {str(folder) for path in plan.partial for folder in Path(path).parents}
    removed = {change.path for change in plan.changes if change.after is None}
    kept = set()
    for change in sorted(plan.changes, key=lambda change: change.path, reverse=True):
        was, will_be = (e and e.kind == "folder" for e in (change.before, change.after))
        if not will_be and (change.path in needed or (was and _has_more(change.path, removed))):
            removed.discard(change.path)
            kept.add(change.path)
            start = os.path.join(change.path, "")
            is_explained = any(path.startswith(start) for path in (*plan.skipped, *plan.partial))
            if change.is_of_a_file or not is_explained:
                plan.skipped[change.path] = "the folder has other files in it"
    plan.changes = [change for change in plan.changes if change.path not in kept]


def _has_more(folder: str, removed: Collection[str]) -> bool:
    """Returns whether the folder holds more than these paths and compiled Python files."""
    try:
        others = [path for path in Path(folder).iterdir() if str(path) not in removed]
        return not all(is_bytecode_folder(path) for path in others)
    except OSError:
        return True


def is_bytecode_folder(path: Path) -> bool:
    """Returns whether it is Python's cache, which would keep a removed package importable."""
    is_folder = path.name == "__pycache__" and path.is_dir() and not path.is_symlink()
    return is_folder and all(inner.suffix == ".pyc" for inner in path.iterdir())
