"""Takes a prompt through its hooks, into the history, and on to the agent's answer."""

import asyncio
from collections.abc import Sequence
from functools import partial

from agent_ls.agent import slash
from agent_ls.agent.attachments import read_attachment
from agent_ls.agent.ending import RequestBlocked, TurnStopped
from agent_ls.agent.guards import enforce_verdict
from agent_ls.agent.loop import Agent
from agent_ls.agent.stop_hooks import run_with_stop_hooks
from agent_ls.hooks.events import Prompt, Stop
from agent_ls.hooks.verdict import Verdict
from agent_ls.models.base import PromptRefusedError
from agent_ls.models.messages import Message, Text
from agent_ls.protocol.content import Block, TextBlock, text_of


async def run_prompt(agent: Agent, content: Sequence[Block], stop_limit: int) -> str:
    """Takes what the user sent through the prompt hooks, and returns the agent's answer to it."""
    agent.history.add_context(agent.hooks.take_async_context())
    prompt = await prepare_prompt(agent, content)
    return await answer_message(agent, prompt, text_of(content), stop_limit)


async def prepare_prompt(agent: Agent, content: Sequence[Block]) -> Message:
    """Runs the prompt hooks, expands a slash command, and reads the attachments.

    Only the message that this returns enters the history, so a blocked prompt reaches no model.
    """
    attachments = [block for block in content if not isinstance(block, TextBlock)]
    verdict = await _pass_prompt_hooks(agent, Prompt(text_of(content), attachments))

    tools = agent.tool_pipeline()
    parts = await slash.expand(content, agent.slash_commands, tools)
    for attachment in attachments:
        parts += await read_attachment(attachment, tools)
    if context := agent.hooks.take_context(verdict):
        parts.append(Text(text=context))
    return Message(role="user", parts=tuple(parts))


async def answer_message(agent: Agent, prompt: Message, typed: str, stop_limit: int) -> str:
    """Adds a prepared prompt to the history, and returns the answer. The stop hooks get `typed`."""
    history = agent.history
    agent.prompts.add(prompt)
    try:
        return await run_with_stop_hooks(agent, partial(Stop, typed), stop_limit)
    except asyncio.CancelledError:
        # Without this, a prompt that was stopped early reads as the first half of the next one.
        history.add_context("[The user stopped that turn. Do not take it up again unless asked.]")
        raise
    except (PromptRefusedError, RequestBlocked) as error:
        reason = "blocked" if isinstance(error, RequestBlocked) else "error"
        # Left in, a prompt would be sent with the next one, or get that one refused too.
        if agent.prompts.remove_unanswered():
            raise TurnStopped(reason, f"{error}\nThe prompt was taken back.") from None
        advice = "If it happens again, send /compact or start a new chat."
        raise TurnStopped(reason, f"{error}\n{advice}") from None


async def compact_on_request(agent: Agent, instructions: str) -> None:
    """Carries out /compact. Its instructions go to the model, so the prompt hooks judge them."""
    if instructions:
        await _pass_prompt_hooks(agent, Prompt(instructions, ()))
    await agent.compactor.compact("manual", instructions)
    if agent.compactor.has_given_up:
        raise TurnStopped("error", "The chat was not compacted.")


async def _pass_prompt_hooks(agent: Agent, prompt: Prompt) -> Verdict:
    verdict = await agent.hooks.fire(prompt)
    await enforce_verdict(agent.hooks, agent.channel, verdict, "Send the prompt")
    return verdict
