"""One turn, from the prompt to the stop hooks."""

import asyncio
from collections.abc import Sequence
from functools import partial

from agent_ls.agent import slash
from agent_ls.agent.attachments import read_attachment
from agent_ls.agent.ending import RequestBlocked, TurnStopped
from agent_ls.agent.guards import end_if_blocked, enforce_verdict
from agent_ls.agent.loop import Agent
from agent_ls.agent.stop_hooks import run_with_stop_hooks
from agent_ls.hooks.events import Prompt, SessionStart, Stop
from agent_ls.models.base import PromptRefusedError
from agent_ls.models.messages import Message, Text
from agent_ls.protocol.content import Block, TextBlock, text_of


async def greet(agent: Agent, start: SessionStart, greeted: set[str]) -> None:
    """Runs the start hooks that have not run yet, such as those of a project trusted just now."""
    hooks = agent.hooks
    new = [hook for hook in await hooks.matching(start) if hook.id not in greeted]
    verdict = await hooks.run(new, start)
    greeted.update(hook.id for hook in new)
    hooks.show_message(verdict)
    agent.history.add_context(hooks.take_context(verdict))
    end_if_blocked(hooks, verdict.enders)


async def take_turn(agent: Agent, content: Sequence[Block], stop_limit: int) -> None:
    agent.history.add_context(agent.hooks.take_context(agent.hooks.background.take()))
    await work_on(agent, await judged_prompt(agent, content), text_of(content), stop_limit)


async def judged_prompt(agent: Agent, content: Sequence[Block]) -> Message:
    """Only what this returns enters the history, so a blocked prompt never reaches a model."""
    hooks, text = agent.hooks, text_of(content)
    attachments = [block for block in content if not isinstance(block, TextBlock)]
    verdict = await hooks.fire(Prompt(text, attachments))
    await enforce_verdict(hooks, verdict, "Send the prompt")

    tools = agent.equip()
    parts = await slash.expand(content, agent.commands, tools)
    for attachment in attachments:
        parts += await read_attachment(attachment, tools)
    if context := hooks.take_context(verdict):
        parts.append(Text(text=context))
    return Message(role="user", parts=tuple(parts))


async def work_on(agent: Agent, prompt: Message, typed: str, stop_limit: int) -> None:
    history = agent.history
    agent.task.take_up(prompt)
    try:
        await run_with_stop_hooks(agent, partial(Stop, typed), stop_limit)
    except asyncio.CancelledError:
        # Else a prompt that was stopped early reads as the first half of the next one.
        history.add_context("[The user stopped that turn. Do not take it up again unless asked.]")
        raise
    except (PromptRefusedError, RequestBlocked) as error:
        reason = "blocked" if isinstance(error, RequestBlocked) else "error"
        # Left in, a prompt would be sent with the next one, or get that one refused too.
        if agent.task.take_back():
            raise TurnStopped(reason, f"{error}\nThe prompt was taken back.") from None
        cure = "If it happens again, send /compact or start a new chat."
        raise TurnStopped(reason, f"{error}\n{cure}") from None


async def compact_on_request(agent: Agent, wishes: str) -> None:
    if wishes:  # They go to the model, as any prompt does.
        await enforce_verdict(
            agent.hooks, await agent.hooks.fire(Prompt(wishes, ())), "Send the prompt"
        )
    compactor = agent.asker.compactor
    await compactor.compact("manual", wishes)
    if compactor.has_given_up:
        raise TurnStopped("error", "The chat was not compacted.")
