"""A session on disk: JSON lines, appended as things happen. docs/storage.md has the format."""

import json
import logging
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from agent_ls import files
from agent_ls.agent.ending import TurnStopped
from agent_ls.dialects.claude_code.transcript import transcript_line
from agent_ls.messages import Json, Message
from agent_ls.protocol.base import Mode
from agent_ls.text import timestamp

VERSION = 1


class SessionError(ValueError):
    """The session cannot be opened."""


@dataclass(frozen=True)
class Choice:
    """What the prompts so far have chosen. With None, the settings decide."""

    model: str | None = None
    mode: Mode | None = None


@dataclass
class Stored:
    messages: list[Message] = field(default_factory=list)
    last_seq: int = 0
    choice: Choice = field(default_factory=Choice)
    # Turns that began and never ended, because the process died.
    open_turns: dict[str, None] = field(default_factory=dict)


@dataclass(frozen=True)
class Transcript:
    """The conversation for hooks to read. It is never read back."""

    path: Path
    session_id: str
    root: Path

    def add(self, message: Message) -> None:
        _store(self.path, transcript_line(message, self.session_id, self.root))

    def keep(self, count: int) -> None:
        """A transcript only grows: it tells what was said, not what is still sent."""


class SessionLog:
    def __init__(self, home: Path, session_id: str, root: Path) -> None:
        if not re.fullmatch(r"[\w-]{1,64}", session_id, re.ASCII):
            raise SessionError("That is not a session id.")
        self.session_id = session_id
        self.folder = home / "sessions" / session_id
        self.transcript = Transcript(self.folder / "transcript.jsonl", session_id, root)
        self.env_folder = self.folder / "env"
        self._path = self.folder / "log.jsonl"
        self._root = root
        self._may_be_torn = False

    def create(self) -> None:
        try:
            files.make_private_folder(self.env_folder)
            files.append_private(self.transcript.path, b"")
            self._append({"version": VERSION, "project": str(self._root), "createdAt": timestamp()})
        except (OSError, TurnStopped) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise SessionError(
                f"Cannot store a chat in {self.folder.parent}: {cause}. "
                "Make room there, or set AGENT_LS_HOME to another folder."
            ) from None

    def read(self) -> Stored:
        try:
            data = self._path.read_bytes()
        except OSError:
            raise SessionError(f"There is no session {self.session_id}.") from None
        self._may_be_torn = not data.endswith(b"\n")
        stored = Stored()
        for line in data.splitlines():
            try:
                _replay(json.loads(line), stored, self._root)
            except SessionError:
                raise
            except (ValueError, TypeError, KeyError):
                logging.warning("%s: skipped a damaged line", self._path)
        return stored

    def add(self, message: Message) -> None:
        self._append({"message": message.model_dump(exclude_none=True)})
        self.transcript.add(message)

    def keep(self, count: int) -> None:
        self._append({"keep": count})

    def choose(self, choice: Choice) -> None:
        try:
            self._append({"choice": asdict(choice)})
        except TurnStopped as error:
            raise SessionError(str(error)) from None

    def add_event(self, event: Json) -> None:
        """The user must still see the event, even the one that says that the disk is full."""
        try:
            self._append({"event": event})
        except TurnStopped as error:
            logging.warning("%s", error)

    def _append(self, record: Json) -> None:
        line = (
            b"\n" * self._may_be_torn + json.dumps(record, separators=(",", ":")).encode() + b"\n"
        )
        self._may_be_torn = True
        _store(self._path, line)
        self._may_be_torn = False


def _store(path: Path, line: bytes) -> None:
    try:
        files.append_private(path, line)
    except OSError as error:
        raise TurnStopped("error", f"Cannot store the chat in {path}: {error.strerror}") from None


def _replay(record: Any, stored: Stored, root: Path) -> None:
    match record:
        case {"version": int(version)} if version > VERSION:
            raise SessionError("A newer agent-ls stored this session. Upgrade to open it.")
        case {"project": project} if project != str(root):
            raise SessionError(f"This session belongs to {project}. Resume it from there.")
        case {"message": message}:
            stored.messages.append(Message.model_validate(message))
        case {"keep": int(count)}:
            del stored.messages[count:]
        case {"choice": choice}:
            stored.choice = Choice(choice["model"], choice["mode"])
        case {"event": event}:
            stored.last_seq = max(stored.last_seq, event["seq"])
            if event["type"] == "turnStarted":
                stored.open_turns[event["turnId"]] = None
            elif event["type"] == "turnEnded":
                stored.open_turns.pop(event["turnId"], None)
