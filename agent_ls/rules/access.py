"""What a tool call wants to do, in the terms that rules judge, and what they decide."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from agent_ls.protocol.base import DeciderKind, Placement


class Decision(IntEnum):
    """What to do with a call. A stricter decision is greater, so `max` merges several."""

    NONE = 0
    ALLOW = 1
    ASK = 2
    DENY = 3


@dataclass(frozen=True)
class Decider:
    """Who allows a call, denies it or asks about it."""

    kind: DeciderKind
    name: str | None = None

    @classmethod
    def of(cls, kind: DeciderKind, names: Iterable[str]) -> "Decider":
        """Returns the rules or the hooks with these names as one decider."""
        return cls(kind, ", ".join(dict.fromkeys(names)) or None)


USER = Decider("user")
SANDBOX = Decider("sandbox")
# A rule that is in no settings file, such as the one that asks before a protected file's edit.
BUILT_IN_RULE = Decider("rule")


@dataclass(frozen=True)
class Ruling:
    """The policy's decision on one access, with the reason to show."""

    decision: Decision
    reason: str = ""
    # True if only the mode makes it ask, so that a hook's allow may answer for the user.
    is_by_mode: bool = False
    # The call only reads, so nothing need look for its changes.
    changes_nothing: bool = False
    # It asks for more than the mode's reason, and yet an allow rule would spare the question.
    is_grantable: bool = False
    # Where a command would run. None if the sandbox is off.
    placement: Placement | None = None
    by: Decider = BUILT_IN_RULE


@dataclass(frozen=True)
class Reads:
    """Reads or searches a file or a folder."""

    path: Path
    # The tool, as rules name it: Read, Grep, Glob or LS.
    tool: str = "Read"


@dataclass(frozen=True)
class Edits:
    """Creates or changes a file."""

    path: Path


@dataclass(frozen=True)
class Runs:
    """Runs a shell command line."""

    command: str
    # The model asks to run it outside the sandbox.
    leaves_sandbox: bool = False


@dataclass(frozen=True)
class Delegates:
    """Starts a sub-agent."""

    agent: str
    # Other names by which a deny or ask rule may mean it.
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fetches:
    """Fetches a web page."""

    host: str
    # It stands for a confined command's connection.
    is_by_command: bool = False


@dataclass(frozen=True)
class OwnState:
    """Touches only the agent's own state: its to-do list, or a command that it started."""


@dataclass(frozen=True)
class UsesSkill(OwnState):
    """Activates a skill."""

    skill: str
    # Other names by which a deny or ask rule may mean it.
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Calls:
    """Calls a tool of an MCP server."""

    server: str
    tool: str
    # As the server declares it. Nothing verifies that.
    is_read_only: bool = False
    # The strings in its arguments, any of which may name a file.
    words: tuple[str, ...] = ()
    # The server's working folder, then its arguments. A relative path may start at any of them.
    folders: tuple[str, ...] = ()
    # The server's command. None for a server that is reached by HTTP.
    program: str | None = None

    @property
    def name(self) -> str:
        """The tool's full name, as rules, Claude Code and Codex spell it."""
        return re.sub(r"[^\w-]", "_", f"mcp__{self.server}__{self.tool}", flags=re.ASCII)


@dataclass(frozen=True)
class Request:
    """The tool and the arguments behind an access, for the rules that are about those."""

    tool: str
    args: Mapping[str, object]


Access = Reads | Edits | Runs | Delegates | Fetches | Calls | OwnState
