"""Finds the problems in a file of test cases, without running a hook."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agent_ls.dialects.registry import ALL_EVENTS
from agent_ls.hooks.events import Unsupported
from agent_ls.hooks.hook import EventKind, Hook, called
from agent_ls.hooks.matching import matching
from agent_ls.settings.findings import Finding, Fix, KeyPath, change_to, invalid
from agent_ls.settings.load import load_settings
from agent_ls.settings.parsing import read_object
from agent_ls.settings.paths import Paths
from agent_ls.settings.schema.base import Section
from agent_ls.settings.watch import Watch
from agent_ls.tools.base import ToolError
from agent_ls.util.json_values import items, section
from agent_ls.util.jsonc import Json
from agent_ls.util.text import clip, closest
from agent_ls.workbench.cases import SUFFIX, Case, CaseFile, CaseMessage, Expect
from agent_ls.workbench.checking import case_fields
from agent_ls.workbench.checking.locating import LocatedFinding, locate_all
from agent_ls.workbench.checking.outline import Outline
from agent_ls.workbench.samples import event_of, sample_context, use_of

# The words of a hook's payload and output, which people bring to their cases.
_OUR_WORDS = {
    "hook_event_name": "event",
    "tool_name": "tool",
    "tool_input": "input",
    "tool_response": "result",
    "updatedInput": "input",
    "decision": "verdict",
    "permissionDecision": "verdict",
    "block": "deny",
    "blocked": "deny",
    "approve": "allow",
    "pass": "allow",
}
# On every event, these are in the transcript that a hook can read.
_IN_TRANSCRIPT = ("prompt", "answer")


@dataclass(frozen=True)
class CaseDocument:
    """A snapshot of one file of test cases, as it is in the editor or on disk."""

    path: Path
    outline: Outline
    paths: Paths
    # All that a case can name, trusted or not.
    hooks: Sequence[Hook]
    # If not, errors are given as warnings.
    has_errors: bool = True

    def check(self) -> list[LocatedFinding]:
        """Returns the file's problems, in the order of its text. It may block."""
        findings: list[Finding] = []
        raw = read_object(self.path, Watch({self.path: self.outline.text}), findings)
        if not any(finding.severity == "error" for finding in findings):
            findings += _check_shape(raw)
            for index, case in enumerate(items(raw.get("cases"))):
                if isinstance(case, dict):
                    findings += _CaseChecker(case, ("cases", index), self).check()
        located = locate_all(self.outline, findings)
        return located if self.has_errors else [_as_warning(each) for each in located]


def open_case_file(path: Path, text: str, paths: Paths) -> CaseDocument:
    """Returns the file of cases for an editor's text. It reads the settings, and may block."""
    hooks = load_settings(paths).every_hook
    return CaseDocument(path, Outline.of(text, is_toml=False), paths, hooks)


def project_case_files(paths: Paths) -> list[CaseDocument]:
    """Returns the project's own file of cases for `hooks check`, if it has one that can be read.

    Its problems are warnings, since 0.1.0 did not check it, and a check that passed must pass.
    """
    path = paths.own_folder / SUFFIX
    try:
        text = Watch().read_text(path)
    except OSError:
        return []
    return [] if text is None else [replace(open_case_file(path, text, paths), has_errors=False)]


def _as_warning(located: LocatedFinding) -> LocatedFinding:
    if located.finding.severity != "error":
        return located
    return replace(located, finding=replace(located.finding, severity="warning"))


def _check_shape(raw: Json) -> Iterator[Finding]:
    """Yields the unknown keys, and the values that are missing or of the wrong type."""
    try:
        CaseFile.model_validate(raw)
        return
    except ValidationError as error:
        problems = list(zip(error.errors(), invalid(error, ()), strict=True))
    unknown = [
        _unknown_key(key_path, _model_at(key_path[:-1]).key_names())
        for problem, (key_path, *_) in problems
        if problem["type"] == "extra_forbidden"
    ]
    yield from unknown
    misspelled = {(*each.key_path[:-1], each.fix.value) for each in unknown if each.fix}
    for problem, (key_path, message, fix) in problems:
        if problem["type"] == "missing" and key_path not in misspelled:
            yield Finding("error", f'"{key_path[-1]}" is missing.', key_path[:-1])
        # A case's own validator is left to `_CaseChecker`, which knows the place and the fix.
        elif problem["type"] not in ("missing", "extra_forbidden", "value_error"):
            if key_path[-1] == "verdict":
                fix = change_to(_OUR_WORDS.get(str(problem["input"]))) or fix
            yield Finding("error", f"{message}.", key_path, fix=fix)


