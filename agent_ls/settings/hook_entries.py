"""Turns the `hooks` value of a file into hooks. A bad entry becomes a hook that always fails."""

import contextlib
import hashlib
import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from agent_ls.dialects.files import PLACE, File
from agent_ls.dialects.matchers import regex_problem
from agent_ls.dialects.registry import DIALECTS
from agent_ls.hooks.actions import Action, AskModel, Command, Post, Program
from agent_ls.hooks.events import SessionStart
from agent_ls.hooks.hook import Dialect, Hook
from agent_ls.rules.rule import parse_rule
from agent_ls.settings.findings import Finding, Fix, Place, change_to, invalid, written
from agent_ls.settings.matcher_check import check_matcher, check_source
from agent_ls.settings.schema import HookEntry, HookGroup
from agent_ls.util.jsonc import Json
from agent_ls.util.text import closest, one_line

_KINDS = ("command", "http", "prompt")


class _Fault(Exception):
    def __init__(self, place: Place, problem: str, fix: Fix | None = None) -> None:
        self.place, self.problem, self.fix = place, problem, fix


@dataclass
class HookReader:
    file: File
    # None in our own files, where each event's spelling decides.
    dialect: Dialect | None
    findings: list[Finding]
    _ids: set[str] = field(default_factory=set)

    def read(self, events: Json) -> list[Hook]:
        hooks = []
        for event, groups in events.items():
            blank = self._blank(event, _place_of(event, groups))
            if blank and not isinstance(groups, list):
                fault = _Fault(blank.place, f"{written(blank.place)} should be a list of groups")
                hooks.append(self._bad(blank, groups, fault))
            elif blank:
                for index, group in enumerate(groups):
                    at = replace(blank, position=(index, 0), place=(*blank.place, index))
                    hooks += self._group(at, group)
        return hooks

    def _blank(self, event: str, written_at: Place) -> Hook | None:
        known, place, file = events_of(self.dialect), ("hooks", event), self.file
        meant, problem = event if event in known else _meant(event, known), None
        if event not in known:
            hint = f' Did you mean "{meant}"?' if meant else ""
            problem = f'there is no event "{event}".{hint}'
            message = f'There is no event "{event}", so its hooks never run.{hint}'
            self.findings.append(
                Finding(
                    "error",
                    message,
                    written_at,
                    is_on_key=written_at == place,
                    fix=change_to(meant),
                )
            )
            # A misspelled guard fails where it was meant to run, instead of never running.
            if not (meant and closest(event, [meant], 0.9) and known[meant].events[meant].is_guard):
                return None
        assert meant
        own_env = tuple(file.variables.items())
        return Hook(
            "",
            "",
            meant,
            known[meant],
            file.path,
            file.scope,
            own_env=own_env,
            place=place,
            problem=problem,
        )

    def _group(self, blank: Hook, raw: Any) -> Iterator[Hook]:
        try:
            group = HookGroup.model_validate(raw)
        except ValidationError as error:
            matcher = raw.get("matcher") if isinstance(raw, dict) else None
            blank = replace(blank, matcher=matcher) if isinstance(matcher, str) else blank
            entries = raw.get("hooks") if isinstance(raw, dict) else None
            place, problem, fix = next(invalid(error, blank.place))
            if entries is None and isinstance(raw, dict):
                problem = 'a group looks like {"matcher": "…", "hooks": [{"command": "…"}]}'
            for entry in entries if isinstance(entries, list) else [raw]:
                yield self._bad(
                    blank, entry, _Fault(place, f"{written(blank.place)}: {problem}", fix)
                )
            return
        blank = replace(blank, matcher=group.matcher or "", is_sequential=group.sequential)
        if blank.kind.subject == "tool":
            self.findings += check_matcher(
                blank.matcher, blank.event, blank.dialect, (*blank.place, "matcher")
            )
        elif blank.kind.event_type is SessionStart:
            self.findings += check_source(blank.matcher, (*blank.place, "matcher"))
        for index, entry in enumerate(group.hooks):
            moved = entry.get(PLACE) if isinstance(entry, dict) else None
            place = moved if isinstance(moved, tuple) else (*blank.place, "hooks", index)
            at = replace(blank, position=(blank.position[0], index), place=place)
            try:
                yield self._entry(at, entry, blank.place)
            except _Fault as fault:
                fault.problem = f"{written(place)}: {fault.problem}"
                yield self._bad(at, entry, fault)

    def _entry(self, blank: Hook, raw: Any, group: Place) -> Hook:
        if blank.problem:
            raise _Fault(blank.place, blank.problem)
        if problem := blank.kind.subject and regex_problem(blank.matcher):
            raise _Fault((*group, "matcher"), problem, _as_regex(blank.matcher))
        entry = _validated(raw, blank.place)
        try:
            condition = entry.condition and parse_rule(entry.condition, any_tool=bool(self.dialect))
        except ValueError as error:
            raise _Fault((*blank.place, "if"), str(error)) from None
        return replace(
            self._identified(blank, raw, _action(entry, blank.place)),
            condition=condition or None,
            cwd=entry.cwd or "",
            own_env=(*blank.own_env, *entry.env.items()),
            timeout=entry.timeout,
            sees_tool_text=entry.tool_text,
            sees_editor=entry.editor,
            is_async=entry.is_async,
            status_message=entry.status_message,
        )

    def _bad(self, blank: Hook, raw: Any, fault: _Fault) -> Hook:
        command = raw.get("command") if isinstance(raw, dict) else None
        hook = self._identified(blank, raw, Command(command if isinstance(command, str) else ""))
        if not blank.problem:  # That one is reported at the event.
            message = f"The hook {hook.name} cannot run: {fault.problem}"
            self.findings.append(Finding("error", message, fault.place, fix=fault.fix))
        return replace(hook, problem=f"its entry cannot run: {fault.problem}")

    def _identified(self, blank: Hook, raw: Any, action: Action) -> Hook:
        """With all that even a bad entry may have."""
        given = raw if isinstance(raw, dict) else {}
        name = one_line(given["name"], 80) if isinstance(given.get("name"), str) else ""
        choice = given.get("onFailure")
        on_failure = "allow" if choice in ("allow", "continue") else "ask"
        return replace(
            blank,
            id=self._new_id(blank, action),
            name=name or _name_of(action),
            is_named=bool(name),
            action=action,
            on_failure="block" if choice == "block" else on_failure,
        )

    def _new_id(self, blank: Hook, action: Action) -> str:
        """The same on every machine, and for every version of a plugin."""
        origin = [
            self.dialect and self.dialect.name,
            self.file.scope,
            self.file.plugin,
            self.file.path.name,
        ]
        key = json.dumps([*origin, blank.event, blank.matcher, str(action)])
        hook_id = digest = hashlib.sha256(key.encode()).hexdigest()[:12]
        twins = 1
        while hook_id in self._ids:
            twins += 1
            hook_id = f"{digest}-{twins}"
        self._ids.add(hook_id)
        return hook_id


