"""The moments at which hooks run, in no dialect's terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.messages import Json
from agent_ls.models.base import Request
from agent_ls.protocol.base import Mode
from agent_ls.protocol.content import Block
from agent_ls.rules.access import Access
from agent_ls.tools.base import Output


@dataclass(frozen=True)
class Subagent:
    id: str
    name: str
    transcript: Path


@dataclass(frozen=True)
class Scene:
    """What is true at every moment of a turn."""

    session_id: str
    turn_id: str
    transcript: Path
    root: Path
    # Bare, without the provider.
    model: str
    mode: Mode
    subagent: Subagent | None = None


@dataclass(frozen=True)
class SessionStart:
    is_resumed: bool


@dataclass(frozen=True)
class Prompt:
    text: str
    attachments: Sequence[Block]


@dataclass(frozen=True)
class BeforeModel:
    request: Request


@dataclass(frozen=True)
class ToolUse:
    call_id: str
    name: str
    args: Json
    access: Access


@dataclass(frozen=True)
class BeforeTool:
    use: ToolUse
    # The same call with other arguments. Raises ToolError if the tool does not take them.
    with_args: Callable[[Json], ToolUse]


@dataclass(frozen=True)
class AfterTool:
    use: ToolUse
    output: Output
    duration_ms: int


@dataclass(frozen=True)
class Stop:
    prompt: str
    answer: str
    # A stop hook has already continued this turn.
    is_continued: bool


@dataclass(frozen=True)
class SubagentStart:
    pass


@dataclass(frozen=True)
class SubagentStop:
    answer: str
    is_continued: bool


Moment = (
    SessionStart
    | Prompt
    | BeforeModel
    | BeforeTool
    | AfterTool
    | Stop
    | SubagentStart
    | SubagentStop
)


def call_id_of(moment: Moment) -> str | None:
    return moment.use.call_id if isinstance(moment, BeforeTool | AfterTool) else None