def _model_at(key_path: KeyPath) -> type[Section]:
    if len(key_path) < 3:
        return Case if key_path else CaseFile
    return Expect if key_path[2] == "expect" else CaseMessage


def _unknown_key(key_path: KeyPath, known: Collection[str]) -> Finding:
    key = str(key_path[-1])
    meant = _meant(key, known)
    cure = f'Did you mean "{meant}"?' if meant else f"The keys here are {', '.join(known)}."
    if len(key_path) == 3 and key in Expect.key_names():
        meant, cure = None, 'Put it inside "expect".'
    return Finding(
        "error", f'There is no key "{key}". {cure}', key_path, is_on_key=True, fix=change_to(meant)
    )


def _meant(word: str, known: Collection[str]) -> str | None:
    return _OUR_WORDS[word] if _OUR_WORDS.get(word) in known else closest(word, known)


def _unknown(what: str, word: str, known: Collection[str], at: KeyPath, cure: str = "") -> Finding:
    """Returns the error for a value that names nothing, with the closest name or else the cure."""
    meant = closest(word, known)
    message = f"There is no {what} {json.dumps(clip(word, 80), ensure_ascii=False)}."
    hint = f' Did you mean "{meant}"?' if meant else cure
    return Finding("error", message + hint, at, fix=change_to(meant))


