"""All that is wrong with a file: what the loader found, and what only a closer look shows."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.hooks.events import BeforeModel, Unsupported
from agent_ls.hooks.hook import Hook
from agent_ls.rules.rule import RULE_TOOLS
from agent_ls.settings.findings import Finding, Fix
from agent_ls.settings.layer import Layer
from agent_ls.settings.load import hooks_on, unknown_providers
from agent_ls.settings.paths import Paths
from agent_ls.settings.sources import Sources
from agent_ls.settings.watch import Watch
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import show
from agent_ls.util.system import is_same_file
from agent_ls.workbench.outline import Outline, Span
from agent_ls.workbench.runnable import check_runnable

_SHORTEST_LIKELY_SECONDS = 0.3


@dataclass(frozen=True)
class Located:
    finding: Finding
    span: Span
    # The text that its fix puts in place of a span.
    edit: tuple[Span, str] | None


@dataclass(frozen=True)
class HookFile:
    """A file that we load, as it is in the editor or on disk."""

    path: Path
    outline: Outline
    # Two agents can share one file.
    layers: Sequence[Layer]
    every_layer: Sequence[Layer]
    paths: Paths

    @property
    def hooks(self) -> list[Hook]:
        return [hook for layer in self.layers for hook in layer.hooks]

    def check(self) -> list[Located]:
        findings = [finding for layer in self.layers for finding in self._findings(layer)]
        located = (self._locate(finding) for finding in dict.fromkeys(findings))
        return sorted(located, key=lambda found: found.span)

    def start_of(self, hook: Hook) -> int:
        node = self.outline.nearest(hook.place)
        return (node.value or node.key or (0, 0))[0]

    def _findings(self, layer: Layer) -> Iterator[Finding]:
        yield from layer.findings
        yield from unknown_providers(layer, self.every_layer)
        for hook in hooks_on([layer], self.every_layer):
            if hook.kind.event_type is Unsupported:
                yield Finding("hint", f"agent-ls never fires {hook.event}.", hook.place[:2], True)
            elif not hook.problem:
                yield from check_runnable(hook, self.paths.root, self.paths.environ)
                yield from _options(
                    hook, layer.importer.timeout_key_in_ms if layer.importer else None
                )

    def _locate(self, finding: Finding) -> Located:
        text, node, fix = self.outline.text, self.outline.nearest(finding.place), finding.fix
        if finding.line_and_column:
            line, column = finding.line_and_column
            start = min(
                len(text), sum(len(row) + 1 for row in text.split("\n")[: line - 1]) + column - 1
            )
            return Located(finding, (start, min(len(text), start + 1)), None)
        start, end = (
            (node.key if finding.is_on_key or not node.value else node.value)
            or node.value
            or (0, 0)
        )
        end = min(end, len(text))
        if node.is_container and node.key and not finding.is_on_key and "\n" in text[start:end]:
            start, end = node.key
        if node.place != finding.place or not (fix or finding.within):
            return Located(finding, (start, end), None)
        if fix and fix.key:
            return Located(finding, (start, end), self._insertion(start, fix))
        return self._within(finding, start, end)

    def _within(self, finding: Finding, start: int, end: int) -> Located:
        text, fix = self.outline.text, finding.fix
        is_quoted = text[start : start + 1] in ('"', "'")

        def escaped(value: object) -> str:
            if not isinstance(value, str):
                return json.dumps(value)
            return json.dumps(value, ensure_ascii=False)[1:-1] if text[start] == '"' else value

        span = (start + is_quoted, end - is_quoted)
        if finding.within:
            # Not a use that already has its quotes, or a part of a longer name.
            quote = '"' if finding.within.startswith("$") and fix else ""
            pattern = rf"(?<![\w{quote}]){re.escape(escaped(finding.within))}(?!\w)"
            if not (part := re.compile(pattern).search(text, *span)):
                return Located(finding, (start, end), None)
            span = part.span()
        edit = (span, escaped(fix.value)) if fix and not fix.script else None
        return Located(finding, span if finding.within else (start, end), edit)

    def _insertion(self, start: int, fix: Fix) -> tuple[Span, str] | None:
        gap = re.compile(r"\{(\s*)").match(self.outline.text, start)
        written = f"{json.dumps(fix.key)}: {json.dumps(fix.value)},"
        return gap and ((gap.end(), gap.end()), written + (gap[1] or " "))


def hook_files(paths: Paths, watch: Watch) -> list[HookFile]:
    """Those that exist, and the project's own if it is a plugin."""
    sources = Sources(paths, watch)
    sources.read()
    loaded = {layer.file.path for layer in sources.layers}
    own = sources.plugin_in(paths.root, "project") if _is_plugin(paths.root) else []
    layers = [*sources.layers, *(layer for layer in own if layer.file.path not in loaded)]
    files = (
        _file(path, layers, paths, watch)
        for path in dict.fromkeys(layer.file.path for layer in layers)
    )
    return [file for file in files if file]


