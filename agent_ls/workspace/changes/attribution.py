"""Takes the user's saves and other chats' writes out of what changed while a call ran."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agent_ls.editor import Buffers, Save
from agent_ls.util import files
from agent_ls.workspace.changes.entry import Change, Entry, digest_of, has_same_content, is_same
from agent_ls.workspace.changes.store import Claim, SnapshotStore

# A file's times can be this far behind the clock.
_CLOCK_LAG_NS = 20_000_000
# FAT rounds a file's times to this.
_COARSEST_TIME_NS = 2_000_000_000


def own_changes(
    changes: Sequence[Change], started: int, buffers: Buffers, store: SnapshotStore
) -> list[Change]:
    """Returns the part of each change that nobody else is known to have made since `started`."""
    claims: dict[str, list[Claim]] = {}
    with contextlib.suppress(OSError):
        claims = store.claims_after(started)
    saves = buffers.saves_after(started)
    # A save reaches the disk before the editor reports it.
    typed = {os.path.realpath(path): buffers.unsaved_text(path) for path in buffers.unsaved_paths()}
    own = []
    for change in changes:
        part: Change | None = change
        if _holds(change.after, typed.get(change.path), store):
            part = None
        elif save := saves.get(Path(change.path)):
            part = _after_save(change, save, store)
        elif change.path in claims:
            part = _unclaimed(change, claims[change.path], started)
        if part and not is_same(part.before, part.after):
            own.append(part)
    return own


def is_dated_before(path: str, moment: int) -> bool:
    """Returns whether a file was last written clearly earlier, as one that was only moved is."""
    try:
        return os.lstat(path).st_mtime_ns < moment - _COARSEST_TIME_NS
    except OSError:
        return False


def _unclaimed(change: Change, claims: Sequence[Claim], started: int) -> Change | None:
    """Returns what was changed after the other chats' writes, or else before them.

    A write is claimed some time before or after it is made, so either side of the change can be
    any of the claimed states.
    """

    def is_claimed(entry: Entry | None) -> bool:
        return any(has_same_content(entry, claim.change.after) for claim in claims)

    first, last = claims[0], claims[-1]
    if not is_claimed(change.after):
        return replace(change, before=last.change.after)
    if is_claimed(change.before) or first.since < started:
        return None
    return replace(change, after=first.change.before)


def _after_save(change: Change, save: Save, store: SnapshotStore) -> Change | None:
    """Returns what was changed after the editor's save, starting from the saved text."""
    with contextlib.suppress(OSError):
        status = os.lstat(change.path)
        # This also covers a file in an encoding that only the editor knows.
        if max(status.st_mtime_ns, status.st_ctime_ns) < save.time - _CLOCK_LAG_NS:
            return None
    if save.text is None or _holds(change.after, save.text, store):
        return None
    old = change.before and store.read(change.before.digest)
    with contextlib.suppress(OSError, UnicodeEncodeError):
        data = files.decode(old or b"")[1].encode(save.text)
        store.add({digest_of(data): data})
        mode = change.before.mode if change.before else None
        return replace(change, before=Entry("file", digest_of(data), mode))
    return None


def _holds(entry: Entry | None, text: str | None, store: SnapshotStore) -> bool:
    if entry is None or text is None:
        return False
    data = store.read(entry.digest)
    # Vim adds a final newline as it saves.
    return data is not None and any(files.is_reading_of(data, t) for t in (text, f"{text}\n"))
