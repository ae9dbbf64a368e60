"""Opens the project behind the chat's screen, and passes on what the user types."""

import argparse
import asyncio
import shlex
from pathlib import Path

from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.chat.commands import ChatCommands, Leave
from agent_ls.frontends.cli.chat.completion import ChatCompleter, PromptHistory
from agent_ls.frontends.cli.chat.current import CurrentChat
from agent_ls.frontends.cli.chat.editor import ChatEditor
from agent_ls.frontends.cli.chat.inputs import Key
from agent_ls.frontends.cli.chat.printer import Printer
from agent_ls.frontends.cli.chat.screen import Screen
from agent_ls.frontends.cli.options import (
    UsageError,
    chosen_session,
    open_project,
    process_flags,
)
from agent_ls.frontends.cli.sessions import short_id
from agent_ls.project.project import Project
from agent_ls.store.replay import SessionError
from agent_ls.util.text import counted


async def converse(options: argparse.Namespace, screen: Screen) -> int:
    """Acts on what is typed until the user leaves, and returns the exit code."""
    editor = ChatEditor(Path.cwd(), screen)
    try:
        project = await open_project(options, editor)
        current = await _first_chat(options, project, editor, screen)
    except (UsageError, SessionError) as error:
        await screen.stop_input()
        return console.refuse(error)
    commands = ChatCommands(project, current, editor, screen)
    screen.connect(current.status, ChatCompleter(project, commands), PromptHistory(project))
    following = asyncio.create_task(current.follow_settings())
    project.start_warm_up()
    has_left = False
    try:
        has_left = await _read_until_leaving(current, commands, screen)
    finally:
        following.cancel()
        project.sessions.cancel_all(is_interrupted=not has_left)
        await screen.stop_input()
        await _close(options, project, current, screen.printer)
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


async def _read_until_leaving(current: CurrentChat, commands: ChatCommands, screen: Screen) -> bool:
    """Acts on each message and key in turn. Returns whether it was the user who left."""
    # The key that was last answered with a warning, and now leaves.
    warned: Key | None = None
    while True:
        sent, before, warned = await screen.inputs.sent.get(), warned, None
        try:
            if isinstance(sent, str):
                if not await commands.run(sent):
                    await current.send(sent)
            elif sent is Key.HANG_UP:
                return False
            elif sent is Key.INTERRUPT and screen.activity.is_busy:
                await current.stop()
            elif sent is not before and (warning := _warning_before_leaving(sent, current, screen)):
                screen.printer.tell(warning, "yellow")
                warned = sent
            else:
                return True
        except SessionError as error:
            screen.printer.tell_prose(f"  {error}", "red")
        except Leave:
            return True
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
    options: argparse.Namespace, project: Project, current: CurrentChat, printer: Printer
) -> None:
    """Ends the background commands, and says how to go on."""
    jobs = [job.command for session in project.sessions.open for job in session.running_jobs]
    await project.close()
    if jobs:
        heading = f"Ended {counted(len(jobs), 'background command')}:"
        printer.tell("\n  ".join([heading, *jobs]), "yellow")
    if current.session.is_stored:
        words = ["agent-ls", "chat", *process_flags(options), "--resume"]
        printer.tell(f"\nTo go on: {shlex.join([*words, short_id(current.session.id)])}", "dim")
