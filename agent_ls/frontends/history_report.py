"""Puts the trial of a guard on past calls into sentences, and into JSON."""

from collections.abc import Iterator
from datetime import datetime

from agent_ls.project.hooks.history import MAX_CALLS, Comparison, HistoryTrial
from agent_ls.protocol.events import HookOutcome
from agent_ls.util.jsonc import Json
from agent_ls.util.text import counted

_THEN: dict[HookOutcome, str] = {
    "ok": "no guard objected",
    "allow": "a guard allowed it",
    "ask": "a guard asked",
    "deny": "a guard blocked it",
    "failed": "a guard failed",
}
_ANSWERS: dict[HookOutcome | None, str] = {
    "deny": "block",
    "ask": "ask about",
    "allow": "allow",
    "failed": "fail on",
}
_STATUSES = {"ok": "it ran", "error": "it ran", "denied": "it was denied"}


def announcement(trial: HistoryTrial) -> list[str]:
    """Returns what to tell the user before anything runs."""
    name, runs = trial.hook.display_name, len(trial.batch.steps)
    if not trial.call_count:
        return ["This project's stored chats have no tool calls yet.", *trial.unread]
    lines = [f"{name} matches {runs:,} of {_calls(trial)}.", *_scope(trial)]
    if runs:
        times = "once" if runs == 1 else f"{runs:,} times"
        lines.append(
            f"It will run {times}, with any side effects that it has. No tool or model runs."
        )
    return lines


def summary(trial: HistoryTrial) -> list[str]:
    """Returns what came of the trial, without the single calls."""
    if not trial.call_count:
        return announcement(trial)
    answers, name, differing = trial.answers, trial.hook.display_name, len(trial.differences)
    parts = [f"{verb} {answers[answer]:,}" for answer, verb in _ANSWERS.items() if answers[answer]]
    shortfall = trial.batch.shortfall
    of = f"the {len(trial.batch.results):,} calls that were tried" if shortfall else _calls(trial)
    verdicts = f"The verdict would differ for {_counted(differing, 'call')}."
    return [
        *filter(None, [shortfall]),
        f"{name} would {', '.join(parts) or 'object to none'} of {of}.",
        verdicts if differing else "No verdict would differ.",
        *([] if trial.batch.steps else ["Its matcher fits none of them, so it did not run."]),
        *_scope(trial),
    ]


def headline(comparison: Comparison) -> str:
    """Returns what would happen to the call now, such as "would be blocked"."""
    if comparison.answer == "failed":
        return "the guard fails"
    if comparison.is_newly_rewritten and comparison.now == comparison.then:
        return "would be rewritten"
    return {
        "deny": "would be blocked",
        "ask": "would raise a question",
        "allow": "would run unasked",
    }.get(comparison.now, "would pass")


def details(comparison: Comparison) -> Iterator[str]:
    """Yields when the call was made and what came of it, and what the guard says now."""
    call = comparison.call
    then = filter(None, (_THEN[comparison.then], _STATUSES.get(call.stored.status or "")))
    yield f'{_moment(call.stored.time)}, in "{call.chat_title}": {", and ".join(then)}.'
    # The last effect only repeats the headline.
    yield from (
        comparison.run.effects[:-1] if comparison.run else ["The guard no longer matches it."]
    )


def as_json(trial: HistoryTrial) -> Json:
    return {
        "hookId": trial.hook.id,
        "calls": trial.call_count,
        "plannedRuns": len(trial.batch.steps),
        "runs": len(trial.batch.results),
        "differences": [
            {
                "sessionId": each.call.session_id,
                "callId": each.call.stored.id,
                "time": each.call.stored.time,
                "tool": each.call.stored.name,
                "args": each.call.stored.args,
                "title": each.call.stored.title,
                "status": each.call.stored.status,
                "before": each.then,
                "after": "failed" if each.answer == "failed" else each.now,
                "isRewritten": each.is_newly_rewritten,
                "effects": each.run.effects if each.run else [],
            }
            for each in trial.differences
        ],
    }


def _calls(trial: HistoryTrial) -> str:
    calls, chats = _counted(trial.call_count, "stored call"), _counted(trial.chat_count, "chat")
    return f"the {calls} in {chats} since {_moment(trial.since).partition(' ')[0]}"


def _scope(trial: HistoryTrial) -> Iterator[str]:
    if not trial.is_on:
        yield "It is turned off, and stays off."
    if trial.is_cut:
        yield f"Only the latest {MAX_CALLS:,} calls are looked at."
    yield from trial.unread


def _counted(count: int, noun: str) -> str:
    return counted(count, noun).replace(str(count), f"{count:,}", 1)


def _moment(time: str) -> str:
    try:
        return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return "an unknown time"
