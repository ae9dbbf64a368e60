"""The events that close what a process left open when it died."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from agent_ls.agent.history import LOST_RESULT
from agent_ls.agent.slash import typed_command
from agent_ls.protocol.content import Block
from agent_ls.protocol.events import (
    Event,
    QuestionAnswered,
    Remedy,
    ToolFinished,
    TurnEnded,
    TurnStarted,
)
from agent_ls.store.replay import StoredSession


def closing_events(stored: StoredSession) -> Iterator[tuple[Event, str, str | None]]:
    """Yields the events that close each open question, call and turn.

    Each comes with its turn's id and its parent call's id.
    """
    sent = [turn_id for turn_id in stored.open_turns if _is_sent(turn_id, stored)]
    # The first one ran, and the others steered it. Those end within it, as they do in a live chat.
    steering = sent[1:]
    for turn_id in steering:
        yield TurnEnded(reason="done"), turn_id, None
    for turn_id, content in stored.open_turns.items():
        if turn_id in steering:
            continue
        start = _start(content)
        if turn_id not in stored.checkpoints:
            yield start, turn_id, None
        events = [event for event in stored.events if event.get("turnId") == turn_id]
        answered = {e["questionId"] for e in events if e["type"] == "questionAnswered"}
        finished = {e["callId"] for e in events if e["type"] == "toolResult"}
        for event in reversed(events):
            parent = event.get("parentCallId")
            if event["type"] == "questionAsked" and event["questionId"] not in answered:
                yield QuestionAnswered.withdrawn(event["questionId"]), turn_id, parent
            elif event["type"] == "toolCall" and event["callId"] not in finished:
                yield (
                    ToolFinished(call_id=event["callId"], status="cancelled", output=LOST_RESULT),
                    turn_id,
                    parent,
                )
        yield _ending(start.content, is_sent=turn_id in sent), turn_id, None


def _is_sent(turn_id: str, stored: StoredSession) -> bool:
    checkpoint = stored.checkpoints.get(turn_id)
    if stored.sent_turns or stored.version > 1 or not checkpoint or checkpoint.is_within_another:
        return turn_id in stored.sent_turns
    # Version 0.1.0 wrote this log, so the only sign is that the history has changed.
    is_replaced = stored.messages is not checkpoint.messages
    return is_replaced or len(stored.messages) > checkpoint.message_count


def _ending(content: list[Block], *, is_sent: bool) -> TurnEnded:
    if not is_sent:
        message = "agent-ls was stopped before this turn began."
        return TurnEnded(reason="error", message=message, is_unsent=True)
    command, _ = typed_command(content) or ("", "")
    return TurnEnded(
        reason="error",
        message="agent-ls was stopped during this turn.",
        remedy=None if command == "compact" else Remedy(action="continue"),
    )


def _start(content: Any) -> TurnStarted:
    try:
        return TurnStarted.model_validate({"content": content})
    except ValidationError:  # The log is damaged there.
        return TurnStarted(content=[])
