"""Converts between test cases and hook events, and makes up a sample case for a hook."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from agent_ls.dialects.claude_code import tools as claude
from agent_ls.hooks import events
from agent_ls.hooks.events import HookEvent, ToolUse
from agent_ls.hooks.hook import Dialect, Hook
from agent_ls.hooks.text_view import view
from agent_ls.masking.masks import Masks
from agent_ls.models.base import ErrorKind, Reply, Request
from agent_ls.models.messages import Message, ToolCall, ToolResult, model_message, user_message
from agent_ls.protocol.questions import Question
from agent_ls.rules.access import Calls, Delegates, OwnState, UsesSkill
from agent_ls.tools.base import BuiltinTool, Output, ToolError
from agent_ls.tools.builtin.ask_user import AskUser
from agent_ls.tools.builtin.registry import BUILTIN_TOOLS, builtin_tools
from agent_ls.tools.facts import CommandRan, FileChange, FileRead
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import resolve, show
from agent_ls.util.text import did_you_mean
from agent_ls.workbench.cases import Case
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.jobs import Jobs
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace

CALL_ID = "call_sample"
_INPUTS: dict[str, Json] = {
    "Bash": {"command": "echo hello"},
    "Write": {"file_path": "example.txt", "content": "Hello\n"},
    "Edit": {"file_path": "example.txt", "old_string": "Hello", "new_string": "Goodbye"},
    "Read": {"file_path": "example.txt"},
    "Grep": {"pattern": "Hello"},
    "Glob": {"pattern": "*.txt"},
    "LS": {"path": "."},
    "WebFetch": {"url": "https://example.com/"},
    "TodoWrite": {"todos": [{"content": "Say hello", "status": "pending"}]},
    "AskUserQuestion": {"questions": [{"question": "Greet whom?", "options": [{"label": "All"}]}]},
    "Agent": {"subagent_type": "explorer", "prompt": "Where is the greeting?"},
    "Skill": {"skill": "example"},
}
_TOOL_EVENTS = (*get_args(events.ToolEvent), events.AfterBatch)
_IDLE = "idle_prompt"
# The values of a case's `source`.
SOURCES: dict[type | None, tuple[str, ...]] = {
    events.SessionStart: ("startup", "resume", "compact"),
    events.BeforeCompaction: ("manual", "auto"),
    events.AfterCompaction: ("manual", "auto"),
    events.StopFailure: get_args(ErrorKind),
    events.InstructionsLoaded: (
        *("session_start", "nested_traversal", "path_glob_match", "include", "compact"),
    ),
    events.Idle: (_IDLE,),
}
_MODEL_EVENTS = get_args(events.ModelEvent)


def sample_for(hook: Hook, context: events.HookContext) -> Case:
    """Returns a sample case for the hook: one that its matcher fits, if any of ours does."""
    base = {"event": hook.event, "hook": hook.name if hook.is_named else hook.id or hook.event}
    kind = hook.kind.event_type
    options: list[Json] = [{}]
    if kind in _TOOL_EVENTS:
        result = {"result": "Hello\n"} if kind in (events.AfterTool, events.AfterBatch) else {}
        mcp = re.search(r"mcp_+([\w-]+?)(?:_+([\w-]+)|_*\W|$)", hook.matcher)
        inputs = _INPUTS | {
            f"mcp__{mcp[1]}__{mcp[2] or 'tool'}" if mcp else "mcp__server__tool": {}
        }
        if hook.condition and hook.condition.subject == "command" and hook.condition.pattern:
            inputs["Bash"] = {
                "command": re.sub(r":?\*", " x", hook.condition.pattern).replace("  ", " ")
            }
        options = [{"tool": tool, "input": given, **result} for tool, given in inputs.items()]
        options += [{"source": _IDLE}] if hook.kind.other_type is events.Idle else []
    elif kind is events.Expansion:
        name = re.search(r"\w[\w:.-]*", hook.matcher)
        options = [{"prompt": f"/{name[0] if name else 'example'} Hello"}]
    elif kind in (events.TaskCreated, events.TaskCompleted):
        options = [{"prompt": "Say hello"}]
    elif kind is events.Prompt or kind in _MODEL_EVENTS:
        options = [{"prompt": "Say hello."}]
    elif kind in (events.Stop, events.SubagentStop):
        options = [{"answer": "It is done."}]
    else:
        options += [{"source": source} for source in SOURCES.get(kind, ())]
    cases = [Case.model_validate(base | option) for option in options]
    fitting = (
        c for c in cases if hook.dialect.matches(hook, event_of(c, hook.dialect, context), context)
    )
    return next(fitting, cases[0])


def case_of(hook: Hook, event: HookEvent, root: Path) -> Case:
    """Returns a real event as a case, so that it can be stored and replayed."""
    fields: Json = {"event": hook.event, "hook": hook.id, "source": _source_of(event)}
    use = events.tool_use_of(event)
    if not use and isinstance(event, events.AfterBatch):
        use = event.calls[0][0]
    if use:
        fields |= {"tool": claude.tool_name(use), "input": claude.tool_input(use, root)}
    match event:
        case events.AfterTool():
            fields["result"] = event.output.text
        case events.Prompt(text) | events.Expansion(prompt=text):
            fields["prompt"] = text
        case events.TaskCreated() | events.TaskCompleted():
            fields["prompt"] = event.subject
        case events.Stop() | events.SubagentStop():
            fields["answer"] = event.answer
        case events.BeforeModel() | events.ToolSelection() | events.AfterModel():
            entries = view(event.request, tool_text=hook.sees_tool_text)
            fields["messages"] = [{"role": e.role, "content": e.content} for e in entries]
            if isinstance(event, events.AfterModel):
                fields["answer"] = event.reply.message.text
    return Case.model_validate(fields)


def _source_of(event: HookEvent) -> str | None:
    """Returns a case's `source`, which is what a matcher is tested against if there is no tool."""
    match event:
        case events.SessionStart(source) | events.StopFailure(source):
            return source
        case events.BeforeCompaction() | events.AfterCompaction():
            return event.trigger
        case events.InstructionsLoaded():
            return event.reason
    return _IDLE if isinstance(event, events.Idle) else None


