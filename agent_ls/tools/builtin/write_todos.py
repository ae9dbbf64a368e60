"""Shows the model's to-do list. The list is kept only in the history, as this call's result."""

from typing import Literal

from pydantic import Field

from agent_ls.rules.access import Access, OwnState
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Output, Prepared

_BOXES = {"pending": "[ ]", "in_progress": "[~]", "completed": "[x]"}


class Todo(Arguments):
    content: str = Field(min_length=1, max_length=500)
    status: Literal["pending", "in_progress", "completed"]


class TodoArguments(Arguments):
    todos: list[Todo] = Field(
        max_length=100, description="The whole list, which replaces the last one."
    )


class WriteTodos(BuiltinTool[TodoArguments]):
    name = "write_todos"
    keeps_placeholders = True
    description = "Keeps your to-do list, which the user sees. Use it for work of several steps."
    arguments = TodoArguments

    def title(self, args: TodoArguments) -> str:
        done = sum(todo.status == "completed" for todo in args.todos)
        current = "".join([f": {t.content}" for t in args.todos if t.status == "in_progress"][:1])
        return f"To do, {done} of {len(args.todos)} done{current}"

    def access(self, args: TodoArguments) -> Access:
        return OwnState()

    async def prepare(self, args: TodoArguments, context: CallContext) -> Prepared:
        async def run() -> Output:
            lines = (f"{_BOXES[todo.status]} {todo.content}" for todo in args.todos)
            return Output("\n".join(lines) or "The list is empty.")

        return Prepared(run)
