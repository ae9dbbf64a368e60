"""One turn, from the prompt to the stop hooks."""

from collections.abc import Sequence
from functools import partial

from agent_ls.agent.attachments import read_attachment
from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.gate import pass_gate
from agent_ls.agent.loop import Agent
from agent_ls.agent.stop_hooks import work_until_let_go
from agent_ls.hooks.engine import Hooks
from agent_ls.hooks.moments import Prompt, SessionStart, Stop
from agent_ls.messages import Message, Part, Text, user_says
from agent_ls.models.base import PromptRefusedError
from agent_ls.protocol.content import Block, TextBlock


async def greet(agent: Agent, hooks: Hooks, start: SessionStart, greeted: set[str]) -> None:
    """Runs the start hooks that have not run yet, such as those of a project trusted just now."""
    verdict = await hooks.fire(start, skip=greeted)
    greeted.update(result.hook.id for result in verdict.results)
    if context := hooks.take_context(verdict):
        agent.history.add(user_says(f"{context.lstrip()}\n\n"))


async def take_turn(agent: Agent, hooks: Hooks, content: Sequence[Block], stop_limit: int) -> None:
    text = "\n\n".join(block.text for block in content if isinstance(block, TextBlock))
    attachments = [block for block in content if not isinstance(block, TextBlock)]

    verdict = await hooks.fire(Prompt(text, attachments))
    await pass_gate(hooks, verdict, "Send the prompt")

    # Only now does the prompt enter the history, so a blocked one never reaches a model.
    parts: list[Part] = [Text(text=text)] if text else []
    for attachment in attachments:
        parts += await read_attachment(attachment, agent.tools, agent.chat)
    if context := hooks.take_context(verdict):
        parts.append(Text(text=context))
    agent.history.add(Message(role="user", parts=tuple(parts)))

    try:
        await work_until_let_go(agent, hooks, partial(Stop, text), stop_limit)
    except PromptRefusedError as error:
        # Left in the history, it would get every later prompt refused too.
        is_withdrawn = agent.history.withdraw_prompt()
        cure = (
            "The prompt was taken back: try other words." if is_withdrawn else "Start a new chat."
        )
        raise TurnStopped("error", f"{error} {cure}") from None