def event_of(case: Case, dialect: Dialect, context: events.HookContext) -> HookEvent:
    """Returns the hook event that a case describes. Raises ToolError for a bad tool or input."""
    kind, answer = dialect.events[case.event].event_type, case.answer or ""
    if dialect.events[case.event].other_type is events.Idle and case.source == _IDLE:
        return events.Idle()
    if kind in _TOOL_EVENTS:
        return _tool_event(kind, case, context.root)
    if kind is events.Expansion:
        return _expansion(case)
    source: Any = case.source
    request = _request(case, context)
    arguments: dict[type, tuple[Any, ...]] = {
        events.SessionStart: (source or "startup",),
        events.Prompt: (case.prompt or "", ()),
        events.BeforeModel: (request,),
        events.ToolSelection: (request,),
        events.AfterModel: (request, Reply(model_message(answer))),
        events.Stop: (case.prompt or "", answer, False),
        events.StopFailure: (source or "rate_limit", answer or "The model call failed."),
        events.InstructionsLoaded: (
            context.root / "AGENTS.md",
            "project",
            source or "session_start",
        ),
        events.TaskCreated: (1, case.prompt or ""),
        events.TaskCompleted: (1, case.prompt or ""),
        events.SubagentStop: (answer, False),
        events.BeforeCompaction: (source or "manual", ""),
        events.AfterCompaction: (source or "manual", answer),
    }
    return kind(*arguments.get(kind, ()))


def use_of(tool: str, given: Json, root: Path) -> tuple[ToolUse, Callable[[Json], ToolUse]]:
    """Returns a case's tool call, and a function that makes the same call with other arguments.

    `tool` may be Claude Code's name or ours, and that decides the shape of `given`.
    """
    if mcp := re.fullmatch(r"mcp__(.+?)__(.+)|mcp_([^_]+)_(.+)", tool):
        call = Calls(mcp[1] or mcp[3], mcp[2] or mcp[4])
        use = functools.partial(ToolUse, CALL_ID, f"mcp_{call.server}_{call.tool}", access=call)
        return use(given), use
    if tool in ("Agent", "Task", "invoke_agent"):
        agent = Delegates(str(given.get("subagent_type") or given.get("agent_name") or "explorer"))
        delegate = functools.partial(ToolUse, CALL_ID, agent.agent, access=agent)
        return delegate({"request": given.get("prompt", "")}), delegate
    name = claude.our_tool_name(tool)

    def with_args(raw: Json) -> ToolUse:
        if name == "activate_skill":
            return ToolUse(CALL_ID, name, raw, UsesSkill(str(raw.get("name"))))
        built = _builtin(name, root)
        args = built.validate(raw)
        return ToolUse(CALL_ID, name, built.as_json(args), built.access(args))

    ours = given if name == tool else claude.our_args(ToolUse(CALL_ID, name, {}, OwnState()), given)
    return with_args(ours), with_args


