"""The parts of payloads and outcomes that several dialects have in common."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from agent_ls.dialects import output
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
    Unsupported,
)
from agent_ls.hooks.hook import EventKind, Exited, Hook, Outcome
from agent_ls.rules.access import Decision
from agent_ls.tools.base import Output, ToolError
from agent_ls.util.jsonc import Json

CannotBlock = SessionStart | SessionEnd | SubagentStart | QuestionShown | AfterCompaction

_PERMISSION_MODES = {
    "plan": "plan",
    "ask": "default",
    "edit": "acceptEdits",
    "auto": "bypassPermissions",
}


def never_fired(*events: str) -> dict[str, EventKind]:
    return dict.fromkeys(events, EventKind(Unsupported, 0))


def base_payload(hook: Hook, event: HookEvent, context: HookContext) -> Json:
    payload = {
        "session_id": context.session_id,
        "transcript_path": str(context.transcript),
        "cwd": str(context.root),
        "model": context.model,
        "hook_event_name": hook.event,
    }
    is_outside_a_turn = isinstance(event, SessionStart | SessionEnd)
    return payload if is_outside_a_turn else payload | {"turn_id": context.turn_id}


def permission_mode(context: HookContext) -> str:
    return _PERMISSION_MODES[context.mode]


def with_new_args(
    outcome: Outcome,
    event: BeforeTool | PermissionRequest,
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
        use = event.with_args(to_ours(event.use, returned))
    except ToolError as error:
        # The original must not run either: the hook may have been making it safe.
        reason = f"Its rewrite cannot be applied. {error}"
        return replace(outcome, decision=Decision.DENY, reason=reason)
    return outcome if use == event.use else replace(outcome, rewrite=replace(event, use=use))


def powerless(outcome: Outcome) -> Outcome:
    """For an event that cannot block."""
    if not outcome.refuses:
        return outcome
    warning = f"tried to block, which its event cannot do. {outcome.reason}"
    return replace(outcome, decision=Decision.NONE, ends_turn=False, warning=warning.rstrip())


# The rest is what Codex took over from Claude Code.


def content_blocks(result: Output) -> list[Json]:
    """An MCP tool's result."""
    images = ({"type": "image", "mimeType": i.mime_type, "data": i.data} for i in result.images)
    return [{"type": "text", "text": result.text}, *images]


def outputs(kind: EventKind) -> Iterator[str]:
    """What Claude Code's and Codex's hooks can both answer."""
    blocks = {
        Prompt: "blocks the prompt",
        BeforeTool: "denies the call",
        PermissionRequest: "denies the call",
        AfterTool: "tells the model that something is wrong",
        Stop: "sends the model back to work",
        SubagentStop: "sends the sub-agent back to work",
        BeforeCompaction: "cancels the compaction",
        AfterBatch: "ends the turn",
    }
    if kind.event_type in blocks:
        yield f'Exit 2, or `"decision": "block"` with a `reason`, {blocks[kind.event_type]}.'
        yield '`"continue": false` ends the turn.'
    if kind.event_type is BeforeTool:
        yield "`hookSpecificOutput.permissionDecision`: `deny`, `ask` or `allow`."
        yield "`hookSpecificOutput.permissionDecisionReason` says why."
        yield "`hookSpecificOutput.updatedInput` replaces the arguments."
    if kind.event_type is PermissionRequest:
        yield "`hookSpecificOutput.decision.behavior`: `allow` or `deny`, in place of the user."
    if kind.event_type in (SessionStart, Prompt):
        yield "Plain text on stdout is context for the model."
    if kind.event_type in (SessionStart, Prompt, BeforeTool, AfterTool, AfterBatch, SubagentStart):
        yield "`hookSpecificOutput.additionalContext` is text for the model."
    yield "`systemMessage` is a message for the user."


def other_subjects(event: HookEvent, context: HookContext) -> tuple[str, ...]:
    """What a matcher is tested against, where that is no tool. With none, it is ignored."""
    match event:
        case SessionStart():
            return (event.source,)
        case SessionEnd():
            return ("other",)
        case BeforeCompaction(trigger) | AfterCompaction(trigger):
            return (trigger,)
        case SubagentStart() | SubagentStop() if context.subagent:
            return (context.subagent.name,)
    return ()


def lifecycle_fields(event: HookEvent, context: HookContext) -> Json:
    agent = context.subagent
    fields: Json = {"agent_id": agent.id, "agent_type": agent.name} if agent else {}
    match event:
        case SessionStart():
            fields["source"] = event.source
        case SessionEnd():
            fields["reason"] = "other"
        case BeforeCompaction(trigger, wishes):
            fields |= {"trigger": trigger, "custom_instructions": wishes}
        case AfterCompaction(trigger, summary):
            fields |= {"trigger": trigger, "compact_summary": summary}
        case Prompt(text):
            fields["prompt"] = text
        case Stop() | SubagentStop():
            fields["stop_hook_active"] = event.is_continued
            fields["last_assistant_message"] = event.answer
            fields |= {"agent_transcript_path": str(agent.transcript)} if agent else {}
    return fields


def by_exit_code(said: output.ParsedOutput, event: HookEvent, exited: Exited) -> Outcome:
    can_block = not isinstance(event, CannotBlock)
    if exited.code == 2 and can_block:
        return output.blocked_by_exit(said, exited.stderr)
    if exited.code != 0:
        return output.failed_by_exit(said if can_block else output.ParsedOutput(), exited.code)
    # JSON after a log line is plain text there.
    text = exited.stdout.removeprefix("\ufeff").strip()
    is_text = said.text or not text.startswith("{")
    takes_text = isinstance(event, SessionStart | Prompt) and is_text
    outcome = replace(said.outcome, context=text if takes_text else said.context)
    return outcome if can_block else powerless(outcome)


def permission_answer(said: output.ParsedOutput) -> Json:
    answer = said.specific.get("decision")
    return answer if isinstance(answer, dict) else {}


def with_permission(outcome: Outcome, said: output.ParsedOutput, hook: Hook) -> Outcome:
    is_heard_at_home = said.is_clean and said.specific.get("hookEventName") == hook.event
    if permission_answer(said).get("behavior") == "allow" and is_heard_at_home:
        return replace(outcome, decision=max(outcome.decision, Decision.ALLOW))
    return outcome
