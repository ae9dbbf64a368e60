"""Rebuilds a session's state from its log. docs/reference/storage.md has the format."""

import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from agent_ls.masking.secret import Secret, StoredSecret
from agent_ls.models.messages import Message
from agent_ls.protocol.base import EFFORTS, MODES, Effort, Mode
from agent_ls.protocol.content import Block
from agent_ls.protocol.events import ChatCost
from agent_ls.protocol.methods import PromptParams
from agent_ls.store.change_records import change_of
from agent_ls.store.deltas import DeltaReader
from agent_ls.util.jsonc import Json
from agent_ls.workspace.changes.entry import Change

VERSION = 2

# What reading a log relies on. The rest of an event is only handed on to a front end.
_TEXT_FIELDS = {
    "turnStarted": ("turnId",),
    "text": ("messageId", "text"),
    "thought": ("messageId", "text"),
    "toolCall": ("callId",),
    "toolResult": ("callId",),
    "questionAsked": ("questionId",),
    "questionAnswered": ("questionId",),
}


class SessionError(ValueError):
    """A request cannot be carried out. Front ends show the message to the user."""


@dataclass(frozen=True)
class Selection:
    """What the prompts so far have chosen. With None, the settings decide."""

    model: str | None = None
    mode: Mode | None = None
    effort: Effort | None = None


@dataclass(frozen=True)
class Grant:
    """What an answer allowed for the rest of a chat. docs/reference/storage.md has the kinds."""

    kind: str
    value: str


@dataclass(frozen=True)
class Checkpoint:
    """The state of the history and the changes as a turn started, which undo returns to."""

    # A list of messages only grows: what shortens it makes a new one.
    messages: list[Message]
    message_count: int
    change_count: int
    # It steered another turn, or was cancelled while it waited for one.
    is_within_another: bool


@dataclass(frozen=True)
class Undo:
    """An undo that can be taken back."""

    # What it did to the files.
    changes: list[Change]
    # The session before it, or None once a later turn has started.
    earlier: "StoredSession | None"
    # The number of the last event before it.
    last_seq: int


@dataclass
class StoredSession:
    """A session's state, as a replay of its log gives it."""

    messages: list[Message] = field(default_factory=list)
    events: list[Json] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    grants: list[Grant] = field(default_factory=list)
    secrets: list[StoredSecret] = field(default_factory=list)
    checkpoints: dict[str, Checkpoint] = field(default_factory=dict)
    last_seq: int = 0
    selection: Selection = field(default_factory=Selection)
    # None until there has been a model call.
    cost: ChatCost | None = None
    # The content of each prompt that was accepted, and whose turn has not ended.
    open_turns: dict[str, Any] = field(default_factory=dict)
    # The turns whose prompts entered the history. Version 0.1.0 did not store that.
    sent_turns: set[str] = field(default_factory=set)
    # The last prompt, if its turn ended without it in the history.
    unsent: list[Block] | None = None
    # The latest comes last.
    undos: list[Undo] = field(default_factory=list)
    version: int = 1

    def changes_in(self, turn_id: str, *, and_later: bool = False) -> list[Change]:
        """Returns the changes that a turn made. Raises SessionError if there is no such turn."""
        if turn_id not in self.checkpoints:
            raise SessionError(f"This chat has no turn {turn_id}.")
        own, *later = list(self.checkpoints.values())[list(self.checkpoints).index(turn_id) :]
        ends = (c.change_count for c in later if not (c.is_within_another or and_later))
        return self.changes[own.change_count : next(ends, None)]


def replay(lines: Iterable[bytes], project: str) -> StoredSession:
    """Returns the state that the log's lines add up to. Damaged lines are skipped.

    Raises SessionError if the log is another project's, or a newer version's.
    """
    stored, deltas = StoredSession(), DeltaReader()
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line)
            _check_header(record, project)
            _apply(record, stored, deltas)
        except SessionError:
            raise
        except (ValueError, TypeError, KeyError, RecursionError):
            deltas.note_damage()
            logging.info("skipped the damaged line %d of a session's log", number)
    return stored


def _check_header(record: Any, project: str) -> None:
    match record:
        case {"version": int(version)} if version > VERSION:
            raise SessionError("A newer agent-ls stored this chat. Upgrade to open it.")
        case {"project": other} if other != project:
            raise SessionError(f"This chat belongs to {other}. Resume it from there.")


