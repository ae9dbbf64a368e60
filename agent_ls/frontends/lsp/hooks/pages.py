"""Shows the one page of hooks' runs, and carries out its buttons."""

import asyncio
from collections.abc import Awaitable, Callable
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
    PressButtonParams,
    PressButtonResult,
)
from agent_ls.store.replay import SessionError
from agent_ls.util import files
from agent_ls.util.json_strings import with_strings
from agent_ls.util.system import is_same_file

# It may return a file and a line, counted from 1, for the editor to open.
Press = Callable[[], Awaitable[tuple[Path, int] | None]]

_PRESS = "agent-ls._pressButton"


class Pages:
    """Holds the current page, for one connection.

    Our extension draws the page. Any other editor gets a Markdown file, with lenses for buttons.
    """

    def __init__(self, rpc: Rpc, project: Callable[[], Project]) -> None:
        self.is_drawn_by_client = False
        self._rpc, self._project = rpc, project
        # Those of the current page, and of pages that are being built.
        self._presses: dict[str, Press] = {}
        self.shown: HookPage | None = None
        # It is added to every page, and leads to a result that the user has not seen.
        self._reminder: PageButton | None = None
        self._placed: list[tuple[int, PageButton]] = []
        rpc.on_method(PRESS_BUTTON, self._press)
        rpc.offer_command(_PRESS, self._press_lens)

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
        earlier, self.shown = self.shown, page
        # Cancel works for as long as its batch runs.
        for button in _buttons_of(earlier) if earlier and not earlier.progress else ():
            self.discard(button)
        await self._draw(page)

    async def remind(self, button: PageButton | None) -> None:
        """Adds the button to this page and to the next ones, until another takes its place."""
        earlier, self._reminder = self._reminder, button
        if earlier:
            self.discard(earlier)
        if button and self.shown:
            await self._draw(self.shown, is_update=True)

    def discard(self, button: PageButton) -> None:
        self._presses.pop(button.id, None)

    async def _draw(self, page: HookPage, *, is_update: bool = False) -> None:
        buttons = [*page.buttons, *filter(None, [self._reminder])]
        whole = page.model_copy(
            update={"buttons": buttons, "is_update": is_update or page.is_update}
        )
        wire = await asyncio.to_thread(with_strings, whole.to_wire(), self._project().keys.redact)
        if self.shown is not page:
            return
        if self.is_drawn_by_client:
            self._rpc.protocol.notify(HOOK_PAGE.name, wire)
            return
        text, self._placed = await asyncio.to_thread(as_markdown, HookPage.model_validate(wire))
        files.make_private_folder(self._path.parent)
        await asyncio.to_thread(files.write_bytes, self._path, text.encode(errors="replace"), 0o600)
        await self._rpc.show_document(self._path)

    @property
    def _path(self) -> Path:
        return self._project().hook_records.page_path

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
