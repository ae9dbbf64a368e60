"""Runs a shell command, to its end or in the background."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from agent_ls.models.base import ToolSpec
from agent_ls.protocol.events import ToolOutput
from agent_ls.rules.access import Access, Runs
from agent_ls.rules.tracer import trace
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
from agent_ls.util.system import MAX_VARIABLE_BYTES
from agent_ls.util.text import one_line
from agent_ls.workspace.command_output import CommandOutput
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.jobs import Jobs
from agent_ls.workspace.masks import Masks
from agent_ls.workspace.sandbox.confined import Confined
from agent_ls.workspace.sandbox.network.hosts import JudgeHost

DEFAULT_TIMEOUT_SECONDS = 120
MAX_BACKGROUND_JOBS = 16
_BACKGROUND_SECONDS = 24 * 3600
# Long enough for a server to fail at once, or to print its address.
_STARTUP_WAIT_SECONDS = 1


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
    outside_sandbox: bool = Field(
        default=False,
        description="Asks to run it unconfined. Only for what the sandbox has refused.",
    )


@dataclass
class RunShellCommand(BuiltinTool[CommandArguments]):
    name = "run_shell_command"
    description = (
        "Runs a command in a new shell in the project's root, with no input and no terminal. "
        "Returns its output, and its exit code unless that is 0."
    )
    arguments = CommandArguments

    commands: CommandRunner
    jobs: Jobs
    masks: Masks
    # Output that is too long for a result goes here.
    output_folder: Path
    output_chars: int
    # Whether the sandbox is on now, and may be left.
    may_leave_sandbox: Callable[[], bool]

    @property
    def spec(self) -> ToolSpec:
        spec = self.fixed_spec()
        if self.may_leave_sandbox():
            return spec
        fields = {k: v for k, v in spec.schema["properties"].items() if k != "outside_sandbox"}
        return replace(spec, schema=spec.schema | {"properties": fields})

    def title(self, args: CommandArguments) -> str:
        where = {
            "in the background": args.is_background,
            "(outside the sandbox)": args.outside_sandbox,
        }
        return " ".join([f"Run {one_line(args.command)}", *filter(where.get, where)])

    def access(self, args: CommandArguments) -> Access:
        return Runs(args.command, args.outside_sandbox)

    async def prepare(self, args: CommandArguments, context: CallContext) -> Prepared:
        if len(args.command.encode()) > MAX_VARIABLE_BYTES:
            raise ToolError(
                f"A command may hold {MAX_VARIABLE_BYTES // 1000} KB. Use write_file for more."
            )
        if self.masks.are_in_use:
            await asyncio.to_thread(self._refuse_to_overwrite_masks, args.command)
        run = self._run_in_background if args.is_background else self._run
        return Prepared(lambda: run(args, context), command=args.command)

    def _refuse_to_overwrite_masks(self, command: str) -> None:
        """Raises ToolError if the command would overwrite a file that has a masked line."""
        writes = trace(command, self.commands.root, self.commands.variables()).writes
        for path in filter(os.path.isfile, (write.path for write in writes if not write.is_append)):
            with contextlib.suppress(OSError):
                text = files.decode(files.read_bytes(path, MAX_FILE_BYTES))[0]
                if line := self.masks.first_lost(text, ""):
                    raise ToolError(
                        f"A hook masked line {line} of {path.name} from you, and this would "
                        "overwrite its real value. Use replace, on text that is not masked."
                    )

    async def _run(self, args: CommandArguments, context: CallContext) -> Output:
        timeout = args.timeout_seconds or DEFAULT_TIMEOUT_SECONDS
        output = self._new_output(
            context,
            show=lambda text: context.channel.emit(ToolOutput(call_id=context.call_id, text=text)),
        )
        confined = context.confined = _confined(args.command, context, context.judge_host)
        try:
            finished = await self._execute(args.command, confined, timeout, output)
        except OSError as error:
            raise ToolError(f"The command could not start: {error}") from None
        except process.Interrupted as interrupted:
            raise CancelledMidway(_streams(interrupted.finished)) from None
        finally:
            output.stop_showing()
        ending = {
            0: "",
            "timeout": f"The command timed out after {timeout:g} s and was ended.",
            "flood": f"The command was ended after {process.FLOOD_BYTES // 10**6} MB of output.",
        }.get(finished.exit, f"Exit code: {finished.exit}")
        code = finished.exit if isinstance(finished.exit, int) else None
        is_cut = finished.stdout.left_out or finished.stderr.left_out
        refusals, notes = confined.take_unread() if confined else ((), "")
        lines = (_streams(finished), output.file_note if is_cut else "", notes, ending)
        return Output(
            "\n".join(filter(None, lines)) or "[No output.]",
            CommandRan(code, finished.stdout.text, finished.stderr.text),
            is_error=code != 0,
            refusals=refusals,
        )

    async def _run_in_background(self, args: CommandArguments, context: CallContext) -> Output:
        if self.jobs.running_count >= MAX_BACKGROUND_JOBS:
            raise ToolError(
                f"{MAX_BACKGROUND_JOBS} background commands are running. Stop one first."
            )
        output = self._new_output(context, show=None)
        confined = _confined(args.command, context, judge_host=None)
        running = self._execute(args.command, confined, _BACKGROUND_SECONDS, output)
        job = self.jobs.start(running, output, confined)
        try:
            await asyncio.wait([job.task], timeout=_STARTUP_WAIT_SECONDS)
        except asyncio.CancelledError:
            job.task.cancel()  # The model will never learn its id.
            raise
        return job_report(job)

    def _new_output(
        self, context: CallContext, show: Callable[[str], None] | None
    ) -> CommandOutput:
        # Half for each of its two streams.
        kept_bytes = self.output_chars // 2
        return CommandOutput(self.output_folder / f"{context.call_id}.txt", kept_bytes, show)

    async def _execute(
        self, command: str, confined: Confined | None, timeout: float, output: CommandOutput
    ) -> process.Finished:
        return await self.commands.run_shell(
            command, confined, timeout=timeout, keep_bytes=output.kept_bytes, on_output=output.add
        )


def _confined(command: str, context: CallContext, judge_host: JudgeHost | None) -> Confined | None:
    if context.placement != "inside":
        return None
    # Not `bounds`, which is gone if the mode has changed since the command was allowed as confined.
    bounds = context.policy.sandbox
    assert bounds
    return Confined(command, bounds, judge_host)


def _streams(finished: process.Finished) -> str:
    streams = (finished.stdout.text.rstrip("\n"), finished.stderr.text.rstrip("\n"))
    return "\n".join(filter(None, streams))
