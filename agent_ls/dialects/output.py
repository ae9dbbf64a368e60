"""Reads the parts of a hook's output that all dialects share: its JSON, and any refusal in it."""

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

_EDIT_KEYS = (
    "updatedInput",
    "tool_input",
    "llm_request",
    "llm_response",
    "updatedToolOutput",
    "toolConfig",
)
# An object among other text counts as the hook's answer only if it has one of these keys.
_OUTPUT_KEYS = (
    *("decision", "continue", "stopReason", "systemMessage", "suppressOutput", "agentLs"),
    *("hookSpecificOutput", "permissionDecision", "updatedInput", "llm_request"),
)
_OBJECT_START = re.compile(
    rf"""(?m)^[ \t]*\{{|\{{(?=\s*["'](?:reason|{"|".join(_OUTPUT_KEYS)})["'])"""
)
_HAS_OUR_KEY = re.compile(rf"""["'](?:{"|".join(_OUTPUT_KEYS)})["']\s*:""")
_MAX_OBJECTS = 1000
_MAX_CHOICES = 20
_MAX_DIAGNOSTICS = 1000
# Each failed parse costs a pass over the text before it.
_MAX_FAILED_PARSES = 20
_DECISION_WORDS = {"deny": Decision.DENY, "block": Decision.DENY, "ask": Decision.ASK}


class OutputModel(BaseModel):
    """The base of the models that validate a hook's JSON, whose keys are in camel case."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _Choice(OutputModel):
    label: str = Field(pattern=r"\S")
    decision: Literal["allow", "deny", "block"]
    updated_input: Json | None = None


class _Diagnostic(OutputModel):
    file: str = Field(pattern=r"^[^\x00]+$")
    line: int = Field(ge=1, le=10**9)
    message: str
    severity: Severity = "warning"


class _Secret(OutputModel):
    value: str
    kind: str = "value"


class Extras(OutputModel):
    """The `agentLs` object: our own additions to a hook's output."""

    severity: Severity = "info"
    choices: list[_Choice] = []
    diagnostics: list[_Diagnostic] = []
    secrets: list[str | _Secret] = []


class Specific(OutputModel):
    """The `hookSpecificOutput` object, as far as all dialects agree on it."""

    hook_event_name: str | None = None
    permission_decision: Literal["allow", "deny", "ask", "defer"] | None = None
    additional_context: str | None = None


class Common(OutputModel):
    """The top level of a hook's JSON, as far as all dialects agree on it."""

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
    # True if the JSON was all that it printed, so the hook's own agent would have read it too.
    is_clean: bool = False
    # The output, if it is not JSON.
    text: str = ""

    @property
    def specific(self) -> Json:
        """The `hookSpecificOutput` object, or an empty one."""
        return (self.json or {}).get("hookSpecificOutput") or {}

    @property
    def context(self) -> str:
        """The `additionalContext` for the model.

        It is empty if the JSON came among other text, since the hook's own agent would then not
        have passed it on.
        """
        return (self.is_clean and self.specific.get("additionalContext")) or ""

    @property
    def refuses(self) -> bool:
        return self.outcome.refuses


def read(printed: str) -> ParsedOutput:
    """Parses what a hook printed.

    A refusal counts in any dialect's spelling, among other text, and even beside fields that are
    invalid, so that a guard's mistake does not let a call through.
    """
    text = printed.removeprefix("\ufeff").strip()
    objects, is_clean, is_broken = _find_objects(text)
    if not objects:
        broken = Outcome(failure="it printed JSON that does not parse")
        return ParsedOutput(broken) if is_broken else ParsedOutput(text=text)
    # Several objects are merged into one, and the strictest wins.
    objects.sort(key=lambda o: (o.get("continue") is False, _decision(o)))
    answer = functools.reduce(_merged, objects)
    outcome = Outcome(_decision(answer), _reason(answer), ends_turn=answer.get("continue") is False)
    try:
        common = Common.model_validate(answer, strict=True)
        if not isinstance(answer.get("continue"), bool | None):
            raise ValueError("continue: Input should be true or false")
    except ValueError as error:
        problem = explain(error) if isinstance(error, ValidationError) else error
        return _failed_unless_refused(outcome, f"its JSON is not valid: {problem}")
    if is_broken:
        return _failed_unless_refused(outcome, "it printed JSON that does not parse")
    outcome = replace(outcome, message=common.system_message or "")
    return ParsedOutput(
        _with_extras(outcome, common.agent_ls) if common.agent_ls else outcome, answer, is_clean
    )


def _with_extras(outcome: Outcome, extras: Extras) -> Outcome:
    """Adds the fields of the `agentLs` object to the outcome."""
    secrets = (_Secret(value=each) if isinstance(each, str) else each for each in extras.secrets)
    return replace(
        outcome,
        # Choices are a question, even if the hook did not say "ask".
        decision=max(outcome.decision, Decision.ASK if extras.choices else Decision.NONE),
        severity=extras.severity,
        secrets=tuple(dict.fromkeys((each.value, each.kind) for each in secrets)),
        choices=tuple(
            HookChoice(one_line(c.label), c.decision == "allow", c.updated_input)
            for c in extras.choices[:_MAX_CHOICES]
        ),
        diagnostics=tuple(
            LineDiagnostic(r.file, r.line, clip(r.message, 2000), r.severity)
            for r in extras.diagnostics[:_MAX_DIAGNOSTICS]
        ),
    )


