"""Between a case and the moment that hooks get: a sample for a hook, and a real one to keep."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent_ls.dialects.claude_code import tools as claude
from agent_ls.editor import NoBuffers, NoView
from agent_ls.hooks import moments
from agent_ls.hooks.hook import Dialect, Hook
from agent_ls.hooks.moments import Moment, ToolUse
from agent_ls.hooks.text_view import view
from agent_ls.messages import Json, Message, ToolCall, ToolResult, model_says, user_says
from agent_ls.models.base import Reply, Request
from agent_ls.protocol.questions import Question
from agent_ls.rules.access import Calls, Delegates, OwnState, UsesSkill
from agent_ls.text import did_you_mean
from agent_ls.tools.base import Output, ToolError
from agent_ls.tools.builtin import BUILTIN_TOOLS
from agent_ls.tools.facts import CommandRan, FileChange, FileRead
from agent_ls.tools.read_diagnostics import ReadDiagnostics
from agent_ls.tools.workspace import Workspace, resolve, show
from agent_ls.workbench.cases import Case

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
    "Agent": {"subagent_type": "explorer", "prompt": "Where is the greeting?"},
    "Skill": {"skill": "example"},
}
_TOOL_MOMENTS = (
    moments.BeforeTool,
    moments.PermissionRequest,
    moments.Asking,
    moments.ToolStarting,
    moments.AfterTool,
    moments.AfterBatch,
)
_MODEL_MOMENTS = (moments.BeforeModel, moments.ToolSelection, moments.AfterModel)


def sample_for(hook: Hook, scene: moments.Scene) -> Case:
    """One that the hook's matcher fits, if any of ours does."""
    base, kind = (
        {"event": hook.event, "hook": hook.name if hook.is_named else hook.id or hook.event},
        hook.kind.moment,
    )
    options: list[Json] = [{}]
    if kind in _TOOL_MOMENTS:
        result = {"result": "Hello\n"} if kind in (moments.AfterTool, moments.AfterBatch) else {}
        mcp = re.search(r"mcp_+([\w-]+?)(?:_+([\w-]+)|_*\W|$)", hook.matcher)
        inputs = _INPUTS | {
            f"mcp__{mcp[1]}__{mcp[2] or 'tool'}" if mcp else "mcp__server__tool": {}
        }
        if hook.condition and hook.condition.subject == "command" and hook.condition.pattern:
            inputs["Bash"] = {
                "command": re.sub(r":?\*", " x", hook.condition.pattern).replace("  ", " ")
            }
        options = [{"tool": tool, "input": given, **result} for tool, given in inputs.items()]
    elif kind is moments.Prompt or kind in _MODEL_MOMENTS:
        options = [{"prompt": "Say hello."}]
    elif kind in (moments.Stop, moments.SubagentStop):
        options = [{"answer": "It is done."}]
    elif kind in (moments.SessionStart, moments.BeforeCompaction, moments.AfterCompaction):
        options = [{}, *({"source": source} for source in ("resume", "compact", "auto"))]
    cases = [Case.model_validate(base | option) for option in options]
    fitting = (
        c for c in cases if hook.dialect.matches(hook, moment_of(c, hook.dialect, scene), scene)
    )
    return next(fitting, cases[0])


def case_of(hook: Hook, moment: Moment, root: Path) -> Case:
    fields: Json = {"event": hook.event, "hook": hook.id}
    if use := moments.tool_use_of(moment) or (
        isinstance(moment, moments.AfterBatch) and moment.calls[0][0]
    ):
        fields |= {"tool": claude.tool_name(use), "input": claude.tool_input(use, root)}
    match moment:
        case moments.AfterTool():
            fields["result"] = moment.output.text
        case moments.Prompt():
            fields["prompt"] = moment.text
        case moments.Stop() | moments.SubagentStop():
            fields["answer"] = moment.answer
        case moments.SessionStart():
            fields["source"] = moment.source
        case moments.BeforeCompaction() | moments.AfterCompaction():
            fields["source"] = moment.trigger
        case moments.BeforeModel() | moments.ToolSelection() | moments.AfterModel():
            entries = view(moment.request, tool_text=hook.sees_tool_text)
            fields["messages"] = [{"role": e.role, "content": e.content} for e in entries]
            fields |= (
                {"answer": moment.reply.message.text}
                if isinstance(moment, moments.AfterModel)
                else {}
            )
    return Case.model_validate(fields)


