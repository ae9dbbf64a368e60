"""`agent-ls chat`: shows the input at once, and loads the agent behind it."""

import argparse
import asyncio
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

from agent_ls import __version__
from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.chat.inputs import Key
from agent_ls.frontends.cli.chat.printer import Printer
from agent_ls.frontends.cli.chat.screen import Screen
from agent_ls.util.startup import loading
from agent_ls.util.system import on_exit_signal

_NO_SCREEN = "a chat needs a terminal for its input and output. In a script, use `agent-ls run`."


def chat(options: argparse.Namespace) -> int:
    """Runs a chat until the user leaves it, and returns the exit code."""
    return asyncio.run(_chat(options)) if console.has_screen() else console.refuse(_NO_SCREEN)


async def _chat(options: argparse.Namespace) -> int:
    screen = Screen()
    screen.printer.tell(f"agent-ls {__version__} in {Path.cwd()}", "bold")
    screen.printer.tell("/help lists the commands and keys.", "dim")
    if options.prompt:
        screen.inputs.sent.put_nowait(options.prompt)
    logging.getLogger().addHandler(_LogHandler(screen.printer))
    on_exit_signal(lambda: screen.inputs.sent.put_nowait(Key.HANG_UP))
    async with screen.opened():
        converse = await asyncio.to_thread(_load)
        return await converse(options, screen)


def _load() -> Callable[[argparse.Namespace, Screen], Awaitable[int]]:
    """Imports the agent. The screen uses no pydantic model, so a thread may do that beside it."""
    with loading():
        from agent_ls.frontends.cli.chat.loop import converse

    return converse


class _LogHandler(logging.Handler):
    """Prints warnings above the input, where stderr would draw over it."""

    def __init__(self, printer: Printer) -> None:
        super().__init__(logging.WARNING)
        self._printer, self._loop = printer, asyncio.get_running_loop()

    def emit(self, record: logging.LogRecord) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._printer.tell, self.format(record), "yellow")