def _apply(record: Any, stored: StoredSession, deltas: DeltaReader) -> None:
    match record:
        case {"more": str()}:
            _apply_delta(record, stored, deltas)
        case {"event": {"type": str(), "seq": int()} as event}:
            _apply_event(event, stored)
            deltas.note(event)
        case {"message": message}:
            stored.messages.append(Message.model_validate(message))
        case {"replace": list(messages)}:
            stored.messages = list(map(Message.model_validate, messages))
        case {"accepted": {"turnId": str(turn_id), "content": content}}:
            stored.open_turns[turn_id] = content
        case {"choice": {"model": str() | None as model, "mode": mode}} if mode in (*MODES, None):
            effort = record["choice"].get("effort")
            stored.selection = Selection(model, mode, effort if effort in EFFORTS else None)
        case {"sent": str(turn_id)}:
            stored.sent_turns.add(turn_id)
        case {"unsent": content}:
            stored.unsent = PromptParams.model_validate({"content": content}).content
        case _:
            _apply_lasting(record, stored)


def _apply_lasting(record: Any, stored: StoredSession) -> None:
    """Applies what holds for the rest of the chat, whatever is undone."""
    match record:
        case {"grant": {"kind": str(kind), "value": str(value)}}:
            stored.grants.append(Grant(kind, value))
        case {"secret": _} if secret := secret_of(record):
            stored.secrets.append(secret)
        case _:
            _apply_change(record, stored)


def secret_of(record: Any) -> StoredSecret | None:
    """Returns the secret that a record holds, if it is such a record and is whole."""
    match record:
        case {
            "secret": {"value": str(value), "kind": str(kind), "source": source},
            "texts": dict(texts),
            "digest": digest,
        }:
            whole = {name: text for name, text in texts.items() if isinstance(text, str)}
            return StoredSecret(Secret(value, kind, str(source)), whole, str(digest))
    return None


def _apply_delta(record: Json, stored: StoredSession, deltas: DeltaReader) -> None:
    stored.last_seq += 1
    if delta := deltas.event_of(record, stored.last_seq):
        stored.events.append(delta)


def _apply_change(record: Any, stored: StoredSession) -> None:
    match record:
        case {"change": change}:
            stored.changes.append(change_of(change))
        case {"undo": str(turn_id)}:
            _undo(turn_id, record.get("changes"), stored)
        case {"redo": _} if stored.undos:
            _redo(stored)
        case {"version": int(version)}:
            stored.version = version


def _apply_event(event: Json, stored: StoredSession) -> None:
    stored.last_seq = max(stored.last_seq, event["seq"])
    texts = [event[name] for name in _TEXT_FIELDS.get(event["type"], ())]
    texts += [event.get("turnId", ""), event.get("parentCallId", "")]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("a field of an event is not text")
    if event["type"] == "turnStarted":
        stored.unsent = None
        stored.undos = [replace(undo, earlier=None) for undo in stored.undos]
        is_within = any(turn_id in stored.checkpoints for turn_id in stored.open_turns)
        stored.checkpoints[event["turnId"]] = Checkpoint(
            stored.messages, len(stored.messages), len(stored.changes), is_within
        )
    elif event["type"] == "turnEnded":
        stored.open_turns.pop(event["turnId"], None)
    elif event["type"] == "usage":
        stored.cost = (stored.cost or ChatCost()).plus(event.get("costUsd"))
    stored.events.append(event)


def _undo(turn_id: str, changes: Any, stored: StoredSession) -> None:
    """Drops the messages, changes and events of that turn and all later ones."""
    checkpoint, order = stored.checkpoints[turn_id], list(stored.checkpoints)
    if changes is not None:
        undo = Undo(list(map(change_of, changes)), replace(stored, undos=[]), stored.last_seq)
        stored.undos.append(undo)
    undone = set(order[order.index(turn_id) :])
    stored.checkpoints = {key: stored.checkpoints[key] for key in order if key not in undone}
    stored.messages = checkpoint.messages[: checkpoint.message_count]
    stored.changes = stored.changes[: checkpoint.change_count]
    stored.events = [e for e in stored.events if e.get("turnId", e.get("ofTurnId")) not in undone]


def _redo(stored: StoredSession) -> None:
    """Brings back what the last undo dropped, or else only takes its `undone` event away."""
    undo = stored.undos.pop()
    if earlier := undo.earlier:
        stored.checkpoints, stored.messages = earlier.checkpoints, earlier.messages
        since = [e for e in stored.events if e["seq"] > undo.last_seq and "ofTurnId" in e]
        stored.changes, stored.events = earlier.changes, [*earlier.events, *since]
    else:
        events = stored.events
        stored.events = [e for e in events if e["type"] != "undone" or e["seq"] <= undo.last_seq]
