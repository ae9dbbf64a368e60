"""The commands that run in the background."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from typing import Any

from agent_ls.util import process
from agent_ls.workspace.command_output import CommandOutput
from agent_ls.workspace.sandbox.confined import Confined

BY_USER = "was stopped by the user"
_WITH_SESSION = "was ended, because agent-ls exited"


@dataclass
class Job:
    """One background command, running or finished."""

    id: str
    command: str
    task: asyncio.Task[process.Finished]
    output: CommandOutput
    # None if it runs outside the sandbox.
    confined: Confined | None
    # The model knows that it has ended.
    is_end_known: bool = False
    # A tool call is waiting for it, whose result shows the user how it ended.
    is_watched: bool = False
    _stopped: str | None = None

    @property
    def exit_code(self) -> int | None:
        """None unless it has exited by itself."""
        if not self.task.done() or self.task.cancelled() or self.task.exception():
            return None
        ending = self.task.result().exit
        return ending if isinstance(ending, int) else None

    @property
    def state(self) -> str:
        """A phrase that follows its name, such as "is running"."""
        if not self.task.done():
            return "is running"
        if self.task.cancelled():
            return self._stopped or _WITH_SESSION
        if self.task.exception():
            return "could not start"
        if self.exit_code is None:
            return f"was ended ({self.task.result().exit})"
        return f"has exited with code {self.exit_code}"

    async def stop(self, state: str = "was stopped") -> None:
        """Ends it and its children, unless it has ended. `state` says how, from then on."""
        # Only once: a second cancellation would interrupt the clean-up after the first.
        if not self._stopped:
            self._stopped = state
            self.task.cancel()
        await asyncio.wait([self.task])

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        self.is_watched = True
        try:
            yield
        finally:
            self.is_watched = False

    def take_unread(self) -> process.Capture:
        """Returns its unread output, for a result that also tells the model its state."""
        self.is_end_known = self.task.done()
        return self.output.take_unread()


class Jobs:
    """A session's background commands. They outlive turns, and end with the session."""

    def __init__(self, on_end: Callable[[Job], None] = lambda _: None) -> None:
        """`on_end` is called for a job that ends while the session lasts and no call watches it."""
        self._jobs: dict[str, Job] = {}
        self._on_end = on_end

    @property
    def running(self) -> list[Job]:
        return [job for job in self._jobs.values() if not job.task.done()]

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def start(
        self,
        command: str,
        work: Coroutine[Any, Any, process.Finished],
        output: CommandOutput,
        confined: Confined | None,
    ) -> Job:
        """Runs the work as a new job, whose id is its number in the session."""
        job = Job(str(len(self._jobs) + 1), command, asyncio.create_task(work), output, confined)
        job.task.add_done_callback(lambda _: self._announce_end(job))
        self._jobs[job.id] = job
        return job

    def take_news(self) -> str:
        """Returns a line for each job whose end the model has not heard of, once.

        It has neither the command nor its output, so that those reach the model only through a
        call, which hooks see.
        """
        lines = []
        for job in self._jobs.values():
            if job.task.done() and not job.is_end_known:
                job.is_end_known = True
                is_readable = job.output.has_unread and job.state != _WITH_SESSION
                hint = " Read its last output with background_command." if is_readable else ""
                lines.append(f"[Background command {job.id} {job.state}.{hint}]")
        return "\n".join(lines)

    async def stop_all(self) -> None:
        await asyncio.gather(*(job.stop(_WITH_SESSION) for job in self.running))

    def _announce_end(self, job: Job) -> None:
        if not (job.is_watched or job.state == _WITH_SESSION):
            self._on_end(job)
