"""What the user and the model are told of the files that a call changed."""

from collections.abc import Collection, Sequence
from pathlib import Path

from agent_ls.protocol.events import MAX_LISTED_FILES, ChangedFile
from agent_ls.tools.facts import FileChange
from agent_ls.util.text import cut_at_line, first_few, unified_diff
from agent_ls.workspace.changes.contents import name_of, texts_of
from agent_ls.workspace.changes.entry import Change, ReadCopy

_MAX_DIFF_CHARS = 20_000
_MAX_FILE_DIFF_CHARS = 10_000
_CUT_SHORT = "the diff is cut short"


def listed(
    changes: Sequence[Change], root: Path, read: ReadCopy, *, is_by_hook: bool
) -> list[ChangedFile]:
    """Returns the first changes as a result lists them, with diffs while there is room."""
    files, room = [], _MAX_DIFF_CHARS
    for change in changes[:MAX_LISTED_FILES]:
        diff, note = "", "by Git" if change.is_by_git else ""
        if room > 0 and not change.is_by_git:
            texts = texts_of(change, read)
            whole = texts.diff(name_of(root, change.path))
            diff = cut_at_line(whole, _MAX_FILE_DIFF_CHARS)
            note = texts.note or (_CUT_SHORT if diff != whole else "")
            room -= len(diff)
        uri = Path(change.path).as_uri()
        files.append(
            ChangedFile(
                uri=uri,
                kind=change.kind,
                is_by_hook=is_by_hook or None,
                diff=diff or None,
                note=note or None,
            )
        )
    return files


def listed_edits(edits: Sequence[FileChange]) -> list[ChangedFile]:
    """Returns what `listed` does, for the files that one call has edited."""
    files, room = [], _MAX_DIFF_CHARS
    for edit in edits:
        whole = unified_diff(edit.name, edit.old, edit.new) if room > 0 else ""
        diff = cut_at_line(whole, _MAX_FILE_DIFF_CHARS)
        room -= len(diff)
        note = _CUT_SHORT if diff != whole else None
        files.append(
            ChangedFile(uri=edit.path.as_uri(), kind="modified", diff=diff or None, note=note)
        )
    return files


def note_on_call(changes: Sequence[Change], root: Path) -> str:
    """Returns a brief list of a call's changes for the model."""
    return f"This call changed files: {_names(changes, root)}."


def note_on_hooks(
    changes: Sequence[Change], edited: Collection[str], root: Path, read: ReadCopy
) -> str:
    """Returns what the model must know for its next edit not to miss.

    It gives lines and no text, since a hook that masks secrets would not get to see that text.
    """
    sentences = [f"Hooks then changed files: {_names(changes, root)}."]
    for change in (c for c in changes if c.path in edited and c.kind == "modified"):
        lines = texts_of(change, read).changed_part()[2]
        where = f"lines {lines[0]} to {lines[-1]} of " if lines else ""
        name = name_of(root, change.path)
        sentences.append(f"Read {where}{name} again before you edit there.")
    return " ".join(sentences)


def _names(changes: Sequence[Change], root: Path) -> str:
    return first_few(f"{name_of(root, change.path)} ({change.kind})" for change in changes)
