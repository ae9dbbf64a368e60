"""Reports the trials of hooks, as JSON and in sentences."""

import contextlib
import json
from collections.abc import Iterator, Sequence

from agent_ls.frontends.wording import summarize
from agent_ls.hooks.hook import Trace
from agent_ls.util.jsonc import Json
from agent_ls.util.text import clip, counted
from agent_ls.workbench.runs.kept_run import KeptRun
from agent_ls.workbench.trial import Trial

_MAX_SHOWN_CHARS = 20_000


def as_json(trial: Trial) -> Json:
    """Returns a trial as `hooks test --json` prints it. The other reports are built from this."""
    case = trial.case
    return {
        "name": case.name or " ".join(filter(None, (case.event, case.tool))),
        "passed": not trial.failures,
        "verdict": trial.verdict,
        "failures": trial.failures,
        "effects": effects_of(trial),
        "runs": [
            {
                "hook": run.hook,
                "displayName": run.shown_name,
                "hookId": run.hook_id,
                "outcome": run.outcome,
                "durationMs": run.duration_ms,
                "stdin": result.outcome.trace.stdin.rstrip("\n"),
                "stdout": result.outcome.trace.stdout,
                "stderr": result.outcome.trace.stderr,
                "exitCode": result.outcome.trace.exit_code,
            }
            for result, run in trial.runs
        ],
    }


def effects_of(trial: Trial) -> list[str]:
    """Returns what the agent would do, in sentences."""
    sentences = []
    for effect in trial.effects:
        if isinstance(effect, str):
            sentences.append(effect)
        elif summary := summarize(effect):
            sentences.append(summary.text)
    return sentences


def tally(trials: Sequence[Trial]) -> str:
    """Returns a sentence that counts the passed and failed cases."""
    failed = sum(bool(trial.failures) for trial in trials)
    return f"{counted(len(trials), 'case')}: {len(trials) - failed} passed, {failed} failed."


def streams(run: KeptRun | Trace) -> Iterator[tuple[str, str]]:
    """Yields the name and display text of a run's stdin, stdout and stderr."""
    stdin = run.stdin
    with contextlib.suppress(ValueError, RecursionError):
        stdin = json.dumps(json.loads(stdin), indent=2, ensure_ascii=False)
    for name, text in (("stdin", stdin), ("stdout", run.stdout), ("stderr", run.stderr)):
        yield name, clip(text.rstrip(), _MAX_SHOWN_CHARS)


def heading_of(name: str, outcome: str, exit_code: int | None, duration_ms: int) -> str:
    code = "" if exit_code is None else f", exit code {exit_code}"
    return f"{name}: {outcome}{code}, {duration_ms} ms"
