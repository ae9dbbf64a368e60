"""Works out what a mangled call means. Everything after this judges and runs that meaning."""

from collections.abc import Collection, Mapping
from typing import Any

from agent_ls.agent.tool_call.arguments import repair_arguments
from agent_ls.agent.tool_call.names import possible_tools
from agent_ls.models.messages import Repair, ToolCall
from agent_ls.tools.base import Tool


def with_repair(
    call: ToolCall, tools: Mapping[str, Tool[Any]], withheld: Collection[str]
) -> ToolCall:
    """Returns the call with its `repair` set, if it needs one and has only one meaning."""
    names = possible_tools(call.name, tools, withheld)
    if len(names) != 1:
        return call
    (name,) = names
    args = repair_arguments(call.args, tools[name]) if name in tools else call.args
    if name == call.name and args is call.args:
        return call
    repair = Repair(name=name, args=None if args is call.args else args)
    return call.model_copy(update={"repair": repair})
