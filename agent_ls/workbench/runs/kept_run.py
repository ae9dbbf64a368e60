"""One run of a hook, with all that its author needs to debug it."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from agent_ls.hooks.crash import exception_first
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.protocol.base import WireModel
from agent_ls.protocol.events import HookOutcome, HookRun
from agent_ls.rules.access import Decision
from agent_ls.settings.hooks.identity import HookTraits, loose_traits_of
from agent_ls.util.json_strings import with_strings
from agent_ls.util.jsonc import Json
from agent_ls.util.text import clip, counted, one_line
from agent_ls.workbench.samples import case_of
from agent_ls.workbench.trial import consequence

MAX_EVENT_CHARS = 256_000
_MAX_TEXT_CHARS = 20_000
_SUBJECTS = ("command", "file_path", "url", "pattern", "path", "prompt", "skill")


class KeptRun(WireModel):
    """A run as it is stored and shown. docs/reference/storage.md has the format."""

    id: str
    hook_id: str
    # Version 0.1.0 stored neither of these two.
    display_name: str = ""
    traits: HookTraits | None = None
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


@dataclass(frozen=True)
class EndedRun:
    """A run that has just ended, and is still in memory."""

    result: HookResult
    event: HookRun
    session_id: str
    time: float = field(default_factory=time.time)

    def as_kept(self, root: Path, redact: Callable[[str], str]) -> KeptRun:
        """Converts it, which is slow for a large event. `redact` takes providers' keys out."""
        hook, trace = self.result.hook, self.result.outcome.trace
        written = case_of(hook, self.result.event, root).model_dump(exclude_defaults=True)
        # Before anything is cut, since a part of a key is not recognised.
        case, stdin = with_strings(written, redact), redact(trace.stdin)

        def shortened(text: str) -> str:
            return clip(redact(text), _MAX_TEXT_CHARS)

        # A case can hold more than its payload does.
        is_whole = len(stdin) <= MAX_EVENT_CHARS and len(json.dumps(case)) <= 3 * MAX_EVENT_CHARS
        return KeptRun(
            id=self.result.run_id,
            hook_id=hook.id,
            display_name=hook.display_name,
            traits=loose_traits_of(hook),
            session_id=self.session_id,
            time=self.time,
            outcome=self.event.outcome,
            duration_ms=self.event.duration_ms,
            subject=subject_of(case, root),
            effects=list(map(shortened, _effects(self.result))),
            exit_code=trace.exit_code,
            stdin=stdin if is_whole else shortened(stdin),
            stdout=shortened(trace.stdout),
            stderr=shortened(trace.stderr),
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
        then = (
            "asks you first, unless you chose to be only warned"
            if asks
            else "warns you and goes on"
        )
        yield f"When this hook fails, the agent {then}."
    elif not hook.is_async:
        verdict = Verdict((result,))
        what = consequence(verdict.decision, verdict, result.event)
        yield f"This tells the agent to {what}."
