"""Turns the `hooks` value of a file into hooks. A bad entry becomes a hook that always fails."""

import contextlib
import hashlib
import json
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from agent_ls.dialects.files import KEY_PATH, SourceFile
from agent_ls.dialects.matchers import regex_problem
from agent_ls.dialects.registry import DIALECTS, events_of
from agent_ls.hooks.actions import Action, AskModel, Command, Post, Program
from agent_ls.hooks.events import SessionStart
from agent_ls.hooks.hook import Dialect, Hook
from agent_ls.rules.rule import parse_rule
from agent_ls.settings.findings import Finding, Fix, KeyPath, change_to, invalid, written
from agent_ls.settings.hooks.display_name import display_name
from agent_ls.settings.hooks.matcher_check import check_matcher, check_source
from agent_ls.settings.schema.hooks import HookEntry, HookGroup
from agent_ls.util.jsonc import Json
from agent_ls.util.text import closest, one_line

_KINDS = ("command", "http", "prompt")


class _EntryError(Exception):
    """Says why an entry cannot run, and where."""

    def __init__(self, key_path: KeyPath, problem: str, fix: Fix | None = None) -> None:
        self.key_path, self.problem, self.fix = key_path, problem, fix


@dataclass
class HookReader:
    """Reads the hooks of one file, and adds what is wrong with them to `findings`.

    Each hook starts as a `base` that has only its event, and gains its group's and its entry's
    values.
    """

    file: SourceFile
    # None in our own files, where each event's spelling decides.
    dialect: Dialect | None
    findings: list[Finding]
    _ids: set[str] = field(default_factory=set)

    def read(self, events: Json) -> list[Hook]:
        hooks = []
        for event, groups in events.items():
            base = self._base_hook(event, _key_path_of(event, groups))
            if base and not isinstance(groups, list):
                fault = _EntryError(
                    base.key_path, f"{written(base.key_path)} should be a list of groups"
                )
                hooks.append(self._failing_hook(base, groups, fault))
            elif base:
                for index, group in enumerate(groups):
                    placed = replace(base, position=(index, 0), key_path=(*base.key_path, index))
                    hooks += self._read_group(placed, group)
        return hooks

    def _base_hook(self, event: str, written_at: KeyPath) -> Hook | None:
        """Returns what an event's hooks share, or None if the event is unknown and is skipped."""
        known, key_path, file = events_of(self.dialect), ("hooks", event), self.file
        meant, problem = event if event in known else _intended_event(event, known), None
        if event not in known:
            hint = f' Did you mean "{meant}"?' if meant else ""
            problem = f'there is no event "{event}".{hint}'
            message = f'There is no event "{event}", so its hooks never run.{hint}'
            self.findings.append(
                Finding(
                    "error",
                    message,
                    written_at,
                    is_on_key=written_at == key_path,
                    fix=change_to(meant),
                )
            )
            # A misspelled guard fails where it was meant to run, instead of never running.
            if not (meant and closest(event, [meant], 0.9) and known[meant].events[meant].is_guard):
                return None
        assert meant
        own_env = tuple(file.variables.items())
        return Hook(
            id="",
            name="",
            event=meant,
            dialect=known[meant],
            source=file.path,
            scope=file.scope,
            own_env=own_env,
            key_path=key_path,
            problem=problem,
        )

    def _read_group(self, base: Hook, raw: Any) -> Iterator[Hook]:
        try:
            group = HookGroup.model_validate(raw)
        except ValidationError as error:
            matcher = raw.get("matcher") if isinstance(raw, dict) else None
            base = replace(base, matcher=matcher) if isinstance(matcher, str) else base
            entries = raw.get("hooks") if isinstance(raw, dict) else None
            key_path, problem, fix = next(invalid(error, base.key_path))
            if entries is None and isinstance(raw, dict):
                problem = 'a group looks like {"matcher": "…", "hooks": [{"command": "…"}]}'
            for entry in entries if isinstance(entries, list) else [raw]:
                yield self._failing_hook(
                    base, entry, _EntryError(key_path, f"{written(base.key_path)}: {problem}", fix)
                )
            return
        base = replace(base, matcher=group.matcher or "", is_sequential=group.sequential)
        if base.kind.matcher_target == "tool":
            self.findings += check_matcher(
                base.matcher, base.event, base.dialect, (*base.key_path, "matcher")
            )
        elif base.kind.event_type is SessionStart:
            self.findings += check_source(base.matcher, (*base.key_path, "matcher"))
        for index, entry in enumerate(group.hooks):
            moved = entry.get(KEY_PATH) if isinstance(entry, dict) else None
            key_path = moved if isinstance(moved, tuple) else (*base.key_path, "hooks", index)
            placed = replace(base, position=(base.position[0], index), key_path=key_path)
            try:
                yield self._read_entry(placed, entry, base.key_path)
            except _EntryError as fault:
                fault.problem = f"{written(key_path)}: {fault.problem}"
                yield self._failing_hook(placed, entry, fault)

    def _read_entry(self, base: Hook, raw: Any, group: KeyPath) -> Hook:
        if base.problem:
            raise _EntryError(base.key_path, base.problem)
        if problem := base.kind.matcher_target and regex_problem(base.matcher):
            raise _EntryError((*group, "matcher"), problem, _as_regex(base.matcher))
        entry = _validated(raw, base.key_path)
        try:
            condition = entry.condition and parse_rule(entry.condition, any_tool=bool(self.dialect))
        except ValueError as error:
            raise _EntryError((*base.key_path, "if"), str(error)) from None
        return replace(
            self._with_identity(base, raw, _action(entry, base.key_path, self.dialect)),
            condition=condition or None,
            cwd=entry.cwd or "",
            own_env=(*base.own_env, *entry.env.items()),
            timeout=entry.timeout,
            sees_tool_text=entry.tool_text,
            sees_editor=entry.editor,
            is_async=entry.is_async,
            status_message=entry.status_message,
        )

    def _failing_hook(self, base: Hook, raw: Any, fault: _EntryError) -> Hook:
        """Reports a bad entry, and returns a hook that fails whenever it would have run."""
        command = raw.get("command") if isinstance(raw, dict) else None
        hook = self._with_identity(base, raw, Command(command if isinstance(command, str) else ""))
        if not base.problem:  # That one is reported at the event.
            message = f"The hook {hook.display_name} cannot run: {fault.problem}"
            self.findings.append(Finding("error", message, fault.key_path, fix=fault.fix))
        return replace(hook, problem=f"its entry cannot run: {fault.problem}")

    def _with_identity(self, base: Hook, raw: Any, action: Action) -> Hook:
        """Returns the hook with what even a bad entry has: an id, a name and `onFailure`."""
        given = raw if isinstance(raw, dict) else {}
        name = one_line(given["name"], 80) if isinstance(given.get("name"), str) else ""
        choice = given.get("onFailure")
        on_failure = "allow" if choice in ("allow", "continue") else "ask"
        return replace(
            base,
            id=self._new_id(base, action),
            name=name or _name_of(action),
            is_named=bool(name),
            display_name=name or display_name(action) or _name_of(action),
            action=action,
            on_failure="block" if choice == "block" else on_failure,
        )

    def _new_id(self, base: Hook, action: Action) -> str:
        """Returns an id that is the same on every machine, and for every version of a plugin."""
        origin = [
            self.dialect and self.dialect.name,
            self.file.scope,
            self.file.plugin,
            self.file.path.name,
        ]
        key = json.dumps([*origin, base.event, base.matcher, str(action)])
        hook_id = digest = hashlib.sha256(key.encode()).hexdigest()[:12]
        copies = 1
        while hook_id in self._ids:
            copies += 1
            hook_id = f"{digest}-{copies}"
        self._ids.add(hook_id)
        return hook_id


