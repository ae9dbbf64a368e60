"""A session on disk: JSON lines, appended as things happen, by one process at a time."""

import contextlib
import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from agent_ls.agent.ending import TurnStopped
from agent_ls.dialects.claude_code.transcript import transcript_line
from agent_ls.models.messages import Message
from agent_ls.settings.keys import Keys
from agent_ls.store.replay import VERSION, SessionError, StoredSession, replay
from agent_ls.util import files
from agent_ls.util.jsonc import Json
from agent_ls.util.system import try_lock
from agent_ls.util.text import timestamp


@dataclass(frozen=True)
class Transcript:
    """The conversation for hooks to read. It only grows: it tells what was said."""

    path: Path
    session_id: str
    root: Path
    keys: Keys

    def add(self, message: Message) -> None:
        line = transcript_line(message, self.session_id, self.root).decode()
        _store(self.path, self.keys.hidden_in(line).encode())

    def replace(self, messages: Sequence[Message]) -> None:
        pass


class SessionLog:
    def __init__(self, home: Path, session_id: str, root: Path, keys: Keys | None = None) -> None:
        if not re.fullmatch(r"[\w-]{1,64}", session_id, re.ASCII):
            raise SessionError("That is not a session id.")
        self.session_id = session_id
        self.folder = home / "sessions" / session_id
        self.path = self.folder / "log.jsonl"
        self.env_folder = self.folder / "env"
        self.keys = keys or Keys({})
        self.transcript = Transcript(self.folder / "transcript.jsonl", session_id, root, self.keys)
        self._root, self._title_path = root, self.folder / "title.txt"
        self._may_be_torn = False
        self._known_size = 0
        self._lock: BinaryIO | None = None

    def create(self, title: str) -> None:
        try:
            files.make_private_folder(self.env_folder)
            files.append_private(self.transcript.path, b"")
            self.append({"version": VERSION, "project": str(self._root), "createdAt": timestamp()})
            files.append_private(self._title_path, self._as_stored(title))
        except (OSError, TurnStopped) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise SessionError(
                f"Cannot store a chat in {self.folder.parent}: {cause}. "
                "Make room there, or set AGENT_LS_HOME to another folder."
            ) from None

    @property
    def title(self) -> str:
        with contextlib.suppress(OSError):
            return self._title_path.read_text("utf-8", "replace")
        return "Untitled"

    def rename(self, title: str) -> None:
        files.write_bytes(self._title_path, self._as_stored(title), new_mode=0o600)

    def _as_stored(self, title: str) -> bytes:
        return self.keys.hidden_in(title).encode(errors="replace")

    def is_of_this_project(self) -> bool:
        """True also if its first line is damaged, since a damaged chat must still be listed."""
        try:
            with self.path.open("rb") as file:
                return json.loads(file.readline(100_000))["project"] == str(self._root)
        except OSError:
            return False
        except (ValueError, KeyError, TypeError):
            return True

    def lock(self) -> None:
        """The system frees it if we die."""
        if self._lock is None:
            if not self.path.exists():
                raise SessionError(f"There is no session {self.session_id}.")
            files.append_private(self.folder / "lock", b"")
            self._lock = try_lock(self.folder / "lock")
        if self._lock is None:
            raise SessionError("This chat is running in another window. Wait, or stop it there.")

    def unlock(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    def has_grown_elsewhere(self) -> bool:
        return self.path.stat().st_size != self._known_size

    def read(self, *, to_go_on: bool = False) -> StoredSession:
        try:
            data = self.path.read_bytes()
        except OSError:
            raise SessionError(f"There is no session {self.session_id}.") from None
        stored = replay(data.splitlines(), str(self._root))
        if to_go_on:
            self._may_be_torn, self._known_size = not data.endswith(b"\n"), len(data)
        return stored

    def add(self, message: Message) -> None:
        # The log comes last: what it holds, the history in memory must hold too.
        self.transcript.add(message)
        self.append({"message": message.model_dump(exclude_none=True)})

    def replace(self, messages: Sequence[Message]) -> None:
        self.append({"replace": [message.model_dump(exclude_none=True) for message in messages]})

    def add_event(self, event: Json) -> None:
        """The user must still see the event, even the one that says that the disk is full."""
        try:
            self.append({"event": event})
        except TurnStopped as error:
            logging.warning("%s", error)

    def append(self, record: Json) -> None:
        """Raises TurnStopped."""
        line = (
            b"\n" * self._may_be_torn
            + self.keys.hidden_in(json.dumps(record, separators=(",", ":"))).encode()
            + b"\n"
        )
        self._may_be_torn = True
        _store(self.path, line)
        self._may_be_torn = False
        self._known_size += len(line)


def _store(path: Path, line: bytes) -> None:
    try:
        files.append_private(path, line)
    except OSError as error:
        raise TurnStopped("error", f"Cannot store the chat in {path}: {error.strerror}") from None
