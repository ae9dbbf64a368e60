"""The built-in command /jobs, by which any front end lists and stops background commands."""

import asyncio
from collections.abc import Callable

from agent_ls.agent.ending import TurnStopped
from agent_ls.util.text import one_line
from agent_ls.workspace.jobs import BY_USER, Job, Jobs


async def run_jobs_command(jobs: Jobs, arguments: str, redact: Callable[[str], str]) -> str:
    """Carries out `/jobs` or `/jobs stop [ID]...`, and returns what to tell the user."""
    ids = arguments.split()[1:]
    if unknown := [job_id for job_id in ids if not jobs.get(job_id)]:
        message = f"This chat has no background command {one_line(unknown[0])}. /jobs lists them."
        raise TurnStopped("error", message)
    chosen = [*filter(None, map(jobs.get, dict.fromkeys(ids)))] or jobs.running
    if not chosen:
        return "No background command of this chat is running."
    if arguments:
        await asyncio.gather(*map(_stop, chosen))
    lines = [describe(job, redact) for job in chosen]
    return "\n".join(lines if arguments else [*lines, "To stop one, send /jobs stop ID."])


def describe(job: Job, redact: Callable[[str], str]) -> str:
    """Returns a job's state and command, for the user."""
    state = "was stopped" if job.state == BY_USER else job.state
    return f"Background command {job.id} {state}: {shown_command(job, redact)}"


def shown_command(job: Job, redact: Callable[[str], str]) -> str:
    # Redacted first, since a key that is cut would not be recognized.
    return one_line(redact(job.command), 200)


async def _stop(job: Job) -> None:
    with job.watched():
        await job.stop(BY_USER)
