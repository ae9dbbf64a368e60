"""`agent-ls chat`: opens the project and the screen, and passes on what the user types."""

import argparse
import asyncio
import logging
import shlex
from pathlib import Path

from agent_ls import __version__
from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.chat.commands import ChatCommands, Leave
from agent_ls.frontends.cli.chat.completion import ChatCompleter, PromptHistory
from agent_ls.frontends.cli.chat.current import CurrentChat
from agent_ls.frontends.cli.chat.editor import ChatEditor
from agent_ls.frontends.cli.chat.inputs import Key
from agent_ls.frontends.cli.chat.printer import Printer
from agent_ls.frontends.cli.chat.screen import Screen
from agent_ls.frontends.cli.options import (
    USAGE_EXIT_CODE,
    UsageError,
    chosen_session,
    open_project,
    process_flags,
)
from agent_ls.frontends.cli.sessions import short_id
from agent_ls.project.project import Project
from agent_ls.store.replay import SessionError
from agent_ls.util.system import on_exit_signal
from agent_ls.util.text import counted

_NO_SCREEN = "a chat needs a terminal for its input and output. In a script, use `agent-ls run`."


def chat(options: argparse.Namespace) -> int:
    """Runs a chat until the user leaves it, and returns the exit code."""
    try:
        if not console.has_screen():
            raise UsageError(_NO_SCREEN)
        return asyncio.run(_chat(options))
    except (UsageError, SessionError) as error:
        console.tell(f"agent-ls: {error}", "red")
        return USAGE_EXIT_CODE


async def _chat(options: argparse.Namespace) -> int:
    screen = Screen()
    editor = ChatEditor(Path.cwd(), screen)
    project = await open_project(options, editor)
    screen.printer.tell(f"agent-ls {__version__} in {project.paths.root}", "bold")
    screen.printer.tell("/help lists the commands and keys.", "dim")
    current = await _first_chat(options, project, editor, screen)
    commands = ChatCommands(project, current, editor, screen)
    if options.prompt:
        screen.inputs.sent.put_nowait(options.prompt)
    logging.getLogger().addHandler(_LogHandler(screen.printer))

    printing = asyncio.create_task(screen.printer.run())
    following = asyncio.create_task(current.follow_settings())
    drawing = asyncio.create_task(
        screen.run(current.status, ChatCompleter(project, commands), PromptHistory(project))
    )
    reading = asyncio.create_task(_read_until_leaving(current, commands, screen))
    on_exit_signal(reading.cancel)
    project.start_warm_up()
    done, _ = await asyncio.wait([printing, drawing, reading], return_when=asyncio.FIRST_COMPLETED)

    has_left = reading in done and not reading.cancelled()
    for task in (following, drawing, reading):
        task.cancel()
    await asyncio.wait([following, drawing, reading])
    await _close(options, project, current, screen.printer, is_interrupted=not has_left)
    printed = asyncio.create_task(screen.printer.until_printed())
    await asyncio.wait([printing, printed], return_when=asyncio.FIRST_COMPLETED)
    for task in done:
        if not task.cancelled():
            task.result()  # For its error.
    return 0 if has_left else 130


async def _first_chat(
    options: argparse.Namespace, project: Project, editor: ChatEditor, screen: Screen
) -> CurrentChat:
    """Returns the chat that the flags ask for. Raises SessionError."""
    current = CurrentChat(project, editor, screen)
    if session_id := await chosen_session(options, project):
        await current.resume(session_id)
    current.model, current.effort = options.model or current.model, options.effort or current.effort
    if options.mode:
        await current.session.set_mode(options.mode)
    return current


async def _read_until_leaving(current: CurrentChat, commands: ChatCommands, screen: Screen) -> None:
    """Acts on each message and key in the order in which they were typed."""
    # The key that was last answered with a warning, and now leaves.
    warned: Key | None = None
    while True:
        sent, before, warned = await screen.inputs.sent.get(), warned, None
        try:
            if isinstance(sent, str):
                if not await commands.run(sent):
                    await current.send(sent)
            elif sent is Key.INTERRUPT and screen.activity.is_busy:
                await current.stop()
            elif sent is not before and (warning := _warning_before_leaving(sent, current, screen)):
                screen.printer.tell(warning, "yellow")
                warned = sent
            else:
                return
        except SessionError as error:
            screen.printer.tell(f"  {error}", "red")
        except Leave:
            return
        screen.redraw()


def _warning_before_leaving(key: Key, current: CurrentChat, screen: Screen) -> str | None:
    """Returns what to ask first, or None if the key leaves at once."""
    ending = ["the turn"] if screen.activity.is_busy else []
    ending += [counted(jobs, "background command")] if (jobs := current.running_jobs) else []
    if key is Key.END_OF_INPUT and not ending:
        return None
    name = "Ctrl+C" if key is Key.INTERRUPT else "Ctrl+D"
    effect = f", which ends {' and '.join(ending)}" if ending else ""
    return f"Press {name} again to leave{effect}."


async def _close(
    options: argparse.Namespace,
    project: Project,
    current: CurrentChat,
    printer: Printer,
    *,
    is_interrupted: bool,
) -> None:
    """Ends the turn and the background commands, and says how to go on."""
    jobs = [job.command for session in project.sessions.open for job in session.running_jobs]
    project.sessions.cancel_all(is_interrupted=is_interrupted)
    await project.close()
    if jobs:
        heading = f"Ended {counted(len(jobs), 'background command')}:"
        printer.tell("\n  ".join([heading, *jobs]), "yellow")
    if current.is_stored:
        words = ["agent-ls", "chat", *process_flags(options), "--resume"]
        printer.tell(f"\nTo go on: {shlex.join([*words, short_id(current.session.id)])}", "dim")


class _LogHandler(logging.Handler):
    """Prints warnings above the input, where stderr would draw over it."""

    def __init__(self, printer: Printer) -> None:
        super().__init__(logging.WARNING)
        self._printer, self._loop = printer, asyncio.get_running_loop()

    def emit(self, record: logging.LogRecord) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._printer.tell, self.format(record), "yellow")
