"""A hook, its input and its outcome, and the interface through which a dialect translates them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from agent_ls.hooks import events
from agent_ls.hooks.actions import Action, Command
from agent_ls.hooks.events import HookContext, HookEvent, ToolUse
from agent_ls.protocol.base import Severity
from agent_ls.rules.access import Decision
from agent_ls.rules.rule import Rule
from agent_ls.util.jsonc import Json

Scope = Literal["user", "project", "local", "system"]
AUTHORITY: dict[Scope, int] = {"project": 0, "local": 0, "user": 1, "system": 2}
OnFailure = Literal["ask", "block", "allow"]
# A deny holds at these events, but their hooks are no guards: a failure only warns by default.
_WITHHOLDING = (
    *(events.AfterTool, events.PermissionRequest, events.Expansion, events.ExpansionCommand),
    *(events.TaskCreated, events.TaskCompleted),
)


@dataclass(frozen=True)
class EventKind:
    """What an event's name means in one dialect."""

    event_type: type[HookEvent]
    # In seconds.
    default_timeout: float
    # Its hooks can block a prompt, a tool or a model call.
    is_guard: bool = False
    # What its matcher is a pattern for. With None, the matcher is ignored or compared literally.
    matcher_target: Literal["tool", "other"] | None = None
    # A second type of event that has this name.
    other_type: type[HookEvent] | None = None
    # Its payload has a command's stdout and stderr in two fields.
    has_streams_apart: bool = False


@dataclass(frozen=True)
class Hook:
    """One hook from a settings file, in a form that is the same for every dialect.

    It is built anew whenever the settings are loaded.
    """

    id: str
    name: str
    event: str
    dialect: "Dialect"
    source: Path
    scope: Scope
    # True if its entry gives the name, and False if the name is derived from its command.
    is_named: bool = False
    # What people are shown: the given name, or else one that says more than "python3".
    display_name: str = ""
    matcher: str = ""
    # Its entry's `if`: the hook runs only for calls that this rule matches.
    condition: Rule | None = None
    action: Action = field(default_factory=lambda: Command(""))
    cwd: str = ""
    # Variables from its entry or its plugin. Two hooks with one command differ if these do.
    own_env: tuple[tuple[str, str], ...] = ()
    # Variables from the `env` of settings files. They do not make two hooks differ.
    shared_env: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None
    on_failure: OnFailure = "ask"
    is_sequential: bool = False
    sees_tool_text: bool = False
    sees_editor: bool = False
    is_async: bool = False
    status_message: str | None = None
    # Where it is in its file: the index of its group, and its index there.
    position: tuple[int, int] = (0, 0)
    # The keys and indexes that lead to its entry.
    key_path: tuple[str | int, ...] = ()
    # Why this entry cannot run. It then fails whenever it matches.
    problem: str | None = None

    @property
    def kind(self) -> EventKind:
        return self.dialect.events[self.event]

    @property
    def time_limit(self) -> float:
        """The seconds that it may run: its own timeout, or else its event's default."""
        return self.timeout or self.kind.default_timeout

    @property
    def can_withhold(self) -> bool:
        """Whether its deny keeps a call from running, or a prompt or result from the model."""
        return self.is_guard or (self.kind.event_type in _WITHHOLDING and not self.is_async)

    @property
    def is_guard(self) -> bool:
        """Whether it can block a prompt, a tool call or a model call. An async hook cannot."""
        return self.kind.is_guard and not self.is_async


def called(hooks: Sequence[Hook], name: str | None) -> list[Hook]:
    """Returns the hooks with this id or name, or else with this display name. None means all."""
    named = [hook for hook in hooks if name in (None, hook.id, hook.name)]
    return named or [hook for hook in hooks if hook.display_name == name]


def unique_name(hooks: Sequence[Hook], hook: Hook) -> str:
    """Returns the most readable name by which `called` finds this hook alone."""
    is_unique = [each.id for each in called(hooks, hook.display_name)] == [hook.id]
    return hook.display_name if is_unique else hook.id


@dataclass(frozen=True)
class HookInput:
    """What a dialect gives a hook for one run."""

    payload: Json
    env: Mapping[str, str] = field(default_factory=dict)
    # Folders that the hook expects to exist. They are created before it runs.
    folders: tuple[str, ...] = ()
    # A pattern for the output by which the hook says that it goes on in the background.
    detaches_with: bytes | None = None
    # What the hook needed and could not be given. Unless it refuses, it then counts as failed.
    missing_input: str | None = None


