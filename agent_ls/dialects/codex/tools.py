"""Converts our tool calls to Codex's, and a hook's rewrites back.

Codex reads and searches through its shell, and writes by patch.
"""

import re
import shlex
from pathlib import Path

from agent_ls.dialects import questions, searches
from agent_ls.dialects.delegation import delegated_args, delegated_prompt
from agent_ls.dialects.shared import content_blocks
from agent_ls.hooks.events import AfterTool, ToolUse
from agent_ls.rules.access import Calls, Delegates, Edits, OwnState
from agent_ls.tools.base import ToolError
from agent_ls.tools.facts import CommandRan, FileChange
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import resolve, show
from agent_ls.util.text import split_lines

# Each tool's name, then the other names by which a matcher finds it.
SHELL, PATCH, AGENT = ("Bash",), ("apply_patch", "Write", "Edit"), ("spawn_agent", "Agent")
_EDITOR_TOOLS = ("read_diagnostics", "navigate_code", "rename_symbol")
TOOLS = {
    "Bash": "run_shell_command",
    "apply_patch": "replace",
    "Edit": "replace",
    "Write": "write_file",
    "request_user_input": "ask_user",
    **dict.fromkeys(AGENT, "invoke_agent"),
    **{
        name: name
        for name in ("write_todos", "background_command", "activate_skill", *_EDITOR_TOOLS)
    },
    **dict.fromkeys(("update_plan", "view_image", "web_search", "write_stdin", "exec_command")),
}

_PATCH = re.compile(
    r"\*\*\* Begin Patch\n\*\*\* (Add|Update) File: (.+)\n"
    r"(?:@@.*\n)?((?:[-+ ].*\n)*)\*\*\* End Patch\s*"
)


def tool_names(use: ToolUse) -> tuple[str, ...]:
    """Returns Codex's name for the call's tool, then the aliases that a matcher may use."""
    if isinstance(use.access, Delegates):
        return AGENT
    if use.name == "ask_user":
        return ("request_user_input",)
    if isinstance(use.access, OwnState) or use.name in _EDITOR_TOOLS:
        return (use.name,)
    if isinstance(use.access, Calls):
        return (use.access.name,)
    return PATCH if isinstance(use.access, Edits) else SHELL


def tool_input(use: ToolUse, root: Path) -> Json:
    """Returns the call's arguments as Codex would have them: mostly a command or a patch."""
    args = use.args
    if isinstance(use.access, Delegates):
        return {"agent_type": use.access.agent, "message": delegated_prompt(args)}
    if use.name == "run_shell_command":
        return {"command": args["command"]}
    if use.name == "ask_user":
        return questions.codex_input(args)
    if use.name == "web_fetch":
        return {"command": shlex.join(["curl", args["url"]])}
    if _keeps_our_args(use):
        return args
    path = show(root, resolve(root, args.get("file_path") or args.get("dir_path") or "."))
    if use.name == "write_file":
        return _patch(f"*** Add File: {path}\n{_marked('+', args['content'])}")
    if use.name == "replace":
        hunk = _marked("-", args["old_string"]) + _marked("+", args["new_string"])
        return _patch(f"*** Update File: {path}\n@@\n{hunk}")
    options = searches.codex_options(args)
    words = {
        "read_file": ["cat", path],
        "grep_search": ["rg", "-n", *options, args.get("pattern"), path],
        "glob": ["rg", "--files", *options, "-g", args.get("pattern"), path],
        "list_directory": ["ls", path],
    }
    return {"command": shlex.join(words[use.name])}


def our_args(use: ToolUse, their_args: Json) -> Json:
    """Converts a rewritten command or patch back to our arguments.

    Raises ToolError if our tool cannot express the rewrite.
    """
    command = their_args.get("command")
    if isinstance(use.access, Delegates):
        return delegated_args(use, their_args.get("agent_type"), their_args.get("message"))
    if use.name == "ask_user":
        return questions.our_args(their_args)
    if _keeps_our_args(use):
        return their_args
    if use.name == "run_shell_command":
        return use.args | {"command": command}
    if isinstance(use.access, Edits):
        return _args_of_patch(use, str(command))
    if use.name == "read_file" and (
        path := re.fullmatch(r"cat (?:'([^']+)'|([\w./-]+))", str(command))
    ):
        return use.args | {"file_path": path[1] or path[2]}
    if search := searches.from_codex(use.name, use.args, str(command)):
        return search
    raise ToolError(f"It wants this command instead, so run that: {command}")


def tool_response(event: AfterTool) -> str | Json:
    """Returns the result in the shape that Codex's own tool gives it."""
    if isinstance(event.use.access, Calls):
        return {"content": content_blocks(event.output)}
    if event.use.name == "ask_user":
        return questions.codex_response(event.output.text)
    match event.output.facts:
        case CommandRan(_, stdout, stderr):
            return stdout + stderr
        case FileChange(name=name, old=old):
            change = f"{'A' if old is None else 'M'} {name}"
            return (
                f"Exit code: 0\nWall time: {event.duration_ms // 1000} seconds\nOutput:\n"
                f"Success. Updated the following files:\n{change}\n"
            )
    return event.output.text


def _keeps_our_args(use: ToolUse) -> bool:
    """Returns whether hooks see the call with our own arguments, unconverted."""
    return isinstance(use.access, OwnState | Calls) or use.name in _EDITOR_TOOLS


def _patch(body: str) -> Json:
    return {"command": f"*** Begin Patch\n{body}*** End Patch\n"}


def _marked(mark: str, text: str) -> str:
    """Puts a patch's mark before each line of the text."""
    return "".join(mark + line.removesuffix("\n") + "\n" for line in split_lines(text))


def _args_of_patch(use: ToolUse, patch: str) -> Json:
    """Converts a patch of one change to the arguments of `write_file` or `replace`."""
    parts = _PATCH.fullmatch(patch)
    if not parts or (parts[1] == "Add") != (use.name == "write_file"):
        raise ToolError("A rewritten patch must make one change, of the same kind, to one file.")

    def side(marks: str, key: str) -> Json:
        text = "".join(line[1:] for line in split_lines(parts[3]) if line[0] in marks)
        # A patch ends every line, so the original says whether the last one really ends.
        return {key: text if use.args[key].endswith("\n") else text.removesuffix("\n")}

    if use.name == "write_file":
        return {"file_path": parts[2]} | side("+", "content")
    return use.args | {"file_path": parts[2]} | side("- ", "old_string") | side("+ ", "new_string")
