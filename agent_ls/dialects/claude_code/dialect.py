"""Claude Code's events, payloads and outputs."""

from collections.abc import Mapping
from dataclasses import replace

from agent_ls.dialects import matchers, output
from agent_ls.dialects.claude_code import tools
from agent_ls.dialects.shared import base_payload, permission_mode, with_new_args
from agent_ls.hooks.hook import EventKind, Exited, Hook, Input, Outcome
from agent_ls.hooks.moments import (
    AfterTool,
    BeforeTool,
    Moment,
    Prompt,
    Scene,
    SessionStart,
    Stop,
    SubagentStart,
    SubagentStop,
    ToolUse,
)
from agent_ls.messages import Json
from agent_ls.rules.access import Decision

_LIST_SYNTAX = r"[\w\s,|-]+"
_WITHOUT_MATCHER = ("UserPromptSubmit", "Stop")


class ClaudeCode:
    name = "Claude Code"
    events: Mapping[str, EventKind] = {
        "SessionStart": EventKind(SessionStart, 600),
        "UserPromptSubmit": EventKind(Prompt, 30, is_guard=True),
        "PreToolUse": EventKind(BeforeTool, 600, is_guard=True),
        "PostToolUse": EventKind(AfterTool, 600),
        "PostToolUseFailure": EventKind(AfterTool, 600),
        "Stop": EventKind(Stop, 600),
        "SubagentStart": EventKind(SubagentStart, 600),
        "SubagentStop": EventKind(SubagentStop, 600),
    }

    def matches(self, hook: Hook, moment: Moment, scene: Scene) -> bool:
        is_for_failure = hook.event == "PostToolUseFailure"
        if isinstance(moment, AfterTool) and moment.output.is_error != is_for_failure:
            return False
        subjects = _subjects(moment, scene)
        return not subjects or any(
            matchers.by_list_or_regex(hook.matcher, subject, list_syntax=_LIST_SYNTAX)
            for subject in subjects
        )

    def matcher_problem(self, event: str, matcher: str) -> str | None:
        return None if event in _WITHOUT_MATCHER else matchers.regex_problem(matcher)

    def input(self, hook: Hook, moment: Moment, scene: Scene) -> Input:
        payload = base_payload(hook, moment, scene)
        if not isinstance(moment, SessionStart):
            payload |= {"prompt_id": scene.turn_id, "permission_mode": permission_mode(scene)}
        if scene.subagent:
            payload |= {"agent_id": scene.subagent.id, "agent_type": scene.subagent.name}
        env = {
            "CLAUDE_PROJECT_DIR": str(scene.root),
            "CLAUDECODE": "1",
            "CLAUDE_CODE_SESSION_ID": scene.session_id,
        }
        return Input(payload | _fields(moment, scene), env)

    def outcome(self, hook: Hook, moment: Moment, scene: Scene, exited: Exited) -> Outcome:
        said = output.read(exited.stdout)
        cannot_block = isinstance(moment, SessionStart | SubagentStart)
        if exited.code == 2 and not cannot_block:
            return output.blocked_by_exit(said, exited.stderr)
        if exited.code != 0:
            return output.failed_by_exit(output.Said() if cannot_block else said, exited.code)
        takes_text = isinstance(moment, SessionStart | Prompt)
        outcome = replace(said.outcome, context=said.context or (said.text if takes_text else ""))
        if cannot_block:
            return replace(outcome, decision=Decision.NONE, ends_turn=False)
        if isinstance(moment, BeforeTool):
            return _before_tool(outcome, said, hook, moment, scene)
        if isinstance(moment, Stop | SubagentStop) and outcome.context and not said.refuses:
            return replace(outcome, decision=Decision.DENY, reason=outcome.context, context="")
        return outcome


def _subjects(moment: Moment, scene: Scene) -> list[str]:
    """What a matcher is tested against. With none, the matcher is ignored."""
    match moment:
        case SessionStart(is_resumed):
            return ["resume" if is_resumed else "startup"]
        case BeforeTool(use) | AfterTool(use):
            name = tools.tool_name(use)
            return [name, "Task"] if name == "Agent" else [name]
        case SubagentStart() | SubagentStop() if scene.subagent:
            return [scene.subagent.name]
    return []


def _fields(moment: Moment, scene: Scene) -> Json:
    match moment:
        case SessionStart():
            return {"source": _subjects(moment, scene)[0]}
        case Prompt(text):
            return {"prompt": text}
        case BeforeTool(use):
            return _tool_fields(use, scene)
        case AfterTool(use, result, duration_ms):
            fields = _tool_fields(use, scene) | {"duration_ms": duration_ms}
            if result.is_error:
                return fields | {"error": tools.tool_error(moment), "is_interrupt": False}
            return fields | {"tool_response": tools.tool_response(moment)}
        case Stop() | SubagentStop():
            own = (
                {"agent_transcript_path": str(scene.subagent.transcript)} if scene.subagent else {}
            )
            return own | {
                "stop_hook_active": moment.is_continued,
                "last_assistant_message": moment.answer,
                "background_tasks": [],
                "session_crons": [],
            }
    return {}


def _tool_fields(use: ToolUse, scene: Scene) -> Json:
    return {
        "tool_name": tools.tool_name(use),
        "tool_input": tools.tool_input(use, scene.root),
        "tool_use_id": use.call_id,
    }


def _before_tool(
    outcome: Outcome, said: output.Said, hook: Hook, moment: BeforeTool, scene: Scene
) -> Outcome:
    decision = said.specific.get("permissionDecision")
    is_named = said.specific.get("hookEventName") == hook.event
    allows = (decision == "allow" and is_named) or (said.json or {}).get("decision") == "approve"
    if decision == "defer":
        # There, the run ends so that someone can decide later. Here, someone is asked now.
        outcome = replace(outcome, decision=max(outcome.decision, Decision.ASK))
    elif allows and said.is_clean:
        outcome = replace(outcome, decision=max(outcome.decision, Decision.ALLOW))
    return with_new_args(
        outcome,
        moment,
        shown=tools.tool_input(moment.use, scene.root),
        returned=said.specific.get("updatedInput"),
        to_ours=tools.our_args,
    )
