"""Reads the tool calls out of a session's log, to try hooks and rules on them.

Unlike the report's reader, it parses only the calls' lines, and leaves their text as it is stored.
"""

import contextlib
import json
import re
from dataclasses import dataclass, field
from typing import Any

from agent_ls.masking.secret import StoredSecret
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import replay
from agent_ls.util.jsonc import Json

# Most of a log is messages and deltas, which need not be parsed.
_WANTED = re.compile(rb'"type": ?"(?:toolCall|toolResult|hookRun|hookRewrote)"')
_IS_LASTING = re.compile(rb'\{"(?:secret|version)":')


@dataclass
class StoredCall:
    """One call of a model's. Its arguments have placeholders where secrets were masked."""

    id: str
    name: str
    args: Json
    title: str
    time: str
    # None if no result was stored.
    status: str | None = None
    # Its `hookRun` and `hookRewrote` events.
    hook_events: list[Json] = field(default_factory=list)


def read_calls(log: SessionLog) -> tuple[list[StoredCall], list[StoredSecret]]:
    """Returns a session's calls, those of undone turns too, and its secrets. It blocks.

    Damaged lines are skipped. Raises OSError, and SessionError for a newer version's log.
    """
    calls: dict[str, StoredCall] = {}
    lasting = []
    with log.path.open("rb") as file:
        for line in file:
            if _IS_LASTING.match(line):
                lasting.append(line)
            elif line.startswith(b'{"event"') and _WANTED.search(line):
                with contextlib.suppress(ValueError, RecursionError):
                    _add_event(json.loads(line)["event"], calls)
    return list(calls.values()), replay(lasting, log.project() or "").secrets


def _add_event(event: Any, calls: dict[str, StoredCall]) -> None:
    match event:
        case {"type": "toolCall", "callId": str(call_id), "name": str(name), "args": dict(args)}:
            title, time = str(event.get("title", name)), str(event.get("time", ""))
            calls[call_id] = StoredCall(call_id, name, args, title, time)
        case {"type": "toolResult", "callId": str(call_id), "status": str()} if call_id in calls:
            calls[call_id].status = event["status"]
        case {"type": "hookRun" | "hookRewrote", "callId": str(call_id)} if call_id in calls:
            calls[call_id].hook_events.append(event)
