"""Events as sentences, for front ends that have only text."""

from typing import NamedTuple

from agent_ls.protocol.base import Severity
from agent_ls.protocol.events import (
    ContextInjected,
    Event,
    HookBlocked,
    HookMessage,
    HookRewrote,
    HookRun,
    LengthContinued,
    ModeChanged,
    Notice,
    StopContinued,
    TurnEnded,
)
from agent_ls.system import path_of_uri


class News(NamedTuple):
    severity: Severity
    text: str


def _of_hooks(event: Event) -> News | None:
    match event:
        case HookBlocked():
            return News("warning", f"Blocked by {event.hook} ({event.event}): {event.reason}")
        case ContextInjected():
            return News("info", f"Context from {event.hook} ({event.event}): {event.text}")
        case HookRewrote():
            return News("info", f"The hook {event.hook} ({event.event}) {event.summary}")
        case StopContinued():
            count = f"{event.count} of {event.limit}"
            return News("info", f"Sent back to work by {event.hook} ({count}): {event.reason}")
        case HookMessage():
            # Of several hooks, each line of the message already carries a name.
            who = event.hooks[0].name if len(event.hooks) == 1 else "hooks"
            return News(event.severity, f"Message from {who} ({event.event}): {event.message}")
        case HookRun(diagnostics=[_, *_] as found):
            lines = (f"{path_of_uri(d.uri).name}:{d.line}: {d.message}" for d in found[:10])
            return News("info", "\n".join([f"Findings from {event.hook} ({len(found)}):", *lines]))
    return None


def news_of(event: Event) -> News | None:
    match event:
        case LengthContinued():
            return News(
                "info", f"The reply was cut at the output limit. Continuing ({event.count})."
            )
        case ModeChanged():
            return News("info", f"The mode is now {event.mode}.")
        case Notice():
            return News(event.severity, event.message)
        case TurnEnded(reason=reason) if reason != "done":
            return News(
                "warning" if reason == "cancelled" else "error", event.message or "Cancelled."
            )
    return _of_hooks(event)
