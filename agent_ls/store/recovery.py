"""The events and messages that close what a process left open when it died."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from agent_ls.agent.history import LOST_RESULT
from agent_ls.agent.slash import typed_command
from agent_ls.models.messages import Message, model_message, user_message
from agent_ls.protocol.content import Block
from agent_ls.protocol.events import (
    Event,
    QuestionAnswered,
    Remedy,
    ToolFinished,
    TurnEnded,
    TurnStarted,
)
from agent_ls.store.joining import join_deltas
from agent_ls.store.replay import StoredSession

# Any of the others shows that the text before it is complete, and so in the history.
_STEP_EVENTS = ("text", "usage", "toolCall")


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


def closing_messages(stored: StoredSession) -> Iterator[Message]:
    """Yields the part of a reply that only the user has seen, and then a note for the model."""
    running = next((turn_id for turn_id in stored.open_turns if _is_sent(turn_id, stored)), None)
    if not (running and stored.messages):
        return
    own = join_deltas(event for event in stored.events if event.get("turnId") == running)
    last = next((event for event in reversed(own) if event["type"] in _STEP_EVENTS), {})
    is_reply = last.get("type") == "text" and last["text"] and not last.get("parentCallId")
    if is_reply and stored.messages[-1].role != "model":
        yield model_message(last["text"])
    yield user_message("[That turn was cut short, because agent-ls stopped unexpectedly.]\n\n")


def _is_sent(turn_id: str, stored: StoredSession) -> bool:
    checkpoint = stored.checkpoints.get(turn_id)
    if stored.sent_turns or stored.version > 1 or not checkpoint or checkpoint.is_within_another:
        return turn_id in stored.sent_turns
    # Version 0.1.0 wrote this log, so the only sign is that the history has changed.
    is_replaced = stored.messages is not checkpoint.messages
    return is_replaced or len(stored.messages) > checkpoint.message_count


def _ending(content: list[Block], *, is_sent: bool) -> TurnEnded:
    if not is_sent:
        message = "agent-ls stopped unexpectedly before this turn began."
        return TurnEnded(
            reason="error", message=message, is_unsent=True, remedy=Remedy(action="retry")
        )
    command, _ = typed_command(content) or ("", "")
    return TurnEnded(
        reason="error",
        message="agent-ls stopped unexpectedly during this turn.",
        remedy=None if command == "compact" else Remedy(action="continue"),
    )


def _start(content: Any) -> TurnStarted:
    try:
        return TurnStarted.model_validate({"content": content})
    except ValidationError:  # The log is damaged there.
        return TurnStarted(content=[])
