"""The kinds of hook: what running one means. Each one's text is part of its hook's stable id."""

import shlex
from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    line: str

    def __str__(self) -> str:
        return self.line


@dataclass(frozen=True)
class Program:
    """Started with no shell. `${NAME}` in a word stands for one of the hook's own variables."""

    argv: tuple[str, ...]

    def __str__(self) -> str:
        return shlex.join(self.argv)


@dataclass(frozen=True)
class Post:
    url: str
    headers: tuple[tuple[str, str], ...] = ()
    # The only variables that a header may use.
    allowed_variables: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"POST {self.url}"


@dataclass(frozen=True)
class AskModel:
    prompt: str
    # Else a no on a tool's event also ends the turn.
    continues_on_block: bool = False

    def __str__(self) -> str:
        return f"Ask the model: {self.prompt}"


Action = Command | Program | Post | AskModel


class HookFailed(Exception):
    """Why a hook gave no output, as a phrase such as "it answered 500"."""
