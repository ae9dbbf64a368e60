"""The commands that run in the background."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from agent_ls.util import process
from agent_ls.workspace.command_output import CommandOutput
from agent_ls.workspace.sandbox.confined import Confined


@dataclass(frozen=True)
class Job:
    """One background command, running or finished."""

    id: str
    task: asyncio.Task[process.Finished]
    output: CommandOutput
    # None if it runs outside the sandbox.
    confined: Confined | None


class Jobs:
    """A session's background commands. They outlive turns, and end with the session."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}

    @property
    def running_count(self) -> int:
        return sum(not job.task.done() for job in self._jobs.values())

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def start(
        self,
        command: Coroutine[Any, Any, process.Finished],
        output: CommandOutput,
        confined: Confined | None,
    ) -> Job:
        """Runs the command as a new job, whose id is its number in the session."""
        job = Job(str(len(self._jobs) + 1), asyncio.create_task(command), output, confined)
        self._jobs[job.id] = job
        return job

    async def stop_all(self) -> None:
        tasks = [job.task for job in self._jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
