"""Claude Code's events, payloads and outputs."""

from collections.abc import Mapping
from dataclasses import replace

from agent_ls.dialects import matchers, output, shared
from agent_ls.dialects.claude_code import responses, tools
from agent_ls.hooks.events import (
    AfterBatch,
    AfterCompaction,
    AfterTool,
    BeforeCompaction,
    BeforeTool,
    HookContext,
    HookEvent,
    PermissionRequest,
    Prompt,
    QuestionShown,
    SessionEnd,
    SessionStart,
    Stop,
    SubagentStart,
    SubagentStop,
    ToolUse,
    tool_use_of,
)
from agent_ls.hooks.hook import EventKind, Hook, HookInput, Outcome, RawOutput
from agent_ls.rules.access import Calls, Decision
from agent_ls.util.jsonc import Json

_DETACHES = rb'\s*\{\s*"async"\s*:\s*true'
_LIST_SYNTAX = r"[\w\s,|-]+"


class ClaudeCode:
    """The `Dialect` of hooks that were written for Claude Code."""

    name = "Claude Code"
    tools: Mapping[str, str | None] = tools.TOOLS
    mcp_separator = "__"
    quotes_its_paths = False
    prefers_powershell = False
    events: Mapping[str, EventKind] = {
        "SessionStart": EventKind(SessionStart, 600, matcher_target="other"),
        "UserPromptSubmit": EventKind(Prompt, 30, is_guard=True),
        "PreToolUse": EventKind(BeforeTool, 600, is_guard=True, matcher_target="tool"),
        "PermissionRequest": EventKind(PermissionRequest, 600, matcher_target="tool"),
        "Notification": EventKind(QuestionShown, 600, matcher_target="other"),
        "PostToolUse": EventKind(AfterTool, 600, matcher_target="tool"),
        "PostToolUseFailure": EventKind(AfterTool, 600, matcher_target="tool"),
        "PostToolBatch": EventKind(AfterBatch, 600),
        "Stop": EventKind(Stop, 600),
        "SubagentStart": EventKind(SubagentStart, 600, matcher_target="other"),
        "SubagentStop": EventKind(SubagentStop, 600, matcher_target="other"),
        "SessionEnd": EventKind(SessionEnd, 1.5, matcher_target="other"),
        "PreCompact": EventKind(BeforeCompaction, 600, matcher_target="other"),
        "PostCompact": EventKind(AfterCompaction, 600, matcher_target="other"),
        **shared.never_fired(
            *("StopFailure", "Interrupt", "Setup", "PermissionDenied"),
            *("UserPromptExpansion", "InstructionsLoaded", "ConfigChange", "CwdChanged"),
            *("FileChanged", "DirectoryAdded", "MessageDisplay", "PreModelSwitch"),
            *("PostModelSwitch", "PreSkillShellCommand", "TeammateIdle", "TaskCreated"),
            *("TaskCompleted", "Elicitation", "ElicitationResult"),
            *("WorktreeCreate", "WorktreeRemove"),
        ),
    }

    def matches(self, hook: Hook, event: HookEvent, context: HookContext) -> bool:
        is_for_failure = hook.event == "PostToolUseFailure"
        if isinstance(event, AfterTool) and event.output.is_error != is_for_failure:
            return False
        return matchers.by_list_or_regex(
            hook.matcher, _subjects(event, context), list_syntax=_LIST_SYNTAX
        )

    def fits_tool(self, matcher: str, name: str) -> bool:
        return matchers.by_list_or_regex(matcher, [name], list_syntax=_LIST_SYNTAX)

    def tool_args(self, use: ToolUse, their_args: Json) -> Json:
        return tools.our_args(use, their_args)

    def outputs(self, event: str) -> list[str]:
        lines = list(shared.outputs(self.events[event]))
        if event == "PostToolUse":
            lines.append("`hookSpecificOutput.updatedToolOutput` replaces the result.")
        return lines

    def input(self, hook: Hook, event: HookEvent, context: HookContext) -> HookInput:
        payload = shared.base_payload(hook, event, context) | shared.lifecycle_fields(
            event, context
        )
        env = {
            "CLAUDE_PROJECT_DIR": str(context.root),
            "CLAUDECODE": "1",
            "CLAUDE_CODE_SESSION_ID": context.session_id,
        }
        folders = tuple(value for name, value in hook.own_env if name == "CLAUDE_PLUGIN_DATA")
        if isinstance(event, SessionStart):
            # One file for each hook, since they run in parallel and some overwrite it.
            env["CLAUDE_ENV_FILE"] = str(context.env_folder / f"{hook.id}.sh")
        else:
            payload |= {
                "prompt_id": context.turn_id,
                "permission_mode": shared.permission_mode(context),
                "context_window": {"context_window_size": context.context_tokens},
            }
        return HookInput(payload | _fields(event, context), env, folders, _DETACHES)

    def outcome(
        self, hook: Hook, event: HookEvent, context: HookContext, raw_output: RawOutput
    ) -> Outcome:
        parsed = output.read(raw_output.stdout)
        outcome = shared.by_exit_code(parsed, event, raw_output)
        if raw_output.code != 0:
            # Claude Code reads the JSON whatever the exit code. We do too, but never to allow.
            if not isinstance(event, Stop | SubagentStop):
                outcome = replace(outcome, context=parsed.context)
            if not isinstance(event, AfterTool):
                return outcome
        match event:
            case BeforeTool():
                outcome = _with_allow(outcome, parsed, hook)
                outcome = _with_input(outcome, parsed.specific, event, context)
                return output.fail_if_edit_is_unread(outcome, parsed, "updatedInput")
            case PermissionRequest():
                answer = shared.permission_answer(parsed)
                interrupts = parsed.refuses and answer.get("interrupt") is True
                outcome = replace(outcome, ends_turn=outcome.ends_turn or interrupts)
                return _with_input(
                    shared.with_permission(outcome, parsed, hook), answer, event, context
                )
            case AfterTool():
                for_mcp = parsed.specific.get("updatedMCPToolOutput")
                returned = parsed.specific.get("updatedToolOutput", for_mcp)
                return responses.with_new_response(outcome, event, returned)
            case Stop() | SubagentStop() if outcome.context and not parsed.refuses:
                return replace(outcome, decision=Decision.DENY, reason=outcome.context, context="")
        return outcome


