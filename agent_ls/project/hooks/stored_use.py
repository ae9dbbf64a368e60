"""Turns one stored tool call back into the call that hooks and rules judged."""

import re
from dataclasses import replace
from pathlib import Path

from agent_ls.hooks.events import ToolUse
from agent_ls.rules.access import Access, Calls, Delegates, Request
from agent_ls.store.calls import StoredCall
from agent_ls.tools.base import ToolError
from agent_ls.util.json_strings import strings_in
from agent_ls.workbench.samples import use_of

# A log has the servers' and sub-agents' own names only in a call's title.
_MCP_TITLE = re.compile(r"Call (.+?): (\S+)")


def use_in(call: StoredCall, root: Path) -> ToolUse:
    """Returns the call as hooks see it. Raises ToolError if its tool or arguments were bad."""
    if call.name.startswith("mcp_") and (mcp := _MCP_TITLE.match(call.title)):
        return ToolUse(call.id, call.name, call.args, Calls(mcp[1], mcp[2]))
    if agent := re.match(r"Ask (\S+): ", call.title if call.name != "ask_user" else ""):
        return ToolUse(call.id, call.name, call.args, Delegates(agent[1]))
    if call.title == call.name:
        raise ToolError("The call was not valid.")
    return replace(use_of(call.name, call.args, root)[0], call_id=call.id)


def as_rules_see_it(use: ToolUse) -> tuple[Access, Request]:
    """Returns what a policy needs to decide on the call."""
    access = use.access
    if isinstance(access, Calls):  # A rule for files holds for those that its arguments name.
        access = replace(access, words=tuple(strings_in(use.args)))
    return access, Request(use.name, use.args)
