"""An agent takes steps until it has an answer. The main agent and sub-agents are the same."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from agent_ls.agent.guards import end_if_blocked
from agent_ls.agent.history import History
from agent_ls.agent.model_call.completer import Completer
from agent_ls.agent.model_call.reply_stream import ReplyStream
from agent_ls.agent.prompts import TurnPrompts
from agent_ls.agent.repeats import RepeatDetector
from agent_ls.agent.tool_call.pipeline import Attempt, ToolPipeline
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import AfterBatch
from agent_ls.models.messages import Text, model_message
from agent_ls.tools.builtin.activate_skill import Template


@dataclass(frozen=True)
class Agent:
    history: History
    task: TurnPrompts
    asker: Completer
    # Asked at each step, since an MCP server's tools can change.
    equip: Callable[[], ToolPipeline]
    hooks: HookEngine
    commands: Mapping[str, Template]
    # Called between steps, to add what the user has said in the meantime.
    take_steering: Callable[["Agent"], Awaitable[None]] | None = None
    _repeats: RepeatDetector = field(default_factory=RepeatDetector)

    async def answer(self) -> str:
        while True:
            tools = self.equip()
            reply = await self.asker.ask(tools.specs)
            if not reply.calls:
                return reply.text
            tools = tools.limited_to(reply.offered)
            attempts = await tools.answer(reply.calls, self.history.add_result)
            await self._fire_batch_hooks(attempts)
            if len(attempts) == 1 and attempts[0].output.is_answer:
                return self._say(attempts[0].output.text)
            self.history.add_context(self._repeats.note(attempts))
            if self.take_steering:
                await self.take_steering(self)

    async def _fire_batch_hooks(self, attempts: list[Attempt]) -> None:
        if ran := [(attempt.use, attempt.output) for attempt in attempts if attempt.use]:
            verdict = await self.hooks.fire(AfterBatch(ran))
            end_if_blocked(self.hooks, verdict.blockers)
            self.history.add_context(self.hooks.take_context(verdict))

    def _say(self, text: str) -> str:
        if text:
            ReplyStream(self.hooks.channel.emit).show(Text(text=text))
        self.history.add_reply(model_message(text))
        return text
