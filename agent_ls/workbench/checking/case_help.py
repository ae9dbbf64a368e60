"""Completion in a file of test cases."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from agent_ls.dialects.registry import ALL_EVENTS
from agent_ls.hooks.events import Unsupported
from agent_ls.hooks.hook import EventKind, unique_name
from agent_ls.settings.findings import KeyPath
from agent_ls.settings.schema.base import Section
from agent_ls.util.markdown import fenced
from agent_ls.workbench.cases import Case, CaseFile, CaseMessage, Expect
from agent_ls.workbench.checking import case_fields
from agent_ls.workbench.checking.case_checks import CaseDocument
from agent_ls.workbench.checking.completion import Suggestion, choices_of, complete_at
from agent_ls.workbench.checking.outline import Node

_VERDICTS = {
    "deny": "A hook blocks it.",
    "ask": "A hook has the user asked.",
    "allow": "No hook objects. Rules and the mode are left out.",
    "failed": "A hook fails.",
}


@dataclass(frozen=True)
class CaseHelp:
    """Answers one request for completion. It reads the outline, since the text may not parse."""

    document: CaseDocument

    def complete(self, offset: int) -> list[Suggestion]:
        return complete_at(self.document.outline, offset, self._keys, self._values)

    def _keys(self, parent: KeyPath) -> dict[str, str]:
        """Returns the keys that the object may have: once its event is known, those that count."""
        kind = self._kind(parent)
        match parent:
            case ():
                return _described(CaseFile)
            case ("cases", int()):
                return _described(Case, kind and case_fields.case_keys(kind))
            case ("cases", int(), "expect"):
                return _described(Expect, kind and case_fields.expect_keys(kind))
            case ("cases", int(), "messages", int()):
                return _described(CaseMessage)
            case ("cases", int(), "input") | ("cases", int(), "expect", "input"):
                return case_fields.arguments_of(self._field(parent, "tool")) or {}
        return {}

    def _values(self, node: Node, offset: int) -> Iterator[Suggestion]:
        kind = "event" if node.key_path[-1:] == ("event",) else "value"
        for value, documentation in self._choices(node.key_path).items():
            written = json.dumps(value, ensure_ascii=False)
            yield Suggestion(value, kind, documentation, node.value or (offset, offset), written)

    def _choices(self, key_path: KeyPath) -> dict[str, str]:
        """Returns the values that the key may have, each with its documentation."""
        kind = self._kind(key_path)
        match key_path:
            case ("cases", int(), "event"):
                types = {name: d.events[name].event_type for name, d in ALL_EVENTS.items()}
                return {
                    n: each.__doc__ or "" for n, each in types.items() if each is not Unsupported
                }
            case ("cases", int(), "tool"):
                return case_fields.tool_descriptions()
            case ("cases", int(), "hook"):
                return self._hook_names(kind)
            case ("cases", int(), "source") if kind:
                return dict.fromkeys(case_fields.sources(kind), "")
            case ("cases", int(), "expect", "verdict"):
                return _VERDICTS
            case ("cases", int(), "messages", int(), "role"):
                return dict.fromkeys(choices_of(CaseMessage.model_fields["role"].annotation), "")
        return {}

    def _hook_names(self, kind: EventKind | None) -> dict[str, str]:
        """Returns the hooks of this event: by name, or by id where a name would mean several."""
        hooks = self.document.hooks
        return {
            unique_name(hooks, hook): fenced(
                f"{hook.display_name} ({hook.event}, {hook.scope})\n{hook.action}", "text"
            )
            for hook in hooks
            if not kind or hook.kind.event_type is kind.event_type
        }

    def _kind(self, key_path: KeyPath) -> EventKind | None:
        dialect = ALL_EVENTS.get(event := self._field(key_path, "event"))
        return dialect.events[event] if dialect else None

    def _field(self, key_path: KeyPath, key: str) -> str:
        """Returns a text of the case that the key path is in, or "" if it has none."""
        outline, wanted = self.document.outline, (*key_path[:2], key)
        node = outline.nearest(wanted)
        return outline.string(node.value) if node.key_path == wanted else ""


def _described(model: type[Section], only: list[str] | None = None) -> dict[str, str]:
    fields = model.fields_by_key().items()
    return {key: field.description or "" for key, field in fields if not only or key in only}