@dataclass(frozen=True)
class _CaseChecker:
    """Checks what one case means. It passes over values of the wrong type."""

    raw: Json
    at: KeyPath
    document: CaseDocument

    def check(self) -> Iterator[Finding]:
        findings = [*self._check_hook(), *self._check_expect()]
        event, known = self._text("event"), ALL_EVENTS
        if event is not None and event not in known:
            findings.append(_unknown("event", event, known, (*self.at, "event")))
        elif event and known[event].events[event].event_type is Unsupported:
            findings.append(Finding("error", f"agent-ls never fires {event}.", (*self.at, "event")))
        elif event:
            kind = known[event].events[event]
            findings += self._check_fields(event, kind)
            findings += self._check_call(event) if "tool" in case_fields.case_keys(kind) else ()
        yield from findings
        if all(finding.severity == "hint" for finding in findings):
            yield from self._check_match()

    def _text(self, key: str) -> str | None:
        return value if isinstance(value := self.raw.get(key), str) else None

    def _check_hook(self) -> Iterator[Finding]:
        if not (name := self._text("hook")):
            return
        hooks, at = self.document.hooks, (*self.at, "hook")
        named = called(hooks, name)
        if not named:
            names = [hook.display_name for hook in hooks]
            yield _unknown("hook", name, names, at, " If it is new, save its file.")
        elif len(named) > 1:
            named.sort(key=lambda hook: hook.event != self._text("event"))
            shown = [f"{hook.id} ({hook.event}, {hook.scope})" for hook in named]
            message = f"Several hooks are called {name}. Give one's id: {', '.join(shown)}."
            first, second = (Fix(f"Change to {shown[n]}", named[n].id) for n in (0, 1))
            yield Finding("warning", message, at, fix=first, other_fix=second)

    def _check_expect(self) -> Iterator[Finding]:
        expect, at = section(self.raw, "expect"), (*self.at, "expect")
        if expect.get("verdict") == "allow" and isinstance(expect.get("reason"), str):
            message = 'Only a denial or a question has a reason, so with "allow" this cannot hold.'
            yield _to_remove(message, (*at, "reason"))
        is_empty = all(value in (None, []) for value in expect.values())
        # An unknown key is reported, and may be the one that was meant.
        is_clear = self.raw.keys() <= {*Case.key_names()}
        if (
            is_empty
            and is_clear
            and not self.raw.get("hook")
            and self.raw.get("expect", {}) == expect
        ):
            at, key = (at, "verdict") if "expect" in self.raw else (self.at, "expect.verdict")
            deny, allow = (Fix(f'Expect "{each}"', each, key) for each in ("deny", "allow"))
            message = 'This case has nothing in "expect", and so tests nothing.'
            yield Finding("error", message, at, fix=deny, other_fix=allow)

    def _check_fields(self, event: str, kind: EventKind) -> Iterator[Finding]:
        """Yields the fields that have no effect on the case's event."""
        for key in _given(self.raw, Case.key_names(), case_fields.case_keys(kind)):
            if key in _IN_TRANSCRIPT:
                message = f'{event} has no "{key}", so this only goes into the transcript.'
                yield Finding("hint", message, (*self.at, key), is_on_key=True)
            else:
                yield _to_remove(f'{event} ignores "{key}".', (*self.at, key))
        expect = section(self.raw, "expect")
        for key in _given(expect, Expect.key_names(), case_fields.expect_keys(kind)):
            yield _to_remove(f'"{key}" cannot be checked on {event}.', (*self.at, "expect", key))
        source, known = self._text("source"), case_fields.sources(kind)
        if source and known and source not in known and not kind.other_type:
            cure = f" Here it is one of {', '.join(known)}."
            yield replace(
                _unknown("source", source, known, (*self.at, "source"), cure), severity="warning"
            )

    def _check_call(self, event: str) -> Iterator[Finding]:
        """Yields the problems of the tool, its input and the input that is expected."""
        if not (tool := self._text("tool")):
            if self.raw.get("tool") in (None, "") and self.raw.keys() <= {*Case.key_names()}:
                yield Finding("error", f'{event} needs a "tool" and its "input".', self.at)
            return
        if re.fullmatch(r"mcp_+[^_].*_.+", tool):
            return
        if (known := case_fields.arguments_of(tool)) is None:
            cure = " Use Claude Code's name or ours, or mcp__SERVER__TOOL."
            yield _unknown("tool", tool, case_fields.tool_descriptions(), (*self.at, "tool"), cure)
            return
        given: Json = {}
        for keys in (("input",), ("expect", "input")):
            given |= (own := section(self.raw, *keys))
            findings = list(self._check_arguments(tool, own, known, (*self.at, *keys)))
            if not findings and (problem := self._problem_with(tool, given)):
                findings = [Finding("error", problem, (*self.at, *keys))]
            yield from findings
            if findings:
                return

    def _check_arguments(
        self, tool: str, given: Json, known: Collection[str], at: KeyPath
    ) -> Iterator[Finding]:
        for key in (key for key in given if key not in known):
            meant = closest(key, known) or next((n for n in known if n.endswith(f"_{key}")), None)
            cure = f'Did you mean "{meant}"?' if meant else f"It takes {', '.join(known)}."
            # Under Claude Code's name, a tool is tried without the arguments that we lack.
            is_fatal = "expect" in at or self._problem_with(tool, given)
            message = f'{tool} has no argument "{key}". {cure}'
            severity = "error" if is_fatal else "warning"
            yield Finding(severity, message, (*at, key), is_on_key=True, fix=change_to(meant))

    def _problem_with(self, tool: str, given: Json) -> str | None:
        try:
            use_of(tool, given, self.document.paths.root)
        except ToolError as error:
            # The tool lists our names, and the case may have Claude Code's.
            names = ", ".join(case_fields.arguments_of(tool) or ())
            return re.sub(r"It takes: .*", f"{tool} takes {names}.", str(error))
        return None

    def _check_match(self) -> Iterator[Finding]:
        """Yields a warning if the case would run no hook, which makes it fail."""
        paths = self.document.paths
        try:
            case = Case.model_validate(self.raw)
            context = sample_context(paths.home, paths.root, "", case.event)
            event = event_of(case, ALL_EVENTS[case.event], context)
        except (ValidationError, ToolError):
            return
        hooks = called(self.document.hooks, case.hook)
        of_event = [h for h in hooks if type(event) in (h.kind.event_type, h.kind.other_type)]
        if matching(hooks, event, context):
            return
        message, fix = "No hook matches this case, so it tests nothing.", None
        if case.hook and hooks and not of_event:
            message = f"{case.hook} runs on {hooks[0].event}, so this case tests nothing."
            fix = change_to(hooks[0].event)
        key = "tool" if of_event and case.tool else "event"
        yield Finding("warning", message, (*self.at, key), fix=fix)


def _given(holder: Json, every: list[str], used: list[str]) -> Iterator[str]:
    """Yields the valid keys that have a value and are not among those that are used."""
    empty: tuple[Any, ...] = (None, {}, [])
    return (key for key in every if key not in used and holder.get(key) not in empty)


def _to_remove(message: str, at: KeyPath) -> Finding:
    return Finding(
        "warning", message, at, is_on_key=True, fix=Fix(f'Remove "{at[-1]}"', removes_key=True)
    )