def _key_path_of(event: str, groups: Any) -> KeyPath:
    """Returns where the event's name is written, which in some imported files is in an entry."""
    match groups:
        case [{"hooks": [dict(entry), *_]}] if isinstance(entry.get(KEY_PATH), tuple):
            return (*entry[KEY_PATH], "event")
    return ("hooks", event)


def _intended_event(event: str, known: Mapping[str, Dialect]) -> str | None:
    """Returns the known name for another agent's event, or else the nearest spelling."""
    event_types = [other.events[event].event_type for other in DIALECTS if event in other.events]
    same = (
        name for name, dialect in known.items() if dialect.events[name].event_type in event_types
    )
    return next(same, None) or closest(event, known)


def _validated(raw: Any, key_path: KeyPath) -> HookEntry:
    if isinstance(raw, dict) and (kind := raw.get("type", "command")) not in _KINDS:
        problem = f'agent-ls runs command, http and prompt hooks, and not "{kind}"'
        raise _EntryError((*key_path, "type"), problem, change_to(closest(str(kind), _KINDS)))
    try:
        return HookEntry.model_validate(raw)
    except ValidationError as error:
        raise _EntryError(*next(invalid(error, key_path))) from None


def _as_regex(matcher: str) -> Fix | None:
    """Returns the fix for a matcher that was written as a glob."""
    regex = re.sub(r"(?<![.\\])\*", ".*", matcher)
    return None if regex_problem(regex) else change_to(regex)


def _action(entry: HookEntry, key_path: KeyPath, dialect: Dialect | None) -> Action:
    if entry.type == "http" and entry.url:
        return Post(entry.url, tuple(entry.headers.items()), tuple(entry.allowed_env_vars))
    if entry.type == "prompt" and entry.prompt:
        return AskModel(entry.prompt, entry.continue_on_block)
    if entry.type == "command" and entry.command:
        if entry.args is not None:
            return Program((entry.command, *entry.args))
        return Command(entry.command, bool(dialect and dialect.prefers_powershell))
    raise _EntryError(key_path, f'it has no "{"url" if entry.type == "http" else entry.type}"')


def _name_of(action: Action) -> str:
    """Returns a hook's default name: the base name of its command's first word."""
    first = action.argv[0] if isinstance(action, Program) else ""
    if isinstance(action, Command):
        lexer = shlex.shlex(action.line, posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.escape = True, ""
        with contextlib.suppress(ValueError):
            first = lexer.get_token() or ""
    return one_line(re.split(r"[/\\]", first)[-1], 80) or "hook"
