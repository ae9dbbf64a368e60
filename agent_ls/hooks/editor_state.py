"""Builds the `editor` field of the payload, for a hook that asks for it."""

import asyncio

from agent_ls.util.jsonc import Json
from agent_ls.util.system import path_of_uri
from agent_ls.workspace.workspace import Workspace


async def editor_state(workspace: Workspace) -> Json:
    """Returns the active file, the selection, the unsaved files and the diagnostics.

    Lines count from 1.
    """
    active, problems, unsaved = await asyncio.gather(
        workspace.view.active_file(),
        workspace.view.diagnostics(None),
        asyncio.to_thread(workspace.buffers.unsaved_paths),
    )
    selection = active.selection
    return {
        "active_file": str(path_of_uri(active.uri)) if active.uri else active.uri,
        "selection": {**selection.lines, "text": active.selected_text or ""} if selection else None,
        "unsaved_files": list(map(str, unsaved)),
        "diagnostics": [
            {
                "file": str(path_of_uri(problem.uri)),
                "line": problem.line,
                "message": problem.message,
                "severity": problem.severity,
            }
            for problem in problems or ()
        ],
    }
