"""Moves a chat to the folder that its project was renamed to."""

import json
import os
from pathlib import Path

from agent_ls.models.messages import user_message
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import SessionError, replay
from agent_ls.util import files

# What the model saw stays as it was, since a provider may have signed it.
_HISTORY = (b'{"message":', b'{"replace":')


def follow_rename(log: SessionLog, root: Path) -> None:
    """Makes the chat this project's, if its own folder is gone. It blocks.

    Raises SessionError if the log is in use, is a newer version's or cannot be rewritten.
    """
    old = log.project()
    if old is None or old == str(root) or os.path.lexists(old):
        return
    log.lock()
    try:
        header, *lines = log.path.read_bytes().splitlines()
        replay([header, *lines], old)  # For its error.
        lines = [line if line.startswith(_HISTORY) else _moved(line, old, root) for line in lines]
        note = user_message(f"[The project's folder is now {root}, and no longer {old}.]\n\n")
        first, last = (
            json.dumps(record, separators=(",", ":")).encode()
            for record in (
                json.loads(header) | {"project": str(root)},
                {"message": note.model_dump(exclude_none=True)},
            )
        )
        if (guards := log.folder / "guards.json").exists():
            files.write_bytes(guards, _moved(guards.read_bytes(), old, root))
        files.write_bytes(log.path, b"\n".join([first, *lines, last, b""]))
    except OSError as error:
        raise SessionError(f"Cannot move this chat here from {old}: {error.strerror}.") from None
    finally:
        log.unlock()


def _moved(stored: bytes, old: str, root: Path) -> bytes:
    """Returns JSON in which each string that is a path or URI in the old folder is in the new."""
    for before, after in (
        (os.path.join(old, ""), os.path.join(root, "")),
        (f"{Path(old).as_uri()}/", f"{root.as_uri()}/"),
    ):
        stored = stored.replace(json.dumps(before)[:-1].encode(), json.dumps(after)[:-1].encode())
    return stored
