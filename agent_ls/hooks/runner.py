"""Runs one hook. Whatever it does, an Outcome comes back."""

import asyncio
import json
import logging
import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from agent_ls.hooks.actions import AskModel, Command, HookFailed, Post, Program
from agent_ls.hooks.ask_model import Consult, ask_model
from agent_ls.hooks.crash import why_it_did_not_start
from agent_ls.hooks.editor_state import editor_state
from agent_ls.hooks.events import HookContext, HookEvent
from agent_ls.hooks.hook import Hook, HookInput, Outcome, RawOutput, Trace
from agent_ls.hooks.post import post
from agent_ls.hooks.quoting import define_for_powershell, quote_variables
from agent_ls.hooks.slots import shared_slots
from agent_ls.util import process
from agent_ls.util.jsonc import Json
from agent_ls.util.system import HOOK_ENCODING
from agent_ls.util.text import clip
from agent_ls.workspace.workspace import Workspace

MAX_OUTPUT_BYTES = 4_000_000
MAX_SHOWN_CHARS = 10_000
MAX_CONTEXT_CHARS = 100_000
_VERDICT_LINGER_SECONDS = 2


@dataclass(frozen=True)
class HookRunner:
    """Gives a hook its payload, runs its command, request or prompt, and reads its answer."""

    workspace: Workspace
    env: Mapping[str, str]
    # The model that judges `prompt` hooks. None where no such hook runs.
    consult: Consult | None
    # A recorded payload, to be given in place of the event's.
    payload: Json | None = None

    async def run(
        self,
        hook: Hook,
        event: HookEvent,
        context: HookContext,
        on_detach: Callable[[], None] | None,
    ) -> Outcome:
        """Runs the hook. `on_detach` is called if it says that it need not be waited for."""
        trace = Trace()
        return replace(await self._outcome(hook, event, context, on_detach, trace), trace=trace)

    async def _outcome(
        self,
        hook: Hook,
        event: HookEvent,
        context: HookContext,
        on_detach: Callable[[], None] | None,
        trace: Trace,
    ) -> Outcome:
        if hook.problem:
            return Outcome(failure=hook.problem)
        try:
            outcome = await self._run(hook, event, context, on_detach, trace)
        except HookFailed as failure:
            return Outcome(failure=str(failure))
        except TimeoutError:
            return Outcome(failure=_timed_out(hook))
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

    async def _run(
        self,
        hook: Hook,
        event: HookEvent,
        context: HookContext,
        on_detach: Callable[[], None] | None,
        trace: Trace,
    ) -> Outcome:
        extras = {"editor": await editor_state(self.workspace)} if hook.sees_editor else {}
        # A payload can hold a whole history, or the diff of a large file.
        given, payload = await asyncio.to_thread(self._input, hook, event, context, extras)
        trace.stdin, stdin = payload, payload.encode(errors="replace") + b"\n"
        for folder in given.folders:
            os.makedirs(folder, exist_ok=True)
        variables = {**given.env, **dict(hook.own_env)}
        env = {**self.env, **HOOK_ENCODING, **hook.shared_env, **variables}
        # A hook that edits may send all of its input back, with every character escaped.
        max_bytes = MAX_OUTPUT_BYTES + 12 * len(stdin)

        def read(raw_output: RawOutput) -> Outcome:
            trace.stdout, trace.stderr = raw_output.stdout, raw_output.stderr
            return hook.dialect.outcome(hook, event, context, raw_output)

        def watch_for_detach(data: bytes) -> None:
            if on_detach and given.detaches_with and re.match(given.detaches_with, data):
                on_detach()

        # As in `exec > >(tee log)`, a verdict can come just after the exit.
        linger = _VERDICT_LINGER_SECONDS if hook.can_withhold else process.LINGER_SECONDS
        queued = time.monotonic()
        async with shared_slots().taken_by(hook) as has_started:
            trace.seconds_queued = time.monotonic() - queued
            match hook.action:
                case AskModel() as action:
                    has_started()
                    assert self.consult, "a prompt hook's own request runs no prompt hook"
                    async with asyncio.timeout(hook.time_limit):
                        return await ask_model(action, payload, event, self.consult)
                case Post() as action:
                    has_started()
                    async with asyncio.timeout(hook.time_limit):
                        answer = await post(action, stdin, env, max_bytes)
                    return await asyncio.to_thread(read, RawOutput(0, answer, ""))
                case Command() | Program() as action:
                    finished = await process.run(
                        _argv(action, variables),
                        cwd=context.root / hook.cwd,
                        env=env,
                        timeout=hook.time_limit,
                        keep_bytes=max_bytes,
                        stdin=stdin,
                        on_output=watch_for_detach,
                        on_start=lambda _: has_started(),
                        linger=linger,
                    )
                    trace.exit_code = finished.exit if isinstance(finished.exit, int) else None
                    judge = partial(_outcome_of_process, hook, finished, read, given.missing_input)
                    # Most runs print nothing, which is quicker to read than to hand to a thread.
                    is_silent = not (
                        finished.exit or finished.stdout.total or finished.stderr.total
                    )
                    return judge() if is_silent else await asyncio.to_thread(judge)

    def _input(
        self, hook: Hook, event: HookEvent, context: HookContext, extras: Json
    ) -> tuple[HookInput, str]:
        """Returns what the hook is given, and its payload as JSON."""
        given = hook.dialect.input(hook, event, context)
        payload = self.payload or given.payload | extras
        return given, json.dumps(payload, ensure_ascii=False, separators=(",", ":"))


def _argv(action: Command | Program, variables: Mapping[str, str]) -> list[str]:
    if isinstance(action, Command):
        if not action.shell.is_posix:
            return action.shell.argv(define_for_powershell(action.line, variables))
        paths = [name for name, value in variables.items() if os.path.isabs(value)]
        return action.shell.argv(quote_variables(action.line, paths))
    return [
        re.sub(r"\$\{(\w+)\}", lambda m: variables.get(m[1], m[0]), word) for word in action.argv
    ]


def _timed_out(hook: Hook) -> str:
    return f"it timed out after {hook.time_limit:g} s"


def _outcome_of_process(
    hook: Hook,
    finished: process.Finished,
    read: Callable[[RawOutput], Outcome],
    missing_input: str | None,
) -> Outcome:
    stderr = finished.stderr.text
    code = finished.exit if isinstance(finished.exit, int) else 0
    outcome = read(RawOutput(code, finished.stdout.text, stderr))
    if finished.exit == "timeout":
        failure = _timed_out(hook)
    elif finished.exit == "flood" or finished.stdout.left_out:
        failure = "it printed too much"
    elif cause := why_it_did_not_start(hook, code, stderr, has_failed=bool(outcome.failure)):
        failure = cause
    elif failure := outcome.failure or (None if outcome.refuses else missing_input):
        return replace(outcome, failure=_with_stderr(failure, stderr))
    elif finished.is_still_open and hook.can_withhold and not (finished.stdout.total or code):
        warning = "left a process holding its output. What that prints from now on is not read."
        return replace(outcome, warning=warning)
    else:
        return outcome
    # Of a run that went wrong, only what withholds something still counts.
    kept = outcome if outcome.refuses and hook.can_withhold else Outcome(secrets=outcome.secrets)
    return replace(kept, failure=_with_stderr(failure, stderr))


def _with_stderr(failure: str, stderr: str) -> str:
    return f"{failure}\n{clip(stderr.strip(), 2000)}".rstrip()
