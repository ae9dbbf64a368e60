"""Both sides of a change as text, for diffs, counts and guards."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from agent_ls.util import files
from agent_ls.util.diff import differences, shared_ends
from agent_ls.util.paths import show
from agent_ls.util.text import split_lines, unified_diff
from agent_ls.workspace.changes.entry import Change, ReadCopy

MAX_COMPARED_BYTES = 2_000_000


@dataclass(frozen=True)
class Texts:
    """A changed file's text before and after. None is no file, and withheld text is ""."""

    old: str | None
    new: str | None
    # What a diff does not show, in a few words.
    note: str = ""
    is_withheld: bool = False
    # It may be text, and is withheld only for its size.
    is_too_large: bool = False

    def diff(self, name: str) -> str:
        return unified_diff(name, self.old, self.new)

    def changed_part(self) -> tuple[str, str, range]:
        """Returns the old and the new text of the changed lines, and the new lines' numbers.

        They reach from the first line that differs to the last, and count from 1. Where lines were
        only added, they take in a neighbour, as an edit would.
        """
        old, new = split_lines(self.old or ""), split_lines(self.new or "")
        if old == new:
            return "", "", range(0)
        start, end = shared_ends(old, new)
        if start + end == len(old):
            start, end = (start - 1, end) if start else (0, max(0, end - 1))
        numbers = range(start + 1, len(new) - end + 1)
        return "".join(old[start : len(old) - end]), "".join(new[start : len(new) - end]), numbers

    def line_counts(self) -> tuple[int, int]:
        """Returns how many lines were added, and how many removed."""
        spans = differences(split_lines(self.old or ""), split_lines(self.new or ""))
        return sum(s.new_end - s.new_start for s in spans), sum(s.end - s.start for s in spans)


def texts_of(change: Change, read: ReadCopy) -> Texts:
    """Returns a change as text. It reads both contents, so call it in a thread."""
    before, after = change.files

    def withheld(note: str, *, is_too_large: bool = False) -> Texts:
        return Texts("" if before else None, "" if after else None, note, True, is_too_large)

    if change.is_hidden:
        return withheld("hidden by a Read rule")
    contents = [read(entry.digest) if entry else b"" for entry in (before, after)]
    if None in contents:
        return withheld("no copy was kept, so it cannot be undone", is_too_large=True)
    old, new = (files.decode(data or b"")[0] for data in contents)
    if "\0" in (old or new):
        return withheld("binary")
    # One such byte must not hide a change to a text file from the guards.
    new = new.replace("\0", "\ufffd")
    if max(len(old), len(new)) > MAX_COMPARED_BYTES:
        return withheld("too large to compare", is_too_large=True)
    note = "a link" if any(entry and entry.kind == "link" for entry in (before, after)) else ""
    if before and after and before.mode is not None and after.mode not in (None, before.mode):
        note = f"mode {before.mode:o} → {after.mode:o}"
    elif old == new and contents[0] != contents[1]:
        note = "another encoding"
    return Texts(old if before else None, new if after else None, note)


def name_of(root: Path, path: str) -> str:
    """Returns a path for people and the model: relative to the root, and on one line."""
    name = os.fsencode(show(root, Path(path))).decode(errors="backslashreplace")
    return re.sub(r"[\x00-\x1f\x7f]", lambda match: repr(match[0])[1:-1], name)
