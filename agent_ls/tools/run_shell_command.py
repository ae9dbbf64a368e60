import shlex

from pydantic import Field

from agent_ls import process
from agent_ls.rules.access import Access, Runs
from agent_ls.system import shell
from agent_ls.text import one_line
from agent_ls.tools.base import (
    Arguments,
    BuiltinTool,
    CallSite,
    CancelledMidway,
    Output,
    Prepared,
    SystemText,
    ToolError,
)
from agent_ls.tools.facts import CommandRan

DEFAULT_TIMEOUT_SECONDS = 120
KEPT_BYTES = 30_000
_UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "NO_COLOR": "1",
}


class CommandArguments(Arguments):
    command: SystemText
    description: str | None = None
    """What the command is for, in a few words."""
    timeout_seconds: float | None = Field(default=None, gt=0, le=3600)
    """120 unless set; at most 3600."""


class RunShellCommand(BuiltinTool[CommandArguments]):
    name = "run_shell_command"
    description = (
        "Runs a command in a new shell in the project's root, with no input and no terminal. "
        "Returns its output, and its exit code unless that is 0."
    )
    arguments = CommandArguments

    def title(self, args: CommandArguments) -> str:
        return f"Run {one_line(args.command)}"

    def access(self, args: CommandArguments) -> Access:
        return Runs(args.command)

    async def prepare(self, args: CommandArguments, site: CallSite) -> Prepared:
        return Prepared(lambda: self._run(args), command=args.command)

    async def _run(self, args: CommandArguments) -> Output:
        timeout = args.timeout_seconds or DEFAULT_TIMEOUT_SECONDS
        try:
            finished = await process.run(
                shell().argv(self._prelude() + args.command),
                cwd=self.workspace.root,
                env={**self.workspace.env, **_UNATTENDED},
                timeout=timeout,
                keep_bytes=KEPT_BYTES,
            )
        except OSError as error:
            raise ToolError(f"The command could not start: {error}") from None
        except process.Interrupted as interrupted:
            raise CancelledMidway(_streams(interrupted.finished)) from None
        ending = {
            0: "",
            "timeout": f"The command timed out after {timeout:g} s and was ended.",
            "flood": f"The command was ended after {process.FLOOD_BYTES // 10**6} MB of output.",
        }.get(finished.exit, f"Exit code: {finished.exit}")
        code = finished.exit if isinstance(finished.exit, int) else None
        return Output(
            "\n".join(filter(None, (_streams(finished), ending))) or "[No output.]",
            CommandRan(code, finished.stdout.text, finished.stderr.text),
            is_error=code != 0,
        )

    def _prelude(self) -> str:
        scripts = sorted(self.workspace.env_folder.glob("*.sh")) if shell().is_posix else []
        return "".join(f". {shlex.quote(script.as_posix())}; " for script in scripts)


def _streams(finished: process.Finished) -> str:
    streams = (finished.stdout.text.rstrip("\n"), finished.stderr.text.rstrip("\n"))
    return "\n".join(filter(None, streams))
