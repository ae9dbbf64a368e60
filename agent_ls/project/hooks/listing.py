"""Lists a project's hooks with their state, and turns them on and off."""

import asyncio
from collections.abc import Iterator

from agent_ls.dialects.registry import IMPORTERS
from agent_ls.hooks.events import Unsupported
from agent_ls.project.hooks.lookup import hook_named
from agent_ls.project.project import Project
from agent_ls.protocol.hooks import HookSummary, ListHooksResult
from agent_ls.settings.layer import Layer
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.save import save_disabled_hooks
from agent_ls.settings.switches import is_off
from agent_ls.settings.watch import Watch
from agent_ls.store.replay import SessionError
from agent_ls.trust.project_trust import TRUST_NAMES
from agent_ls.workbench.checks import hook_files
from agent_ls.workbench.records import RunCounts


class HookListing:
    """Serves the Hooks view and `hooks list`. Its methods raise SessionError."""

    def __init__(self, project: Project) -> None:
        self._project, self._paths = project, project.paths

    async def list_hooks(self, session_id: str | None = None) -> ListHooksResult:
        """Returns every hook in the settings, on or off, with its state and its last run."""
        counts = await self._project.hook_records.counts()
        loaded, is_trusted = await self._project.load_with_trust(session_id)
        return ListHooksResult(
            hooks=await asyncio.to_thread(list, self._summaries(loaded, is_trusted, counts))
        )

    async def switch(self, hook_id: str, *, is_on: bool) -> None:
        """Turns a hook on or off in the user's settings."""
        loaded = await self._project.settings.load()
        hook = hook_named(loaded, hook_id)
        if hook.scope == "system":
            raise SessionError(f"{hook.display_name} is an administrator's hook, and stays on.")
        user_layer = next(
            layer for layer in loaded.layers if layer.file.path == self._paths.user_settings
        )
        others = [
            name for name in user_layer.values.disabled_hooks if name not in (hook.id, hook.name)
        ]
        await asyncio.to_thread(
            save_disabled_hooks, self._paths, others if is_on else [*others, hook.id]
        )
        if is_on and any(
            h.hook_id == hook.id and h.state == "off" for h in (await self.list_hooks()).hooks
        ):
            raise SessionError(
                f"Another setting turns {hook.display_name} off. Look in {hook.source}."
            )

    def _summaries(
        self, loaded: LoadedSettings, is_trusted: bool | None, counts: dict[str, RunCounts]
    ) -> Iterator[HookSummary]:
        by_path = {file.path: file for file in hook_files(self._paths, Watch())}
        errors = {
            p: [c.finding for c in f.check() if c.finding.severity == "error"]
            for p, f in by_path.items()
        }
        for layer in loaded.layers:
            for hook in layer.hooks:
                file = by_path.get(hook.source)
                own_errors = (
                    e.message
                    for e in errors.get(hook.source, ())
                    if e.key_path[: len(hook.key_path)] == hook.key_path
                )
                problem = hook.problem or next(own_errors, None)
                state = (
                    "invalid"
                    if problem
                    else "neverFired"
                    if hook.kind.event_type is Unsupported
                    else "on"
                )
                yield HookSummary(
                    hook_id=hook.id,
                    name=hook.name,
                    display_name=hook.display_name,
                    event=hook.event,
                    matcher=hook.matcher,
                    action=str(hook.action),
                    source=str(hook.source),
                    line=file.outline.text.count("\n", 0, file.start_of(hook)) + 1 if file else 1,
                    scope=hook.scope,
                    dialect=next(i.id for i in IMPORTERS if i.dialect is hook.dialect),
                    trust=TRUST_NAMES[_trust_in(layer, loaded, is_trusted)],
                    state="off" if is_off(hook, layer, loaded.layers) else state,
                    problem=problem,
                    **counts.get(hook.id, RunCounts()).model_dump(),
                )


def _trust_in(layer: Layer, loaded: LoadedSettings, is_trusted: bool | None) -> bool | None:
    """Returns the trust in one file, which a decision from version 0.1.0 may not cover."""
    if loaded.covers(layer.file.scope, is_trusted=bool(is_trusted), is_later=layer.is_later):
        return True
    return None if is_trusted else is_trusted
