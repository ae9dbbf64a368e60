"""Reads, waits for and stops the commands that run in the background."""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from pydantic import ConfigDict, Field

from agent_ls.protocol.events import ToolOutput
from agent_ls.rules.access import Access, OwnState
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Output, Prepared, ToolError
from agent_ls.tools.facts import CommandRan
from agent_ls.util.linear_regex import LinearRegex
from agent_ls.util.text import one_line
from agent_ls.workspace.jobs import Job, Jobs

DEFAULT_TIMEOUT_SECONDS = 120
_POLL_SECONDS = 0.05
_LAST_SEARCH_SECONDS = 1
# Little enough for the slowest pattern not to hold up the event loop.
_SEARCHED_AT_ONCE = 2000


class JobArguments(Arguments):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(description="As run_shell_command returned it.")
    wait_seconds: float | None = Field(
        default=None, ge=0, le=3600, description="First wait up to this long for it to exit."
    )
    wait_for: str | None = Field(
        default=None, description="First wait until unread output matches this regex."
    )
    stop: bool = Field(default=False, description="End the command and all its children.")


@dataclass
class BackgroundCommand(BuiltinTool[JobArguments]):
    name = "background_command"
    description = (
        "Returns a background command's output since you last looked, and can stop it. "
        "You are told when one exits."
    )
    arguments = JobArguments

    jobs: Jobs

    def title(self, args: JobArguments) -> str:
        name = f"background command {args.id}"
        if job := self.jobs.get(args.id):
            name += f" ({one_line(job.command, 60)})"
        if args.stop:
            return f"Stop {name}"
        if args.wait_for:
            return f'Wait for "{one_line(args.wait_for, 60)}" from {name}'
        return f"Wait for {name}" if args.wait_seconds else f"Check {name}"

    def access(self, args: JobArguments) -> Access:
        return OwnState()

    async def prepare(self, args: JobArguments, context: CallContext) -> Prepared:
        pattern, seconds = wait_pattern(args.wait_for), args.wait_seconds
        if seconds is None:
            seconds = DEFAULT_TIMEOUT_SECONDS if pattern else 0

        async def run() -> Output:
            job = self.jobs.get(args.id)
            if not job:
                raise ToolError(
                    f"There is no background command {args.id}. None outlives a restart."
                )
            return await wait_and_report(job, context, pattern, seconds, then_stop=args.stop)

        return Prepared(run)


def show_output(context: CallContext, text: str, frame: str) -> None:
    context.channel.emit(ToolOutput(call_id=context.call_id, text=text, frame=frame or None))


def wait_pattern(wait_for: str | None) -> LinearRegex | None:
    """Returns the argument `wait_for` as a pattern. Raises ToolError."""
    try:
        return LinearRegex(wait_for) if wait_for else None
    except ValueError as error:
        raise ToolError(
            f"wait_for is not a usable regex: {error}. Try a few plain words."
        ) from None


async def wait_and_report(
    job: Job,
    context: CallContext,
    pattern: LinearRegex | None,
    seconds: float,
    *,
    then_stop: bool = False,
) -> Output:
    """Waits for the job's end or the pattern, and returns the job's state and its unread output."""
    with job.watched(), job.output.shown(partial(show_output, context)):
        outcome = await _wait(job, context, pattern, seconds)
        if then_stop:
            await job.stop()
    unread = job.take_unread()
    if job.task.done() and not job.task.cancelled() and (error := job.task.exception()):
        raise ToolError(f"The command could not start: {error}")
    rest = job.output.file_note if unread.left_out else ""
    refusals, notes = job.confined.take_unread() if job.confined else ((), "")
    if not (outcome or job.task.done()):
        outcome = "Read, await or stop it with background_command."
    state = " ".join(filter(None, (f"Background command {job.id} {job.state}.", outcome)))
    text = "\n".join(filter(None, (unread.text.strip("\n"), rest, notes, f"[{state}]")))
    code = job.exit_code or 0
    return Output(text, CommandRan(code, text, ""), is_error=bool(code), refusals=refusals)


async def _wait(job: Job, context: CallContext, pattern: LinearRegex | None, seconds: float) -> str:
    """Returns a sentence on why the wait ended, unless the job's state says that."""
    deadline, searched = time.monotonic() + seconds, ""

    def must_stop_searching() -> bool:
        is_late = time.monotonic() > deadline + _LAST_SEARCH_SECONDS
        return is_late or context.channel.is_steering_waiting

    while True:
        has_ended = job.task.done()
        if pattern and (text := job.output.take_unsearched()) != searched:
            searched = text
            if await _is_found(pattern, text, must_stop_searching):
                return "Its output matched wait_for."
        if has_ended:
            return "Nothing new matched wait_for." if pattern else ""
        if time.monotonic() >= deadline:
            return f"Nothing new matched wait_for in {seconds:g} s." if pattern else ""
        if context.channel.is_steering_waiting:
            return "The wait was cut short by a message from the user."
        await asyncio.wait([job.task], timeout=_POLL_SECONDS)


async def _is_found(pattern: LinearRegex, text: str, must_stop: Callable[[], bool]) -> bool:
    for piece in _pieces_of(text):
        if pattern.is_in(piece):
            return True
        await asyncio.sleep(0)
        if must_stop():
            break
    return False


def _pieces_of(text: str) -> Iterator[str]:
    """Yields the text in short pieces of whole lines. Those of a very long line overlap."""
    start = 0
    while start < len(text):
        limit = start + _SEARCHED_AT_ONCE
        end = text.rfind("\n", start, limit) if limit < len(text) else len(text)
        yield text[start : end if end >= 0 else limit]
        start = end + 1 if end >= 0 else start + _SEARCHED_AT_ONCE // 2
