import asyncio
import contextlib
import os
import shlex
from collections.abc import Callable, Coroutine
from typing import Any

from pydantic import Field

from agent_ls.protocol.events import ToolOutput
from agent_ls.rules import operands
from agent_ls.rules.access import Access, Runs
from agent_ls.rules.shell import parse
from agent_ls.rules.wrappers import unwrap
from agent_ls.tools.base import (
    Arguments,
    BuiltinTool,
    CallContext,
    CancelledMidway,
    Output,
    Prepared,
    SystemText,
    ToolError,
)
from agent_ls.tools.builtin.background_command import job_report
from agent_ls.tools.builtin.text_file import MAX_FILE_BYTES
from agent_ls.tools.facts import CommandRan
from agent_ls.util import files, process
from agent_ls.util.system import MAX_VARIABLE_BYTES, shell
from agent_ls.util.text import one_line
from agent_ls.workspace.jobs import Job

DEFAULT_TIMEOUT_SECONDS = 120
MAX_BACKGROUND_JOBS = 16
_BACKGROUND_SECONDS = 24 * 3600
# Long enough for a server to fail at once, or to print its address.
_FIRST_LOOK_SECONDS = 1
_UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
}


class CommandArguments(Arguments):
    command: SystemText
    description: str | None = Field(
        default=None, description="What the command is for, in a few words."
    )
    timeout_seconds: float | None = Field(
        default=None, gt=0, le=3600, description="120 unless set; at most 3600."
    )
    is_background: bool = Field(
        default=False,
        description="For a server or watcher: leaves it running, and returns an id by which to "
        "read or stop it.",
    )


class RunShellCommand(BuiltinTool[CommandArguments]):
    name = "run_shell_command"
    description = (
        "Runs a command in a new shell in the project's root, with no input and no terminal. "
        "Returns its output, and its exit code unless that is 0."
    )
    arguments = CommandArguments

    def title(self, args: CommandArguments) -> str:
        return f"Run {one_line(args.command)}" + " in the background" * args.is_background

    def access(self, args: CommandArguments) -> Access:
        return Runs(args.command)

    async def prepare(self, args: CommandArguments, context: CallContext) -> Prepared:
        if len(args.command.encode()) > MAX_VARIABLE_BYTES:
            raise ToolError(
                f"A command may hold {MAX_VARIABLE_BYTES // 1000} KB. Use write_file for more."
            )
        if self.workspace.masks.are_in_use:
            await asyncio.to_thread(self._refuse_to_overwrite_masks, args.command)
        run = self._run_in_background if args.is_background else self._run
        return Prepared(lambda: run(args, context), command=args.command)

    def _refuse_to_overwrite_masks(self, command: str) -> None:
        script = parse(command)
        overwritten = [word for word in unwrap(script).writes if word not in script.appends]
        for path in filter(
            os.path.isfile, operands.paths(overwritten, script, self.workspace.root)
        ):
            with contextlib.suppress(OSError):
                text = files.decode(files.read_bytes(path, MAX_FILE_BYTES))[0]
                if line := self.workspace.masks.first_lost(text, ""):
                    raise ToolError(
                        f"A hook masked line {line} of {path.name} from you, and this would "
                        "overwrite its real value. Use replace, on text that is not masked."
                    )

    async def _run(self, args: CommandArguments, context: CallContext) -> Output:
        timeout = args.timeout_seconds or DEFAULT_TIMEOUT_SECONDS
        job = self._job(
            context,
            show=lambda text: context.channel.emit(ToolOutput(call_id=context.call_id, text=text)),
        )
        try:
            finished = await self._process(args.command, timeout, job)
        except OSError as error:
            raise ToolError(f"The command could not start: {error}") from None
        except process.Interrupted as interrupted:
            raise CancelledMidway(_streams(interrupted.finished)) from None
        finally:
            job.stop_showing()
        ending = {
            0: "",
            "timeout": f"The command timed out after {timeout:g} s and was ended.",
            "flood": f"The command was ended after {process.FLOOD_BYTES // 10**6} MB of output.",
        }.get(finished.exit, f"Exit code: {finished.exit}")
        code = finished.exit if isinstance(finished.exit, int) else None
        is_cut = finished.stdout.left_out or finished.stderr.left_out
        lines = (_streams(finished), job.where_is_the_rest if is_cut else "", ending)
        return Output(
            "\n".join(filter(None, lines)) or "[No output.]",
            CommandRan(code, finished.stdout.text, finished.stderr.text),
            is_error=code != 0,
        )

    async def _run_in_background(self, args: CommandArguments, context: CallContext) -> Output:
        jobs = self.workspace.jobs
        if sum(not job.task.done() for job in jobs.values()) >= MAX_BACKGROUND_JOBS:
            raise ToolError(
                f"{MAX_BACKGROUND_JOBS} background commands are running. Stop one first."
            )
        job_id = str(len(jobs) + 1)
        job = jobs[job_id] = self._job(context, show=None)
        job.task = asyncio.create_task(self._process(args.command, _BACKGROUND_SECONDS, job))
        try:
            await asyncio.wait([job.task], timeout=_FIRST_LOOK_SECONDS)
        except asyncio.CancelledError:
            job.task.cancel()  # The model will never learn its id.
            raise
        return job_report(job_id, job)

    def _job(self, context: CallContext, show: Callable[[str], None] | None) -> Job:
        # Half for each of its two streams.
        kept_bytes = self.workspace.output_chars // 2
        return Job(self.workspace.output_folder / f"{context.call_id}.txt", kept_bytes, show)

    def _process(
        self, command: str, timeout: float, job: Job
    ) -> Coroutine[Any, Any, process.Finished]:
        scripts = sorted(self.workspace.env_folder.glob("*.sh")) if shell().is_posix else []
        prelude = "".join(f". {shlex.quote(script.as_posix())}; " for script in scripts)
        return process.run(
            shell().argv(prelude + command),
            cwd=self.workspace.root,
            env={**self.workspace.env, **_UNATTENDED},
            timeout=timeout,
            keep_bytes=job.kept_bytes,
            on_output=job.hear,
        )


def _streams(finished: process.Finished) -> str:
    streams = (finished.stdout.text.rstrip("\n"), finished.stderr.text.rstrip("\n"))
    return "\n".join(filter(None, streams))
