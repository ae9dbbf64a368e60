"""Takes a prompt through its hooks, into the history, and on to the agent's answer."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from agent_ls.agent import slash
from agent_ls.agent.attachments import AttachmentReader
from agent_ls.agent.ending import RequestBlocked, TurnStopped
from agent_ls.agent.guards import enforce_verdict
from agent_ls.agent.loop import Agent
from agent_ls.agent.model_call.compaction import has_reply
from agent_ls.agent.stop_hooks import run_with_stop_hooks
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import Expansion, Prompt, Stop, StopFailure
from agent_ls.hooks.verdict import Verdict
from agent_ls.models.base import ModelError, PromptRefusedError, TooLongError
from agent_ls.models.messages import Message, Text
from agent_ls.protocol.content import Block, TextBlock, text_of
from agent_ls.util.system import is_within


async def prepare_prompt(
    agent: Agent, content: Sequence[Block], *, needs_attachments: bool = False
) -> Message:
    """Runs the prompt hooks, expands a slash command, and reads the attachments.

    Only the message that this returns enters the history, so a blocked prompt reaches no model.
    """
    attachments = [block for block in content if not isinstance(block, TextBlock)]
    verdict = await _pass_prompt_hooks(agent, Prompt(text_of(content), attachments))

    tools = agent.tool_pipeline()
    if expansion := _expansion_of(content, agent, tools.root):
        expansion_verdict = await agent.hooks.fire(expansion)
        action = f"Run /{expansion.name}"
        await enforce_verdict(agent.hooks, agent.channel, expansion_verdict, action)
        verdict = Verdict(verdict.results + expansion_verdict.results)
    for_command = AttachmentReader(replace(tools, expansion=expansion), needs_attachments)
    parts = await slash.expand(content, agent.slash_commands, for_command)
    for attachment in attachments:
        parts += await AttachmentReader(tools, needs_attachments).read(attachment)
    if context := agent.hooks.take_context(verdict):
        parts.append(Text(text=context))
    return Message(role="user", parts=tuple(parts))


async def answer_prompts(agent: Agent, typed: str, stop_limit: int) -> str:
    """Returns the answer to the prompts that the agent was given. The stop hooks get `typed`."""
    try:
        async with _reporting_failure(agent.hooks):
            return await run_with_stop_hooks(agent, partial(Stop, typed), stop_limit)
    except (PromptRefusedError, RequestBlocked) as error:
        stop = _take_back(agent, error)
        agent.prompts.settle(stop)
        raise stop from None
    except BaseException:
        # Left in, a prompt that the hooks have yet to judge could get every later request blocked.
        if not agent.prompts.is_settled:
            agent.prompts.remove_unanswered()
            agent.prompts.settle(TurnStopped("cancelled", "The turn was stopped."))
        raise
    finally:
        agent.prompts.settle()


async def check_compact_request(agent: Agent, instructions: str) -> None:
    """Has the prompt hooks judge the instructions of /compact, which go to the model."""
    if instructions:
        await _pass_prompt_hooks(agent, Prompt(instructions, ()))


async def compact_on_request(agent: Agent, instructions: str) -> None:
    await agent.compactor.compact("manual", instructions)
    if agent.compactor.has_given_up:
        raise TurnStopped("error", "The chat was not compacted.")


def _expansion_of(content: Sequence[Block], agent: Agent, root: Path) -> Expansion | None:
    """Returns the event for the slash command that the prompt names, if it names one."""
    name, arguments = slash.typed_command(content) or ("", "")
    if not (command := slash.named_command(name, agent.slash_commands)):
        return None
    source = "project" if is_within(command.path, root) else "user"
    if command.fetch or command.is_from_plugin:
        source = "mcp" if command.fetch else "plugin"
    return Expansion(command.name, arguments, source, text_of(content))


@contextlib.asynccontextmanager
async def _reporting_failure(hooks: HookEngine) -> AsyncIterator[None]:
    """Fires the hooks for a model call that ends the turn. They cannot change how it ends."""
    try:
        yield
    except (ModelError, TurnStopped) as error:
        with contextlib.suppress(TurnStopped):
            if isinstance(error, ModelError):
                await hooks.fire(StopFailure(error.kind, str(error), error.detail))
            elif error.reason == "lengthLimit":
                await hooks.fire(StopFailure("max_output_tokens", str(error)))
        raise


def _take_back(agent: Agent, error: PromptRefusedError | RequestBlocked) -> TurnStopped:
    """Removes the unanswered prompts from the history, and returns how the turn ends.

    Left in, a prompt would be sent with the next one, or get that one refused too.
    """
    advice = (
        "The last prompt was taken back."
        if agent.prompts.remove_unanswered()
        else "If it happens again, send /compact or start a new chat."
    )
    if isinstance(error, RequestBlocked):
        return TurnStopped("blocked", error.wording.with_suffix(f"\n{advice}"), remedy=error.remedy)
    can_compact = isinstance(error, TooLongError) and has_reply(agent.history.messages)
    return TurnStopped("error", f"{error}\n{advice}", remedy="compact" if can_compact else None)


async def _pass_prompt_hooks(agent: Agent, prompt: Prompt) -> Verdict:
    verdict = await agent.hooks.fire(prompt)
    await enforce_verdict(agent.hooks, agent.channel, verdict, "Send the prompt")
    return verdict
