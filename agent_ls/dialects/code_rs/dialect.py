"""code-rs's events: the payload is in a variable, and the exit code is the verdict."""

import json
from collections.abc import Mapping
from dataclasses import replace

from agent_ls.dialects import output
from agent_ls.dialects.shared import base_payload
from agent_ls.hooks.events import (
    AfterTool,
    HookContext,
    HookEvent,
    Prompt,
    SessionEnd,
    SessionStart,
    Stop,
    ToolStarting,
    ToolUse,
    tool_use_of,
)
from agent_ls.hooks.hook import EventKind, Hook, HookInput, Outcome, RawOutput
from agent_ls.protocol.content import public_fields
from agent_ls.rules.access import Decision, Edits, Runs
from agent_ls.tools.builtin.run_shell_command import DEFAULT_TIMEOUT_SECONDS
from agent_ls.tools.facts import CommandRan, FileChange
from agent_ls.util.jsonc import Json
from agent_ls.util.system import MAX_VARIABLE_BYTES
from agent_ls.util.text import split_lines, unified_diff

# code-rs has no timeout, and a hook must not be able to hang a turn for ever.
_TIMEOUT_SECONDS = 600
# The fields that are dropped, in this order, when the payload is too long for a variable.
_DROPPED_FIRST = ("attachments", "changes", "command", "last_assistant_message", "prompt")
_MAX_STREAM_CHARS = 2048


class CodeRs:
    """The `Dialect` of hooks that were written for code-rs."""

    name = "code-rs"
    tools: Mapping[str, str | None] = {}
    mcp_separator = "__"
    quotes_its_paths = False
    prefers_powershell = False
    events: Mapping[str, EventKind] = {
        "user.prompt_submit": EventKind(Prompt, _TIMEOUT_SECONDS, is_guard=True),
        "stop": EventKind(Stop, _TIMEOUT_SECONDS),
        "session.start": EventKind(SessionStart, _TIMEOUT_SECONDS),
        "session.end": EventKind(SessionEnd, _TIMEOUT_SECONDS),
        "tool.before": EventKind(ToolStarting, _TIMEOUT_SECONDS),
        "tool.after": EventKind(AfterTool, _TIMEOUT_SECONDS, has_streams_apart=True),
        "file.before_write": EventKind(ToolStarting, _TIMEOUT_SECONDS),
        "file.after_write": EventKind(AfterTool, _TIMEOUT_SECONDS),
    }

    def matches(self, hook: Hook, event: HookEvent, context: HookContext) -> bool:
        if event == SessionStart("compact"):
            return False
        use = tool_use_of(event)
        return not use or isinstance(use.access, Runs if hook.event.startswith("tool.") else Edits)

    def fits_tool(self, matcher: str, name: str) -> bool:
        return False

    def tool_args(self, use: ToolUse, their_args: Json) -> Json:
        return their_args

    def outputs(self, event: str) -> list[str]:
        by_event = {
            "user.prompt_submit": "Exit 2 blocks the prompt. Else stdout is context for the model.",
            "stop": "Exit 2 with a reason on stderr sends the model back to work, once a turn.",
        }
        return [
            by_event.get(event, "It cannot block."),
            "The payload is also in `CODE_HOOK_PAYLOAD`.",
        ]

    def input(self, hook: Hook, event: HookEvent, context: HookContext) -> HookInput:
        payload = (
            {"event": hook.event} | base_payload(hook, event, context) | _fields(event, context)
        )
        bounded, omitted = _fit_in_variable(payload)
        env = {
            "CODE_HOOK_PAYLOAD": bounded,
            "CODE_HOOK_EVENT": hook.event,
            "CODE_HOOK_TRIGGER": hook.event.replace(".", "_"),
            "CODE_HOOK_INDEX": str(hook.position[1] + 1),
            "CODE_HOOK_CALL_ID": f"{context.turn_id}_hook_{hook.id}",
            "CODE_HOOK_SUB_ID": context.turn_id,
            "CODE_SESSION_CWD": str(context.root),
        }
        if hook.is_named:
            env["CODE_HOOK_NAME"] = hook.name
        if "call_id" in payload:
            env["CODE_HOOK_SOURCE_CALL_ID"] = payload["call_id"]
        missing_input = "the prompt is too long for CODE_HOOK_PAYLOAD, so it may not have seen it"
        return HookInput(payload, env, missing_input=missing_input if "prompt" in omitted else None)

    def outcome(
        self, hook: Hook, event: HookEvent, context: HookContext, raw_output: RawOutput
    ) -> Outcome:
        # code-rs reads no JSON, but a guard's deny or ask counts in any dialect's spelling.
        parsed = output.read(raw_output.stdout)
        has_objection = hook.is_guard and (
            parsed.refuses or parsed.outcome.decision is Decision.ASK
        )
        extras = Outcome(diagnostics=parsed.outcome.diagnostics, secrets=parsed.outcome.secrets)
        # Values that were meant to be masked must not go unmasked unnoticed.
        if '"agentLs"' in raw_output.stdout:
            extras = replace(extras, failure=parsed.outcome.failure)
        outcome = parsed.outcome if has_objection else extras
        if raw_output.code == 2 and (
            hook.is_guard or (isinstance(event, Stop) and raw_output.stderr.strip())
        ):
            outcome = output.blocked_by_exit(output.ParsedOutput(outcome), raw_output.stderr)
        elif raw_output.code != 0:
            outcome = output.failed_by_exit(output.ParsedOutput(outcome), raw_output.code)
        injected = raw_output.stdout if isinstance(event, Prompt) and not has_objection else ""
        return replace(outcome, context=injected, continues_once=True)