def moment_of(case: Case, dialect: Dialect, scene: moments.Scene) -> Moment:
    """Raises ToolError if the case's tool or input is not valid."""
    kind, answer = dialect.events[case.event].moment, case.answer or ""
    if kind in _TOOL_MOMENTS:
        return _tool_moment(kind, case, scene.root)
    source: Any = case.source
    request = _request(case, scene)
    arguments: dict[type, tuple[Any, ...]] = {
        moments.SessionStart: (source or "startup",),
        moments.Prompt: (case.prompt or "", ()),
        moments.BeforeModel: (request,),
        moments.ToolSelection: (request,),
        moments.AfterModel: (request, Reply(model_says(answer))),
        moments.Stop: (case.prompt or "", answer, False),
        moments.SubagentStop: (answer, False),
        moments.BeforeCompaction: (source or "manual", ""),
        moments.AfterCompaction: (source or "manual", answer),
    }
    return kind(*arguments.get(kind, ()))


def use_of(tool: str, given: Json, root: Path) -> tuple[ToolUse, Callable[[Json], ToolUse]]:
    """The call, and the way to give it other arguments. The name decides the shape of `given`."""
    if mcp := re.fullmatch(r"mcp__(.+?)__(.+)|mcp_([^_]+)_(.+)", tool):
        call = Calls(mcp[1] or mcp[3], mcp[2] or mcp[4])
        name = f"mcp_{call.server}_{call.tool}"
        return ToolUse(CALL_ID, name, given, call), lambda args: ToolUse(CALL_ID, name, args, call)
    if tool in ("Agent", "Task", "invoke_agent"):
        agent = Delegates(str(given.get("subagent_type") or given.get("agent_name") or "explorer"))
        args = {"request": given.get("prompt", "")}
        return ToolUse(CALL_ID, agent.agent, args, agent), lambda a: ToolUse(
            CALL_ID, agent.agent, a, agent
        )
    name = claude.our_tool_name(tool)

    def with_args(raw: Json) -> ToolUse:
        if name == "activate_skill":
            return ToolUse(CALL_ID, name, raw, UsesSkill(str(raw.get("name"))))
        built = _builtin(name, root)
        args = built.validate(raw)
        return ToolUse(CALL_ID, name, built.as_json(args), built.access(args))

    ours = given if name == tool else claude.our_args(ToolUse(CALL_ID, name, {}, OwnState()), given)
    return with_args(ours), with_args


def _builtin(name: str, root: Path) -> Any:
    kinds = {kind.name: kind for kind in (*BUILTIN_TOOLS, ReadDiagnostics)}
    if name not in kinds:
        raise ToolError(f'There is no tool "{name}".{did_you_mean(name, [*_INPUTS, *kinds])}')
    # It only reads arguments here, and so needs no journal.
    no_journal: Any = None
    return kinds[name](Workspace(root, NoBuffers(), NoView(), root, root, no_journal))


def _tool_moment(kind: type, case: Case, root: Path) -> Moment:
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
        moments.Asking: (
            use,
            Question(kind="tool", title="Run this call?", message="", options=[]),
        ),
        moments.ToolStarting: (use, change),
        moments.AfterTool: (use, output, 0),
        moments.AfterBatch: ([(use, output)],),
    }
    return kind(*arguments.get(kind, (use, with_args)))


def _request(case: Case, scene: moments.Scene) -> Request:
    said = [(entry.role, entry.content) for entry in case.messages or ()]
    said += [(role, text) for role, text in (("user", case.prompt), ("tool", case.result)) if text]
    messages: list[Message] = []
    for role, text in said:
        if role == "tool":
            call = ToolCall(id=f"{CALL_ID}{len(messages)}", name="read_file", args={})
            messages.append(Message(role="model", parts=(call,)))
            messages.append(Message(role="user", parts=(ToolResult(call_id=call.id, output=text),)))
        elif role != "system":
            messages.append(user_says(text) if role == "user" else model_says(text))
    tools = [_builtin(kind.name, scene.root).spec for kind in BUILTIN_TOOLS]
    return Request(
        scene.model, "", messages, tools, [text for role, text in said if role == "system"]
    )


def scene_in(folder: Path, root: Path, model: str, *, has_subagent: bool = False) -> moments.Scene:
    """`folder` stands in for a session's."""
    transcript = folder / "transcript.jsonl"
    subagent = moments.Subagent(CALL_ID, "explorer", transcript) if has_subagent else None
    return moments.Scene(
        "sample", "sample", transcript, root, model, 200_000, "ask", folder, subagent
    )
