"""Sorts the checker's findings by hook, and keeps those about hooks that could not be loaded."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from agent_ls.dialects.registry import ALL_EVENTS
from agent_ls.hooks.actions import Command
from agent_ls.hooks.hook import Hook
from agent_ls.protocol.hooks import HookFinding, UnloadedHooks
from agent_ls.settings.findings import Finding
from agent_ls.settings.hooks.display_name import display_name
from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import Paths
from agent_ls.settings.watch import Watch
from agent_ls.util.paths import show
from agent_ls.util.text import closest, one_line
from agent_ls.workbench.checking.checks import HookFile, LocatedFinding
from agent_ls.workbench.checking.outline import Outline


class FileProblems:
    """One check of one file with hooks. Making it reads the disk."""

    def __init__(self, path: Path, every_layer: Sequence[Layer], paths: Paths) -> None:
        layers = [layer for layer in every_layer if layer.file.path == path]
        text = ""
        if not any(layer.is_front_matter for layer in layers):
            with contextlib.suppress(OSError):
                text = Watch().read_text(path) or ""
        outline = Outline.of(text, is_toml=path.suffix == ".toml")
        self._file = HookFile(path, outline, layers, every_layer, paths)
        self._found = [each for each in self._file.check() if each.finding.severity != "hint"]

    def line_of(self, hook: Hook) -> int:
        return self._file.outline.line_at(self._file.start_of(hook))

    def findings_of(self, hook: Hook) -> list[HookFinding]:
        return [self._shown(each) for each in self._found if _is_about(each.finding, hook)]

    def error_of(self, hook: Hook) -> str | None:
        """Returns why the hook cannot start."""
        own = (each.finding for each in self._found if _is_in(each.finding, hook))
        return hook.problem or next((f.message for f in own if f.severity == "error"), None)

    def matches_nothing(self, hook: Hook) -> bool:
        """Returns whether the checker finds that all of its matcher, or its `if`, fits nothing."""
        own = [each.finding for each in self._found if _is_about(each.finding, hook)]
        unfit = {each.within for each in own if each.key_path[-1] == "matcher"}
        words = set(re.findall(r"[\w-]+", hook.matcher))
        is_unfit = bool(unfit & {"", hook.matcher} or (unfit and words <= unfit))
        return is_unfit or any(each.key_path[-1] == "if" for each in own)

    def unloaded(self) -> Iterator[UnloadedHooks]:
        """Yields the problems that belong to no listed hook, since they keep hooks from loading."""
        file = self._file
        for each in self._found:
            finding = each.finding
            if _may_hide_hooks(finding) and not any(_is_about(finding, h) for h in file.hooks):
                yield UnloadedHooks(
                    title=self._names_under(finding) or show(file.paths.root, file.path),
                    source=str(file.path),
                    finding=self._shown(each),
                    may_be_guards=_may_hide_guards(finding),
                )

    def _names_under(self, finding: Finding) -> str:
        """Returns the names of the hooks under the unknown event that a finding is about."""
        match finding.key_path:
            case ("hooks", str(event)):
                written = (layer.values.hooks.get(event) for layer in self._file.layers)
                return one_line(", ".join(n for groups in written for n in _names_in(groups)), 80)
        return ""

    def _shown(self, located: LocatedFinding) -> HookFinding:
        return HookFinding(
            severity="error" if located.finding.severity == "error" else "warning",
            message=located.finding.message,
            line=self._file.outline.line_at(located.span[0]),
        )


def _is_in(finding: Finding, hook: Hook) -> bool:
    return finding.key_path[: len(hook.key_path)] == hook.key_path


def _is_about(finding: Finding, hook: Hook) -> bool:
    """Returns whether the finding is in the hook's entry, on its matcher or on its bad event."""
    is_on_matcher = finding.key_path == (*hook.key_path[:3], "matcher")
    is_on_event = bool(hook.problem) and finding.key_path == hook.key_path[:2]
    return _is_in(finding, hook) or is_on_matcher or is_on_event


def _may_hide_hooks(finding: Finding) -> bool:
    if not finding.key_path:
        return finding.severity == "error"
    if finding.key_path[0] in ("hooks", "plugins"):
        return finding.severity == "error"
    # Such as a misspelled "hooks", or an event outside it.
    return finding.is_on_key and '"hooks"' in finding.message


def _may_hide_guards(finding: Finding) -> bool:
    """Returns whether guards may be among what is not loaded.

    An unknown event that is like none of ours is likely to be a newer one of its own agent.
    """
    match finding.key_path:
        case ("hooks", str(event)) if event not in ALL_EVENTS:
            meant = closest(event, ALL_EVENTS)
            return bool(meant and ALL_EVENTS[meant].events[meant].is_guard)
    return True


def _names_in(groups: Any) -> Iterator[str]:
    for group in groups if isinstance(groups, list) else ():
        entries = group.get("hooks") if isinstance(group, dict) else None
        for entry in entries if isinstance(entries, list) else ():
            match entry:
                case {"name": str(name)} if name:
                    yield name
                case {"command": str(command)} if name := display_name(Command(command)):
                    yield name
