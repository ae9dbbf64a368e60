"""The private methods behind a Hooks view."""

from typing import Literal

from agent_ls.protocol.base import WireModel
from agent_ls.protocol.events import HookOutcome
from agent_ls.protocol.methods import Empty, Method
from agent_ls.protocol.private import OnScreen, Trust

OffBy = Literal["switch", "disabledHooks", "otherSetting"]


class HookFinding(WireModel):
    """What the checker finds wrong, at a line that counts from 1."""

    severity: Literal["error", "warning"]
    message: str
    line: int


class HookSummary(WireModel):
    """A hook in some settings file."""

    hook_id: str
    name: str
    display_name: str
    event: str
    matcher: str
    action: str
    """Its command, address or prompt."""
    source: str
    """The path of its settings file."""
    line: int
    """Where it is in that file, from 1."""
    scope: Literal["user", "project", "local", "system"]
    dialect: str
    trust: Trust
    state: Literal["on", "off", "invalid", "neverFired"]
    off_by: OffBy | None = None
    """A `switch` holds in this project, and the user's `disabledHooks` in all."""
    problem: str | None = None
    """Why it cannot run."""
    matches_nothing: bool
    """It could run, but its matcher or its `if` fits nothing."""
    findings: list[HookFinding]
    is_guard: bool
    """Its deny holds back a prompt, a call or a result."""
    can_try_on_past_calls: bool
    run_count: int
    """How often it has run in this project, over all chats."""
    failure_count: int
    last_outcome: HookOutcome | None = None
    last_duration_ms: int | None = None


class UnloadedHooks(WireModel):
    """Hooks that are not listed, because their event is unknown or their file is broken."""

    title: str
    """Their names if those are known, and else their file's."""
    source: str
    finding: HookFinding
    may_be_guards: bool


class VanishedGuard(WireModel):
    """A guard of the project's last turn that the settings no longer have."""

    display_name: str
    event: str
    source: str


class ListHooksResult(WireModel):
    """All hooks, in the order of the settings."""

    hooks: list[HookSummary]
    unloaded: list[UnloadedHooks]
    vanished: list[VanishedGuard]


class SwitchHookParams(WireModel):
    """Turns a hook on or off in this project. A failure is an error that says why."""

    hook_id: str
    is_on: bool


LIST_HOOKS = Method("agent/_listHooks", "request", OnScreen, ListHooksResult)
SWITCH_HOOK = Method("agent/_switchHook", "request", SwitchHookParams, Empty)
HOOKS_CHANGED = Method("agent/_hooksChanged", "notification to the client", Empty, None)
