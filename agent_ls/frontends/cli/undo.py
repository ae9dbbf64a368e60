"""`agent-ls undo`, and the same in a chat: takes the last turn back, or brings it back again."""

import argparse
import asyncio
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from agent_ls.editor import NoEditor
from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.event_lines import EventLines
from agent_ls.frontends.cli.sessions import short_id
from agent_ls.project.project import Project
from agent_ls.protocol.events import Envelope, Event
from agent_ls.store.replay import SessionError
from agent_ls.util.text import first_few, one_line
from agent_ls.workspace.changes.contents import name_of

# Takes a text and its style.
Tell = Callable[[str, str], None]


def undo(options: argparse.Namespace) -> int:
    """Undoes or redoes a turn of the named chat, or of the last one, and returns the exit code."""
    try:
        return 0 if asyncio.run(_undo(options.session, options.redo)) else 1
    except SessionError as error:
        return console.refuse(error)


async def undo_last_turn(project: Project, session_id: str, tell: Tell) -> bool:
    """Returns whether every file could be put back. Raises SessionError.

    It names the turn and the files. The session's own notice says what had to stay, and why.
    """
    turn = await project.sessions.last_turn(session_id)
    result = await project.sessions.get(session_id).undo(turn.id)
    tell(f'  The turn was "{one_line(turn.prompt, 70)}"', "dim")
    _tell_restored(project, result.restored, tell)
    if not (result.restored or result.conflicts):
        tell("  No file had to change.", "dim")
    return not result.conflicts


async def redo_last_undo(project: Project, session_id: str, tell: Tell) -> bool:
    """Returns whether every file could be brought back. Raises SessionError."""
    report = await project.sessions.get(session_id).redo()
    _tell_restored(project, report.restored, tell)
    return not report.skipped


def _tell_restored(project: Project, paths: Sequence[str], tell: Tell) -> None:
    for heading, exists in (("Restored", True), ("Deleted", False)):
        names = (name_of(project.paths.root, p) for p in paths if os.path.lexists(p) == exists)
        if listed := first_few(names):
            tell(f"  {heading}: {listed}", "dim")


class _Notices(NoEditor):
    """Prints what the session says about the undo."""

    def emit(self, envelope: Envelope, event: Event) -> None:
        for line in EventLines(Path.cwd()).of(envelope, event):
            console.tell(*line)


async def _undo(typed: str | None, is_redo: bool) -> bool:
    project = Project(Path.cwd(), os.environ, _Notices())
    sessions = project.sessions
    if typed is None:
        session_id = await sessions.latest_id(omits_empty=True)
    else:
        session_id = await sessions.full_id(typed)
    try:
        sessions.get(session_id)  # For its error, before the chat is named.
        console.tell(f"Chat {short_id(session_id)}: {sessions.title_of(session_id)}", "bold")
        if is_redo:
            return await redo_last_undo(project, session_id, console.tell)
        is_whole = await undo_last_turn(project, session_id, console.tell)
        console.tell(f"To take that back: agent-ls undo --redo {short_id(session_id)}", "dim")
        return is_whole
    finally:
        await project.end_processes()
