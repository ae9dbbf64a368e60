"""What a tool call wants to do, in the terms that rules judge."""

import re
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path


class Decision(IntEnum):
    """The strictest is the greatest."""

    NONE = 0
    ALLOW = 1
    ASK = 2
    DENY = 3


@dataclass(frozen=True)
class Reads:
    path: Path
    # As rules name it: Read, Grep, Glob or LS.
    tool: str = "Read"


@dataclass(frozen=True)
class Edits:
    path: Path


@dataclass(frozen=True)
class Runs:
    command: str


@dataclass(frozen=True)
class Delegates:
    agent: str


@dataclass(frozen=True)
class Fetches:
    host: str


@dataclass(frozen=True)
class OwnState:
    """Touches only what is the agent's own: its to-do list, or a command that it started."""


@dataclass(frozen=True)
class UsesSkill(OwnState):
    skill: str


@dataclass(frozen=True)
class Calls:
    """A tool of an MCP server."""

    server: str
    tool: str
    # By the server's own word.
    is_read_only: bool = False
    # The strings in its arguments, any of which may name a file.
    words: tuple[str, ...] = ()
    # Where it starts, and its own arguments: a relative path may be meant from any of them.
    folders: tuple[str, ...] = ()
    # None for a server that is reached by HTTP.
    program: str | None = None

    @property
    def name(self) -> str:
        """As rules, Claude Code and Codex spell it."""
        return re.sub(r"[^\w-]", "_", f"mcp__{self.server}__{self.tool}", flags=re.ASCII)


Access = Reads | Edits | Runs | Delegates | Fetches | Calls | OwnState
