"""The parts of payloads and outcomes that several dialects have in common."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from agent_ls.hooks.hook import Hook, Outcome
from agent_ls.hooks.moments import BeforeTool, Moment, Scene, SessionStart, ToolUse
from agent_ls.messages import Json
from agent_ls.rules.access import Decision
from agent_ls.tools.base import ToolError

_PERMISSION_MODES = {
    "plan": "plan",
    "ask": "default",
    "edit": "acceptEdits",
    "auto": "bypassPermissions",
}


def base_payload(hook: Hook, moment: Moment, scene: Scene) -> Json:
    payload = {
        "session_id": scene.session_id,
        "transcript_path": str(scene.transcript),
        "cwd": str(scene.root),
        "model": scene.model,
        "hook_event_name": hook.event,
    }
    return payload if isinstance(moment, SessionStart) else payload | {"turn_id": scene.turn_id}


def permission_mode(scene: Scene) -> str:
    return _PERMISSION_MODES[scene.mode]


def with_new_args(
    outcome: Outcome,
    moment: BeforeTool,
    *,
    shown: Json,
    returned: Any,
    to_ours: Callable[[ToolUse, Json], Json],
) -> Outcome:
    """`shown` and `returned` are in the dialect's shape. Sending the same back is no rewrite."""
    if returned is None or returned == shown:
        return outcome
    if not isinstance(returned, dict):
        return replace(outcome, failure="its rewritten arguments are not an object")
    try:
        use = moment.with_args(to_ours(moment.use, returned))
    except ToolError as error:
        # The original must not run either: the hook may have been making it safe.
        return replace(outcome, decision=Decision.DENY, reason=f"Its rewrite is not valid. {error}")
    return outcome if use == moment.use else replace(outcome, rewrite=replace(moment, use=use))
