"""Finds the problems in a hook file, and where in its text each one is.

These are the loader's findings, and those of further checks, such as whether a command can start.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from agent_ls.hooks.events import BeforeModel, Unsupported
from agent_ls.hooks.hook import Hook
from agent_ls.rules.rule import RULE_TOOLS
from agent_ls.settings.findings import Finding, Fix
from agent_ls.settings.hooks.switches import hooks_on
from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import Paths
from agent_ls.settings.sections.providers import unknown_providers
from agent_ls.settings.sources import Sources
from agent_ls.settings.watch import Watch
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import show
from agent_ls.util.system import is_same_file
from agent_ls.workbench.checking.locating import LocatedFinding, locate_all
from agent_ls.workbench.checking.outline import Outline
from agent_ls.workbench.checking.runnable import check_runnable

_SHORTEST_LIKELY_SECONDS = 0.3


class CheckedFile(Protocol):
    """A hook file or a file of test cases."""

    @property
    def path(self) -> Path: ...

    @property
    def paths(self) -> Paths: ...

    @property
    def outline(self) -> Outline: ...

    def check(self) -> list[LocatedFinding]: ...


@dataclass(frozen=True)
class HookFile:
    """A snapshot of one settings file that we load, as it is in the editor or on disk."""

    path: Path
    outline: Outline
    # This file's layers. There can be several, since two agents can share one file.
    layers: Sequence[Layer]
    every_layer: Sequence[Layer]
    paths: Paths

    @property
    def hooks(self) -> list[Hook]:
        return [hook for layer in self.layers for hook in layer.hooks]

    def check(self) -> list[LocatedFinding]:
        """Returns the file's problems, in the order of its text.

        It reads the disk, and may block.
        """
        findings = [finding for layer in self.layers for finding in self._findings(layer)]
        return locate_all(self.outline, findings)

    def start_of(self, hook: Hook) -> int:
        """Returns the offset at which the hook's entry starts."""
        node = self.outline.nearest(hook.key_path)
        return (node.value or node.key or (0, 0))[0]

    def _findings(self, layer: Layer) -> Iterator[Finding]:
        yield from layer.findings
        yield from unknown_providers(layer, self.every_layer)
        for hook in hooks_on([layer], self.every_layer):
            if hook.kind.event_type is Unsupported:
                yield Finding(
                    "hint", f"agent-ls never fires {hook.event}.", hook.key_path[:2], is_on_key=True
                )
            elif not hook.problem:
                yield from check_runnable(
                    hook, self.paths.root, self.paths.environ, is_imported=bool(layer.importer)
                )
                yield from _check_options(
                    hook, layer.importer.timeout_key_in_ms if layer.importer else None
                )


def hook_files(paths: Paths, watch: Watch) -> list[HookFile]:
    """Returns the settings files that exist, including the project's own if it is a plugin."""
    sources = Sources(paths, watch)
    sources.read()
    loaded = {layer.file.path for layer in sources.layers}
    own = sources.plugin_in(paths.root, "project") if _is_plugin(paths.root) else []
    layers = [*sources.layers, *(layer for layer in own if layer.file.path not in loaded)]
    files = (
        _read_hook_file(path, layers, paths, watch)
        for path in dict.fromkeys(layer.file.path for layer in layers)
    )
    return [file for file in files if file]


def problems_in(files: Sequence[CheckedFile]) -> Iterator[Json]:
    """Yields the files' problems as JSON. Lines and columns count from 1."""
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
    """Returns whether the name is like a hook file's, so that typing elsewhere costs nothing."""
    name = f"{path.parent.name}/{path.name}"
    return bool(
        re.search(
            r"(settings|hooks|mcp|plugin|defaults).*\.json$|(config|requirements)\.toml$", name
        )
    )


def open_hook_file(path: Path, text: str, paths: Paths) -> HookFile | None:
    """Returns the hook file for an editor's text, or None if no agent would load that path.

    The file may belong to another project, or to a plugin.
    """
    for root in dict.fromkeys([paths.root, path.parent.parent]):
        root_paths, watch = replace(paths, root=root), Watch(unsaved={path: text})
        sources = Sources(root_paths, watch)
        sources.read()
        if file := _read_hook_file(path, sources.layers, root_paths, watch):
            return file
    folder, watch = path.parent.parent, Watch(unsaved={path: text})
    if not _is_plugin(folder):
        return None
    return _read_hook_file(path, Sources(paths, watch).plugin_in(folder, "project"), paths, watch)


def _is_plugin(folder: Path) -> bool:
    return any((folder / name).exists() for name in (".claude-plugin", "gemini-extension.json"))


def _read_hook_file(
    path: Path, layers: Sequence[Layer], paths: Paths, watch: Watch
) -> HookFile | None:
    """Returns the hook file at this path, or None if it is missing or no layer comes from it."""
    own = [layer for layer in layers if is_same_file(layer.file.path, path)]
    try:
        text = watch.read_text(path) if own else None
    except OSError:
        text = ""
    if text is None:
        return None
    return HookFile(path, Outline.of(text, is_toml=path.suffix == ".toml"), own, layers, paths)


def _check_options(hook: Hook, key_in_ms: str | None) -> Iterator[Finding]:
    """Yields the likely mistakes in a hook's options: its timeout, its `if` and its `toolText`."""
    seconds, key_path = hook.timeout, (*hook.key_path, key_in_ms or "timeout")
    if seconds and key_in_ms and seconds <= _SHORTEST_LIKELY_SECONDS:
        written = round(seconds * 1000)
        message = f"Here a timeout is in milliseconds, so this hook gets {seconds:g} s."
        yield Finding(
            "warning", message, key_path, fix=Fix(f"Change to {written * 1000}", written * 1000)
        )
    elif seconds and not key_in_ms and (seconds % 500 == 0 or seconds > 7200) and seconds >= 1000:
        intended = round(seconds / 1000) if seconds % 1000 == 0 else seconds / 1000
        message = (
            f"Here a timeout is in seconds, so this hook may take {seconds / 60:,.0f} minutes."
        )
        yield Finding("warning", message, key_path, fix=Fix(f"Change to {intended}", intended))
    if (rule := hook.condition) and hook.kind.matcher_target == "tool":
        subjects = {
            RULE_TOOLS.get(name)
            for name in hook.dialect.tools
            if hook.dialect.fits_tool(hook.matcher, name)
        }
        if rule.subject == "command" and "command" not in subjects and "Bash" in hook.dialect.tools:
            yield Finding(
                "warning", "Its matcher fits no command, so it never runs.", (*hook.key_path, "if")
            )
    if hook.kind.event_type is BeforeModel and not hook.sees_tool_text:
        message = f"{hook.display_name} does not see tool results or instruction files."
        yield Finding(
            "hint", message, hook.key_path, fix=Fix('Add "toolText": true', True, "toolText")
        )