@dataclass(frozen=True)
class RawOutput:
    """A hook's raw answer, before its dialect reads it."""

    code: int
    stdout: str
    stderr: str


@dataclass(frozen=True)
class ToolChoice:
    """A hook's limit on the tools that the model may call in its next reply."""

    # None allows every tool.
    names: frozenset[str] | None = None
    forbids_calls: bool = False
    demands_a_call: bool = False


@dataclass(frozen=True)
class HookChoice:
    """An option that a hook adds to its question, for the user to pick."""

    label: str
    allows: bool
    # Other arguments for the call, in the dialect's shape.
    input: Json | None = None


@dataclass(frozen=True)
class LineDiagnostic:
    """A hook's diagnostic for one line of a file."""

    file: str
    line: int
    message: str
    severity: Severity


@dataclass
class Trace:
    """The raw input and output of one run, for someone who debugs the hook."""

    stdin: str = ""
    stdout: str = ""
    stderr: str = ""
    exit_code: int | None = None
    # The wait for other hooks to make room, which is no part of its own time.
    seconds_queued: float = 0


@dataclass(frozen=True)
class Outcome:
    """What one run of a hook decided and asked for, independent of its dialect."""

    # On a stop, DENY sends the model back to work.
    decision: Decision = Decision.NONE
    reason: str = ""
    # For the user.
    message: str = ""
    severity: Severity = "info"
    # For the model.
    context: str = ""
    # The event as the hook rewrote it, and a phrase that says what differs.
    rewrite: HookEvent | None = None
    rewrite_summary: str = ""
    ends_turn: bool = False
    # After a tool: the reason replaces the result, instead of being added to it.
    hides_result: bool = False
    # On a stop: it may continue a turn only once.
    continues_once: bool = False
    # On a stop: the model is to forget the conversation.
    clears_history: bool = False
    # Before a model call, with a deny: the text that stands in for the model's reply.
    substitute_reply: str | None = None
    tool_choice: ToolChoice | None = None
    # After a tool: the name and arguments of a call whose result stands in for this one's.
    follow_up: tuple[str, Json] | None = None
    # Why the hook gave no verdict.
    failure: str | None = None
    # Something that it asked for and did not get, as a phrase that follows the hook's name.
    warning: str | None = None
    choices: tuple[HookChoice, ...] = ()
    diagnostics: tuple[LineDiagnostic, ...] = ()
    # Values to mask from now on, each with its kind.
    secrets: tuple[tuple[str, str], ...] = ()
    trace: Trace = field(default_factory=Trace, compare=False)

    @property
    def refuses(self) -> bool:
        """Whether the hook denied or ended the turn."""
        return self.decision is Decision.DENY or self.ends_turn


class Dialect(Protocol):
    """Translates between our events and one other agent's hook payloads and outputs.

    Each dialect is one stateless object for the life of the process. No method starts a process, or
    reads or writes a file's content.
    """

    name: str
    events: Mapping[str, EventKind]
    # Maps its tool names to ours, or to None for a tool that only that agent has.
    tools: Mapping[str, str | None]
    # What stands between the server and the tool in the name of an MCP tool.
    mcp_separator: str
    # Its agent quotes a path such as $GEMINI_PROJECT_DIR itself, so a hook's command need not.
    quotes_its_paths: bool
    # On Windows, its agent runs the commands in its own files in PowerShell.
    prefers_powershell: bool

    def matches(self, hook: Hook, event: HookEvent, context: HookContext) -> bool:
        """Returns whether the hook applies to this event, which is already of its type."""
        ...

    def fits_tool(self, matcher: str, name: str) -> bool:
        """Returns whether the matcher matches the tool that this dialect calls `name`."""
        ...

    def tool_args(self, use: ToolUse, their_args: Json) -> Json:
        """Converts a call's arguments from the dialect's shape to ours. Raises ToolError."""
        ...

    def outputs(self, event: str) -> list[str]:
        """Describes what a hook can answer on this event, as lines of Markdown."""
        ...

    def input(self, hook: Hook, event: HookEvent, context: HookContext) -> HookInput:
        """Builds the payload and the environment that the hook gets for this event."""
        ...

    def outcome(
        self, hook: Hook, event: HookEvent, context: HookContext, raw_output: RawOutput
    ) -> Outcome:
        """Reads the hook's exit code and output."""
        ...