def blocked_by_exit(parsed: ParsedOutput, reason: str) -> Outcome:
    """Returns the outcome for an exit code that blocks: a deny, whatever the JSON says."""
    return replace(
        parsed.outcome,
        decision=Decision.DENY,
        reason=reason.strip() or parsed.outcome.reason,
        failure=None,
    )


def failed_by_exit(parsed: ParsedOutput, code: int) -> Outcome:
    """Returns the outcome for an exit code that means failure.

    A refusal in the output still counts. Otherwise the outcome is marked as failed.
    """
    if parsed.refuses:
        return parsed.outcome
    meaning = {
        126: " (it is not executable)",
        127: " (a command was not found: install it, or add its folder to the PATH)",
    }.get(code, "")
    cause = f"it was ended by signal {-code}" if code < 0 else f"it exited with {code}{meaning}"
    return replace(parsed.outcome, failure=cause)


def fail_if_edit_is_unread(outcome: Outcome, parsed: ParsedOutput, *read_keys: str) -> Outcome:
    """Marks the outcome as failed if the hook's only edit is under a key not in `read_keys`.

    An edit that this event does not read must not pass for approval of the original.
    """
    unread = [
        f"hookSpecificOutput.{key}" for key in _edit_keys(parsed.specific) if key not in read_keys
    ]
    # A hook that echoes its input has the payload's keys at the top.
    if "hook_event_name" not in (parsed.json or {}):
        unread += _edit_keys(parsed.json or {})
    if not unread or outcome.refuses or outcome.failure or outcome.rewrite:
        return outcome
    if any(key in parsed.specific for key in read_keys):
        return outcome
    expected = " or ".join(f"hookSpecificOutput.{key}" for key in read_keys)
    return replace(outcome, failure=f"it returned {unread[0]}, where this event reads {expected}")


def _edit_keys(holder: Json) -> list[str]:
    """Returns the object's keys that hold an edit in some dialect, however they are cased."""
    spellings = {key.replace("_", "").lower() for key in _EDIT_KEYS}
    return [key for key in holder if key.replace("_", "").lower() in spellings]


def _merged(first: Json, second: Json) -> Json:
    """Merges two objects, and their `hookSpecificOutput`. The later wins, but secrets add up."""
    merged = first | second
    match first.get("hookSpecificOutput"), second.get("hookSpecificOutput"):
        case dict(earlier), dict(later):
            merged["hookSpecificOutput"] = earlier | later
    match first.get("agentLs"), second.get("agentLs"):
        case {"secrets": list(secrets)}, dict(later) if isinstance(later.get("secrets", []), list):
            merged["agentLs"] = later | {"secrets": [*secrets, *later.get("secrets", [])]}
    return merged


def _failed_unless_refused(outcome: Outcome, failure: str) -> ParsedOutput:
    return ParsedOutput(outcome if outcome.refuses else replace(outcome, failure=failure))


def _find_objects(text: str) -> tuple[list[Json], bool, bool]:
    """Finds the hook's JSON objects in its output.

    Returns the objects, whether one object is all of the text, and whether one fails to parse.
    """
    objects, is_broken, position, failed_parses = [], False, 0, 0
    decoder = json.JSONDecoder()
    for _ in range(_MAX_OBJECTS):
        start = _OBJECT_START.search(text, position)
        if not start:
            return objects, False, is_broken
        opening = start.end() - 1
        try:
            value, position = decoder.raw_decode(text, opening)
        except (ValueError, RecursionError):
            # Plain text may hold braces, as when a hook prints source code.
            is_broken |= opening == 0 or bool(_HAS_OUR_KEY.search(text, opening, opening + 200))
            position, failed_parses = opening + 1, failed_parses + 1
            if failed_parses > _MAX_FAILED_PARSES:
                break
            continue
        if opening == 0 and position == len(text):
            return [value], True, False
        if any(key in value for key in _OUTPUT_KEYS) or value.get("async") is True:
            objects.append(value)
    return objects, False, is_broken or bool(_HAS_OUR_KEY.search(text, position))


def _decision_holders(answer: Json) -> list[Json]:
    """Returns each object in which some dialect, or a hook by mistake, puts a decision."""
    specific = _objects_under(answer, "hookSpecificOutput")
    inner = [nested for holder in specific for nested in _objects_under(holder, "decision")]
    return [*inner, *specific, answer]


def _objects_under(holder: Json, name: str) -> list[Json]:
    return [
        value for key, value in holder.items() if isinstance(value, dict) and _resembles(key, name)
    ]


def _resembles(key: str, *names: str) -> bool:
    """Returns whether the key is one of the names, or a near misspelling of one."""
    return key in names or closest(re.sub(r"[-_ ]", "", key), names, likeness=0.85) is not None


def _decision(answer: Json) -> Decision:
    """Returns the strictest deny or ask anywhere in the JSON, or else NONE."""
    decisions = (
        _DECISION_WORDS[word.lower()]
        for holder in _decision_holders(answer)
        for key, word in holder.items()
        if isinstance(word, str)
        and word.lower() in _DECISION_WORDS
        and _resembles(key, "decision", "permissionDecision", "behavior")
    )
    return max(decisions, default=Decision.NONE)


def _reason(answer: Json) -> str:
    """Returns the first reason in the JSON, under any dialect's key."""
    keys = ["permissionDecisionReason", "reason", "message"]
    if answer.get("continue") is False:
        keys.insert(0, "stopReason")
    holders = _decision_holders(answer)
    reasons = (holder.get(key) for key in keys for holder in holders)
    return next((reason for reason in reasons if reason and isinstance(reason, str)), "")
