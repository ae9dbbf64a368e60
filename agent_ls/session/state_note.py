"""Tells the model the Git state, and whether anybody can answer its questions.

The note is a message of the history and no part of the system prompt. So chats share their system
prompt, and a change adds a note without altering a byte that a provider has cached.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from agent_ls.models.messages import Message
from agent_ls.util.text import counted, one_line
from agent_ls.workspace.git.runner import GitFailed
from agent_ls.workspace.git.state import GitState, Position

_MAX_NAMED_FILES = 10
# Rules that hide thousands of files must not be tested against them all.
_MAX_TESTED_FILES = 100
_ATTENDED = "The user can answer questions."
_UNATTENDED = "Nobody can answer questions. Where a wrong guess would do harm, stop and say why."


def state_note(
    history: Sequence[Message],
    root: Path,
    environ: Mapping[str, str],
    hides: Callable[[Path], bool],
    *,
    is_attended: bool,
) -> str | None:
    """Returns a note, unless the history's last one still holds. It runs Git, so use a thread.

    Uncommitted files alone make no new note, since listing them would delay every prompt.
    """
    git, position = GitState.of(root, environ), "not a repository."
    try:
        position = _position(git.position()) if git else position
    except GitFailed:
        git, position = None, "its state could not be read."
    start = f"<state>\n{_ATTENDED if is_attended else _UNATTENDED}\nGit: {position}\n"
    last = next((message.text for message in reversed(history) if message.is_state_note), "")
    if last.startswith(start):
        return None
    files = f"Uncommitted at this point: {_files(git, root, hides)}.\n" if git else ""
    return f"{start}{files}</state>\n\n"


def _position(position: Position) -> str:
    where = f"branch {_quoted(position.branch)}" if position.branch else "detached HEAD"
    commit = f"at {position.commit[:8]}" if position.commit else "no commits yet"
    under_way = f" A {position.operation} is under way." if position.operation else ""
    return f"{where}, {commit}.{under_way}"


def _files(git: GitState, root: Path, hides: Callable[[Path], bool]) -> str:
    try:
        files = git.uncommitted()
    except GitFailed:
        return "unknown, see git status"
    visible = [file for file in files[:_MAX_TESTED_FILES] if not hides(root / file[1])]
    named = [f"{code.strip()} {_quoted(name)}" for code, name in visible[:_MAX_NAMED_FILES]]
    rest = len(files) - len(named)
    return (
        ", ".join([*named, f"{counted(rest, 'path')} not listed"] if rest else named) or "nothing"
    )


def _quoted(name: str) -> str:
    """Returns a name from the repository in a form that cannot pass for our words or tags."""
    text = one_line(name).encode(errors="replace").decode()
    return json.dumps(text, ensure_ascii=False).replace("<", r"\u003c")
