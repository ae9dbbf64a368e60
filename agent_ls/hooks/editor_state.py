"""The `editor` in the payload of a hook that asks for it."""

import asyncio

from agent_ls.editor import Editor
from agent_ls.util.jsonc import Json
from agent_ls.util.system import path_of_uri


async def editor_state(editor: Editor) -> Json:
    """Lines count from 1."""
    active, problems = await asyncio.gather(
        editor.view.active_file(), editor.view.diagnostics(None)
    )
    chosen = active.selection
    return {
        "active_file": active.uri and str(path_of_uri(active.uri)),
        "selection": chosen and {**chosen.lines, "text": active.selected_text or ""},
        "unsaved_files": list(map(str, editor.buffers.unsaved_paths())),
        "diagnostics": [
            {
                "file": str(path_of_uri(p.uri)),
                "line": p.line,
                "message": p.message,
                "severity": p.severity,
            }
            for p in problems or ()
        ],
    }
