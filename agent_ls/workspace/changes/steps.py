"""Takes one file through a series of changes, and merges in what others changed meanwhile."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ls.util.merge import merge
from agent_ls.workspace.changes.copies import Copies
from agent_ls.workspace.changes.entry import Change, Entry, has_same_content

NO_COPY = "there is no copy of it, as with a file that is too large"
_CHANGED_SINCE = "it has changed since, in a way that cannot be merged"
_CHANGED_BETWEEN = "it was also edited between the agent's changes, and that edit is kept"


class Conflict(Exception):
    """Raised when a file must be left as it is. The text is the reason, as a phrase."""


class PartialConflict(Conflict):
    """Raised when a file's first steps can be taken, but someone else's edit stops the rest."""

    def __init__(self, reached: Entry) -> None:
        super().__init__(_CHANGED_BETWEEN)
        self.reached = reached


def state_after(current: Entry | None, steps: Sequence[Change], copies: Copies) -> Entry | None:
    """Returns the state that one file's steps lead to from `current`. Raises Conflict."""
    start, waiting = current, list(steps)
    while waiting:
        step = waiting.pop(0)
        if has_same_content(current, step.before):
            current = _with_mode(step.after, current, step)
            continue
        # A write that was recorded may have failed, or been taken back by hand.
        if has_same_content(current, step.after):
            current = _with_mode(current, current, step)
            continue
        # Steps that follow each other are merged as one, which conflicts less.
        while waiting and has_same_content(step.after, waiting[0].before):
            step = replace(step, after=waiting.pop(0).after)
        try:
            current = _with_mode(_merged(current, step, copies), current, step)
        except Conflict:
            if current and not has_same_content(current, start):
                raise PartialConflict(current) from None
            raise
    return current


def is_unbroken(current: Entry | None, steps: Sequence[Change]) -> bool:
    """Returns whether each step starts from the state that the one before it leaves."""
    states = [current, *(step.after for step in steps)]
    return all(map(has_same_content, states, (step.before for step in steps)))


def _merged(current: Entry | None, step: Change, copies: Copies) -> Entry | None:
    if has_same_content(step.before, step.after) or has_same_content(current, step.after):
        return current
    entries = [e for e in (step.before, current, step.after) if e and e.kind == "file"]
    if not all(entry.is_copied for entry in entries):
        raise Conflict(NO_COPY)
    contents = [data for entry in entries if (data := copies.read(entry.digest)) is not None]
    if len(contents) < 3 or (merged := merge(*contents)) is None:
        raise Conflict(_CHANGED_SINCE)
    return replace(entries[1], digest=copies.save(merged))


def _with_mode(entry: Entry | None, current: Entry | None, step: Change) -> Entry | None:
    """Returns the entry with the step's mode, unless someone else has set another since."""
    if not (entry and current and entry.kind == current.kind != "link"):
        return entry
    old, new = (state.mode if state else None for state in (step.before, step.after))
    return replace(entry, mode=new if new is not None and current.mode == old else current.mode)
