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
    Expansion,
    ExpansionCommand,
    HookContext,
    HookEvent,
    Idle,
    InstructionsLoaded,
    Interrupt,
    PermissionDenied,
    PermissionRequest,
    Prompt,
    QuestionShown,
    SessionEnd,
    SessionStart,
    Stop,
    StopFailure,
    SubagentStart,
    SubagentStop,
    TaskCompleted,
    TaskCreated,
    TaskEvent,
    ToolUse,
    tool_use_of,
)
from agent_ls.hooks.hook import EventKind, Hook, HookInput, Outcome, RawOutput
from agent_ls.rules.access import Calls, Decision
from agent_ls.util.jsonc import Json

_DETACHES = rb'\s*\{\s*"async"\s*:\s*true'
_LIST_SYNTAX = r"[\w\s,|-]+"
_OWN_OUTPUTS = {
    "PostToolUse": ["`hookSpecificOutput.updatedToolOutput` replaces the result."],
    "PermissionDenied": [
        "`hookSpecificOutput.retry` tells the model that it may try again, unless you denied it."
    ],
    "Notification": ["With the matcher `idle_prompt`, it runs a minute after a turn instead."],
}
# Their hooks have no `additionalContext`.
_WithoutContext = shared.OnlyNotifies | TaskEvent | ExpansionCommand | PermissionDenied
_RETRY = "You may make this call again if the user asked for it. It is then judged anew."
_COMMAND_SOURCES = {"user": "userSettings", "project": "projectSettings"}
_MEMORY_TYPES = {"user": "User", "project": "Project", "local": "Local", "system": "Managed"}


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
        "UserPromptExpansion": EventKind(Expansion, 600, matcher_target="other"),
        "PreSkillShellCommand": EventKind(ExpansionCommand, 600, matcher_target="tool"),
        "InstructionsLoaded": EventKind(InstructionsLoaded, 600, matcher_target="other"),
        "PreToolUse": EventKind(BeforeTool, 600, is_guard=True, matcher_target="tool"),
        "PermissionRequest": EventKind(PermissionRequest, 600, matcher_target="tool"),
        "PermissionDenied": EventKind(PermissionDenied, 600, matcher_target="tool"),
        "Notification": EventKind(QuestionShown, 600, matcher_target="other", other_type=Idle),
        "PostToolUse": EventKind(AfterTool, 600, matcher_target="tool", has_streams_apart=True),
        "PostToolUseFailure": EventKind(AfterTool, 600, matcher_target="tool"),
        "PostToolBatch": EventKind(AfterBatch, 600),
        "TaskCreated": EventKind(TaskCreated, 600),
        "TaskCompleted": EventKind(TaskCompleted, 600),
        "Stop": EventKind(Stop, 600),
        "StopFailure": EventKind(StopFailure, 600, matcher_target="other"),
        "Interrupt": EventKind(Interrupt, 600, matcher_target="other"),
        "SubagentStart": EventKind(SubagentStart, 600, matcher_target="other"),
        "SubagentStop": EventKind(SubagentStop, 600, matcher_target="other"),
        "SessionEnd": EventKind(SessionEnd, 1.5, matcher_target="other"),
        "PreCompact": EventKind(BeforeCompaction, 600, matcher_target="other"),
        "PostCompact": EventKind(AfterCompaction, 600, matcher_target="other"),
        **shared.never_fired(
            *("Setup", "ConfigChange", "CwdChanged", "FileChanged", "DirectoryAdded"),
            *("MessageDisplay", "PreModelSwitch", "PostModelSwitch", "TeammateIdle"),
            *("Elicitation", "ElicitationResult", "WorktreeCreate", "WorktreeRemove"),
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
        return [*shared.outputs(self.events[event]), *_OWN_OUTPUTS.get(event, ())]

    def input(self, hook: Hook, event: HookEvent, context: HookContext) -> HookInput:
        payload = shared.base_payload(hook, event, context)
        payload |= shared.lifecycle_fields(event, context)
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
        if isinstance(event, _WithoutContext):
            return _without_context(outcome, parsed, event)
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
    match event:
        case QuestionShown():
            return ("permission_prompt",)
        case Idle():
            return ("idle_prompt",)
        case Expansion(name):
            # Claude Code calls commands/git/commit.md plain commit.
            return (name, name.rpartition(":")[2])
        case InstructionsLoaded():
            return (event.reason,)
        case StopFailure(kind):
            return (kind,)
        case Interrupt():
            return ("stop", "user")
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
        case PermissionDenied(use, reason):
            return _tool_fields(use, context) | {"reason": reason}
        case ExpansionCommand(use, expansion):
            return _tool_fields(use, context) | _command_fields(expansion) | {"invoked_by": "user"}
        case QuestionShown(_, question):
            return _notification("permission_prompt", question.title)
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
    return _turn_fields(event)


def _turn_fields(event: HookEvent) -> Json:
    """Returns the payload's own fields for an event that is not about a tool."""
    match event:
        case Expansion():
            return _command_fields(event) | {
                "expansion_type": "mcp_prompt" if event.source == "mcp" else "slash_command",
                "command_args": event.arguments,
                "prompt": event.prompt,
            }
        case InstructionsLoaded():
            return _instruction_fields(event)
        case TaskCreated(number, subject) | TaskCompleted(number, subject):
            return {"task_id": str(number), "task_subject": subject, "task_description": subject}
        case Stop() | SubagentStop():
            return {"background_tasks": [], "session_crons": []}
        case StopFailure(kind, message, detail):
            details = {"error_details": detail} if detail else {}
            return {"error": kind, **details, "last_assistant_message": message}
        case Interrupt():
            return {"source": "user", "reason": "stop"}
        case Idle():
            return _notification("idle_prompt", "The agent is waiting for your input")
    return {}


def _notification(kind: str, message: str) -> Json:
    return {"notification_type": kind, "title": "agent-ls", "message": message}


def _command_fields(expansion: Expansion) -> Json:
    source = _COMMAND_SOURCES.get(expansion.source, expansion.source)
    return {"command_name": expansion.name, "command_source": source}


def _instruction_fields(event: InstructionsLoaded) -> Json:
    fields = {
        "file_path": str(event.path),
        "memory_type": _MEMORY_TYPES[event.scope],
        "load_reason": event.reason,
        "globs": list(event.globs),
        "parent_file_path": event.imported_by and str(event.imported_by),
        "trigger_file_path": event.triggered_by and str(event.triggered_by),
    }
    return {key: value for key, value in fields.items() if value}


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
    approves = (parsed.json or {}).get("decision") == "approve"
    if parsed.is_clean and (approves or (decision == "allow" and names_event)):
        return replace(outcome, decision=max(outcome.decision, Decision.ALLOW))
    return outcome


def _without_context(outcome: Outcome, parsed: output.ParsedOutput, event: HookEvent) -> Outcome:
    """Returns the outcome on an event whose hooks cannot write text for the model."""
    outcome, specific = replace(outcome, context=""), parsed.specific
    match event:
        case PermissionDenied(is_by_user=False) if specific.get("retry") is True:
            return outcome if outcome.failure else replace(outcome, context=_RETRY)
        # Here an ask, a defer and a rewrite all keep the command from running.
        case ExpansionCommand() if (
            outcome.decision is Decision.ASK
            or specific.get("permissionDecision") == "defer"
            or specific.get("updatedInput") is not None
        ):
            return replace(outcome, decision=Decision.DENY)
    return outcome


def _with_input(
    outcome: Outcome, holder: Json, event: BeforeTool | PermissionRequest, context: HookContext
) -> Outcome:
    """Adds the rewrite in the holder's `updatedInput` to the outcome."""
    shown = tools.tool_input(event.use, context.root)
    return shared.with_new_args(outcome, event, shown, holder.get("updatedInput"), tools.our_args)
