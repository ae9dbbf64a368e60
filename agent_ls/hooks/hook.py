"""A hook, what it said, and the seam at which a dialect translates between the two."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from agent_ls.hooks.actions import Action, Command
from agent_ls.hooks.events import AfterTool, HookContext, HookEvent, PermissionRequest, ToolUse
from agent_ls.protocol.base import Severity
from agent_ls.rules.access import Decision
from agent_ls.rules.rule import Rule
from agent_ls.util.jsonc import Json

Scope = Literal["user", "project", "local", "system"]
AUTHORITY: dict[Scope, int] = {"project": 0, "local": 0, "user": 1, "system": 2}
OnFailure = Literal["ask", "block", "allow"]


@dataclass(frozen=True)
class EventKind:
    """What an event's name means in one dialect."""

    event_type: type[HookEvent]
    default_timeout: float
    # Its hooks can block a prompt, a tool or a model call.
    is_guard: bool = False
    # What its matcher is a pattern for. With None, it is ignored or compared as it is.
    subject: Literal["tool", "other"] | None = None


@dataclass(frozen=True)
class Hook:
    id: str
    name: str
    event: str
    dialect: "Dialect"
    source: Path
    scope: Scope
    # The name is its entry's, and not taken from its command.
    is_named: bool = False
    matcher: str = ""
    # It runs only for calls that this rule is about.
    condition: Rule | None = None
    action: Action = field(default_factory=lambda: Command(""))
    cwd: str = ""
    # From its entry or its plugin. Two hooks with the same command differ if these do.
    own_env: tuple[tuple[str, str], ...] = ()
    # From its agent's settings and its place in them.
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
    place: tuple[str | int, ...] = ()
    # Why this entry cannot run. It then fails whenever it matches.
    problem: str | None = None

    @property
    def kind(self) -> EventKind:
        return self.dialect.events[self.event]

    @property
    def time_limit(self) -> float:
        return self.timeout or self.kind.default_timeout

    @property
    def can_withhold(self) -> bool:
        """Whether its no keeps something from running, or from the model."""
        return self.is_guard or (
            self.kind.event_type in (AfterTool, PermissionRequest) and not self.is_async
        )

    @property
    def is_guard(self) -> bool:
        return self.kind.is_guard and not self.is_async


@dataclass(frozen=True)
class Input:
    payload: Json
    env: Mapping[str, str] = field(default_factory=dict)
    # Folders that it may take for granted.
    folders: tuple[str, ...] = ()
    # A pattern for the output by which it says that it need not be waited for.
    detaches_with: bytes | None = None
    # What the hook needed and could not be given. Its pass then proves nothing.
    gap: str | None = None


@dataclass(frozen=True)
class Exited:
    code: int
    stdout: str
    stderr: str


@dataclass(frozen=True)
class ToolChoice:
    # None: all of them.
    names: frozenset[str] | None = None
    forbids_calls: bool = False
    demands_a_call: bool = False


@dataclass(frozen=True)
class HookChoice:
    """An answer of the hook's own, for the user to pick."""

    label: str
    allows: bool
    # Other arguments for the call, in the dialect's shape.
    input: Json | None = None


@dataclass(frozen=True)
class LineDiagnostic:
    """What a hook has to say of a line in a file."""

    file: str
    line: int
    message: str
    severity: Severity


@dataclass
class Trace:
    """What went in and came out, for someone who debugs the hook."""

    stdin: str = ""
    stdout: str = ""
    stderr: str = ""
    exit_code: int | None = None


@dataclass(frozen=True)
class Outcome:
    # On a stop, DENY sends the model back to work.
    decision: Decision = Decision.NONE
    reason: str = ""
    # For the user.
    message: str = ""
    severity: Severity = "info"
    # For the model.
    context: str = ""
    # The moment as the hook wants it, and a phrase that says what differs.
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
    # Something that it asked for and did not get.
    warning: str | None = None
    choices: tuple[HookChoice, ...] = ()
    diagnostics: tuple[LineDiagnostic, ...] = ()
    trace: Trace = field(default_factory=Trace, compare=False)

    @property
    def refuses(self) -> bool:
        return self.decision is Decision.DENY or self.ends_turn


class Dialect(Protocol):
    """Pure translation: no method touches a file or a process."""

    name: str
    events: Mapping[str, EventKind]
    # Its names for tools, each with ours. None for a tool that only that agent has.
    tools: Mapping[str, str | None]
    mcp_separator: str
    # Its agent puts a path such as $GEMINI_PROJECT_DIR in a command already quoted.
    quotes_its_paths: bool

    def matches(self, hook: Hook, event: HookEvent, context: HookContext) -> bool: ...

    def fits_tool(self, matcher: str, name: str) -> bool: ...

    def tool_args(self, use: ToolUse, shaped: Json) -> Json:
        """From the dialect's shape to ours. Raises ToolError."""
        ...

    def outputs(self, event: str) -> list[str]:
        """What a hook can answer, as lines of Markdown."""
        ...

    def input(self, hook: Hook, event: HookEvent, context: HookContext) -> Input: ...

    def outcome(
        self, hook: Hook, event: HookEvent, context: HookContext, exited: Exited
    ) -> Outcome: ...
