"""Fires the task hooks for what a call changes in the model's to-do list."""

from collections.abc import Iterator, Sequence

from agent_ls.agent.tool_call.refusal import refuse_if_blocked
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import TaskCompleted, TaskCreated, TaskEvent
from agent_ls.models.messages import Message, ToolCall, ToolResult
from agent_ls.tools.builtin.write_todos import Todo, TodoArguments, WriteTodos
from agent_ls.util.jsonc import Json


async def pass_task_hooks(hooks: HookEngine, args: Json, history: Sequence[Message]) -> None:
    """Raises Refused if a hook blocks an item that the new list adds or completes."""
    in_force = await hooks.review_and_load()
    if not any(hook.kind.event_type in (TaskCreated, TaskCompleted) for hook in in_force.hooks):
        return
    for event in _changes(_last_list(history), TodoArguments.model_validate(args).todos):
        refuse_if_blocked(hooks, await hooks.fire(event))


def _changes(old: Sequence[Todo], new: Sequence[Todo]) -> Iterator[TaskEvent]:
    """Yields an event for each change. An item has no id, so its text identifies it."""
    known = {todo.content for todo in old}
    done = {todo.content for todo in old if todo.status == "completed"}
    for number, todo in enumerate(new, 1):
        if todo.content not in known:
            yield TaskCreated(number, todo.content)
        if todo.status == "completed" and todo.content not in done:
            yield TaskCompleted(number, todo.content)


def _last_list(history: Sequence[Message]) -> list[Todo]:
    """Returns the list of the last call that succeeded, or none if the history has lost it."""
    succeeded = {r.call_id for m in history for r in m.only(ToolResult) if not r.is_error}
    calls = [call.meant for message in history for call in message.only(ToolCall)]
    lists = [call for call in calls if call.name == WriteTodos.name and call.id in succeeded]
    return WriteTodos().validate(lists[-1].args).todos if lists else []
