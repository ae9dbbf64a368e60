"""The one wording of events as sentences. Every front end and our own clients use it."""

from collections.abc import Iterable
from pathlib import Path

from agent_ls.protocol.base import Severity
from agent_ls.protocol.events import (
    ChangedFile,
    ChatCost,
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
    ToolFinished,
    TurnEnded,
    Usage,
)
from agent_ls.protocol.private import CostSummary, Summary
from agent_ls.protocol.questions import Question
from agent_ls.util.system import path_of_uri
from agent_ls.util.text import counted, dollars
from agent_ls.workspace.changes.contents import name_of

_MAX_FINDINGS = 10
_MAX_FILES = 10
_UNSENT = "The prompt was not sent."


def summarize(event: Event) -> Summary | None:
    """Returns the event as a sentence, or None for one that each front end draws its own way."""
    worded = _word_turn_event(event) or _word_hook_event(event)
    return Summary(severity=worded[0], text=worded[1]) if worded else None


def ending_text(ending: TurnEnded) -> str:
    """Returns why a turn ended early, and last whether its prompt was not sent."""
    text = ending.shown_text or ending.message or "Cancelled."
    separator = "\n" if "\n" in text else " "
    return f"{text}{separator}{_UNSENT}" if ending.is_unsent else text


def shown_message(holder: HookMessage | Question) -> str:
    """Returns the message, with display names in the lines `[name] message` that it starts with."""
    speakers = [hook for hook in holder.hooks or () if hook.message]
    merged = "\n".join(f"[{hook.name}] {hook.message}" for hook in speakers)
    shown = "\n".join(f"[{hook.shown_name}] {hook.message}" for hook in speakers)
    message = holder.message
    return shown + message.removeprefix(merged) if message.startswith(merged) else message


def cost_of(calls: Iterable[Usage]) -> ChatCost:
    """Returns what these model calls have cost together."""
    total = ChatCost()
    for call in calls:
        total = total.plus(call.cost_usd)
    return total


def summarize_cost(cost: ChatCost | None, of: str = "chat") -> CostSummary | None:
    """Returns the cost of a chat or a turn in words, or None if it has cost nothing."""
    if not cost or not (cost.usd or cost.unpriced_calls):
        return None
    amount, why = dollars(cost.usd), ""
    if cost.unpriced_calls:
        amount = f"at least {amount}" if cost.usd else "unknown"
        why = f" (no price or token count for {counted(cost.unpriced_calls, 'model call')})"
    return CostSummary(amount=amount, text=f"Cost of this {of}: {amount}{why}.")


def changed_files(result: ToolFinished, root: Path | None = None) -> list[str]:
    """Returns a line for each file that a call changed, other than by a file tool's own edit.

    A file is named from the root, or with no root by its name alone.
    """
    lines = []
    for file in other_changes(result):
        path = path_of_uri(file.uri)
        remarks = [file.note, file.is_by_hook and "by a hook", file.is_put_back and "put back"]
        remark = f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""
        lines.append(f"{file.kind.capitalize()} {name_of(root or path.parent, str(path))}{remark}")
    more = len(lines[_MAX_FILES:]) + (result.omitted_changes or 0)
    return [*lines[:_MAX_FILES], *([f"And {counted(more, 'more file')}"] if more else [])]


def sandbox_lines(result: ToolFinished) -> list[str]:
    """Returns where a command ran, if the sandbox was on, and what that refused."""
    where = {"inside": ["Ran in the sandbox."], "outside": ["Ran outside the sandbox."]}
    return [*where.get(result.sandbox or "", ()), *(result.refusals or ())]


def other_changes(result: ToolFinished) -> list[ChangedFile]:
    return [file for file in result.changes or () if file.is_by_hook or not result.uri]


def _word_turn_event(event: Event) -> tuple[Severity, str] | None:
    match event:
        case LengthContinued():
            return "info", f"The reply was cut at the output limit. Continuing ({event.count})."
        case ModeChanged():
            return "info", f"The mode is now {event.mode}."
        case Notice():
            return event.severity, event.message
        case TurnEnded(is_repeat=True):
            return ("warning", _UNSENT) if event.is_unsent else None
        case TurnEnded(reason=reason) if reason != "done":
            return "warning" if reason == "cancelled" else "error", ending_text(event)
    return None


def _word_hook_event(event: Event) -> tuple[Severity, str] | None:
    match event:
        case HookBlocked():
            why = f", because {event.failure}" if event.failure else ""
            return "warning", f"Blocked by {event.shown_name} ({event.event}){why}: {event.reason}"
        case ContextInjected():
            return "info", f"Context from {event.shown_name} ({event.event}): {event.text}"
        case HookRewrote():
            return "info", f"The hook {event.shown_name} ({event.event}) {event.summary}"
        case StopContinued():
            count = f"{event.count} of {event.limit}"
            return "info", f"Sent back to work by {event.shown_name} ({count}): {event.reason}"
        case HookMessage():
            return event.severity, _word_hook_message(event)
        case HookRun(diagnostics=[_, *_] as findings):
            lines = (
                f"{path_of_uri(finding.uri).name}:{finding.line}: {finding.message}"
                for finding in findings[:_MAX_FINDINGS]
            )
            return "info", "\n".join(
                [f"Findings from {event.shown_name} ({len(findings)}):", *lines]
            )
    return None


def _word_hook_message(event: HookMessage) -> str:
    """Names the hooks that spoke. If there are several, each line of the message has a name too."""
    speakers = [hook for hook in event.hooks if hook.message]
    who = ", ".join(dict.fromkeys(hook.shown_name for hook in speakers or event.hooks))
    message = speakers[0].message if len(speakers) == 1 else shown_message(event)
    return f"Message from {who} ({event.event}): {message}"
