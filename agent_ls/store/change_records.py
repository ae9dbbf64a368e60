"""A change as the log stores it. docs/reference/storage.md has the format."""

from typing import Any

from agent_ls.util.jsonc import Json
from agent_ls.workspace.changes.entry import Change, Entry


def record_of(change: Change) -> Json:
    before, after = (entry and _state_of(entry) for entry in (change.before, change.after))
    flags = {
        "isByGit": change.is_by_git,
        "isHidden": change.is_hidden,
        "isMovedIn": change.is_moved_in,
    }
    record = {"path": change.path, "before": before, "after": after, "head": change.head}
    return record | {name: True for name, is_set in flags.items() if is_set}


def change_of(record: Any) -> Change:
    """Reads a change of any version. Raises ValueError if it is damaged."""
    match record:
        case {"path": str(path), "before": before, "after": after}:
            head = record.get("head")
            return Change(
                path,
                _entry_of(before),
                _entry_of(after),
                head if isinstance(head, str) and (head.isalnum() or not head) else None,
                is_by_git=record.get("isByGit") is True,
                is_hidden=record.get("isHidden") is True,
                is_moved_in=record.get("isMovedIn") is True,
            )
    raise ValueError("not a change")


def _state_of(entry: Entry) -> Json:
    state = {"kind": entry.kind, "digest": entry.digest, "mode": entry.mode}
    return state | {"inode": entry.inode} if entry.inode else state


def _entry_of(state: Any) -> Entry | None:
    match state:
        case None:
            return None
        case str(digest):  # Version 1.
            return Entry("file", digest)
        case {
            "kind": "file" | "link" | "folder" as kind,
            "digest": str(digest),
            "mode": int() | None as mode,
        }:
            return Entry(kind, digest, mode, state.get("inode"))
    raise ValueError("not a file's state")