def _fields(event: HookEvent, context: HookContext) -> Json:
    """Returns the payload's fields for this event."""
    match event:
        case Prompt(text, attachments):
            blocks = [public_fields(block) for block in attachments]
            return {"prompt": text} | ({"attachments": blocks} if blocks else {})
        case Stop(_, answer, is_continued):
            return {"stop_hook_active": is_continued, "last_assistant_message": answer}
        case ToolStarting(use, change):
            return _call_fields(use, change)
        case AfterTool(use, result):
            change = result.facts if isinstance(result.facts, FileChange) else None
            return _call_fields(use, change) | _result_fields(event)
        case SessionStart() | SessionEnd():
            approval = "never" if context.mode == "auto" else "untrusted"
            confined = "workspace-write" if context.mode == "sandbox" else "danger-full-access"
            return {"sandbox_policy": confined, "approval_policy": approval}
    return {}


def _call_fields(use: ToolUse, change: FileChange | None) -> Json:
    """Describes a call as code-rs does: a command by its argv, and an edit as `apply_patch`."""
    if isinstance(use.access, Runs):
        timeout_ms = round(use.args.get("timeout_seconds", DEFAULT_TIMEOUT_SECONDS) * 1000)
        command = ["bash", "-lc", use.access.command]
        return {"call_id": use.call_id, "command": command, "timeout_ms": timeout_ms}
    changes = {str(change.path): _change(change)} if change else {}
    return {
        "call_id": use.call_id,
        "command": ["apply_patch"],
        "timeout_ms": None,
        "changes": changes,
    }


def _change(change: FileChange) -> Json:
    if change.old is None:
        return {"add": {"content": change.new}}
    hunks = "".join(split_lines(unified_diff("", change.old, change.new))[2:])
    texts = {"original_content": change.old, "new_content": change.new}
    return {"update": {"unified_diff": hunks, "move_path": None, **texts}}


def _result_fields(event: AfterTool) -> Json:
    """Describes a result as a command's. An edit gets the exit code 0, or 1 if it failed."""

    def cut(text: str) -> str:
        return text if len(text) <= _MAX_STREAM_CHARS else text[:_MAX_STREAM_CHARS] + "…"

    result = event.output
    facts = result.facts
    if not isinstance(facts, CommandRan):
        facts = (
            CommandRan(1, "", result.text) if result.is_error else CommandRan(0, result.text, "")
        )
    return {
        "exit_code": -1 if facts.exit_code is None else facts.exit_code,
        "duration_ms": event.duration_ms,
        "timed_out": facts.exit_code is None,
        "stdout": cut(facts.stdout),
        "stderr": cut(facts.stderr),
        "success": not result.is_error,
    }


def _fit_in_variable(payload: Json) -> tuple[str, list[str]]:
    """Returns the payload as JSON that fits in a variable, and the fields that were left out."""
    kept, omitted = dict(payload), []
    for key in _DROPPED_FIRST:
        if key in kept and len(_encoded(kept)) > MAX_VARIABLE_BYTES:
            omitted.append(key)
            del kept[key]
            kept["omitted"] = omitted
    return _encoded(kept).decode(), omitted


def _encoded(payload: Json) -> bytes:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
