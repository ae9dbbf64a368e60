"""Our tools in Claude Code's names and shapes, and its rewrites back in ours."""

import contextlib
import difflib
from pathlib import Path
from typing import Any

from agent_ls.dialects.delegation import delegated_args, delegated_prompt
from agent_ls.hooks.moments import AfterTool, ToolUse
from agent_ls.messages import Json
from agent_ls.rules.access import Delegates
from agent_ls.text import split_lines
from agent_ls.tools.facts import CommandRan, FileChange, FileRead, Found
from agent_ls.tools.workspace import resolve

# For each of our tools: its name there, and each argument's name there.
_TOOLS: dict[str, tuple[str, dict[str, str]]] = {
    "run_shell_command": ("Bash", {"command": "command", "description": "description"}),
    "read_file": ("Read", {"file_path": "file_path", "start_line": "offset"}),
    "write_file": ("Write", {"file_path": "file_path", "content": "content"}),
    "replace": (
        "Edit",
        {
            "file_path": "file_path",
            "old_string": "old_string",
            "new_string": "new_string",
            "allow_multiple": "replace_all",
        },
    ),
    "grep_search": (
        "Grep",
        {"pattern": "pattern", "dir_path": "path", "include_pattern": "glob", "ignore_case": "-i"},
    ),
    "glob": ("Glob", {"pattern": "pattern", "dir_path": "path"}),
    "list_directory": ("LS", {"dir_path": "path"}),
}
TOOL_NAMES = (*(name for name, _ in _TOOLS.values()), "Agent")


def tool_name(use: ToolUse) -> str:
    return "Agent" if isinstance(use.access, Delegates) else _TOOLS[use.name][0]


def tool_input(use: ToolUse, root: Path) -> Json:
    if isinstance(use.access, Delegates):
        return {
            "description": use.name,
            "prompt": delegated_prompt(use.args),
            "subagent_type": use.name,
            "run_in_background": False,
        }
    return _shaped(use.name, use.args, root)


def transcript_call(name: str, args: Json, root: Path) -> tuple[str, Json]:
    """A call as the model made it, which may be to no tool or with any arguments."""
    with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError):
        return _TOOLS[name][0], _shaped(name, args, root)
    return name, args


def _shaped(name: str, args: Json, root: Path) -> Json:
    shaped = {theirs: args[ours] for ours, theirs in _TOOLS[name][1].items() if ours in args}
    for key in shaped.keys() & {"file_path", "path"}:
        shaped[key] = str(resolve(root, shaped[key]))
    if name == "replace":
        shaped.setdefault("replace_all", False)
    if "end_line" in args:
        shaped["limit"] = args["end_line"] - args.get("start_line", 1) + 1
    if "timeout_seconds" in args:
        shaped["timeout"] = round(args["timeout_seconds"] * 1000)
    return shaped


def our_args(use: ToolUse, shaped: Json) -> Json:
    """A value of the wrong type passes through, for the tool to refuse."""
    if isinstance(use.access, Delegates):
        return delegated_args(use.args, shaped.get("prompt"))
    args = {
        ours: shaped[theirs] for ours, theirs in _TOOLS[use.name][1].items() if theirs in shaped
    }
    if use.name == "read_file" and (limit := shaped.get("limit")) is not None:
        first = args.get("start_line") or 1
        are_numbers = isinstance(limit, int) and isinstance(first, int)
        args["end_line"] = first + limit - 1 if are_numbers else limit
    if use.name == "run_shell_command" and (timeout := shaped.get("timeout")) is not None:
        args["timeout_seconds"] = timeout / 1000 if isinstance(timeout, int | float) else timeout
    return args


def tool_response(moment: AfterTool) -> Any:
    match moment.output.facts:
        case CommandRan(_, stdout, stderr):
            return {
                "stdout": stdout.rstrip("\n"),
                "stderr": stderr.rstrip("\n"),
                "interrupted": False,
                "isImage": False,
                "noOutputExpected": False,
            }
        case FileRead(path, text, first_line, line_count, total_lines):
            lines = {"numLines": line_count, "startLine": first_line, "totalLines": total_lines}
            return {"type": "text", "file": {"filePath": str(path), "content": text, **lines}}
        case FileChange() as change:
            return _change_response(moment.use, change)
        case Found() as found:
            return _search_response(moment, found)
    if moment.output.images:
        image = moment.output.images[0]
        return {"type": "image", "file": {"base64": image.data, "type": image.mime_type}}
    content = [{"type": "text", "text": moment.output.text}]
    return {"status": "completed", "agentId": moment.use.call_id, "content": content}


def tool_error(moment: AfterTool) -> str:
    facts = moment.output.facts
    if isinstance(facts, CommandRan) and facts.exit_code is not None:
        return f"Exit code {facts.exit_code}\n{facts.stderr}{facts.stdout}".rstrip("\n")
    return moment.output.text


def _change_response(use: ToolUse, change: FileChange) -> Json:
    shared = {
        "filePath": str(change.path),
        "originalFile": change.old,
        "structuredPatch": [] if change.old is None else _hunks(change.old, change.new),
        "userModified": False,
    }
    if use.name == "write_file":
        return shared | {
            "type": "create" if change.old is None else "update",
            "content": change.new,
        }
    return shared | {
        "oldString": use.args["old_string"],
        "newString": use.args["new_string"],
        "replaceAll": use.args.get("allow_multiple", False),
    }


def _search_response(moment: AfterTool, found: Found) -> Json:
    count = len(found.names)
    shared = {"filenames": list(found.names), "numFiles": count}
    if moment.use.name == "grep_search":
        return shared | {"mode": "content", "content": moment.output.text, "totalFiles": count}
    return shared | {
        "durationMs": moment.duration_ms,
        "truncated": found.is_truncated,
        "totalMatches": count,
        "countIsComplete": not found.is_truncated,
    }


def _hunks(old_text: str, new_text: str) -> list[Json]:
    old, new = ([line.rstrip("\r\n") for line in split_lines(t)] for t in (old_text, new_text))
    hunks = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes():
        lines = []
        for kind, old_start, old_end, new_start, new_end in group:
            lines += [(" " if kind == "equal" else "-") + line for line in old[old_start:old_end]]
            lines += [f"+{line}" for line in new[new_start:new_end] if kind != "equal"]
        first, last = group[0], group[-1]
        hunks.append(
            {
                "oldStart": first[1] + 1,
                "oldLines": last[2] - first[1],
                "newStart": first[3] + 1,
                "newLines": last[4] - first[3],
                "lines": lines,
            }
        )
    return hunks
