"""Builds the `editor` field of the payload, for a hook that asks for it."""

import asyncio

from agent_ls.editor import Editor
from agent_ls.util.jsonc import Json
from agent_ls.util.system import path_of_uri


async def editor_state(editor: Editor) -> Json:
    """Returns the active file, the selection, the unsaved files and the diagnostics.

    Lines count from 1.
    """
    active, problems = await asyncio.gather(
        editor.view.active_file(), editor.view.diagnostics(None)
    )
    selection = active.selection
    return {
        "active_file": str(path_of_uri(active.uri)) if active.uri else active.uri,
        "selection": {**selection.lines, "text": active.selected_text or ""} if selection else None,
        "unsaved_files": list(map(str, editor.buffers.unsaved_paths())),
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
