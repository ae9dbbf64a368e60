"""Completion, hover and go to definition in a hook file."""

import json
import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from agent_ls.dialects.registry import events_of
from agent_ls.hooks import events
from agent_ls.hooks.hook import Dialect, Hook
from agent_ls.settings.findings import KeyPath
from agent_ls.settings.hooks.scripts import scripts_of
from agent_ls.settings.schema.base import Section
from agent_ls.settings.schema.file import SettingsFile
from agent_ls.settings.schema.hooks import HookEntry, HookGroup
from agent_ls.settings.schema.mcp import McpEntry
from agent_ls.settings.schema.providers import Provider
from agent_ls.settings.watch import Watch
from agent_ls.tools.builtin.registry import BUILTIN_TOOLS
from agent_ls.util.markdown import fenced
from agent_ls.workbench.checking.checks import HookFile
from agent_ls.workbench.checking.completion import Suggestion, choices_of, complete_at
from agent_ls.workbench.checking.outline import Node, Span
from agent_ls.workbench.samples import event_of, sample_context, sample_for

_WORD_CHARS = f"{string.ascii_letters}{string.digits}_"


@dataclass(frozen=True)
class HookFileHelp:
    """Answers one request for completion, hover or definition in a hook file."""

    file: HookFile

    def complete(self, offset: int) -> list[Suggestion]:
        """Returns the keys or values that can be typed at the offset. In TOML, only values."""

        def keys_of(parent: KeyPath) -> dict[str, str]:
            return {key: self._describe((*parent, key)) for key in self._keys(parent)}

        return complete_at(self.file.outline, offset, keys_of, self._values)

    def hover(self, offset: int) -> tuple[str, Span] | None:
        """Returns Markdown about what is at the offset, and the span that it is about."""
        node, is_key = self.file.outline.at(offset)
        dialect = self._dialect_at(node.key_path)
        if not is_key and node.key_path[-1:] == ("matcher",) and dialect:
            start, end = self._word_at(offset)
            if (name := self.file.outline.text[start:end]) in dialect.tools:
                return self._describe_tool(name, dialect, str(node.key_path[1])), (start, end)
        if node.is_container and not is_key:
            return None
        span = node.key if is_key else node.value
        text = self._describe(node.key_path) if span else ""
        return (text, span) if text and span else None

    def scripts_at(self, offset: int) -> list[Path]:
        """Returns the existing scripts that the hook at the offset runs."""
        key_path = self.file.outline.at(offset)[0].key_path
        hooks = [
            hook for hook in self.file.hooks if key_path[: len(hook.key_path)] == hook.key_path
        ]
        return sorted(
            p for p in scripts_of(hooks, self.file.paths.root, Watch()).named if p.is_file()
        )

    @property
    def _events(self) -> Mapping[str, Dialect]:
        """The event names that this file may use, each with its dialect."""
        importer = self.file.layers[0].importer
        return events_of(importer.dialect if importer else None)

    def _dialect_at(self, key_path: KeyPath) -> Dialect | None:
        is_in_an_event = key_path[:1] == ("hooks",) and key_path[1:]
        return self._events.get(str(key_path[1])) if is_in_an_event else None

    def _model_at(self, parent: KeyPath) -> type[Section] | None:
        """Returns the settings model of the object at this key path, if we know one."""
        layer = self.file.layers[0]
        match parent:
            case ("hooks", _, int(), "hooks", int()):
                return HookEntry
            case ("hooks", _, int()):
                return HookGroup
            case ("mcpServers" | "servers", _) if not layer.importer:
                return McpEntry
            case ("providers", _):
                return Provider
        return None if layer.importer or layer.is_mcp_file else SettingsFile.section_at(parent)

    def _field_at(self, key_path: KeyPath) -> FieldInfo | None:
        model = self._model_at(key_path[:-1]) if key_path else None
        return model.fields_by_key().get(str(key_path[-1])) if model else None

    def _keys(self, parent: KeyPath) -> list[str]:
        """Returns the keys that the object at this key path may have."""
        if parent == ("hooks",):
            return [
                name
                for name, d in self._events.items()
                if d.events[name].event_type is not events.Unsupported
            ]
        model, importer = self._model_at(parent), self.file.layers[0].importer
        allowed_keys = importer.entry_keys if importer and model is HookEntry else None
        keys = model.key_names() if model else []
        return [key for key in keys if allowed_keys is None or key in allowed_keys]

    def _values(self, node: Node, offset: int) -> Iterator[Suggestion]:
        """Yields the node's possible values: tool names for a matcher, or a field's choices."""
        dialect = self._dialect_at(node.key_path)
        event = str(node.key_path[1]) if dialect else ""
        is_matcher = node.key_path[-1:] == ("matcher",)
        if is_matcher and dialect and dialect.events[event].matcher_target == "tool":
            quote = "" if node.value else '"'
            for name in (name for name, ours in dialect.tools.items() if ours):
                documentation = self._describe_tool(name, dialect, event)
                yield Suggestion(
                    name, "value", documentation, self._word_at(offset), f"{quote}{name}{quote}"
                )
        elif field := self._field_at(node.key_path):
            span = node.value or (offset, offset)
            for written in map(json.dumps, choices_of(field.annotation)):
                yield Suggestion(written, "value", field.description or "", span, written)

    def _word_at(self, offset: int) -> Span:
        text = self.file.outline.text
        start = len(text[:offset].rstrip(_WORD_CHARS))
        return start, len(text) - len(text[offset:].lstrip(_WORD_CHARS))

    def _describe(self, key_path: KeyPath) -> str:
        """Returns Markdown about the event or key at this key path, or "" if there is none."""
        if len(key_path) == 2 and (dialect := self._dialect_at(key_path)):
            return self._describe_event(str(key_path[1]), dialect)
        importer, field = self.file.layers[0].importer, self._field_at(key_path)
        is_timeout = field and (key_path[0], key_path[-1]) == ("hooks", "timeout")
        if is_timeout and importer and importer.timeout_key_in_ms:
            return "In milliseconds, in this file. It ends the hook's whole process tree."
        return (field.description or "") if field else ""

    def _describe_event(self, event: str, dialect: Dialect) -> str:
        kind = dialect.events[event]
        if kind.event_type is events.Unsupported:
            return f"**{event}** is {dialect.name}'s. agent-ls never fires it."
        guard = " It is a guard: if it fails, you are asked." if kind.is_guard else ""
        outputs = "\n".join(f"- {line}" for line in dialect.outputs(event))
        payload = fenced(json.dumps(self._sample_payload(event, dialect, ""), indent=2), "json")
        lead = f"**{event}** ({dialect.name}). {kind.event_type.__doc__}{guard}"
        return f"{lead}\n\n{outputs}\n\nOn stdin:\n\n{payload}"

    def _describe_tool(self, name: str, dialect: Dialect, event: str) -> str:
        if not (ours := dialect.tools[name]):
            return f"**{name}** is {dialect.name}'s own. agent-ls has no such tool."
        description = next(
            (f" {tool.description}" for tool in BUILTIN_TOOLS if tool.name == ours), ""
        )
        payload = self._sample_payload(event, dialect, name)
        shown = {key: value for key, value in payload.items() if key in ("tool_name", "tool_input")}
        sampled = dialect.tools.get(shown.get("tool_name", ""))
        sample_fits_tool = sampled == ours or name in ("Write", "Edit")
        example = f"\n\n{fenced(json.dumps(shown, indent=2), 'json')}" if sample_fits_tool else ""
        return f"**{name}**.{description}{example}"

    def _sample_payload(self, event: str, dialect: Dialect, matcher: str) -> dict[str, Any]:
        """Returns a sample of what a hook with this matcher gets on stdin."""
        context = sample_context(Path("…"), self.file.paths.root, "model", event)
        hook = Hook("", "", event, dialect, self.file.path, "user", matcher=matcher)
        sample = event_of(sample_for(hook, context), dialect, context)
        return dialect.input(hook, sample, context).payload
