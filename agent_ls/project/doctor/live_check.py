"""Proves a provider with one small tool call, for `agent-ls doctor --live`.

It sends only the fixed text below, and its tool reads nothing. So there is nothing for a hook to
judge, and none runs.
"""

import time
from dataclasses import replace

from agent_ls.agent.model_call.written_calls import WHAT_IS_LACKING
from agent_ls.models import retry
from agent_ls.models.base import Model, ModelError, Progress, Reply, Request, ToolSpec
from agent_ls.models.messages import Message, ToolCall, ToolResult, user_message
from agent_ls.protocol.private import Check
from agent_ls.settings.merged import Settings
from agent_ls.util.text import dollars, one_line

_TOOL = ToolSpec(
    "read_file",
    "Returns a file's text.",
    {"type": "object", "properties": {"file_path": {"type": "string"}}, "required": ["file_path"]},
)
_SYSTEM = "This is a test of the connection. Make the call, and then repeat its result."
_PROMPT = 'Call read_file with file_path "hello.txt".'
_WORD = "banana"
_RESULT = f"The secret word is {_WORD}."


async def check_live(model: Model, settings: Settings) -> Check:
    """Has the model call a tool and read its result, with no retry. Raises ModelError.

    The second request matters, since only it sends the model's own signatures and ids back.
    """
    name, started = f"{model.provider}/{model.name}", time.monotonic()
    request = Request(model.name, _SYSTEM, [user_message(_PROMPT)], [_TOOL], effort=settings.effort)
    first = await _send(model, request, settings)
    if not (calls := first.message.only(ToolCall)):
        raise ModelError(
            f"{name} answered, but made no tool call. {WHAT_IS_LACKING}",
            detail=f"It said: {one_line(first.message.text, 200) or 'nothing'}",
        )
    if not any(_TOOL.name in call.name and "hello.txt" in str(call.args) for call in calls):
        raise ModelError(
            f"{name} made another call than it was asked for. Choose another model.",
            detail=f"It called: {one_line(f'{calls[0].name} {calls[0].args}', 200)}",
        )
    results = (
        Message(role="user", parts=(ToolResult(call_id=c.id, output=_RESULT),)) for c in calls
    )
    request = replace(request, messages=[*request.messages, first.message, *results])
    second = await _send(model, request, settings)
    seconds = time.monotonic() - started
    costs = [await model.cost_of(model.name, reply.tokens) for reply in (first, second)]
    total = sum(filter(None, costs))
    cost = "Its price is unknown." if None in costs else f"That cost {dollars(total)}."
    warnings = list(dict.fromkeys((*first.warnings, *second.warnings)))
    done = f"{name} called a tool and took its result, in {seconds:.1f} s."
    if _WORD not in second.message.text.lower():
        said = one_line(second.message.text, 200) or "nothing"
        done = f"{name} called a tool, in {seconds:.1f} s."
        warnings.append(
            f"It did not repeat the tool's result, so it may not get it. It said: {said}"
        )
    message = " ".join([done, cost, *warnings])
    return Check(topic="live", status="warning" if warnings else "ok", message=message)


async def _send(model: Model, request: Request, settings: Settings) -> Reply:
    async def ignore(_: Progress) -> None:
        pass

    return await retry.stream_once(model, request, ignore, settings.limits.model_idle_seconds)