def _builtin(name: str, root: Path) -> BuiltinTool[Any]:
    tools = {tool.name: tool for tool in (*_tools(root), AskUser())}
    if name not in tools:
        raise ToolError(f'There is no tool "{name}".{did_you_mean(name, [*_INPUTS, *tools])}')
    return tools[name]


@functools.lru_cache(maxsize=1)
def _tools(root: Path) -> list[BuiltinTool[Any]]:
    """Returns the built-in tools, only to read arguments with. None of them is run."""
    no_journal: Any = None
    return builtin_tools(
        Workspace(root),
        commands=CommandRunner(root, {}),
        jobs=Jobs(),
        masks=Masks(),
        journal=no_journal,
        read_tracker=ReadTracker(),
        output_folder=root,
        output_chars=0,
        has_diagnostics=True,
        has_language_servers=True,
    )


def _tool_event(kind: type, case: Case, root: Path) -> HookEvent:
    if not case.tool:
        raise ToolError(f'{case.event} needs a "tool" and its "input".')
    (use, with_args), text = use_of(case.tool, case.input, root), case.result or ""
    path, change = resolve(root, str(use.args.get("file_path", "."))), None
    if use.name in ("write_file", "replace"):
        new = use.args["content" if use.name == "write_file" else "new_string"]
        change = FileChange(path, show(root, path), use.args.get("old_string"), new)
    has_failed, lines = case.event == "PostToolUseFailure", len(text.splitlines())
    facts = {
        "run_shell_command": CommandRan(int(has_failed), text, ""),
        "read_file": FileRead(path, text, 1, lines, lines),
    }
    output = Output(text, facts.get(use.name, change), is_error=has_failed)
    arguments: dict[type, tuple[Any, ...]] = {
        events.QuestionShown: (
            use,
            Question(kind="tool", title="Run this call?", message="", options=[]),
        ),
        events.ExpansionCommand: (use, _expansion(case)),
        events.PermissionDenied: (use, text or "A rule denies this."),
        events.ToolStarting: (use, change),
        events.AfterTool: (use, output, 0),
        events.AfterBatch: ([(use, output)],),
    }
    return kind(*arguments.get(kind, (use, with_args)))


def _expansion(case: Case) -> events.Expansion:
    prompt = case.prompt or "/example"
    name, _, arguments = prompt.strip().removeprefix("/").partition(" ")
    return events.Expansion(name, arguments.strip(), "project", prompt)


def _request(case: Case, context: events.HookContext) -> Request:
    entries = [(entry.role, entry.content) for entry in case.messages or ()]
    entries += [
        (role, text) for role, text in (("user", case.prompt), ("tool", case.result)) if text
    ]
    messages: list[Message] = []
    for role, text in entries:
        if role == "tool":
            call = ToolCall(id=f"{CALL_ID}{len(messages)}", name="read_file", args={})
            messages.append(Message(role="model", parts=(call,)))
            messages.append(Message(role="user", parts=(ToolResult(call_id=call.id, output=text),)))
        elif role != "system":
            messages.append(user_message(text) if role == "user" else model_message(text))
    tools = [tool.fixed_spec() for tool in BUILTIN_TOOLS]
    return Request(
        context.model, "", messages, tools, [text for role, text in entries if role == "system"]
    )


def sample_context(folder: Path, root: Path, model: str, event: str = "") -> events.HookContext:
    """Returns a made-up session's context for an event. `folder` stands in for the session's."""
    has_subagent = event.startswith("Subagent")
    transcript = folder / "transcript.jsonl"
    subagent = events.Subagent(CALL_ID, "explorer", transcript) if has_subagent else None
    return events.HookContext(
        "sample", "sample", transcript, root, model, 200_000, "ask", folder, subagent
    )
