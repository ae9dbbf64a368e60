"""What a hook does when it runs: a command, a program, an HTTP request or a model call.

An action's `str()` is part of its hook's stable id, so it must not change.
"""

import shlex
from dataclasses import dataclass, field

from agent_ls.util.system import Shell, hook_shell


@dataclass(frozen=True)
class Command:
    """A command line that the shell runs."""

    line: str
    # It was written for an agent that runs hooks in PowerShell on Windows.
    prefers_powershell: bool = field(default=False, compare=False)

    @property
    def shell(self) -> Shell:
        return hook_shell(prefers_powershell=self.prefers_powershell)

    def __str__(self) -> str:
        return self.line


@dataclass(frozen=True)
class Program:
    """A program that is started with no shell.

    `${NAME}` in an argument stands for one of the hook's own variables.
    """

    argv: tuple[str, ...]

    def __str__(self) -> str:
        return shlex.join(self.argv)


@dataclass(frozen=True)
class Post:
    """An HTTP POST of the payload. The response's body is read as the hook's stdout."""

    url: str
    headers: tuple[tuple[str, str], ...] = ()
    # The only variables that a header may use.
    allowed_variables: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"POST {self.url}"


@dataclass(frozen=True)
class AskModel:
    """A condition by which the model judges the payload."""

    prompt: str
    # If False, a deny before or after a tool also ends the turn.
    continues_on_block: bool = False

    def __str__(self) -> str:
        return f"Ask the model: {self.prompt}"


Action = Command | Program | Post | AskModel


class HookFailed(Exception):
    """Raised when a hook gives no output. The message is a phrase such as "it answered 500"."""
