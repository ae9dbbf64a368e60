"""Runs one hook. Whatever it does, an Outcome comes back."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import replace

from agent_ls import process
from agent_ls.hooks.hook import Exited, Hook, Outcome
from agent_ls.hooks.moments import Moment, Scene
from agent_ls.rules.access import Decision
from agent_ls.system import shell
from agent_ls.text import clip

MAX_OUTPUT_BYTES = 4_000_000
MAX_SHOWN_CHARS = 10_000
MAX_CONTEXT_CHARS = 100_000

# Python and sh exit 2 when the script is missing, which is also how a hook blocks.
_SCRIPT_IS_MISSING = re.compile(r"\S+: (\d+: )?(can't open file|cannot open) .*No such file.*\s*")


async def run_hook(hook: Hook, moment: Moment, scene: Scene, env: Mapping[str, str]) -> Outcome:
    if hook.problem:
        return Outcome(failure=hook.problem)
    try:
        outcome = await _run(hook, moment, scene, env)
    except OSError as error:
        return Outcome(failure=f"it could not start: {error}")
    except Exception as error:  # Our own fault must not read as the hook's yes.
        logging.exception("hook %s", hook.name)
        return Outcome(failure=f"agent-ls could not run or read it: {error!r}")
    return replace(
        outcome,
        reason=clip(outcome.reason.strip(), MAX_SHOWN_CHARS),
        message=clip(outcome.message.strip(), MAX_SHOWN_CHARS),
        context=clip(outcome.context.strip(), MAX_CONTEXT_CHARS),
    )


async def _run(hook: Hook, moment: Moment, scene: Scene, env: Mapping[str, str]) -> Outcome:
    given = hook.dialect.input(hook, moment, scene)
    stdin = json.dumps(given.payload, ensure_ascii=False, separators=(",", ":")) + "\n"
    timeout = hook.timeout or hook.kind.default_timeout
    finished = await process.run(
        shell().argv(hook.command),
        cwd=scene.root,
        env={**env, **given.env},
        timeout=timeout,
        # A hook that edits may send all of its input back, with every character escaped.
        keep_bytes=MAX_OUTPUT_BYTES + 12 * len(stdin),
        stdin=stdin.encode(errors="replace"),
    )
    stdout, stderr = finished.stdout.text, finished.stderr.text
    code = finished.exit if isinstance(finished.exit, int) else 0
    outcome = hook.dialect.outcome(hook, moment, scene, Exited(code, stdout, stderr))
    is_refusal = outcome.decision is Decision.DENY or outcome.ends_turn
    if finished.exit == "timeout":
        failure = f"it timed out after {timeout:g} s"
    elif finished.exit == "flood" or finished.stdout.left_out:
        failure = "it printed too much"
    elif code == 2 and _SCRIPT_IS_MISSING.fullmatch(stderr):
        failure = "its script is missing"
    elif failure := outcome.failure or (None if is_refusal else given.gap):
        return replace(outcome, failure=_with_stderr(failure, stderr))
    else:
        return outcome
    # Of a run that went wrong, only a guard's no still counts.
    kept = outcome if is_refusal and hook.is_guard else Outcome()
    return replace(kept, failure=_with_stderr(failure, stderr))


def _with_stderr(failure: str, stderr: str) -> str:
    return f"{failure}\n{clip(stderr.strip(), 2000)}".rstrip()
