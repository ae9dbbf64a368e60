"""Converts our tool calls to Claude Code's names and arguments, and a hook's rewrites back."""

import contextlib
from pathlib import Path

from agent_ls.dialects import questions, searches
from agent_ls.dialects.delegation import delegated_args, delegated_prompt
from agent_ls.hooks.events import ToolUse
from agent_ls.rules.access import Calls, Delegates, Reads
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import resolve

# For each of our tools: Claude Code's name for it, and for each of its arguments.
_TOOLS: dict[str, tuple[str, dict[str, str]]] = {
    "run_shell_command": (
        "Bash",
        {
            "command": "command",
            "description": "description",
            "is_background": "run_in_background",
            "wait_for": "wait_for",
            "outside_sandbox": "dangerouslyDisableSandbox",
        },
    ),
    "read_file": ("Read", {"file_path": "file_path", "start_line": "offset", "part": "part"}),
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
    "grep_search": ("Grep", searches.CLAUDE_GREP),
    "glob": ("Glob", searches.CLAUDE_GLOB),
    "list_directory": ("LS", {"dir_path": "path"}),
    "write_todos": ("TodoWrite", {"todos": "todos"}),
    "ask_user": ("AskUserQuestion", {}),
    "web_fetch": ("WebFetch", {"url": "url", "offset": "offset"}),
    "background_command": (
        "BashOutput",
        {"id": "bash_id", "stop": "stop", "wait_seconds": "wait_seconds", "wait_for": "wait_for"},
    ),
    "read_diagnostics": ("LSP", {"file_path": "file_path"}),
    "navigate_code": ("LSP", {"file_path": "file_path", "symbol": "symbol", "line": "line"}),
    "rename_symbol": (
        "rename_symbol",
        {"file_path": "file_path", "symbol": "symbol", "new_name": "new_name", "line": "line"},
    ),
    "activate_skill": ("Skill", {"name": "skill"}),
}
# Claude Code's arguments that are not one of ours under another name.
_CONVERTED = {
    "Bash": ("timeout",),
    "Read": ("limit",),
    "Grep": ("output_mode", "context"),
    "WebFetch": ("prompt",),
    "AskUserQuestion": ("questions",),
    "LSP": ("operation", "filePath"),
}
_OPERATIONS = {
    "definition": "goToDefinition",
    "references": "findReferences",
    "type": "hover",
    "outline": "documentSymbol",
    "symbols": "workspaceSymbol",
}
_ONLY_THEIRS = (
    *("MultiEdit", "NotebookEdit", "NotebookRead", "WebSearch", "PowerShell"),
    *("EnterPlanMode", "ExitPlanMode", "KillShell", "KillBash", "SlashCommand", "TodoRead"),
    "Monitor",
    *("TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "ToolSearch"),
    *("EnterWorktree", "ExitWorktree", "SendMessage", "TeamCreate", "TeamDelete", "CronCreate"),
    *("CronDelete", "CronList", "ListMcpResourcesTool", "ReadMcpResourceTool"),
    *("Workflow", "ScheduleWakeup", "RemoteTrigger", "PushNotification", "Artifact"),
)
TOOLS = {
    **{theirs: ours for ours, (theirs, _) in _TOOLS.items()},
    **dict.fromkeys(("Agent", "Task"), "invoke_agent"),
    **dict.fromkeys(_ONLY_THEIRS),
}


def our_tool_name(theirs: str) -> str:
    """Returns our name for a tool that a sub-agent's file lists.

    A name that is not Claude Code's is unchanged.
    """
    if theirs.startswith("mcp__"):
        return (theirs if theirs.count("__") > 1 else f"{theirs}__*").replace("__", "_", 2)
    theirs = "Edit" if theirs == "MultiEdit" else theirs
    return next((ours for ours, (name, _) in _TOOLS.items() if name == theirs), theirs)


def argument_names(theirs: str) -> list[str]:
    """Returns the arguments that we know of a built-in tool with this name in Claude Code."""
    theirs = "Edit" if theirs == "MultiEdit" else theirs
    renamed = (each for name, args in _TOOLS.values() if name == theirs for each in args.values())
    return list(dict.fromkeys((*renamed, *_CONVERTED.get(theirs, ()))))


def tool_name(use: ToolUse) -> str:
    """Returns Claude Code's name for the call's tool."""
    if isinstance(use.access, Calls):
        return use.access.name
    return "Agent" if isinstance(use.access, Delegates) else _TOOLS[use.name][0]


def tool_input(use: ToolUse, root: Path) -> Json:
    """Returns the call's arguments in Claude Code's shape."""
    if isinstance(use.access, Delegates):
        return {
            "description": use.access.agent,
            "prompt": delegated_prompt(use.args),
            "subagent_type": use.access.agent,
            "run_in_background": False,
        }
    return use.args if isinstance(use.access, Calls) else _to_their_args(use.name, use.args, root)


def transcript_call(name: str, args: Json, root: Path) -> tuple[str, Json]:
    """Returns a call's name and arguments in Claude Code's shape, for the transcript.

    The model may have called an unknown tool or given bad arguments. Such a call is unchanged.
    """
    with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError):
        return _TOOLS[name][0], _to_their_args(name, args, root)
    return name, args


