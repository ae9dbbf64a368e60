"""What a tool call wants to do, in the terms that rules judge."""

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


Access = Reads | Edits | Runs | Delegates | Fetches | OwnState
