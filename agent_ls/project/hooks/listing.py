"""Lists a project's hooks with their state, and turns them on and off."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from agent_ls.dialects.registry import IMPORTERS
from agent_ls.hooks.events import Unsupported
from agent_ls.hooks.hook import Hook
from agent_ls.project.hooks.history import can_try_on_history
from agent_ls.project.hooks.lookup import hook_named, hook_with_id
from agent_ls.project.hooks.problems import FileProblems
from agent_ls.project.project import Project
from agent_ls.protocol.hooks import (
    HookFinding,
    HookSummary,
    ListHooksResult,
    OffBy,
    UnloadedHooks,
    VanishedGuard,
)
from agent_ls.settings.hooks.last_guards import compare_guards, read_last_guards, update_last_guards
from agent_ls.settings.hooks.switches import hooks_to_trust, is_off
from agent_ls.settings.layer import Layer
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.store.replay import SessionError
from agent_ls.trust.project_trust import TRUST_NAMES
from agent_ls.util.paths import show
from agent_ls.workbench.runs.store import RunCounts


class HookListing:
    """Serves the Hooks view and `hooks list`. Its methods raise SessionError."""

    def __init__(self, project: Project) -> None:
        self._project, self._paths = project, project.paths

    async def list_hooks(self, session_id: str | None = None) -> ListHooksResult:
        """Returns every hook in the settings, on or off, and what is broken or gone."""
        loaded, is_trusted = await self._project.load_with_trust(session_id)
        counts = await self._project.hook_records.counts(loaded.every_hook)
        return await asyncio.to_thread(self._listed, loaded, is_trusted, counts)

    async def switch(self, hook_id: str, *, is_on: bool) -> None:
        """Turns a hook on or off in this project."""
        loaded = await self._project.settings.load()
        # Two skills with one entry give it one id, and then it has one switch.
        hook = hook_with_id(loaded, hook_id) or hook_named(loaded, hook_id)
        if hook.scope == "system":
            raise SessionError(f"{hook.display_name} is an administrator's hook, and stays on.")
        await self._project.settings.switch_hook(hook.id, is_on=is_on)
        if is_on and all(h.id != hook.id for h in hooks_to_trust(loaded.layers, loaded.layers)):
            raise SessionError(
                f"Another setting turns {hook.display_name} off. Look in {hook.source}."
            )

    async def dismiss_vanished(self) -> None:
        """Forgets the guards that have vanished since the last turn."""
        loaded = await self._project.settings.load()
        await asyncio.to_thread(update_last_guards, self._paths, loaded)

    def _listed(
        self, loaded: LoadedSettings, is_trusted: bool | None, counts: dict[str, RunCounts]
    ) -> ListHooksResult:
        layers = [layer for layer in loaded.layers if _may_have_hooks(layer)]
        checked = {
            path: FileProblems(path, loaded.layers, self._paths)
            for path in dict.fromkeys(layer.file.path for layer in layers)
        }
        vanished, _ = compare_guards(read_last_guards(self._paths), loaded)
        unloaded = [each for file in checked.values() for each in file.unloaded()]
        # A file that cannot be read has not lost its guards.
        broken = {str(layer.file.path) for layer in layers if layer.errors and not layer.hooks}
        return ListHooksResult(
            hooks=[
                _summary(hook, layer, loaded, is_trusted, checked[layer.file.path], counts)
                for layer in layers
                for hook in layer.hooks
            ],
            unloaded=[*unloaded, *self._broken_indexes(loaded)],
            vanished=[
                VanishedGuard(display_name=g.display_name, event=g.traits.event, source=g.source)
                for g in vanished
                if g.source not in broken
            ],
        )

    def _broken_indexes(self, loaded: LoadedSettings) -> Iterator[UnloadedHooks]:
        """Yields the files that say where plugins are, if they cannot be read."""
        for source, _, message in (error.partition(": ") for error in loaded.errors):
            yield UnloadedHooks(
                title=show(self._paths.root, Path(source)),
                source=source,
                finding=HookFinding(severity="error", message=message, line=1),
                may_be_guards=True,
            )


def _may_have_hooks(layer: Layer) -> bool:
    has_findings = bool(layer.findings) and not layer.is_mcp_file
    return bool(layer.hooks or layer.values.hooks) or (has_findings and not layer.is_front_matter)


def _summary(
    hook: Hook,
    layer: Layer,
    loaded: LoadedSettings,
    is_trusted: bool | None,
    checked: FileProblems,
    counts: dict[str, RunCounts],
) -> HookSummary:
    problem, off_by = checked.error_of(hook), _off_by(hook, layer, loaded)
    state = "invalid" if problem else "neverFired" if hook.kind.event_type is Unsupported else "on"
    return HookSummary(
        hook_id=hook.id,
        name=hook.name,
        display_name=hook.display_name,
        event=hook.event,
        matcher=hook.matcher,
        action=str(hook.action),
        source=str(hook.source),
        line=checked.line_of(hook),
        scope=hook.scope,
        dialect=next(i.id for i in IMPORTERS if i.dialect is hook.dialect),
        trust=TRUST_NAMES[_trust_in(layer, loaded, is_trusted)],
        state="off" if off_by else state,
        off_by=off_by,
        problem=problem,
        matches_nothing=not problem and checked.matches_nothing(hook),
        findings=checked.findings_of(hook),
        is_guard=hook.can_withhold,
        can_try_on_past_calls=can_try_on_history(hook),
        **counts.get(hook.id, RunCounts()).model_dump(),
    )


def _off_by(hook: Hook, layer: Layer, loaded: LoadedSettings) -> OffBy | None:
    if not is_off(hook, layer, loaded.layers):
        return None
    if hook.id in loaded.switches.unticked:
        return "switch"
    return "disabledHooks" if hook.id in loaded.switches.off_everywhere else "otherSetting"


def _trust_in(layer: Layer, loaded: LoadedSettings, is_trusted: bool | None) -> bool | None:
    """Returns the trust in one file, which a decision from version 0.1.0 may not cover."""
    if loaded.covers(layer.file.scope, is_trusted=bool(is_trusted), is_later=layer.is_later):
        return True
    return None if is_trusted else is_trusted
