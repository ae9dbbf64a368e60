"""Turns a project's stored tool calls back into what its hooks were shown."""

import asyncio
import contextlib
from dataclasses import dataclass, replace

from agent_ls.agent.tool_call.secret_arguments import with_values
from agent_ls.hooks.events import ToolUse
from agent_ls.masking.masks import Masks
from agent_ls.project.hooks.stored_use import use_in
from agent_ls.project.project import Project
from agent_ls.store.calls import StoredCall, read_calls
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import SessionError
from agent_ls.tools.base import ToolError

_CALLS_BETWEEN_PAUSES = 100


@dataclass(frozen=True)
class PastCall:
    """A stored call that was valid, and so reached the hooks."""

    session_id: str
    chat_title: str
    # With placeholders, so it may be shown and saved.
    stored: StoredCall
    # With the real values.
    use: ToolUse


async def calls_in(project: Project, session_id: str) -> list[PastCall]:
    """Returns one chat's calls, in order. Raises SessionError."""
    root, calls = project.paths.root, []
    stored, masks, title = await _read(project, session_id)
    for number, call in enumerate(stored, 1):
        with contextlib.suppress(ToolError):
            args = call.args
            args = (await with_values(masks, call.name, args))[0] if masks.is_active else args
            calls.append(PastCall(session_id, title, call, use_in(replace(call, args=args), root)))
        # Not in a thread, because pydantic cannot build a tool's model on two at once.
        if number % _CALLS_BETWEEN_PAUSES == 0:
            await asyncio.sleep(0)
    return calls


async def masks_of(project: Project, session_id: str) -> Masks:
    """Returns the secrets that a chat has masked, or none if it cannot be read."""
    with contextlib.suppress(SessionError):
        return (await _read(project, session_id))[1]
    return Masks()


async def _read(project: Project, session_id: str) -> tuple[list[StoredCall], Masks, str]:
    """Returns a chat's calls, its secrets and its title. Raises SessionError."""
    log, masks = SessionLog(project.paths.home, session_id, project.paths.root), Masks()
    try:
        if not await asyncio.to_thread(log.is_of_this_project):
            raise SessionError(f"This project has no chat {session_id}.")
        (stored, secrets), title = await asyncio.to_thread(lambda: (read_calls(log), log.title))
    except OSError as error:
        raise SessionError(f"{log.path} cannot be read: {error.strerror}.") from None
    masks.load(secrets, project.keys.unredact)
    return stored, masks, title
