"""Shows the one page of hooks' runs, and carries out its buttons."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any
from uuid import uuid4

from lsprotocol import types

from agent_ls.frontends.lsp.hooks.page_markdown import as_markdown
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.project.project import Project
from agent_ls.protocol.hook_pages import (
    HOOK_PAGE,
    PRESS_BUTTON,
    HookPage,
    PageButton,
    PageProgress,
    PressButtonParams,
    PressButtonResult,
)
from agent_ls.store.replay import SessionError
from agent_ls.util import files
from agent_ls.util.json_strings import with_strings
from agent_ls.util.system import is_same_file
from agent_ls.workbench.batch import Batch

# It may return a file and a line, counted from 1, for the editor to open.
Press = Callable[[], Awaitable[tuple[Path, int] | None]]

_PRESS = "agent-ls._pressButton"
_PROGRESS_SECONDS = 0.5


class Pages:
    """Holds the current page and the batch that is running, for one connection.

    Our extension draws the page. Any other editor gets a Markdown file, with lenses for buttons.
    """

    def __init__(self, rpc: Rpc, project: Callable[[], Project]) -> None:
        self.is_drawn_by_client = False
        self._rpc, self._project = rpc, project
        # Those of the current page, and of pages that are being built.
        self._presses: dict[str, Press] = {}
        self._shown: HookPage | None = None
        self._placed: list[tuple[int, PageButton]] = []
        # The running batch's latest page, and its task by its progress token.
        self._progress_page: HookPage | None = None
        self._running: dict[str, asyncio.Task[None]] = {}
        rpc.on_method(PRESS_BUTTON, self._press)
        rpc.offer_command(_PRESS, self._press_lens)
        rpc.on(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, lambda p: self._cancel(str(p.token)))

    def button(self, label: str, press: Press, group: str | None = None) -> PageButton:
        """Returns a button that works until its page is replaced."""
        button = PageButton(id=str(uuid4()), label=label, group=group)
        self._presses[button.id] = press
        return button

    def lenses(self, path: Path) -> list[tuple[int, types.Command]]:
        """Returns the buttons with their lines, if this is the page's Markdown file."""
        placed = self._placed if self._placed and is_same_file(path, self._path) else []
        return [
            (line, types.Command(f"{b.group or ''} {b.label}".strip(), _PRESS, arguments=[b.id]))
            for line, b in placed
        ]

    async def show(self, page: HookPage) -> None:
        if self._shown and not self._shown.progress:
            for button in _buttons_of(self._shown):
                self._presses.pop(button.id, None)
        self._shown, project = page, self._project()
        wire = await asyncio.to_thread(with_strings, page.to_wire(), project.keys.redact)
        if self._shown is not page:
            return
        if self.is_drawn_by_client:
            self._rpc.protocol.notify(HOOK_PAGE.name, wire)
            return
        text, self._placed = await asyncio.to_thread(as_markdown, HookPage.model_validate(wire))
        files.make_private_folder(self._path.parent)
        await asyncio.to_thread(files.write_bytes, self._path, text.encode(errors="replace"), 0o600)
        await self._rpc.show_document(self._path)

    async def run(self, title: str, batch: Batch[Any]) -> bool:
        """Runs a batch with progress, until it ends or is cancelled.

        Returns False, having run nothing, if the same batch is running already. Raises SessionError
        if another is.
        """
        if running := self._progress_page:
            if self.is_drawn_by_client:
                await self.show(running.model_copy(update={"is_update": None}))
            if running.title != title:
                raise SessionError(f'"{running.title}" is still running. Wait, or cancel it.')
            return False
        token = str(uuid4())
        task = self._running[token] = asyncio.create_task(batch.run())

        async def cancel() -> None:
            self._cancel(token)

        button = self.button("Cancel", cancel)
        progress = PageProgress(done=0, total=len(batch.steps))
        page = self._progress_page = HookPage(title=title, buttons=[button], progress=progress)
        try:
            await self._follow(token, page, batch)
        finally:
            task.cancel()
            del self._running[token], self._presses[button.id]
            self._progress_page = None
        if not task.cancelled():
            task.result()
        return True

    @property
    def _path(self) -> Path:
        return self._project().hook_records.page_path

    async def _follow(self, token: str, page: HookPage, batch: Batch[Any]) -> None:
        """Reports the progress until the batch has ended. A quick one shows none."""
        task, total = self._running[token], len(batch.steps)
        if (await asyncio.wait([task], timeout=_PROGRESS_SECONDS))[0]:
            return
        with self._progress_bar(token) as report:
            is_update = None
            while not task.done():
                report(done := len(batch.results), total)
                # The user may have turned to another page meanwhile.
                is_on_screen = not is_update or (self._shown and self._shown.progress)
                progress = PageProgress(done=done, total=total)
                self._progress_page = page.model_copy(
                    update={"progress": progress, "is_update": is_update}
                )
                if self.is_drawn_by_client and is_on_screen:
                    await self.show(self._progress_page)
                is_update = True
                await asyncio.wait([task], timeout=_PROGRESS_SECONDS)

    @contextlib.contextmanager
    def _progress_bar(self, token: str) -> Iterator[Callable[[int, int], None]]:
        """Yields a function that takes how many steps are done, and of how many."""
        window, bar = self._rpc.client_capabilities.window, self._rpc.work_done_progress
        if not (window and window.work_done_progress):
            yield lambda *_: None
            return

        def report(done: int, total: int) -> None:
            message, percentage = f"{done:,} of {total:,}", 100 * done // total
            bar.report(
                token,
                types.WorkDoneProgressReport(
                    cancellable=True, message=message, percentage=percentage
                ),
            )

        create = types.WorkDoneProgressCreateParams(token)
        self._rpc.protocol.send_request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, create)
        # Not the page's title, since an editor may read a hook's name as markup here.
        bar.begin(
            token, types.WorkDoneProgressBegin("Running hooks", cancellable=True, percentage=0)
        )
        try:
            yield report
        finally:
            bar.end(token, types.WorkDoneProgressEnd())
            bar.tokens.pop(token, None)

    def _cancel(self, token: str) -> None:
        if token in self._running:
            self._running[token].cancel()

    async def _press(self, params: PressButtonParams) -> PressButtonResult:
        place = await self._pressed(params.id)
        return (
            PressButtonResult(uri=place[0].as_uri(), line=place[1])
            if place
            else PressButtonResult()
        )

    async def _press_lens(self, button_id: Any = "") -> None:
        if place := await self._pressed(str(button_id)):
            await self._rpc.show_document(place[0], place[1] - 1)

    async def _pressed(self, button_id: str) -> tuple[Path, int] | None:
        if button_id not in self._presses:
            raise SessionError("This page is out of date. Open the run or the test again.")
        return await self._presses[button_id]()


def _buttons_of(page: HookPage) -> list[PageButton]:
    return [*page.buttons, *(button for section in page.sections for button in section.buttons)]
