"""One run of a hook, with all that its author needs to debug it."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from agent_ls.hooks.crash import exception_first
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.protocol.base import WireModel
from agent_ls.protocol.events import HookOutcome, HookRun
from agent_ls.rules.access import Decision
from agent_ls.util.jsonc import Json
from agent_ls.util.text import clip, counted, one_line
from agent_ls.workbench.samples import case_of
from agent_ls.workbench.trial import consequence

MAX_EVENT_CHARS = 256_000
_MAX_TEXT_CHARS = 20_000
_SUBJECTS = ("command", "file_path", "url", "pattern", "path", "prompt", "skill")


class KeptRun(WireModel):
    """A run as it is stored and shown. docs/storage.md has the format."""

    id: str
    hook_id: str
    # These four find the hook again once its id has changed. Version 0.1.0 stored none of them.
    display_name: str = ""
    event: str = ""
    source: str = ""
    action: str = ""
    session_id: str = ""
    # In seconds since 1970.
    time: float
    outcome: HookOutcome
    duration_ms: int
    # What the event was about, such as "Bash: git push".
    subject: str = ""
    effects: list[str] = Field(default_factory=list)
    exit_code: int | None = None
    stdin: str = ""
    stdout: str = ""
    stderr: str = ""
    # The event as a test case. It is absent, and `stdin` is cut, if the event was too large.
    case: Json | None = None

    @classmethod
    def of(
        cls, result: HookResult, run: HookRun, root: Path, time: float, session_id: str = ""
    ) -> "KeptRun":
        """Converts a run. Its event can be large, so call it in a thread."""
        hook, trace = result.hook, result.outcome.trace
        case = case_of(hook, result.event, root).model_dump(exclude_defaults=True)
        # A case can hold more than its payload does.
        is_whole = len(trace.stdin) <= MAX_EVENT_CHARS >= len(json.dumps(case)) / 3
        return cls(
            id=result.run_id,
            hook_id=hook.id,
            display_name=hook.display_name,
            event=hook.event,
            source=str(hook.source),
            action=str(hook.action),
            session_id=session_id,
            time=time,
            outcome=run.outcome,
            duration_ms=run.duration_ms,
            subject=subject_of(case, root),
            effects=[clip(effect, _MAX_TEXT_CHARS) for effect in _effects(result)],
            exit_code=trace.exit_code,
            stdin=trace.stdin if is_whole else clip(trace.stdin, _MAX_TEXT_CHARS),
            stdout=clip(trace.stdout, _MAX_TEXT_CHARS),
            stderr=clip(trace.stderr, _MAX_TEXT_CHARS),
            case=case if is_whole else None,
        )


def subject_of(case: Json, root: Path) -> str:
    """Returns what a case is about, in a few words."""
    given = case.get("input") or {}
    values = (
        *(given.get(key) for key in _SUBJECTS),
        *map(case.get, ("prompt", "answer", "source")),
    )
    text = next((value for value in values if value and isinstance(value, str)), "")
    lead = case.get("tool") or case["event"]
    return one_line(f"{lead}: {text.removeprefix(f'{root.as_posix()}/')}" if text else lead)


def _effects(result: HookResult) -> Iterator[str]:
    """Yields a sentence for each thing that the hook's answer asked of the agent."""
    hook, outcome = result.hook, result.outcome
    if outcome.failure:
        yield f"It failed: {exception_first(outcome).splitlines()[0]}"
    elif outcome.refuses or outcome.decision is Decision.ASK:
        yield f"Its reason: {result.reason}"
    said = (
        ("Its message for you: ", outcome.message),
        ("Its context for the model: ", outcome.context),
        ("It ", outcome.rewrite_summary),
        ("It ", outcome.warning),
    )
    yield from (lead + text for lead, text in said if text)
    yield from (f"It offered: {choice.label}" for choice in outcome.choices)
    yield from (f"It found, at {d.file}:{d.line}: {d.message}" for d in outcome.diagnostics[:10])
    if outcome.secrets:
        yield f"It reported {counted(len(outcome.secrets), 'value')} to mask."
    if outcome.failure and not outcome.refuses:
        asks = hook.is_guard and hook.on_failure == "ask"
        then = "asks you whether to go on without it" if asks else "warns you and goes on"
        yield f"When this hook fails, the agent {then}."
    elif not hook.is_async:
        verdict = Verdict((result,))
        what = consequence(verdict.decision, verdict, result.event)
        yield f"This tells the agent to {what}."