def _subjects(event: HookEvent, context: HookContext) -> tuple[str, ...]:
    """Returns the names that a matcher is tested against."""
    if isinstance(event, QuestionShown):
        return ("permission_prompt",)
    if use := tool_use_of(event):
        name = tools.tool_name(use)
        return (name, "Task") if name == "Agent" else (name,)
    return shared.other_subjects(event, context)


def _fields(event: HookEvent, context: HookContext) -> Json:
    """Returns the payload's fields for this event, beside those that are shared with Codex."""
    match event:
        case BeforeTool(use):
            return _tool_fields(use, context)
        case PermissionRequest(use):
            return _tool_fields(use, context) | {"permission_suggestions": []}
        case QuestionShown(_, question):
            return {
                "notification_type": "permission_prompt",
                "title": "agent-ls",
                "message": question.title,
            }
        case AfterTool(use, result, duration_ms):
            fields = _tool_fields(use, context) | {"duration_ms": duration_ms}
            if result.is_error:
                return fields | {"error": responses.tool_error(event), "is_interrupt": False}
            return fields | {"tool_response": responses.tool_response(event)}
        case AfterBatch(calls):
            return {
                "tool_calls": [
                    _tool_fields(call, context) | {"tool_response": call_output.text}
                    for call, call_output in calls
                ]
            }
        case Stop() | SubagentStop():
            return {"background_tasks": [], "session_crons": []}
    return {}


def _tool_fields(use: ToolUse, context: HookContext) -> Json:
    fields = {
        "tool_name": tools.tool_name(use),
        "tool_input": tools.tool_input(use, context.root),
        "tool_use_id": use.call_id,
    }
    if isinstance(use.access, Calls):
        return fields | {"mcp_server": {"name": use.access.server, "source": "dynamic"}}
    return fields


def _with_allow(outcome: Outcome, parsed: output.ParsedOutput, hook: Hook) -> Outcome:
    """Adds a PreToolUse hook's allow, if Claude Code would accept it, or an ask for its defer."""
    decision = parsed.specific.get("permissionDecision")
    if decision == "defer":
        # Claude Code ends the run so that someone can decide later. We ask at once.
        return replace(outcome, decision=max(outcome.decision, Decision.ASK))
    names_event = parsed.specific.get("hookEventName") == hook.event
    allows = (decision == "allow" and names_event) or (parsed.json or {}).get(
        "decision"
    ) == "approve"
    if allows and parsed.is_clean:
        return replace(outcome, decision=max(outcome.decision, Decision.ALLOW))
    return outcome


def _with_input(
    outcome: Outcome, holder: Json, event: BeforeTool | PermissionRequest, context: HookContext
) -> Outcome:
    """Adds the rewrite in the holder's `updatedInput` to the outcome."""
    shown = tools.tool_input(event.use, context.root)
    return shared.with_new_args(outcome, event, shown, holder.get("updatedInput"), tools.our_args)
