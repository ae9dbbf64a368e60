"""Gets a hook ready to be tried: saves its files, and asks for trust."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from agent_ls.frontends.lsp.buffers.buffers import LspBuffers
from agent_ls.frontends.lsp.hooks.batches import Batches
from agent_ls.frontends.lsp.hooks.changes import HookChanges
from agent_ls.frontends.lsp.hooks.pages import Pages
from agent_ls.frontends.lsp.hooks.sections import Sections
from agent_ls.frontends.lsp.hooks.unsaved import UnsavedFiles
from agent_ls.hooks.hook import Hook
from agent_ls.project.hooks.lookup import hook_named, same_hook, scripts_run_by
from agent_ls.project.hooks.testers import Untrusted
from agent_ls.project.project import Project
from agent_ls.protocol.hook_pages import PageButton
from agent_ls.settings.hooks.identity import loose_traits_of
from agent_ls.store.replay import SessionError

T = TypeVar("T")
HookCommand = Callable[[Hook, UnsavedFiles], Awaitable[None]]


@dataclass(frozen=True)
class Launcher:
    """Starts the commands that run a hook. It is built for one request."""

    project: Project
    pages: Pages
    batches: Batches
    buffers: LspBuffers
    changes: HookChanges

    @property
    def sections(self) -> Sections:
        return Sections(self.project, self.pages, self.buffers)

    async def start(self, command: HookCommand, name: str, document: Path | None = None) -> None:
        """Runs a command on the hook with this id or name. `document` has the lens for it."""
        unsaved = UnsavedFiles(self.project, self.buffers)
        await unsaved.save(filter(None, [document]))
        await self._start(command, hook_named(await self.project.settings.load(), name), unsaved)

    def button(self, label: str, command: HookCommand, hook: Hook) -> PageButton:
        return self.pages.button(
            label, lambda: self._start(command, hook, UnsavedFiles(self.project, self.buffers))
        )

    async def trusted(self, plan: Callable[[], Awaitable[T]]) -> T:
        """Returns the plan, having asked for trust if its hooks need that."""
        try:
            return await plan()
        except Untrusted:
            await self.project.review_trust()
            self.changes.announce()
            return await plan()

    async def _start(self, command: HookCommand, hook: Hook, unsaved: UnsavedFiles) -> None:
        """Saves the hook's entry and its script, and runs the command on the hook as it then is."""
        await unsaved.save([hook.source])
        loaded, root = await self.project.settings.load(), self.project.paths.root
        if not (current := same_hook(loaded, hook.id, loose_traits_of(hook))):
            raise SessionError(f"{hook.display_name} is no longer in {hook.source}.")
        await unsaved.save(await asyncio.to_thread(scripts_run_by, current, root))
        await command(current, unsaved)
