"""A hook, what it said, and the seam at which a dialect translates between the two."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from agent_ls.hooks.moments import Moment, Scene
from agent_ls.messages import Json
from agent_ls.protocol.base import Severity
from agent_ls.rules.access import Decision

Scope = Literal["user", "project", "local", "system"]
OnFailure = Literal["ask", "block", "allow"]


@dataclass(frozen=True)
class EventKind:
    """What an event's name means in one dialect."""

    moment: type[Moment]
    default_timeout: float
    # Its hooks can block a prompt, a tool or a model call.
    is_guard: bool = False


@dataclass(frozen=True)
class Hook:
    id: str
    name: str
    event: str
    dialect: "Dialect"
    source: Path
    scope: Scope
    matcher: str = ""
    command: str = ""
    timeout: float | None = None
    on_failure: OnFailure = "ask"
    is_sequential: bool = False
    sees_tool_text: bool = False
    # Why this entry cannot run. It then fails whenever it matches.
    problem: str | None = None

    @property
    def kind(self) -> EventKind:
        return self.dialect.events[self.event]

    @property
    def is_guard(self) -> bool:
        return self.kind.is_guard


@dataclass(frozen=True)
class Input:
    payload: Json
    env: Mapping[str, str] = field(default_factory=dict)
    # What the hook needed and could not be given. Its pass then proves nothing.
    gap: str | None = None


@dataclass(frozen=True)
class Exited:
    code: int
    stdout: str
    stderr: str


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
    rewrite: Moment | None = None
    rewrite_summary: str = ""
    ends_turn: bool = False
    # After a tool: the reason replaces the result, instead of being added to it.
    hides_result: bool = False
    # On a stop: it may continue a turn only once.
    continues_once: bool = False
    # Why the hook gave no verdict.
    failure: str | None = None
    # Something that it asked for and did not get.
    warning: str | None = None


class Dialect(Protocol):
    """Pure translation: no method touches a file or a process."""

    name: str
    events: Mapping[str, EventKind]

    def matches(self, hook: Hook, moment: Moment, scene: Scene) -> bool: ...

    def matcher_problem(self, event: str, matcher: str) -> str | None: ...

    def input(self, hook: Hook, moment: Moment, scene: Scene) -> Input: ...

    def outcome(self, hook: Hook, moment: Moment, scene: Scene, exited: Exited) -> Outcome: ...
