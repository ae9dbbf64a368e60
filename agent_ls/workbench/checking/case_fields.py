"""Which fields a test case can use on each event, and which arguments on each tool."""

import functools
from typing import Any

from agent_ls.dialects.claude_code import tools as claude
from agent_ls.hooks import events
from agent_ls.hooks.hook import EventKind
from agent_ls.tools.builtin.ask_user import AskUser
from agent_ls.tools.builtin.read_diagnostics import ReadDiagnostics
from agent_ls.tools.builtin.registry import BUILTIN_TOOLS
from agent_ls.tools.builtin.symbols.navigate_code import NavigateCode
from agent_ls.tools.builtin.symbols.rename_symbol import RenameSymbol
from agent_ls.workbench.cases import Case, CaseFile, CaseMessage, Expect
from agent_ls.workbench.samples import SOURCES

_CALL, _REQUEST = ("tool", "input"), ("prompt", "result", "messages")
# What `samples.event_of` reads of a case, besides `source`.
_FIELDS: dict[type, tuple[str, ...]] = {
    events.BeforeTool: _CALL,
    events.PermissionRequest: _CALL,
    events.QuestionShown: _CALL,
    events.ToolStarting: _CALL,
    events.ExpansionCommand: (*_CALL, "prompt"),
    events.PermissionDenied: (*_CALL, "result"),
    events.AfterTool: (*_CALL, "result"),
    events.AfterBatch: (*_CALL, "result"),
    events.BeforeModel: _REQUEST,
    events.ToolSelection: _REQUEST,
    events.AfterModel: (*_REQUEST, "answer"),
    events.Prompt: ("prompt",),
    events.Expansion: ("prompt",),
    events.TaskCreated: ("prompt",),
    events.TaskCompleted: ("prompt",),
    events.Stop: ("prompt", "answer"),
    events.StopFailure: ("answer",),
    events.SubagentStop: ("answer",),
    events.AfterCompaction: ("answer",),
}
_WITH_TEXT_FOR_MODEL = (events.AfterTool, events.Prompt, events.BeforeModel, events.ToolSelection)
_TOOLS: dict[str, Any] = {
    tool.name: tool
    for tool in (*BUILTIN_TOOLS, AskUser, ReadDiagnostics, NavigateCode, RenameSymbol)
}


def case_keys(kind: EventKind) -> list[str]:
    """Returns the keys of a case that have an effect on this event."""
    source = ["source"] if sources(kind) else []
    return ["name", "event", "hook", *_FIELDS.get(kind.event_type, ()), *source, "expect"]


def expect_keys(kind: EventKind) -> list[str]:
    """Returns the keys of `expect` that a case on this event can meet."""
    rewrite = ["input"] if "tool" in case_keys(kind) else []
    absent = ["absent"] if kind.event_type in _WITH_TEXT_FOR_MODEL else []
    return ["verdict", "reason", *rewrite, *absent]


def sources(kind: EventKind) -> tuple[str, ...]:
    return SOURCES.get(kind.event_type) or SOURCES.get(kind.other_type, ())


def tool_descriptions() -> dict[str, str]:
    """Returns the tools that a case can name, Claude Code's names first. MCP tools are left out."""
    ours = {name: tool.description for name, tool in _TOOLS.items()}
    ours["activate_skill"] = "Loads a skill."
    ours["invoke_agent"] = "Gives a task to a sub-agent."
    theirs = {name: ours[claude.our_tool_name(name)] for name in _claude_names()}
    return theirs | dict.fromkeys(("Agent", "Task"), ours["invoke_agent"]) | ours


def arguments_of(tool: str) -> dict[str, str] | None:
    """Returns a tool's arguments, each with any description, or None if we do not know them."""
    if tool in _TOOLS:
        fields = _TOOLS[tool].arguments.model_fields
        return {name: field.description or "" for name, field in fields.items()}
    if tool == "activate_skill":
        return {"name": ""}
    if tool in ("Agent", "Task", "invoke_agent"):
        names = ("prompt", "subagent_type", "agent_name", "description", "run_in_background")
        return dict.fromkeys(names, "")
    return dict.fromkeys(claude.argument_names(tool), "") or None


@functools.cache
def build_models() -> None:
    """Builds the models that a check uses. Pydantic cannot build one on two threads at once."""
    for model in (Expect, CaseMessage, Case, CaseFile, *(t.arguments for t in _TOOLS.values())):
        model.model_rebuild()


def _claude_names() -> list[str]:
    return [name for name, ours in claude.TOOLS.items() if ours and ours != "invoke_agent"]
