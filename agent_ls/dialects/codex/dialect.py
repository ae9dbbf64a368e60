"""Codex's events, payloads and outputs."""

from collections.abc import Mapping
from dataclasses import replace

from agent_ls.dialects import matchers, output, shared
from agent_ls.dialects.codex import tools
from agent_ls.hooks.events import (
    AfterCompaction,
    AfterTool,
    BeforeCompaction,
    BeforeTool,
    HookContext,
    HookEvent,
    Interrupt,
    PermissionRequest,
    Prompt,
    SessionEnd,
    SessionStart,
    Stop,
    SubagentStart,
    SubagentStop,
    ToolUse,
    tool_use_of,
)
from agent_ls.hooks.hook import EventKind, Hook, HookInput, Outcome, RawOutput
from agent_ls.rules.access import Decision
from agent_ls.util.jsonc import Json

_LIST_SYNTAX = r"[\w|]+"
_OUTPUT_KEYS = (
    *("continue", "stopReason", "systemMessage", "suppressOutput", "decision", "reason"),
    *("hookSpecificOutput", "hookEventName", "additionalContext", "updatedInput"),
    *("permissionDecision", "permissionDecisionReason", "agentLs"),
)


class Codex:
    """The `Dialect` of hooks that were written for Codex."""

    name = "Codex"
    tools: Mapping[str, str | None] = tools.TOOLS
    mcp_separator = "__"
    quotes_its_paths = False
    prefers_powershell = True
    events: Mapping[str, EventKind] = {
        "SessionStart": EventKind(SessionStart, 600, matcher_target="other"),
        "UserPromptSubmit": EventKind(Prompt, 600, is_guard=True),
        "PreToolUse": EventKind(BeforeTool, 600, is_guard=True, matcher_target="tool"),
        "PermissionRequest": EventKind(PermissionRequest, 600, matcher_target="tool"),
        "PostToolUse": EventKind(AfterTool, 600, matcher_target="tool"),
        "Stop": EventKind(Stop, 600),
        "SubagentStart": EventKind(SubagentStart, 600, matcher_target="other"),
        "SubagentStop": EventKind(SubagentStop, 600, matcher_target="other"),
        "SessionEnd": EventKind(SessionEnd, 1, matcher_target="other"),
        "PreCompact": EventKind(BeforeCompaction, 600, matcher_target="other"),
        "PostCompact": EventKind(AfterCompaction, 600, matcher_target="other"),
        "Interrupt": EventKind(Interrupt, 1),
    }

    def matches(self, hook: Hook, event: HookEvent, context: HookContext) -> bool:
        use = tool_use_of(event)
        has_failed = isinstance(event, AfterTool) and event.output.is_error
        # In Codex, the only failed calls that reach this event are commands.
        if use and has_failed and tools.tool_names(use) != tools.SHELL:
            return False
        subjects = tools.tool_names(use) if use else shared.other_subjects(event, context)
        return matchers.by_list_or_regex(hook.matcher, subjects, list_syntax=_LIST_SYNTAX)

    def fits_tool(self, matcher: str, name: str) -> bool:
        return matchers.by_list_or_regex(matcher, [name], list_syntax=_LIST_SYNTAX)

    def tool_args(self, use: ToolUse, their_args: Json) -> Json:
        return tools.our_args(use, their_args)

    def outputs(self, event: str) -> list[str]:
        by_event = {
            "PreToolUse": ["`updatedInput` counts only beside a `permissionDecision`."],
            "PostToolUse": ["A block replaces the result."],
        }
        return [*shared.outputs(self.events[event]), *by_event.get(event, ())]

    def input(self, hook: Hook, event: HookEvent, context: HookContext) -> HookInput:
        payload = shared.base_payload(hook, event, context)
        payload |= shared.lifecycle_fields(event, context)
        payload["permission_mode"] = shared.permission_mode(context)
        return HookInput(payload | _tool_fields(event, context))

    def outcome(
        self, hook: Hook, event: HookEvent, context: HookContext, raw_output: RawOutput
    ) -> Outcome:
        parsed = output.read(raw_output.stdout)
        outcome = _without_rejected_context(shared.by_exit_code(parsed, event, raw_output), parsed)
        if isinstance(event, AfterTool):
            # In Codex, `continue: false` after a tool only replaces the result, as a block does.
            decision = Decision.DENY if outcome.ends_turn else outcome.decision
            return replace(outcome, decision=decision, ends_turn=False, hides_result=True)
        if raw_output.code != 0:
            return outcome
        match event:
            case SessionStart():
                return (
                    replace(outcome, ends_turn=True, warning=None)
                    if parsed.outcome.ends_turn
                    else outcome
                )
            case PermissionRequest():
                return shared.with_permission(outcome, parsed, hook)
            case BeforeTool():
                return _with_input(outcome, parsed, event, context)
            case Stop() | SubagentStop() | Interrupt():
                failure = "it printed text where Codex takes only JSON" if parsed.text else None
                return replace(outcome, context="", failure=outcome.failure or failure)
        return outcome


def _without_rejected_context(outcome: Outcome, parsed: output.ParsedOutput) -> Outcome:
    """Drops the context, with a warning, if the JSON has a key for which Codex would drop it."""
    unknown = [key for key in (*(parsed.json or {}), *parsed.specific) if key not in _OUTPUT_KEYS]
    if not (unknown and parsed.context):
        return outcome
    warning = f'returned the key "{unknown[0]}", for which Codex drops its context.'
    return replace(outcome, context="", warning=warning)


def _tool_fields(event: HookEvent, context: HookContext) -> Json:
    use = tool_use_of(event)
    if not use:
        return {}
    fields = {
        "tool_name": tools.tool_names(use)[0],
        "tool_input": tools.tool_input(use, context.root),
        "tool_use_id": use.call_id,
        "tool_target_is_remote": False,
    }
    if isinstance(event, AfterTool):
        fields["tool_response"] = tools.tool_response(event)
    return fields


def _with_input(
    outcome: Outcome, parsed: output.ParsedOutput, event: BeforeTool, context: HookContext
) -> Outcome:
    """Adds a PreToolUse hook's rewrite, which Codex accepts only beside a `permissionDecision`."""
    returned = parsed.specific.get("updatedInput")
    if returned is None or parsed.refuses:
        return output.fail_if_edit_is_unread(outcome, parsed, "updatedInput")
    if not parsed.specific.get("permissionDecision"):
        return replace(outcome, failure='Codex takes updatedInput only with an "allow"')
    shown = tools.tool_input(event.use, context.root)
    return shared.with_new_args(outcome, event, shown, returned, tools.our_args)
