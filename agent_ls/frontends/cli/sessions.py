"""`agent-ls sessions`: lists the current folder's stored chats."""

import argparse
import asyncio
import json
import os
import sys
from datetime import datetime
from pathlib import Path

from agent_ls.editor import NoEditor
from agent_ls.frontends.cli import console
from agent_ls.project.project import Project
from agent_ls.protocol.methods import SessionSummary
from agent_ls.store.archive import SHORT_ID_CHARS
from agent_ls.util.text import one_line


def sessions(options: argparse.Namespace) -> int:
    """Prints the chats, the last used first, and returns the exit code."""
    stored = asyncio.run(_all_stored(Project(Path.cwd(), os.environ, NoEditor())))
    if options.json:
        console.write(sys.stdout, json.dumps({"sessions": [s.to_wire() for s in stored]}) + "\n")
    elif stored:
        rows = (f"{short_id(each.session_id)}  {time_and_title(each)}\n" for each in stored)
        console.write(sys.stdout, "".join(rows))
    else:
        console.tell("There is no chat in this folder yet. `agent-ls chat` starts one.")
    return 0


def short_id(session_id: str) -> str:
    return session_id[:SHORT_ID_CHARS]


def time_and_title(session: SessionSummary) -> str:
    """Returns when a chat was last used, in local time, and its title, as printable text."""
    time = datetime.fromisoformat(session.updated_at).astimezone()
    return f"{time:%Y-%m-%d %H:%M}  {console.printable(one_line(session.title))}"


async def _all_stored(project: Project) -> list[SessionSummary]:
    page = await project.sessions.list_stored(None, omits_empty=True)
    stored = list(page.sessions)
    while page.next_cursor:
        page = await project.sessions.list_stored(page.next_cursor, omits_empty=True)
        stored += page.sessions
    return stored