def problems_in(files: Sequence[HookFile]) -> Iterator[Json]:
    """Lines and columns count from 1."""
    for file in files:
        for located in file.check():
            before = file.outline.text[: located.span[0]]
            yield {
                "file": show(file.paths.root, file.path),
                "line": before.count("\n") + 1,
                "column": len(before) - before.rfind("\n"),
                "severity": located.finding.severity,
                "message": located.finding.message,
            }


def may_be_hook_file(path: Path) -> bool:
    """By its name alone, so that typing in any other file costs nothing."""
    name = f"{path.parent.name}/{path.name}"
    return bool(
        re.search(
            r"(settings|hooks|mcp|plugin|defaults).*\.json$|(config|requirements)\.toml$", name
        )
    )


def open_hook_file(path: Path, text: str, paths: Paths) -> HookFile | None:
    """None if no agent would load it. It may be another project's, or a plugin's."""
    for root in dict.fromkeys([paths.root, path.parent.parent]):
        here, watch = replace(paths, root=root), Watch(unsaved={path: text})
        sources = Sources(here, watch)
        sources.read()
        if file := _file(path, sources.layers, here, watch):
            return file
    folder, watch = path.parent.parent, Watch(unsaved={path: text})

    return (
        _file(path, Sources(paths, watch).plugin_in(folder, "project"), paths, watch)
        if _is_plugin(folder)
        else None
    )


def _is_plugin(folder: Path) -> bool:
    return any((folder / name).exists() for name in (".claude-plugin", "gemini-extension.json"))


def _file(path: Path, layers: Sequence[Layer], paths: Paths, watch: Watch) -> HookFile | None:
    own = [layer for layer in layers if is_same_file(layer.file.path, path)]
    try:
        text = watch.read_text(path) if own else None
    except OSError:
        text = ""
    if text is None:
        return None
    return HookFile(path, Outline.of(text, is_toml=path.suffix == ".toml"), own, layers, paths)


def _options(hook: Hook, key_in_ms: str | None) -> Iterator[Finding]:
    seconds, place = hook.timeout, (*hook.place, key_in_ms or "timeout")
    if seconds and key_in_ms and seconds <= _SHORTEST_LIKELY_SECONDS:
        written = round(seconds * 1000)
        message = f"Here a timeout is in milliseconds, so this hook gets {seconds:g} s."
        yield Finding(
            "warning", message, place, fix=Fix(f"Change to {written * 1000}", written * 1000)
        )
    elif seconds and not key_in_ms and (seconds % 500 == 0 or seconds > 7200) and seconds >= 1000:
        meant = round(seconds / 1000) if seconds % 1000 == 0 else seconds / 1000
        message = (
            f"Here a timeout is in seconds, so this hook may take {seconds / 60:,.0f} minutes."
        )
        yield Finding("warning", message, place, fix=Fix(f"Change to {meant}", meant))
    if (rule := hook.condition) and hook.kind.subject == "tool":
        fitting = {
            RULE_TOOLS.get(name)
            for name in hook.dialect.tools
            if hook.dialect.fits_tool(hook.matcher, name)
        }
        if rule.subject == "command" and "command" not in fitting and "Bash" in hook.dialect.tools:
            yield Finding(
                "warning", "Its matcher fits no command, so it never runs.", (*hook.place, "if")
            )
    if hook.kind.event_type is BeforeModel and not hook.sees_tool_text:
        message = f"{hook.name} does not see tool results or instruction files."
        yield Finding(
            "hint", message, hook.place, fix=Fix('Add "toolText": true', True, "toolText")
        )
