"""A session on disk: JSON lines, appended as things happen, by one process at a time."""

import contextlib
import io
import itertools
import json
import logging
import math
import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

from agent_ls.agent.ending import TurnStopped
from agent_ls.dialects.claude_code.transcript import transcript_line
from agent_ls.masking.secret import StoredSecret
from agent_ls.models.messages import Message
from agent_ls.protocol.content import Block
from agent_ls.protocol.events import Envelope, Event, event_to_wire
from agent_ls.store.change_records import record_of
from agent_ls.store.deltas import DeltaWriter
from agent_ls.store.replay import (
    VERSION,
    Grant,
    Selection,
    SessionError,
    StoredSession,
    replay,
)
from agent_ls.util import files
from agent_ls.util.jsonc import Json
from agent_ls.util.system import try_lock
from agent_ls.util.text import timestamp
from agent_ls.workspace.changes.entry import Change


@dataclass(frozen=True)
class Transcript:
    """The conversation in a file that hooks read. It tells what was said, so it only grows."""

    path: Path
    session_id: str
    root: Path
    redact: Callable[[str], str]

    def add(self, message: Message) -> None:
        line = transcript_line(message, self.session_id, self.root).decode()
        _store(self.path, self.redact(line).encode())

    def replace(self, messages: Sequence[Message]) -> None:
        """Does nothing, because the transcript keeps what compaction removes."""


