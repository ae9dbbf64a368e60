"""Runs a shell command, to its end or in the background."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import Field

from agent_ls.masking.masks import Masks
from agent_ls.models.base import ToolSpec
from agent_ls.rules.access import Access, Runs
from agent_ls.rules.shell.tracer import trace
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
from agent_ls.tools.builtin.background_command import (
    DEFAULT_TIMEOUT_SECONDS,
    show_output,
    wait_and_report,
    wait_pattern,
)
from agent_ls.tools.builtin.reading.text_file import MAX_FILE_BYTES
from agent_ls.tools.facts import CommandRan
from agent_ls.util import files, process
from agent_ls.util.linear_regex import LinearRegex
from agent_ls.util.system import MAX_VARIABLE_BYTES
from agent_ls.util.text import one_line
from agent_ls.workspace.command_output import CommandOutput
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.jobs import Jobs
from agent_ls.workspace.sandbox.confined import Confined
from agent_ls.workspace.sandbox.network.hosts import JudgeHost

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
    wait_for: str | None = Field(
        default=None, description="With is_background: returns once its output matches this regex."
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
        if args.wait_for and not args.is_background:
            raise ToolError("wait_for needs is_background. Any other command runs to its end.")
        pattern = wait_pattern(args.wait_for)
        if self.masks.has_any:
            await asyncio.to_thread(self._refuse_to_overwrite_masks, args.command)
        run = partial(self._run_in_background, pattern) if args.is_background else self._run
        return Prepared(lambda: run(args, context), command=args.command)

    def _refuse_to_overwrite_masks(self, command: str) -> None:
        """Raises ToolError if the command would overwrite a file that has a masked line."""
        writes = trace(command, self.commands.root, self.commands.variables()).writes
        for path in filter(os.path.isfile, (write.path for write in writes if not write.is_append)):
            with contextlib.suppress(OSError):
                text = files.decode(files.read_bytes(path, MAX_FILE_BYTES))[0]
                # Any log can have a value in it, and is there to be written again.
                is_secret_file = os.path.realpath(path) in self.masks.secret_files
                protected = self.masks if is_secret_file else self.masks.lines
                if line := protected.first_lost(text, "", path):
                    raise ToolError(
                        f"This would overwrite the real value in the masked line {line} of "
                        f"{path.name}. Use replace to edit that file, or write to a new one."
                    )

    async def _run(self, args: CommandArguments, context: CallContext) -> Output:
        timeout = args.timeout_seconds or DEFAULT_TIMEOUT_SECONDS
        output = CommandOutput(
            self._file_of(context), self._kept_bytes, has_streams_apart=context.needs_streams_apart
        )
        confined = context.confined = await _confined(args.command, context, context.judge_host)
        try:
            with output.shown(partial(show_output, context)):
                finished = await self.commands.run_shell(args.command, confined, output, timeout)
        except OSError as error:
            raise ToolError(f"The command could not start: {error}") from None
        except process.Interrupted:
            raise CancelledMidway(output.take_unread().text.rstrip("\n")) from None
        ending = {
            0: "",
            "timeout": f"The command timed out after {timeout:g} s and was ended.",
            "flood": f"The command was ended after {process.FLOOD_BYTES // 10**6} MB of output.",
        }.get(finished.exit, f"Exit code: {finished.exit}")
        code = finished.exit if isinstance(finished.exit, int) else None
        printed = output.take_unread()
        refusals, notes = confined.take_unread() if confined else ((), "")
        rest = output.file_note if printed.left_out else ""
        return Output(
            "\n".join(filter(None, (printed.text.rstrip("\n"), rest, notes, ending)))
            or "[No output.]",
            CommandRan(code, *(output.streams or (printed.text, ""))),
            is_error=code != 0,
            refusals=refusals,
        )

    async def _run_in_background(
        self, pattern: LinearRegex | None, args: CommandArguments, context: CallContext
    ) -> Output:
        if len(self.jobs.running) >= MAX_BACKGROUND_JOBS:
            raise ToolError(
                f"{MAX_BACKGROUND_JOBS} background commands are running. Stop one first."
            )
        output = CommandOutput(self._file_of(context), self._kept_bytes, is_searchable=True)
        confined = await _confined(args.command, context, judge_host=None)
        running = self.commands.run_shell(args.command, confined, output, _BACKGROUND_SECONDS)
        job = self.jobs.start(args.command, running, output, confined)
        seconds = args.timeout_seconds or DEFAULT_TIMEOUT_SECONDS
        try:
            return await wait_and_report(
                job, context, pattern, seconds if pattern else _STARTUP_WAIT_SECONDS
            )
        except asyncio.CancelledError:
            # The model will never learn its id.
            with job.watched():
                await process.uninterrupted(job.stop())
            raise CancelledMidway(job.take_unread().text.rstrip("\n")) from None

    def _file_of(self, context: CallContext) -> Path:
        return self.output_folder / f"{context.call_id}.txt"

    @property
    def _kept_bytes(self) -> int:
        return self.output_chars // 2


async def _confined(
    command: str, context: CallContext, judge_host: JudgeHost | None
) -> Confined | None:
    if context.placement != "inside":
        return None
    policy = context.policy
    # Not `bounds`, which is gone if the mode has changed since the command was allowed as confined.
    assert policy.sandbox
    only_reads = await asyncio.to_thread(policy.changes_nothing, Runs(command))
    return Confined(command, policy.sandbox, judge_host, only_reads)