def events_of(dialect: Dialect | None) -> dict[str, Dialect]:
    """The events that a file can hold, each with the dialect that it means there."""
    return {name: d for d in reversed([dialect] if dialect else DIALECTS) for name in d.events}


def _place_of(event: str, groups: Any) -> Place:
    match groups:
        case [{"hooks": [dict(entry), *_]}] if isinstance(entry.get(PLACE), tuple):
            return (*entry[PLACE], "event")
    return ("hooks", event)


def _meant(event: str, known: dict[str, Dialect]) -> str | None:
    """Another agent's name for the same moment, or else the nearest spelling."""
    moments = [other.events[event].event_type for other in DIALECTS if event in other.events]
    same = (name for name, dialect in known.items() if dialect.events[name].event_type in moments)
    return next(same, None) or closest(event, known)


def _validated(raw: Any, place: Place) -> HookEntry:
    if isinstance(raw, dict) and (kind := raw.get("type", "command")) not in _KINDS:
        problem = f'agent-ls runs command, http and prompt hooks, and not "{kind}"'
        raise _Fault((*place, "type"), problem, change_to(closest(str(kind), _KINDS)))
    try:
        return HookEntry.model_validate(raw)
    except ValidationError as error:
        raise _Fault(*next(invalid(error, place))) from None


def _as_regex(matcher: str) -> Fix | None:
    """For one that was written as a glob."""
    mended = re.sub(r"(?<![.\\])\*", ".*", matcher)
    return None if regex_problem(mended) else change_to(mended)


def _action(entry: HookEntry, place: Place) -> Action:
    if entry.type == "http" and entry.url:
        return Post(entry.url, tuple(entry.headers.items()), tuple(entry.allowed_env_vars))
    if entry.type == "prompt" and entry.prompt:
        return AskModel(entry.prompt, entry.continue_on_block)
    if entry.type == "command" and entry.command:
        return (
            Command(entry.command) if entry.args is None else Program((entry.command, *entry.args))
        )
    raise _Fault(place, f'it has no "{"url" if entry.type == "http" else entry.type}"')


def _name_of(action: Action) -> str:
    """The base name of the command's first word."""
    first = action.argv[0] if isinstance(action, Program) else ""
    if isinstance(action, Command):
        lexer = shlex.shlex(action.line, posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.escape = True, ""
        with contextlib.suppress(ValueError):
            first = lexer.get_token() or ""
    return one_line(re.split(r"[/\\]", first)[-1], 80) or "hook"
