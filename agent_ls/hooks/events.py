"""The events at which hooks run, independent of any dialect.

An event's docstring is user-facing text: the editor shows it in a hover over the event's name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agent_ls.models.base import ErrorKind, Reply, Request
from agent_ls.protocol.base import Mode
from agent_ls.protocol.content import Block
from agent_ls.protocol.questions import Question
from agent_ls.rules.access import Access
from agent_ls.tools.base import Output
from agent_ls.tools.facts import FileChange
from agent_ls.util.jsonc import Json


@dataclass(frozen=True)
class Subagent:
    """Identifies the sub-agent in which an event happens."""

    id: str
    name: str
    transcript: Path


@dataclass(frozen=True)
class HookContext:
    """What every hook is told, whatever its event. One lasts for one agent's part of a turn."""

    session_id: str
    turn_id: str
    transcript: Path
    root: Path
    # The model's name, without its provider.
    model: str
    context_tokens: int
    mode: Mode
    # A start hook may leave a shell script here, to be run before each later command.
    env_folder: Path
    subagent: Subagent | None = None


@dataclass(frozen=True)
class SessionStart:
    """At a chat's first turn."""

    source: Literal["startup", "resume", "compact", "clear"]


@dataclass(frozen=True)
class SessionEnd:
    """When agent-ls exits."""


@dataclass(frozen=True)
class Prompt:
    """Before a prompt goes to the model."""

    text: str
    attachments: Sequence[Block]


@dataclass(frozen=True)
class Expansion:
    """Before a slash command or a skill that the user typed is expanded into a prompt."""

    name: str
    arguments: str
    source: Literal["user", "project", "plugin", "mcp"]
    # All that was typed.
    prompt: str


@dataclass(frozen=True)
class InstructionsLoaded:
    """An instruction file is given to the model. These hooks only notify."""

    path: Path
    scope: Literal["user", "project", "local", "system"]
    reason: Literal["session_start", "nested_traversal", "path_glob_match", "include", "compact"]
    # The patterns of the files that it applies to, if it has any.
    globs: Sequence[str] = ()
    imported_by: Path | None = None
    # The file whose use led to it.
    triggered_by: Path | None = None


@dataclass(frozen=True)
class BeforeModel:
    """Before each request to the model."""

    request: Request


@dataclass(frozen=True)
class ToolSelection:
    """Before each request to the model, to limit its tools."""

    request: Request


@dataclass(frozen=True)
class AfterModel:
    """After each reply, before it is shown."""

    request: Request
    reply: Reply


@dataclass(frozen=True)
class ChangedBy:
    """The call that has already made an edit."""

    call_id: str
    # The command line, or an MCP tool's name.
    command: str


@dataclass(frozen=True)
class ToolUse:
    """A tool call as hooks see it: valid arguments, and the access that they amount to."""

    call_id: str
    name: str
    args: Json
    access: Access
    # Set if this edit stands for what another call changed.
    changed_by: ChangedBy | None = None
    # The id of the model's call, if this stands for one of the things that it does.
    part_of: str | None = None


@dataclass(frozen=True)
class BeforeTool:
    """Before a tool runs."""

    use: ToolUse
    # Returns the same call with other arguments. Raises ToolError if the tool rejects them.
    with_args: Callable[[Json], ToolUse]


@dataclass(frozen=True)
class ExpansionCommand:
    """Before a shell command in the text of a slash command or a skill runs."""

    use: ToolUse
    expansion: Expansion


@dataclass(frozen=True)
class PermissionRequest:
    """The user is about to be asked to approve a call."""

    use: ToolUse
    with_args: Callable[[Json], ToolUse]


@dataclass(frozen=True)
class PermissionDenied:
    """A rule, the mode or the user has denied a call, or nobody was there to approve it."""

    use: ToolUse
    reason: str
    is_by_user: bool = False


@dataclass(frozen=True)
class QuestionShown:
    """The user is being asked. These hooks only notify, and nothing waits for them."""

    use: ToolUse
    question: Question


@dataclass(frozen=True)
class Idle:
    """A turn ended a minute ago, and no prompt has followed."""


@dataclass(frozen=True)
class TaskCreated:
    """Before an item is added to the model's to-do list."""

    # Its place in the list, from 1.
    number: int
    subject: str


@dataclass(frozen=True)
class TaskCompleted:
    """Before an item of the model's to-do list is marked as done."""

    number: int
    subject: str


@dataclass(frozen=True)
class ToolStarting:
    """The call is approved, and runs next."""

    use: ToolUse
    change: FileChange | None


@dataclass(frozen=True)
class AfterTool:
    """After a tool has run, before the model sees the result."""

    use: ToolUse
    output: Output
    duration_ms: int


@dataclass(frozen=True)
class AfterBatch:
    """All the calls of a reply have their results."""

    calls: Sequence[tuple[ToolUse, Output]]


@dataclass(frozen=True)
class Stop:
    """When the model is done."""

    prompt: str
    answer: str
    # A stop hook has already continued this turn.
    is_continued: bool


@dataclass(frozen=True)
class StopFailure:
    """When a turn ends because a model call failed."""

    kind: ErrorKind
    # What the user is told.
    message: str
    # The provider's own words.
    detail: str = ""


@dataclass(frozen=True)
class Interrupt:
    """The user has stopped a running turn. These hooks only notify, and nothing waits for them."""


@dataclass(frozen=True)
class SubagentStart:
    """When a sub-agent starts."""


@dataclass(frozen=True)
class SubagentStop:
    """When a sub-agent is done."""

    answer: str
    is_continued: bool


Trigger = Literal["manual", "auto"]


@dataclass(frozen=True)
class BeforeCompaction:
    """Before the chat is replaced by a summary."""

    trigger: Trigger
    # The user's instructions for the summary.
    instructions: str


@dataclass(frozen=True)
class AfterCompaction:
    """After the chat was replaced by a summary."""

    trigger: Trigger
    summary: str


@dataclass(frozen=True)
class Unsupported:
    """Stands for the events of other agents that we do not fire."""


ToolEvent = (
    BeforeTool
    | ExpansionCommand
    | PermissionRequest
    | PermissionDenied
    | QuestionShown
    | ToolStarting
    | AfterTool
)
TaskEvent = TaskCreated | TaskCompleted
ModelEvent = BeforeModel | ToolSelection | AfterModel
HookEvent = (
    SessionStart
    | SessionEnd
    | Prompt
    | Expansion
    | InstructionsLoaded
    | ModelEvent
    | ToolEvent
    | AfterBatch
    | TaskEvent
    | Stop
    | StopFailure
    | Interrupt
    | Idle
    | SubagentStart
    | SubagentStop
    | BeforeCompaction
    | AfterCompaction
    | Unsupported
)


def tool_use_of(event: HookEvent) -> ToolUse | None:
    """Returns the call that the event is about, or None if it is not about one call."""
    return event.use if isinstance(event, ToolEvent) else None


def call_id_of(event: HookEvent) -> str | None:
    """Returns the id of the model's call that the event is about."""
    use = tool_use_of(event)
    return use and (use.part_of or (use.changed_by or use).call_id)
