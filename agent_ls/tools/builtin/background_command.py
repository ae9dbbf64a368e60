"""Reads and stops the commands that run in the background."""

import asyncio
from dataclasses import dataclass

from pydantic import ConfigDict, Field

from agent_ls.rules.access import Access, OwnState
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Output, Prepared, ToolError
from agent_ls.tools.facts import CommandRan
from agent_ls.workspace.jobs import Job, Jobs


class JobArguments(Arguments):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(description="As run_shell_command returned it.")
    stop: bool = Field(default=False, description="End the command and all its children.")


@dataclass
class BackgroundCommand(BuiltinTool[JobArguments]):
    name = "background_command"
    description = "Returns a background command's output since you last looked, and can stop it."
    arguments = JobArguments

    jobs: Jobs

    def title(self, args: JobArguments) -> str:
        return f"{'Stop' if args.stop else 'Check'} background command {args.id}"

    def access(self, args: JobArguments) -> Access:
        return OwnState()

    async def prepare(self, args: JobArguments, context: CallContext) -> Prepared:
        async def run() -> Output:
            job = self.jobs.get(args.id)
            if not job:
                raise ToolError(
                    f"There is no background command {args.id}. None outlives a restart."
                )
            if args.stop:
                job.task.cancel()
                await asyncio.wait([job.task])
            return job_report(job)

        return Prepared(run)


def job_report(job: Job) -> Output:
    """Returns the job's state and its unread output."""
    code = None
    if not job.task.done():
        state = "is running. Read or stop it with background_command"
    elif job.task.cancelled():
        state = "was stopped"
    elif error := job.task.exception():
        raise ToolError(f"The command could not start: {error}")
    else:
        ending = job.task.result().exit
        code = ending if isinstance(ending, int) else None
        state = f"was ended ({ending})" if code is None else f"has exited with code {code}"
    unread = job.output.take_unread()
    rest = job.output.file_note if unread.left_out else ""
    refusals, notes = job.confined.take_unread() if job.confined else ((), "")
    lines = (unread.text.rstrip("\n"), rest, notes, f"[Background command {job.id} {state}.]")
    text = "\n".join(filter(None, lines))
    return Output(text, CommandRan(code or 0, text, ""), is_error=bool(code), refusals=refusals)
