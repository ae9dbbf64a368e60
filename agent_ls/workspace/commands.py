"""The one place that starts the agent's shell commands."""

import contextlib
import re
import shlex
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent_ls.util import process
from agent_ls.util.system import shell
from agent_ls.workspace.command_output import CommandOutput
from agent_ls.workspace.sandbox.confined import Confined
from agent_ls.workspace.sandbox.sandbox import Sandbox

# These keep a program from waiting for a person, and from drawing for a terminal.
_UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
}


@dataclass(frozen=True)
class CommandRunner:
    """Starts the model's shell commands, in the sandbox or outside it. Each agent has its own.

    Hooks and MCP servers are the user's programs and not the agent's, so they do not start here.
    """

    root: Path
    env: Mapping[str, str]
    # The scripts that start hooks have left here run before each shell command.
    env_folder: Path | None = None
    sandbox: Sandbox | None = None

    def variables(self) -> dict[str, str | None]:
        """Returns the variables that a shell command starts with. It reads the disk.

        The value is None for one that a start hook's script sets.
        """
        variables: dict[str, str | None] = {**self.env, **_UNATTENDED}
        for script in self._scripts():
            with contextlib.suppress(OSError):
                text = script.read_text("utf-8", "replace")
                variables |= dict.fromkeys(re.findall(r"\b(\w++)\+?=", text))
        return variables

    async def run_shell(
        self,
        command: str,
        confined: Confined | None,
        output: CommandOutput,
        timeout: float,
    ) -> process.Finished:
        """Runs a command line in a new shell in the root. Raises OSError if it cannot start."""
        prelude = "".join(f". {shlex.quote(script.as_posix())}; " for script in self._scripts())
        env = {**self.env, **_UNATTENDED}

        def start(launcher: list[str], **options: Any) -> Awaitable[process.Finished]:
            output.begin()
            argv = [*launcher, *shell().argv(prelude + command)]
            return process.run(
                argv,
                cwd=self.root,
                timeout=timeout,
                keep_bytes=output.kept_bytes,
                on_output=output.add,
                on_stderr=output.add_stderr,
                merges_streams=not output.has_streams_apart,
                **options,
            )

        try:
            if not confined:
                return await start([], env=env)
            assert self.sandbox, "only a session's policy confines a command"
            return await self.sandbox.run(confined, env, start)
        finally:
            output.finish()

    def _scripts(self) -> list[Path]:
        return sorted(self.env_folder.glob("*.sh")) if self.env_folder and shell().is_posix else []
