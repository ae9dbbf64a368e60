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

from agent_ls.dialects.files import File
from agent_ls.dialects.matchers import regex_problem
from agent_ls.dialects.registry import DIALECTS
from agent_ls.hooks.actions import Action, AskModel, Command, Post, Program
from agent_ls.hooks.hook import Dialect, Hook
from agent_ls.messages import Json
from agent_ls.rules.rule import parse_rule
from agent_ls.settings.schema import HookEntry, HookGroup, Section
from agent_ls.text import closest, did_you_mean, explain, one_line

_KINDS = ("command", "http", "prompt")


@dataclass
class HookReader:
    file: File
    # None in our own files, where each event's spelling decides.
    dialect: Dialect | None
    warnings: list[str]
    _ids: set[str] = field(default_factory=set)

    def read(self, events: Json) -> list[Hook]:
        hooks = []
        for event, groups in events.items():
            blank = self._blank(event)
            if blank and not isinstance(groups, list):
                hooks.append(self._bad(blank, groups, f"hooks.{event} should be a list of groups"))
            elif blank:
                for index, group in enumerate(groups):
                    at = replace(blank, position=(index, 0))
                    hooks += self._group(at, group, f"hooks.{event}[{index}]")
        return hooks

    def _blank(self, event: str) -> Hook | None:
        dialects = [self.dialect] if self.dialect else DIALECTS
        known = {name: dialect for dialect in reversed(dialects) for name in dialect.events}
        meant = event if event in known else closest(event, known, likeness=0.9)
        file, own_env = self.file, tuple(self.file.variables.items())
        if meant and (meant == event or known[meant].events[meant].is_guard):
            # A misspelled guard fails where it was meant to run, instead of never running.
            typo = (
                None if meant == event else f'there is no event "{event}". Did you mean "{meant}"?'
            )
            return Hook(
                "", "", meant, known[meant], file.path, file.scope, own_env=own_env, problem=typo
            )
        self._warn(
            f'There is no event "{event}", so its hooks never run.{did_you_mean(event, known)}'
        )
        return None

    def _group(self, blank: Hook, raw: Any, place: str) -> Iterator[Hook]:
        try:
            group = HookGroup.model_validate(raw)
        except ValidationError as error:
            matcher = raw.get("matcher") if isinstance(raw, dict) else None
            blank = replace(blank, matcher=matcher) if isinstance(matcher, str) else blank
            entries = raw.get("hooks") if isinstance(raw, dict) else None
            for entry in entries if isinstance(entries, list) else [raw]:
                yield self._bad(blank, entry, f"{place}: {explain(error)}")
            return
        self._warn_of_unknown_keys(raw, HookGroup, place)
        blank = replace(blank, matcher=group.matcher or "", is_sequential=group.sequential)
        self._warn_of_a_foreign_matcher(blank, place)
        for index, entry in enumerate(group.hooks):
            at = replace(blank, position=(blank.position[0], index))
            try:
                yield self._entry(at, entry, f"{place}.hooks[{index}]")
            except ValueError as error:
                problem = explain(error) if isinstance(error, ValidationError) else error
                yield self._bad(at, entry, f"{place}.hooks[{index}]: {problem}")

    def _entry(self, blank: Hook, raw: Any, place: str) -> Hook:
        if problem := blank.problem or (blank.kind.subject and regex_problem(blank.matcher)):
            raise ValueError(problem)
        if isinstance(raw, dict) and (kind := raw.get("type", "command")) not in _KINDS:
            raise ValueError(f'agent-ls runs command, http and prompt hooks, and not "{kind}"')
        entry = HookEntry.model_validate(raw)
        self._warn_of_unknown_keys(raw, HookEntry, place)
        return replace(
            self._identified(blank, raw, _action(entry)),
            condition=parse_rule(entry.condition, any_tool=bool(self.dialect))
            if entry.condition
            else None,
            cwd=entry.cwd or "",
            own_env=(*blank.own_env, *entry.env.items()),
            timeout=entry.timeout,
            sees_tool_text=entry.tool_text,
            is_async=entry.is_async,
            status_message=entry.status_message,
        )

    def _bad(self, blank: Hook, raw: Any, problem: str) -> Hook:
        command = raw.get("command") if isinstance(raw, dict) else None
        hook = self._identified(blank, raw, Command(command if isinstance(command, str) else ""))
        self._warn(f"The hook {hook.name} cannot run: {problem}")
        return replace(hook, problem=f"its entry cannot run: {problem}")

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

    def _warn_of_a_foreign_matcher(self, blank: Hook, place: str) -> None:
        dialect, matcher = blank.dialect, blank.matcher
        if blank.kind.subject != "tool" or dialect.names_a_tool(matcher):
            return
        if any(d.names_a_tool(m) for d in DIALECTS for m in (matcher, matcher.title())):
            self._warn(
                f'{place}: the matcher "{matcher}" fits no tool, so its hooks never run. '
                f"{blank.event} uses {dialect.name}'s tool names, in their exact case."
            )

    def _warn_of_unknown_keys(self, raw: Json, shape: type[Section], place: str) -> None:
        for key in sorted(raw.keys() - shape.key_names()) if not self.dialect else ():
            self._warn(f'{place}: "{key}" is ignored.{did_you_mean(key, shape.key_names())}')

    def _warn(self, message: str) -> None:
        self.warnings.append(f"{self.file.path}: {message}")


def _action(entry: HookEntry) -> Action:
    if entry.type == "http" and entry.url:
        return Post(entry.url, tuple(entry.headers.items()), tuple(entry.allowed_env_vars))
    if entry.type == "prompt" and entry.prompt:
        return AskModel(entry.prompt, entry.continue_on_block)
    if entry.type == "command" and entry.command:
        return (
            Command(entry.command) if entry.args is None else Program((entry.command, *entry.args))
        )
    raise ValueError(f'it has no "{"url" if entry.type == "http" else entry.type}"')


def _name_of(action: Action) -> str:
    """The base name of the command's first word."""
    first = action.argv[0] if isinstance(action, Program) else ""
    if isinstance(action, Command):
        lexer = shlex.shlex(action.line, posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.escape = True, ""
        with contextlib.suppress(ValueError):
            first = lexer.get_token() or ""
    return one_line(re.split(r"[/\\]", first)[-1], 80) or "hook"
