"""The agent loop: ask the model, run its tool calls, and repeat until it answers."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.guards import end_if_blocked
from agent_ls.agent.history import History
from agent_ls.agent.model_call.compaction import Compactor
from agent_ls.agent.model_call.completer import Completer
from agent_ls.agent.model_call.reply_stream import ReplyStream
from agent_ls.agent.output_schema import MAX_TRIES, Mismatch, correction, parse_answer
from agent_ls.agent.repeats import RepeatDetector
from agent_ls.agent.tool_call.attempt import Attempt
from agent_ls.agent.tool_call.pipeline import ToolPipeline
from agent_ls.agent.turn_prompts import TurnPrompts
from agent_ls.channel import Channel
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import AfterBatch
from agent_ls.models.messages import Text, model_message, user_message
from agent_ls.tools.template import Template
from agent_ls.util.jsonc import Json


@dataclass(frozen=True)
class Agent:
    """The main agent or a sub-agent, for one turn. Both take the same steps."""

    channel: Channel
    history: History
    prompts: TurnPrompts
    completer: Completer
    compactor: Compactor
    # Called at each step, because an MCP server's tools can change.
    tool_pipeline: Callable[[], ToolPipeline]
    hooks: HookEngine
    slash_commands: Mapping[str, Template]
    # Called between steps, to add what the user has said in the meantime.
    take_steering: Callable[["Agent"], Awaitable[None]] | None = None
    # Returns what the model has not heard yet of the background commands that have ended.
    take_job_news: Callable[[], str] = str
    # What its answer must fit.
    output_schema: Json | None = None
    _repeats: RepeatDetector = field(default_factory=RepeatDetector)

    async def run(self) -> str:
        """Returns the model's answer. One that does not fit the output schema is sent back."""
        answer, tries = await self._take_steps(), 1
        while self.output_schema is not None:
            try:
                await asyncio.to_thread(parse_answer, answer, self.output_schema)
                break
            except Mismatch as mismatch:
                if tries == MAX_TRIES:
                    raise TurnStopped(
                        "error", f"Gave up after {tries} tries. The answer {mismatch}"
                    ) from None
                self.channel.notice("warning", f"The model is asked again. Its answer {mismatch}")
                self.history.add(user_message(correction(mismatch, self.output_schema)))
            answer, tries = await self._take_steps(), tries + 1
        return answer

    async def _take_steps(self) -> str:
        """Takes steps until the model answers without calling a tool, and returns that answer."""
        while True:
            self.history.add_context(self.take_job_news())
            tools = self.tool_pipeline()
            reply = await self.completer.complete(tools.specs, tools.with_repair)
            if not reply.calls:
                return reply.text
            tools = tools.limited_to(reply.offered)
            tools = replace(tools, messages=lambda: self.history.messages, are_from_model=True)
            attempts = await tools.run_calls(reply.calls, self.history.add_result)
            await self._fire_batch_hooks(attempts)
            if len(attempts) == 1 and attempts[0].output.is_answer:
                return self._answer_with(attempts[0].output.text)
            self.history.add_context(self._repeats.check(attempts))
            if self.take_steering:
                await self.take_steering(self)

    async def _fire_batch_hooks(self, attempts: list[Attempt]) -> None:
        if ran := [(attempt.use, attempt.output) for attempt in attempts if attempt.use]:
            verdict = await self.hooks.fire(AfterBatch(ran))
            end_if_blocked(self.hooks, verdict.blockers)
            self.history.add_context(self.hooks.take_context(verdict))

    def _answer_with(self, text: str) -> str:
        """Shows and stores a tool's result as the agent's own answer."""
        if text:
            ReplyStream(self.channel.emit).show(Text(text=text))
            self.channel.end_reply()
        self.history.add_reply(model_message(text))
        return text
