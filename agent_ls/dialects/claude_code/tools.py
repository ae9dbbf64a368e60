"""Our tools in Claude Code's names and shapes, and its rewrites back in ours."""

import contextlib
from pathlib import Path

from agent_ls.dialects.delegation import delegated_args, delegated_prompt
from agent_ls.hooks.events import ToolUse
from agent_ls.rules.access import Calls, Delegates
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import resolve

# For each of our tools: its name there, and each argument's name there.
_TOOLS: dict[str, tuple[str, dict[str, str]]] = {
    "run_shell_command": (
        "Bash",
        {"command": "command", "description": "description", "is_background": "run_in_background"},
    ),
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
    "write_todos": ("TodoWrite", {"todos": "todos"}),
    "web_fetch": ("WebFetch", {"url": "url", "offset": "offset"}),
    "background_command": ("BashOutput", {"id": "bash_id", "stop": "stop"}),
    "read_diagnostics": ("LSP", {"file_path": "file_path"}),
    "activate_skill": ("Skill", {"name": "skill"}),
}
_ONLY_THEIRS = (
    *("MultiEdit", "NotebookEdit", "NotebookRead", "WebSearch", "AskUserQuestion", "PowerShell"),
    *(
        "EnterPlanMode",
        "ExitPlanMode",
        "KillShell",
        "KillBash",
        "SlashCommand",
        "TodoRead",
        "Monitor",
    ),
    *("TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "ToolSearch"),
    *("EnterWorktree", "ExitWorktree", "SendMessage", "TeamCreate", "TeamDelete", "CronCreate"),
    *("CronDelete", "CronList", "ListMcpResourcesTool", "ReadMcpResourceTool"),
)
TOOLS = {
    **{theirs: ours for ours, (theirs, _) in _TOOLS.items()},
    **dict.fromkeys(("Agent", "Task"), "invoke_agent"),
    **dict.fromkeys(_ONLY_THEIRS),
}


def our_tool_name(theirs: str) -> str:
    """For a list of tools in a sub-agent's file. A name that is not Claude Code's stays."""
    if theirs.startswith("mcp__"):
        return (theirs if theirs.count("__") > 1 else f"{theirs}__*").replace("__", "_", 2)
    theirs = "Edit" if theirs == "MultiEdit" else theirs
    return next((ours for ours, (name, _) in _TOOLS.items() if name == theirs), theirs)


def tool_name(use: ToolUse) -> str:
    if isinstance(use.access, Calls):
        return use.access.name
    return "Agent" if isinstance(use.access, Delegates) else _TOOLS[use.name][0]


def tool_input(use: ToolUse, root: Path) -> Json:
    if isinstance(use.access, Delegates):
        return {
            "description": use.name,
            "prompt": delegated_prompt(use.args),
            "subagent_type": use.name,
            "run_in_background": False,
        }
    return use.args if isinstance(use.access, Calls) else _shaped(use.name, use.args, root)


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
    if name == "web_fetch":
        shaped["prompt"] = "Return the page."
    if "end_line" in args:
        shaped["limit"] = args["end_line"] - args.get("start_line", 1) + 1
    if "timeout_seconds" in args:
        shaped["timeout"] = round(args["timeout_seconds"] * 1000)
    return shaped


def our_args(use: ToolUse, shaped: Json) -> Json:
    """A value of the wrong type passes through, for the tool to refuse."""
    if isinstance(use.access, Delegates):
        return delegated_args(use, shaped.get("subagent_type"), shaped.get("prompt"))
    if isinstance(use.access, Calls):
        return shaped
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