def _to_their_args(name: str, args: Json, root: Path) -> Json:
    """Converts a built-in tool's arguments to Claude Code's names and units."""
    if name == "ask_user":
        return questions.claude_input(args)
    their_args = {theirs: args[ours] for ours, theirs in _TOOLS[name][1].items() if ours in args}
    for key in their_args.keys() & {"file_path", "path"}:
        their_args[key] = str(resolve(root, their_args[key]))
    if name == "grep_search":
        their_args |= searches.claude_input(args)
    if name == "replace":
        their_args.setdefault("replace_all", False)
    if name == "navigate_code":
        their_args["operation"] = _OPERATIONS[args["action"]]
        their_args |= {"filePath": their_args["file_path"]} if "file_path" in args else {}
    if name == "web_fetch":
        their_args["prompt"] = "Return the page."
    if "end_line" in args:
        their_args["limit"] = args["end_line"] - args.get("start_line", 1) + 1
    if "timeout_seconds" in args:
        their_args["timeout"] = round(args["timeout_seconds"] * 1000)
    return their_args


def our_args(use: ToolUse, their_args: Json) -> Json:
    """Converts arguments from Claude Code's shape to ours.

    A value of the wrong type passes through, for the tool to refuse.
    """
    if isinstance(use.access, Delegates):
        return delegated_args(use, their_args.get("subagent_type"), their_args.get("prompt"))
    if isinstance(use.access, Calls):
        return their_args
    if use.name == "ask_user":
        return questions.our_args(their_args)
    args = {
        ours: their_args[theirs]
        for ours, theirs in _TOOLS[use.name][1].items()
        if theirs in their_args
    }
    if use.name == "navigate_code":
        return args | _navigation_args(use, their_args)
    args |= searches.from_claude(their_args) if use.name == "grep_search" else {}
    if use.name == "read_file" and (limit := their_args.get("limit")) is not None:
        first = args.get("start_line") or 1
        are_numbers = isinstance(limit, int) and isinstance(first, int)
        args["end_line"] = first + limit - 1 if are_numbers else limit
        if are_numbers and first < 0:  # Counted from the end, where -1 is the last line.
            args["end_line"] = min(args["end_line"], -1)
    if use.name == "read_file" and "part" in use.args:  # Claude Code's hooks do not know it.
        args.setdefault("part", use.args["part"])
    if use.name == "run_shell_command" and (timeout := their_args.get("timeout")) is not None:
        args["timeout_seconds"] = timeout / 1000 if isinstance(timeout, int | float) else timeout
    if use.name == "background_command" or args.get("is_background"):
        # Claude Code has no such arguments, so a hook that was written for it leaves them out.
        args = {k: v for k, v in use.args.items() if k in ("wait_seconds", "wait_for")} | args
    return args


def _navigation_args(use: ToolUse, their_args: Json) -> Json:
    operation = their_args.get("operation")
    action = next((ours for ours, theirs in _OPERATIONS.items() if theirs == operation), operation)
    # A hook that was written for Claude Code changes only `filePath`.
    given = str(use.access.path) if isinstance(use.access, Reads) else None
    path = their_args.get("filePath", given)
    return {"action": action} | ({} if path == given else {"file_path": path})
