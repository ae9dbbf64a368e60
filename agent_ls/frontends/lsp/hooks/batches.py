"""Runs one batch of hooks at a time, with progress and a way to cancel it."""

import asyncio
from dataclasses import dataclass
from typing import Any

from lsprotocol import types

from agent_ls.frontends.lsp.hooks.pages import Pages
from agent_ls.frontends.lsp.progress import ProgressBar
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.protocol.hook_pages import HookPage, PageButton, PageProgress
from agent_ls.store.replay import SessionError
from agent_ls.workbench.batch import Batch

_PROGRESS_SECONDS = 0.5


@dataclass(frozen=True)
class _Running:
    title: str
    batch: Batch[Any]
    task: asyncio.Task[None]
    cancel_button: PageButton

    def page(self, *, is_update: bool | None = None) -> HookPage:
        progress = PageProgress(done=len(self.batch.results), total=len(self.batch.steps))
        return HookPage(
            title=self.title, buttons=[self.cancel_button], progress=progress, is_update=is_update
        )


class Batches:
    """Holds the batch that is running, for one connection."""

    def __init__(self, rpc: Rpc, pages: Pages) -> None:
        self._rpc, self._pages = rpc, pages
        self._running: _Running | None = None
        # Says whether the user has asked for the result that waits.
        self._is_wanted: asyncio.Future[bool] | None = None
        rpc.on(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, self._on_cancel)

    async def run(self, title: str, batch: Batch[Any]) -> bool:
        """Runs a batch until it ends or is cancelled, and returns whether to show its result.

        If the same one is running already, that is shown. Raises SessionError if another is.
        """
        if running := self._running:
            await self._show(running)
            if running.title != title:
                raise SessionError(f'"{running.title}" is still running. Wait, or cancel it.')
            return False
        self._settle(is_wanted=False)
        task = asyncio.create_task(batch.run())

        async def cancel() -> None:
            task.cancel()

        running = self._running = _Running(title, batch, task, self._pages.button("Cancel", cancel))
        try:
            is_in_front = await self._follow(running)
        finally:
            task.cancel()
            self._pages.discard(running.cancel_button)
            self._running = None
        if not task.cancelled():
            task.result()
        return is_in_front or await self._until_wanted(title)

    async def _follow(self, running: _Running) -> bool:
        """Reports the progress until the end. Returns False if the user turned to another page."""
        task, batch = running.task, running.batch
        if (await asyncio.wait([task], timeout=_PROGRESS_SECONDS))[0]:
            return True
        await self._show(running)
        # Not the page's title, since an editor may read a hook's name as markup here.
        bar = ProgressBar(self._rpc, running.cancel_button.id, "Running hooks", percentage=0)
        try:
            while not task.done():
                done, total = len(batch.results), len(batch.steps)
                bar.report(f"{done:,} of {total:,}", 100 * done // total)
                if self._is_progress_shown:
                    await self._pages.show(running.page(is_update=True))
                await asyncio.wait([task], timeout=_PROGRESS_SECONDS)
        finally:
            bar.end()
        return self._is_progress_shown or not self._pages.is_drawn_by_client

    @property
    def _is_progress_shown(self) -> bool:
        return bool(self._pages.shown and self._pages.shown.progress)

    async def _show(self, running: _Running) -> None:
        if self._pages.is_drawn_by_client:
            await self._pages.show(running.page())

    async def _until_wanted(self, title: str) -> bool:
        """Offers the result by a button, so that it does not replace what the user is reading."""
        wanted = self._is_wanted = asyncio.get_running_loop().create_future()

        async def show() -> None:
            self._settle(is_wanted=True)

        await self._pages.remind(self._pages.button(title, show, "This has finished meanwhile:"))
        try:
            return await wanted
        finally:
            await self._pages.remind(None)

    def _settle(self, *, is_wanted: bool) -> None:
        if self._is_wanted and not self._is_wanted.done():
            self._is_wanted.set_result(is_wanted)

    def _on_cancel(self, params: types.WorkDoneProgressCancelParams) -> None:
        if self._running and self._running.cancel_button.id == params.token:
            self._running.task.cancel()
