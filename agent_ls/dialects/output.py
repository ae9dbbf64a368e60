"""What all dialects share in reading a hook's output: finding its JSON, and hearing a no."""

import functools
import json
import re
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from agent_ls.hooks.hook import HookChoice, LineDiagnostic, Outcome
from agent_ls.protocol.base import Severity
from agent_ls.rules.access import Decision
from agent_ls.util.jsonc import Json
from agent_ls.util.text import clip, closest, explain, one_line

_EDITS = (
    "updatedInput",
    "tool_input",
    "llm_request",
    "llm_response",
    "updatedToolOutput",
    "toolConfig",
)
# Only a key such as these shows that an object among other text is meant for us.
_KEYS = (
    *("decision", "continue", "stopReason", "systemMessage", "suppressOutput", "agentLs"),
    *("hookSpecificOutput", "permissionDecision", "updatedInput", "llm_request"),
)
_OBJECT_START = re.compile(rf"""(?m)^[ \t]*\{{|\{{(?=\s*["'](?:reason|{"|".join(_KEYS)})["'])""")
_HAS_OUR_KEY = re.compile(rf"""["'](?:{"|".join(_KEYS)})["']\s*:""")
_MAX_OBJECTS = 1000
_MAX_CHOICES = 20
_MAX_REMARKS = 1000
# Each miss costs a pass over the text before it.
_MAX_MISSES = 20
_SPELLINGS = {"deny": Decision.DENY, "block": Decision.DENY, "ask": Decision.ASK}


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _Choice(Shape):
    label: str = Field(pattern=r"\S")
    decision: Literal["allow", "deny", "block"]
    updated_input: Json | None = None


class _Remark(Shape):
    file: str = Field(pattern=r"^[^\x00]+$")
    line: int = Field(ge=1, le=10**9)
    message: str
    severity: Severity = "warning"


class Extras(Shape):
    severity: Severity = "info"
    choices: list[_Choice] = []
    diagnostics: list[_Remark] = []


class Specific(Shape):
    hook_event_name: str | None = None
    permission_decision: Literal["allow", "deny", "ask", "defer"] | None = None
    additional_context: str | None = None


class Common(Shape):
    decision: Literal["allow", "approve", "ask", "deny", "block"] | None = None
    permission_decision: Literal["allow", "deny", "ask"] | None = None
    system_message: str | None = None
    suppress_output: bool | None = None
    hook_specific_output: Specific | None = None
    agent_ls: Extras | None = None


@dataclass(frozen=True)
class ParsedOutput:
    """A hook's output, read as far as every dialect agrees."""

    # Its deny, ask, end of the turn, message or failure.
    outcome: Outcome = field(default_factory=Outcome)
    # The JSON, if there was one and it is valid.
    json: Json | None = None
    # The JSON was all that it printed, so the hook's own agent would have read it too.
    is_clean: bool = False
    # The output, if it is no JSON.
    text: str = ""

    @property
    def specific(self) -> Json:
        return (self.json or {}).get("hookSpecificOutput") or {}

    @property
    def context(self) -> str:
        """Among other text, it would not have reached the model at home."""
        return (self.is_clean and self.specific.get("additionalContext")) or ""

    @property
    def refuses(self) -> bool:
        return self.outcome.refuses


def read(printed: str) -> ParsedOutput:
    text = printed.removeprefix("\ufeff").strip()
    objects, is_clean, is_broken = _find_objects(text)
    if not objects:
        broken = Outcome(failure="it printed JSON that does not parse")
        return ParsedOutput(broken) if is_broken else ParsedOutput(text=text)
    # Several are read as one, in which the strictest has the last word.
    objects.sort(key=lambda o: (o.get("continue") is False, _objection(o)))
    found = functools.reduce(_overlaid, objects)
    outcome = Outcome(_objection(found), _reason(found), ends_turn=found.get("continue") is False)
    try:
        common = Common.model_validate(found, strict=True)
        if not isinstance(found.get("continue"), bool | None):
            raise ValueError("continue: Input should be true or false")
    except ValueError as error:
        problem = explain(error) if isinstance(error, ValidationError) else error
        return _unless_it_objects(outcome, f"its JSON is not valid: {problem}")
    if is_broken:
        return _unless_it_objects(outcome, "it printed JSON that does not parse")
    outcome = replace(outcome, message=common.system_message or "")
    return ParsedOutput(
        _with_extras(outcome, common.agent_ls) if common.agent_ls else outcome, found, is_clean
    )


def _with_extras(outcome: Outcome, extras: Extras) -> Outcome:
    return replace(
        outcome,
        # Choices are a question, even if the hook did not say "ask".
        decision=max(outcome.decision, Decision.ASK if extras.choices else Decision.NONE),
        severity=extras.severity,
        choices=tuple(
            HookChoice(one_line(c.label), c.decision == "allow", c.updated_input)
            for c in extras.choices[:_MAX_CHOICES]
        ),
        diagnostics=tuple(
            LineDiagnostic(r.file, r.line, clip(r.message, 2000), r.severity)
            for r in extras.diagnostics[:_MAX_REMARKS]
        ),
    )


