"""Our tools in Gemini CLI's shapes. Their names and most arguments are the same."""

import re
from pathlib import Path
from typing import Any

from agent_ls.dialects.delegation import delegated_args, delegated_prompt
from agent_ls.hooks.moments import AfterTool, ToolUse
from agent_ls.messages import Json
from agent_ls.rules.access import Delegates
from agent_ls.text import split_lines, unified_diff
from agent_ls.tools.facts import CommandRan, FileChange, Found
from agent_ls.tools.workspace import resolve

_DEFAULT_INSTRUCTION = "Edit"


def tool_name(use: ToolUse) -> str:
    return "invoke_agent" if isinstance(use.access, Delegates) else use.name


def tool_input(use: ToolUse, root: Path) -> Json:
    if isinstance(use.access, Delegates):
        return {"agent_name": use.name, "prompt": delegated_prompt(use.args)}
    shaped = dict(use.args)
    if "file_path" in shaped:
        # Resolved, so that a guard is not fooled by `src/../.env`.
        shaped["file_path"] = str(resolve(root, shaped["file_path"]))
    if use.name == "replace":
        shaped.setdefault("instruction", _DEFAULT_INSTRUCTION)
    return shaped


def our_args(use: ToolUse, shaped: Json) -> Json:
    if isinstance(use.access, Delegates):
        return delegated_args(use.args, shaped.get("prompt"))
    return shaped


def tool_response(moment: AfterTool, root: Path) -> Json:
    output = moment.output
    response: Json = {"llmContent": output.text, "returnDisplay": output.text}
    match output.facts:
        case CommandRan(code, stdout, stderr) if code is not None:
            streams = (stdout + stderr).rstrip("\n")
            ending = f"\nExit Code: {code}" if code else ""
            return {
                "llmContent": f"Output: {streams or '(empty)'}{ending}",
                "returnDisplay": streams,
            }
        case FileChange() as change:
            response["returnDisplay"] = _change_display(change)
        case Found(names) if moment.use.name == "list_directory":
            response["returnDisplay"] = {"summary": f"Found {len(names)} item(s).", "files": names}
        case Found() if moment.use.name == "grep_search":
            matches = _matches(output.text, root)
            response["returnDisplay"] = {
                "summary": f"Found {len(matches)} matches",
                "matches": matches,
            }
    if output.is_error:
        response["error"] = {"message": output.text, "type": "execution_failed"}
    return response


def _matches(listing: str, root: Path) -> list[Json]:
    return [
        {"filePath": name, "absolutePath": str(root / name), "lineNumber": int(n), "line": line}
        for name, n, line in re.findall(r"(?m)^(.+?):(\d+):(.*)$", listing)
    ]


def _change_display(change: FileChange) -> Json:
    diff = unified_diff(change.path.name, change.old or "", change.new)
    statistics: dict[str, Any] = {}
    for verb, mark in (("added", "+"), ("removed", "-")):
        lines = [line[1:].rstrip("\r\n") for line in split_lines(diff)[2:] if line[0] == mark]
        statistics |= {
            f"model_{verb}_lines": len(lines),
            f"model_{verb}_chars": sum(map(len, lines)),
            f"user_{verb}_lines": 0,
            f"user_{verb}_chars": 0,
        }
    return {
        "fileDiff": diff,
        "fileName": change.path.name,
        "filePath": str(change.path),
        "originalContent": change.old or "",
        "newContent": change.new,
        "diffStat": statistics,
        "isNewFile": change.old is None,
        "isBuildFile": False,
    }
