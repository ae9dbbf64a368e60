"""Our tools in Gemini CLI's shapes. Their names and most arguments are the same."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from agent_ls.dialects import questions
from agent_ls.dialects.delegation import delegated_args, delegated_prompt
from agent_ls.dialects.output import OutputModel
from agent_ls.hooks.events import AfterTool, ToolUse
from agent_ls.hooks.hook import Outcome, ToolChoice
from agent_ls.models.base import Request
from agent_ls.protocol.questions import Question
from agent_ls.rules.access import Calls, Delegates, Edits
from agent_ls.tools.builtin.registry import BUILTIN_NAMES
from agent_ls.tools.facts import CommandRan, FileChange, Matches
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import resolve
from agent_ls.util.text import explain, split_lines, unified_diff

_DEFAULT_INSTRUCTION = "Edit"
_ONLY_THEIRS = (
    *("read_many_files", "google_web_search", "save_memory", "search_file_content"),
    *("enter_plan_mode", "exit_plan_mode", "get_internal_docs", "complete_task"),
)
TOOLS = {**{name: name for name in (*BUILTIN_NAMES, "invoke_agent")}, **dict.fromkeys(_ONLY_THEIRS)}


class _ToolConfig(OutputModel):
    mode: Literal["AUTO", "ANY", "NONE"] | None = None
    allowed_function_names: list[str] | None = None


def mcp_context(use: ToolUse) -> Json:
    """Returns the payload's `mcp_context` field for an MCP call, and nothing for any other."""
    if not isinstance(call := use.access, Calls):
        return {}
    command = {"command": call.program} if call.program else {}
    return {"mcp_context": {"server_name": call.server, "tool_name": call.tool, **command}}


def tool_name(use: ToolUse) -> str:
    """Returns Gemini CLI's name for the call's tool."""
    if isinstance(use.access, Calls):  # Whole, even if the model sees a shortened name.
        return re.sub(r"[^\w.:-]", "_", f"mcp_{use.access.server}_{use.access.tool}")
    return "invoke_agent" if isinstance(use.access, Delegates) else use.name


def tool_input(use: ToolUse, root: Path) -> Json:
    """Returns the call's arguments in Gemini CLI's shape."""
    if isinstance(use.access, Delegates):
        return {"agent_name": use.access.agent, "prompt": delegated_prompt(use.args)}
    if use.name == "ask_user":
        return questions.gemini_input(use.args)
    their_args = dict(use.args)
    if "file_path" in their_args and use.name in BUILTIN_NAMES:
        # Resolved, so that a guard is not fooled by `src/../.env`.
        their_args["file_path"] = str(resolve(root, their_args["file_path"]))
    if use.name == "web_fetch":
        their_args["prompt"] = their_args["url"]
    if use.name == "replace":
        their_args.setdefault("instruction", _DEFAULT_INSTRUCTION)
    return their_args


def our_args(use: ToolUse, their_args: Json) -> Json:
    """Converts arguments from Gemini CLI's shape to ours."""
    if isinstance(use.access, Delegates):
        return delegated_args(use, their_args.get("agent_name"), their_args.get("prompt"))
    if use.name == "ask_user":
        return questions.our_args(their_args)
    if use.name == "web_fetch":
        # In Gemini CLI, the address is somewhere in the prompt.
        in_prompt = re.search(r"https?://\S+", str(their_args.get("prompt")))
        addresses = (in_prompt[0] if in_prompt else None, their_args.get("url"))
        changed = (address for address in addresses if address and address != use.args["url"])
        return use.args | {"url": next(changed, use.args["url"] if any(addresses) else None)}
    if use.name == "read_file" and "part" in use.args:  # Gemini CLI's hooks do not know it.
        return {"part": use.args["part"]} | their_args
    return their_args


def tool_response(event: AfterTool, root: Path) -> Json:
    """Returns the result in the shape that Gemini CLI's own tool gives it."""
    output = event.output
    response: Json = {"llmContent": output.text, "returnDisplay": output.text}
    if isinstance(event.use.access, Calls):
        response["llmContent"] = [{"text": output.text}]
    if event.use.name == "ask_user":
        response["llmContent"] = questions.gemini_content(output.text)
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
        case Matches(names) if event.use.name == "list_directory":
            response["returnDisplay"] = {"summary": f"Found {len(names)} item(s).", "files": names}
        case Matches() if event.use.name == "grep_search":
            matches = _grep_matches(output.text, root)
            response["returnDisplay"] = {
                "summary": f"Found {len(matches)} matches",
                "matches": matches,
            }
    if output.is_error:
        response["error"] = {"message": output.text, "type": "execution_failed"}
    return response


def confirmation_details(use: ToolUse, question: Question) -> Json:
    """Returns the `details` of the Notification that the user is being asked about a call."""
    if question.kind == "agent":
        return {"type": "ask_user", "title": question.title}
    if isinstance(use.access, Edits):
        path = use.access.path
        edit = {"fileName": path.name, "filePath": str(path), "fileDiff": question.diff or ""}
        return {"type": "edit", "title": question.title, **edit}
    kind = {"type": "exec", "command": question.command} if question.command else {"type": "info"}
    return kind | {"title": question.title}


def with_tool_choice(outcome: Outcome, request: Request, returned: Any) -> Outcome:
    """Adds a hook's `toolConfig` to its outcome.

    Allowing `invoke_agent` allows every sub-agent, since each of ours is a tool of its own.
    """
    if returned is None:
        return outcome
    try:
        nested = returned.get("functionCallingConfig") if isinstance(returned, dict) else None
        config = _ToolConfig.model_validate(nested or returned)
    except ValidationError as error:
        return replace(outcome, failure=f"its toolConfig is not valid: {explain(error)}")
    names = frozenset(config.allowed_function_names or ()) or None
    if names and "invoke_agent" in names:
        own = {tool.name for tool in request.tools if not tool.name.startswith("mcp_")}
        names |= own.difference(BUILTIN_NAMES)
    choice = ToolChoice(
        names, forbids_calls=config.mode == "NONE", demands_a_call=config.mode == "ANY"
    )
    return replace(outcome, tool_choice=choice)


def with_tail_call(outcome: Outcome, returned: Any) -> Outcome:
    """Adds a hook's `tailToolCallRequest` to its outcome, as the follow-up call."""
    match returned:
        case None:
            return outcome
        case {"name": str(name), "args": dict(args)}:
            return replace(outcome, follow_up=(name, args))
    return replace(outcome, failure="its tailToolCallRequest needs a name and args")


def _grep_matches(listing: str, root: Path) -> list[Json]:
    """Parses the `FILE:LINE:TEXT` lines of `grep_search` into Gemini CLI's matches."""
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