def blocked_by_exit(said: ParsedOutput, reason: str) -> Outcome:
    """An exit code that blocks does so whatever the JSON says."""
    return replace(
        said.outcome,
        decision=Decision.DENY,
        reason=reason.strip() or said.outcome.reason,
        failure=None,
    )


def failed_by_exit(said: ParsedOutput, code: int) -> Outcome:
    """A no still counts when the hook then fails. Nothing else that it said does."""
    if said.refuses:
        return said.outcome
    meaning = {126: " (it is not executable)", 127: " (a command was not found)"}.get(code, "")
    cause = f"it was ended by signal {-code}" if code < 0 else f"it exited with {code}{meaning}"
    return replace(said.outcome, failure=cause)


def fail_if_edit_is_unread(outcome: Outcome, said: ParsedOutput, *read_keys: str) -> Outcome:
    """An edit under a key that this event does not read must not pass for a yes to the original."""
    unread = [
        f"hookSpecificOutput.{key}" for key in _edit_keys(said.specific) if key not in read_keys
    ]
    # A hook that echoes its input has the payload's keys at the top.
    if "hook_event_name" not in (said.json or {}):
        unread += _edit_keys(said.json or {})
    if not unread or outcome.refuses or outcome.failure or outcome.rewrite:
        return outcome
    if any(key in said.specific for key in read_keys):
        return outcome
    right = " or ".join(f"hookSpecificOutput.{key}" for key in read_keys)
    return replace(outcome, failure=f"it returned {unread[0]}, where this event reads {right}")


def _edit_keys(holder: Json) -> list[str]:
    spellings = {key.replace("_", "").lower() for key in _EDITS}
    return [key for key in holder if key.replace("_", "").lower() in spellings]


def _overlaid(under: Json, over: Json) -> Json:
    inner = [part.get("hookSpecificOutput") for part in (under, over)]
    if isinstance(inner[0], dict) and isinstance(inner[1], dict):
        return under | over | {"hookSpecificOutput": inner[0] | inner[1]}
    return under | over


def _unless_it_objects(outcome: Outcome, failure: str) -> ParsedOutput:
    return ParsedOutput(outcome if outcome.refuses else replace(outcome, failure=failure))


def _find_objects(text: str) -> tuple[list[Json], bool, bool]:
    """The objects that are meant for us; whether one is all of the text; whether one is broken."""
    objects, is_broken, position, misses = [], False, 0, 0
    decoder = json.JSONDecoder()
    for _ in range(_MAX_OBJECTS):
        start = _OBJECT_START.search(text, position)
        if not start:
            return objects, False, is_broken
        opening = start.end() - 1
        try:
            found, position = decoder.raw_decode(text, opening)
        except (ValueError, RecursionError):
            # Plain text may hold braces, as when a hook prints source code.
            is_broken |= opening == 0 or bool(_HAS_OUR_KEY.search(text, opening, opening + 200))
            position, misses = opening + 1, misses + 1
            if misses > _MAX_MISSES:
                break
            continue
        if opening == 0 and position == len(text):
            return [found], True, False
        if any(key in found for key in _KEYS) or found.get("async") is True:
            objects.append(found)
    return objects, False, is_broken or bool(_HAS_OUR_KEY.search(text, position))


def _places(found: Json) -> list[Json]:
    """Everywhere that some dialect, or a slip of the hand, puts a decision."""
    specific = _objects_under(found, "hookSpecificOutput")
    inner = [place for holder in specific for place in _objects_under(holder, "decision")]
    return [*inner, *specific, found]


def _objects_under(holder: Json, name: str) -> list[Json]:
    return [value for key, value in holder.items() if isinstance(value, dict) and _means(key, name)]


def _means(key: str, *names: str) -> bool:
    return key in names or closest(re.sub(r"[-_ ]", "", key), names, likeness=0.85) is not None


def _objection(found: Json) -> Decision:
    objections = (
        _SPELLINGS[word.lower()]
        for place in _places(found)
        for key, word in place.items()
        if isinstance(word, str)
        and word.lower() in _SPELLINGS
        and _means(key, "decision", "permissionDecision", "behavior")
    )
    return max(objections, default=Decision.NONE)


def _reason(found: Json) -> str:
    keys = ["permissionDecisionReason", "reason", "message"]
    if found.get("continue") is False:
        keys.insert(0, "stopReason")
    places = _places(found)
    reasons = (place.get(key) for key in keys for place in places)
    return next((reason for reason in reasons if reason and isinstance(reason, str)), "")
