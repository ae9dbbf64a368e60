"""The events that close what a process left open when it died."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from agent_ls.agent.history import LOST_RESULT
from agent_ls.protocol.events import Event, QuestionAnswered, ToolFinished, TurnEnded, TurnStarted
from agent_ls.store.replay import StoredSession


def closing_events(stored: StoredSession) -> Iterator[tuple[Event, str, str | None]]:
    """Yields the events that close each open question, call and turn.

    Each comes with its turn's id and its parent call's id.
    """
    for turn_id, content in stored.open_turns.items():
        if turn_id not in stored.checkpoints:
            yield _start(content), turn_id, None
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
        what = (
            "during this turn" if turn_id in stored.checkpoints else "before this prompt was sent"
        )
        yield TurnEnded(reason="error", message=f"agent-ls was stopped {what}."), turn_id, None


def _start(content: Any) -> TurnStarted:
    try:
        return TurnStarted.model_validate({"content": content})
    except ValidationError:  # The log is damaged there.
        return TurnStarted(content=[])