class SessionLog:
    """Writes and reads one session's folder. docs/reference/storage.md has the format.

    A method that adds a record raises TurnStopped if it cannot, except for `add_event`.
    """

    def __init__(
        self, home: Path, session_id: str, root: Path, redact: Callable[[str], str] = str
    ) -> None:
        """`redact` takes the providers' keys out of what is stored."""
        if not re.fullmatch(r"[\w-]{1,64}", session_id, re.ASCII):
            raise SessionError("That is not a chat's id.")
        self.session_id = session_id
        self.folder = home / "sessions" / session_id
        self.path = self.folder / "log.jsonl"
        self.env_folder = self.folder / "env"
        self.output_folder = self.folder / "output"
        self.transcript = Transcript(self.folder / "transcript.jsonl", session_id, root, redact)
        self._root, self._redact, self._title_path = root, redact, self.folder / "title.txt"
        # Whether a key was taken out of a record, so that the log differs from what the model saw.
        self.has_redacted = False
        self._may_be_torn = False
        # Lines that found no room, and go before the next ones.
        self._unstored = ""
        self._known_size = 0
        self._version = VERSION
        self._selection = Selection()
        self._deltas = DeltaWriter()
        self._lock: BinaryIO | None = None

    def create(self, title: str) -> None:
        """Makes the session's files. The title must be redacted already. Raises SessionError."""
        try:
            files.make_private_folder(self.env_folder)
            files.append_private(self.transcript.path, b"")
            header = {"version": VERSION, "project": str(self._root), "createdAt": timestamp()}
            self._append(header, is_redacted=False)
            files.append_private(self._title_path, title.encode(errors="replace"))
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
        files.write_bytes(self._title_path, title.encode(errors="replace"), new_mode=0o600)

    def project(self) -> str | None:
        """Returns the folder that the header names, or ours if it is damaged. None is no log."""
        try:
            with self.path.open("rb") as file:
                return str(json.loads(file.readline(100_000))["project"])
        except OSError:
            return None
        except (ValueError, KeyError, TypeError):
            return str(self._root)

    def is_of_this_project(self) -> bool:
        return self.project() == str(self._root)

    def is_empty(self) -> bool:
        """Returns whether the history has never had a message."""
        with contextlib.suppress(OSError):
            return self.transcript.path.stat().st_size == 0
        return False

    def lock(self) -> None:
        """Keeps other processes from writing, until `unlock` or our exit. Raises SessionError."""
        if self._lock is None:
            if not self.path.exists():
                raise SessionError(f"There is no chat {self.session_id}.")
            files.append_private(self.folder / "lock", b"")
            self._lock = try_lock(self.folder / "lock")
        if self._lock is None:
            raise SessionError("This chat is running in another window. Wait, or stop it there.")

    def unlock(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    def has_grown_elsewhere(self) -> bool:
        """Returns whether the file holds anything that this object has not read or written."""
        return self.path.stat().st_size != self._known_size

    def seconds_since_written(self) -> float:
        """Returns the age of the last record, or infinity if the file is gone."""
        with contextlib.suppress(OSError):
            return time.time() - self.path.stat().st_mtime
        return math.inf

    def read(self, *, to_go_on: bool = False) -> StoredSession:
        """Replays the whole log, so call it in a thread. Pass `to_go_on` before appending to it."""
        try:
            data = self.path.read_bytes()
        except OSError:
            raise SessionError(f"There is no chat {self.session_id}.") from None
        lines = itertools.chain(io.BytesIO(data), self._unstored.encode().splitlines())
        stored = replay(lines, str(self._root))
        if to_go_on:
            self._may_be_torn, self._known_size = not data.endswith(b"\n"), len(data)
            self._selection, self._version = stored.selection, stored.version
        return stored

    def add(self, message: Message) -> None:
        """Stores a message of the history."""
        # The log comes last: what it holds, the history in memory must hold too.
        if not message.is_state_note:
            self.transcript.add(message)
        self._append({"message": message.model_dump(exclude_none=True)})

    def replace(self, messages: Sequence[Message]) -> None:
        """Stores a history that takes the place of the one so far."""
        self._append({"replace": [message.model_dump(exclude_none=True) for message in messages]})

    def add_event(self, envelope: Envelope, event: Event) -> None:
        """Stores an event if it can. The user must still see the one that says the disk is full."""
        record = self._deltas.record_of(event_to_wire(envelope, event))
        try:
            if "event" in record:
                self._append(record)
            else:
                self._append_marked(record)
        except TurnStopped as error:
            self._deltas.start_again()
            logging.warning("%s", error)

    def add_accepted(self, turn_id: str, content: Sequence[Block]) -> None:
        """Stores a prompt as it is queued, so that a crash cannot lose it."""
        self._append({"accepted": {"turnId": turn_id, "content": [b.to_wire() for b in content]}})

    def add_sent(self, turn_id: str) -> None:
        """Stores that a turn's prompt is in the history, for the ending that follows a crash."""
        self._append({"sent": turn_id})

    def add_unsent(self, content: Sequence[Block]) -> None:
        """Stores a prompt that never reached the history, for /retry."""
        self._append({"unsent": [block.to_wire() for block in content]})

    def save_selection(self, selection: Selection) -> None:
        """Stores the chosen model and mode, unless they are the stored ones."""
        if selection != self._selection:
            self._append({"choice": asdict(selection)})
            self._selection = selection

    def add_grant(self, grant: Grant) -> None:
        self._append({"grant": asdict(grant)})

    def add_secrets(self, secrets: Sequence[StoredSecret]) -> None:
        # An earlier version would send the values, and write the placeholders to files.
        self._append_marked(*map(asdict, secrets))

    def add_changes(self, changes: Sequence[Change]) -> None:
        self._append_marked(*_change_records(changes), is_redacted=False)

    def add_past_changes(self, changes: Sequence[Change]) -> None:
        """Stores changes that have happened, at once or else with the next record that has room."""
        self._unstored += _lines(self._marked(_change_records(changes)))
        self._version = VERSION
        with contextlib.suppress(TurnStopped):
            self._append()

    def add_undo(self, turn_id: str, changes: Sequence[Change]) -> None:
        """Stores an undo, with what it is about to do to the files."""
        record = {"undo": turn_id, "changes": list(map(record_of, changes))}
        self._append_marked(record, is_redacted=False)

    def add_redo(self) -> None:
        self._append_marked({"redo": True}, is_redacted=False)

    def _append_marked(self, *records: Json, is_redacted: bool = True) -> None:
        """Appends records that version 1 of the format does not have."""
        self._append(*self._marked(records), is_redacted=is_redacted)
        self._version = VERSION

    def _marked(self, records: Iterable[Json]) -> list[Json]:
        """Returns the records, after a version record if needed, so that 0.1.0 refuses the log."""
        return [{"version": VERSION}, *records] if self._version < VERSION else [*records]

    def _append(self, *records: Json, is_redacted: bool = True) -> None:
        """Appends a line for each record. Our own paths are not redacted, since we rely on them."""
        text = _lines(records)
        stored = self._redact(text) if is_redacted else text
        self.has_redacted = self.has_redacted or stored != text
        # After a crash in the middle of a line, the next record must start on a line of its own.
        lines = (("\n" if self._may_be_torn else "") + self._unstored + stored).encode()
        _store(self.path, lines)
        self._may_be_torn, self._unstored = False, ""
        self._known_size += len(lines)


def _change_records(changes: Iterable[Change]) -> list[Json]:
    return [{"change": record_of(change)} for change in changes]


def _lines(records: Iterable[Json]) -> str:
    return "".join(f"{json.dumps(record, separators=(',', ':'))}\n" for record in records)


def _store(path: Path, line: bytes) -> None:
    try:
        files.append_private(path, line)
    except OSError as error:
        message = f"Cannot store the chat: {error.strerror}. Make room for {path}, and try again."
        raise TurnStopped("error", message, remedy="retry") from None
