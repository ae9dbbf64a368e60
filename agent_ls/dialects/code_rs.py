"""The dialect of code-rs: the payload is in a variable, and the exit code is the verdict."""

import json
from collections.abc import Mapping
from dataclasses import replace

from agent_ls.dialects import output
from agent_ls.dialects.shared import base_payload
from agent_ls.hooks.hook import EventKind, Exited, Hook, Input, Outcome
from agent_ls.hooks.moments import Moment, Prompt, Scene, Stop
from agent_ls.messages import Json
from agent_ls.rules.access import Decision
from agent_ls.system import MAX_VARIABLE_BYTES

# code-rs has no timeout, and a hook must not be able to hang a turn for ever.
_TIMEOUT_SECONDS = 600
# What leaves the variable when the payload is too long for one, in this order.
_DROPPED_FIRST = ("attachments", "last_assistant_message", "prompt")


class CodeRs:
    name = "code-rs"
    events: Mapping[str, EventKind] = {
        "user.prompt_submit": EventKind(Prompt, _TIMEOUT_SECONDS, is_guard=True),
        "stop": EventKind(Stop, _TIMEOUT_SECONDS),
    }

    def matches(self, hook: Hook, moment: Moment, scene: Scene) -> bool:
        return True

    def matcher_problem(self, event: str, matcher: str) -> str | None:
        return None

    def input(self, hook: Hook, moment: Moment, scene: Scene) -> Input:
        payload = {"event": hook.event} | base_payload(hook, moment, scene) | _fields(moment)
        bounded, omitted = _bounded(payload)
        env = {
            "CODE_HOOK_PAYLOAD": bounded,
            "CODE_HOOK_EVENT": hook.event,
            "CODE_HOOK_TRIGGER": hook.event.replace(".", "_"),
            "CODE_HOOK_NAME": hook.name,
            "CODE_HOOK_CALL_ID": f"{scene.turn_id}_hook_{hook.id}",
            "CODE_HOOK_SUB_ID": scene.turn_id,
            "CODE_SESSION_CWD": str(scene.root),
        }
        gap = "the prompt is too long for CODE_HOOK_PAYLOAD, so it may not have seen it"
        return Input(payload, env, gap if "prompt" in omitted else None)

    def outcome(self, hook: Hook, moment: Moment, scene: Scene, exited: Exited) -> Outcome:
        # It has no JSON output, but a guard's no is heard in any spelling.
        said = output.read(exited.stdout)
        objects = hook.is_guard and (said.refuses or said.outcome.decision is Decision.ASK)
        outcome = said.outcome if objects else Outcome()
        if exited.code == 2 and (hook.is_guard or exited.stderr.strip()):
            outcome = output.blocked_by_exit(output.Said(outcome), exited.stderr)
        elif exited.code != 0:
            outcome = output.failed_by_exit(output.Said(outcome), exited.code)
        context = exited.stdout if isinstance(moment, Prompt) and not objects else ""
        return replace(outcome, context=context, continues_once=True)


def _fields(moment: Moment) -> Json:
    match moment:
        case Prompt(text, attachments):
            blocks = [block.to_wire() for block in attachments]
            return {"prompt": text} | ({"attachments": blocks} if blocks else {})
        case Stop(_, answer, is_continued):
            return {"stop_hook_active": is_continued, "last_assistant_message": answer}
    return {}


def _bounded(payload: Json) -> tuple[str, list[str]]:
    """Valid JSON that fits in a variable, and the fields that were left out for that."""
    kept, omitted = dict(payload), []
    for key in _DROPPED_FIRST:
        if key in kept and len(_encoded(kept)) > MAX_VARIABLE_BYTES:
            omitted.append(key)
            del kept[key]
            kept["omitted"] = omitted
    return _encoded(kept).decode(), omitted


def _encoded(payload: Json) -> bytes:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
