"""Finds the turn that a user means by "undo", without naming one."""

from dataclasses import dataclass

from agent_ls.store.replay import SessionError, StoredSession


@dataclass(frozen=True)
class StoredTurn:
    id: str
    # The text of its prompt.
    prompt: str


def last_turn(stored: StoredSession) -> StoredTurn:
    """Returns the last turn that can be undone by itself. Raises SessionError if there is none.

    A command that only showed something, such as /context, does not count. Nor does a prompt that
    steered a turn, since it is undone with that turn.
    """
    answered = {event.get("turnId") for event in stored.events if event.get("_isAnswer")}
    for turn_id, start in reversed(stored.checkpoints.items()):
        has_cleared = len(stored.messages) < start.message_count
        has_effect = turn_id not in answered or has_cleared or stored.changes_in(turn_id)
        if has_effect and not start.is_within_another:
            return StoredTurn(turn_id, _prompt_of(stored, turn_id))
    raise SessionError("This chat has no turn to undo.")


def _prompt_of(stored: StoredSession, turn_id: str) -> str:
    for event in stored.events:
        match event:
            case {"type": "turnStarted", "content": [{"text": str(text)}, *_]} if (
                event["turnId"] == turn_id
            ):
                return text
    return ""
