"""Turns the `hooks` value of a file into hooks. A bad entry becomes a hook that always fails."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agent_ls.dialects.registry import DIALECTS
from agent_ls.hooks.hook import Hook, Scope
from agent_ls.messages import Json
from agent_ls.settings.schema import HookEntry, HookGroup, Section
from agent_ls.text import did_you_mean, explain, one_line


@dataclass
class HookReader:
    source: Path
    scope: Scope
    warnings: list[str] = field(default_factory=list)
    _ids: set[str] = field(default_factory=set)

    def read(self, events: Json) -> list[Hook]:
        hooks = []
        for event, groups in events.items():
            dialect = next((d for d in DIALECTS if event in d.events), None)
            if not dialect:
                hint = did_you_mean(event, (name for d in DIALECTS for name in d.events))
                self._warn(f'There is no event "{event}", so its hooks never run.{hint}')
                continue
            blank = Hook("", "hook", event, dialect, self.source, self.scope)
            if not isinstance(groups, list):
                hooks.append(self._bad(blank, groups, f"hooks.{event} should be a list of groups"))
                continue
            for index, group in enumerate(groups):
                hooks += self._group(blank, group, f"hooks.{event}[{index}]")
        return hooks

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
        for index, entry in enumerate(group.hooks):
            yield self._entry(blank, entry, f"{place}.hooks[{index}]")

    def _entry(self, blank: Hook, raw: Any, place: str) -> Hook:
        try:
            entry = HookEntry.model_validate(raw)
        except ValidationError as error:
            return self._bad(blank, raw, f"{place}: {explain(error)}")
        if problem := blank.dialect.matcher_problem(blank.event, blank.matcher):
            return self._bad(blank, raw, f"{place}: {problem}")
        self._warn_of_unknown_keys(raw, HookEntry, place)
        return replace(
            self._identified(blank, raw),
            timeout=entry.timeout,
            sees_tool_text=entry.tool_text,
        )

    def _bad(self, blank: Hook, raw: Any, problem: str) -> Hook:
        hook = replace(self._identified(blank, raw), problem=f"its entry is not valid: {problem}")
        self._warn(f"The hook {hook.name} cannot run: {problem}.")
        return hook

    def _identified(self, blank: Hook, raw: Any) -> Hook:
        """With all that even a bad entry may have."""
        given = (
            {k: v for k, v in raw.items() if isinstance(v, str)} if isinstance(raw, dict) else {}
        )
        command = given.get("command", "")
        name = one_line(given.get("name", ""), 80) or _name_of(command)
        key = [self.scope, self.source.name, blank.event, blank.matcher, command]
        hook_id = digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:12]
        twins = 1
        while hook_id in self._ids:
            twins += 1
            hook_id = f"{digest}-{twins}"
        self._ids.add(hook_id)
        choice = given.get("onFailure")
        on_failure = "allow" if choice in ("allow", "continue") else "ask"
        on_failure = "block" if choice == "block" else on_failure
        return replace(blank, id=hook_id, name=name, command=command, on_failure=on_failure)

    def _warn_of_unknown_keys(self, raw: Json, shape: type[Section], place: str) -> None:
        for key in raw.keys() - shape.key_names():
            self._warn(f'{place}: "{key}" is ignored.{did_you_mean(key, shape.key_names())}')

    def _warn(self, message: str) -> None:
        self.warnings.append(f"{self.source}: {message}")


def _name_of(command: str) -> str:
    """The base name of the command's first word."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.escape = True, ""
    try:
        first = lexer.get_token() or ""
    except ValueError:
        first = ""
    return one_line(re.split(r"[/\\]", first)[-1], 80) or "hook"
