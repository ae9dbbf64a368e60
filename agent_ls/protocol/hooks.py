"""The private methods behind a Hooks view."""

from typing import Literal

from agent_ls.protocol.base import WireModel
from agent_ls.protocol.events import HookOutcome
from agent_ls.protocol.methods import Empty, Method
from agent_ls.protocol.private import OnScreen, Trust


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
    problem: str | None = None
    """Why it cannot run."""
    run_count: int
    """How often it has run in this project, over all chats."""
    failure_count: int
    last_outcome: HookOutcome | None = None
    last_duration_ms: int | None = None


class ListHooksResult(WireModel):
    """All hooks, in the order of the settings."""

    hooks: list[HookSummary]


class SwitchHookParams(WireModel):
    """Turns a hook on or off in the user's settings. A failure is an error that says why."""

    hook_id: str
    is_on: bool


LIST_HOOKS = Method("agent/_listHooks", "request", OnScreen, ListHooksResult)
SWITCH_HOOK = Method("agent/_switchHook", "request", SwitchHookParams, Empty)
HOOKS_CHANGED = Method("agent/_hooksChanged", "notification to the client", Empty, None)
