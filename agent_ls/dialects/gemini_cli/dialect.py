"""Gemini CLI's events, payloads and outputs."""

from collections.abc import Mapping
from dataclasses import replace

from agent_ls.dialects import matchers, output
from agent_ls.dialects.gemini_cli import llm, tools
from agent_ls.dialects.shared import base_payload, with_new_args
from agent_ls.hooks.hook import EventKind, Exited, Hook, Input, Outcome
from agent_ls.hooks.moments import AfterTool, BeforeModel, BeforeTool, Moment, Prompt, Scene, Stop
from agent_ls.messages import Json
from agent_ls.text import timestamp

_TIMEOUT_SECONDS = 60
_TOOL_EVENTS = ("BeforeTool", "AfterTool")


class GeminiCli:
    name = "Gemini CLI"
    events: Mapping[str, EventKind] = {
        "BeforeAgent": EventKind(Prompt, _TIMEOUT_SECONDS, is_guard=True),
        "BeforeModel": EventKind(BeforeModel, _TIMEOUT_SECONDS, is_guard=True),
        "BeforeTool": EventKind(BeforeTool, _TIMEOUT_SECONDS, is_guard=True),
        "AfterTool": EventKind(AfterTool, _TIMEOUT_SECONDS),
        "AfterAgent": EventKind(Stop, _TIMEOUT_SECONDS),
    }

    def matches(self, hook: Hook, moment: Moment, scene: Scene) -> bool:
        if isinstance(moment, BeforeTool | AfterTool):
            return matchers.by_regex(hook.matcher, tools.tool_name(moment.use))
        return True

    def matcher_problem(self, event: str, matcher: str) -> str | None:
        return matchers.regex_problem(matcher) if event in _TOOL_EVENTS else None

    def input(self, hook: Hook, moment: Moment, scene: Scene) -> Input:
        payload = base_payload(hook, moment, scene) | {"timestamp": timestamp()}
        folders = ("GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR")
        env = dict.fromkeys(folders, str(scene.root)) | {"GEMINI_SESSION_ID": scene.session_id}
        return Input(payload | _fields(hook, moment, scene), env)

    def outcome(self, hook: Hook, moment: Moment, scene: Scene, exited: Exited) -> Outcome:
        said = output.read(exited.stdout.strip() or exited.stderr)
        outcome = _by_exit_code(said, hook, exited)
        if isinstance(moment, AfterTool):
            outcome = replace(outcome, hides_result=not outcome.ends_turn)
        if exited.code != 0:
            return outcome
        match moment:
            case Prompt() | AfterTool():
                return replace(
                    outcome, context=said.context.replace("<", "&lt;").replace(">", "&gt;")
                )
            case BeforeModel(request):
                returned = said.specific.get("llm_request")
                return llm.with_edited_request(outcome, request, hook, returned)
            case BeforeTool(use):
                return with_new_args(
                    outcome,
                    moment,
                    shown=tools.tool_input(use, scene.root),
                    returned=said.specific.get("tool_input"),
                    to_ours=tools.our_args,
                )
        return outcome


def _by_exit_code(said: output.Said, hook: Hook, exited: Exited) -> Outcome:
    if exited.code == 0:
        is_suppressed = (said.json or {}).get("suppressOutput")
        return replace(
            said.outcome, message="" if is_suppressed else said.outcome.message or said.text
        )
    # There, any code from 2 up blocks if it comes with text.
    if (exited.code >= 2 and said.text) or (exited.code == 2 and hook.is_guard):
        return output.blocked_by_exit(said, said.text or said.outcome.reason or exited.stderr)
    return output.failed_by_exit(said, exited.code)


def _fields(hook: Hook, moment: Moment, scene: Scene) -> Json:
    match moment:
        case Prompt(text):
            return {"prompt": text}
        case BeforeModel(request):
            return {"llm_request": llm.llm_request(request, hook)}
        case BeforeTool(use) | AfterTool(use):
            fields = {
                "tool_name": tools.tool_name(use),
                "tool_input": tools.tool_input(use, scene.root),
            }
            if isinstance(moment, AfterTool):
                return fields | {"tool_response": tools.tool_response(moment, scene.root)}
            return fields
        case Stop(prompt, answer, is_continued):
            return {"prompt": prompt, "prompt_response": answer, "stop_hook_active": is_continued}
    return {}
