"""An agent takes steps until it has an answer. The main agent and sub-agents are the same."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

from agent_ls.agent.compaction import Compactor
from agent_ls.agent.ending import StepBudget, TurnStopped
from agent_ls.agent.gate import end_if_blocked
from agent_ls.agent.history import History
from agent_ls.agent.model_path import ModelPath
from agent_ls.agent.repeats import Repeats
from agent_ls.agent.speech import Speech
from agent_ls.agent.tool_path import Attempt, ToolPath
from agent_ls.hooks.engine import Hooks
from agent_ls.hooks.moments import AfterBatch
from agent_ls.messages import Message, Text, ToolCall, model_says, user_says
from agent_ls.models.base import Reply, Request, TooLongError
from agent_ls.protocol.events import LengthContinued
from agent_ls.tools.activate_skill import Template

_GO_ON = (
    "Your reply was cut off at the output limit. Continue exactly where it stopped, without "
    "repeating anything and without a preamble. A tool call in it did not run: if you were making "
    "one, make it again, in smaller parts."
)


@dataclass
class Agent:
    # The request of every step, but for its messages and tools.
    brief: Request
    history: History
    model: ModelPath
    # Asked at each step, since an MCP server's tools can change.
    equip: Callable[[], ToolPath]
    hooks: Hooks
    steps: StepBudget
    max_length_continuations: int
    compactor: Compactor
    commands: Mapping[str, Template]
    # Called between steps, to add what the user has said in the meantime.
    take_steering: Callable[["Agent"], Awaitable[None]] | None = None
    _length_continuations: int = 0
    _unanswered: list[Message] = field(default_factory=list)
    _repeats: Repeats = field(default_factory=Repeats)

    @property
    def has_prompt(self) -> bool:
        """Whether a prompt of this turn is in the history."""
        return bool(self.compactor.task)

    def take_up(self, prompt: Message) -> None:
        self.history.add(prompt)
        self.compactor.task.append(prompt)
        self._unanswered.append(prompt)

    def take_back_prompts(self) -> bool:
        """Those that the model has not answered yet. False if there are none."""
        unanswered, self._unanswered = set(map(id, self._unanswered)), []
        if unanswered:
            self.history.replace([m for m in self.history.messages if id(m) not in unanswered])
            self.compactor.task = [m for m in self.compactor.task if id(m) not in unanswered]
        return bool(unanswered)

    async def answer(self) -> str:
        while True:
            tools = self.equip()
            self.brief = replace(self.brief, tools=[tool.spec for tool in tools.tools.values()])
            await self.compactor.compact_if_full(self.brief)
            speech = Speech(self.hooks.chat.emit)
            sent, reply = await self._whole_reply(speech)
            calls = reply.message.only(ToolCall)
            if not calls:
                return speech.text
            tools = tools.limited_to([tool.name for tool in sent.tools])
            attempts = await tools.answer(calls, self.history.add_result)
            await self._after_batch(attempts)
            if len(attempts) == 1 and attempts[0].output.is_answer:
                return self._say(attempts[0].output.text)
            self.history.add_context(self._repeats.note(attempts))
            if self.take_steering:
                await self.take_steering(self)

    async def _whole_reply(self, speech: Speech) -> tuple[Request, Reply]:
        while True:
            sent, reply = await self._ask_model(speech)
            if not reply.is_cut:
                self._keep(reply.message)
                self.history.counted = (
                    reply.tokens.input + reply.tokens.output,
                    len(self.history.messages),
                )
                return sent, reply
            # A call in a cut reply may be incomplete, so none of them is kept.
            self._keep(reply.message.with_parts(reply.message.only(Text)))
            self._continue_after_cut()
            speech.is_continuation = True

    async def _ask_model(self, speech: Speech) -> tuple[Request, Reply]:
        self.steps.spend()
        try:
            exchange = await self._ask_with_room(speech)
        except asyncio.CancelledError:
            # The user has read this much, and may well refer to it.
            self._keep(model_says(speech.pending_text))
            raise
        speech.settle()
        self._unanswered.clear()
        return exchange

    async def _ask_with_room(self, speech: Speech) -> tuple[Request, Reply]:
        try:
            return await self.model.ask(self._request(), speech)
        except TooLongError:
            speech.withdraw()
            if not await self.compactor.compact("auto", is_urgent=True):
                raise
        return await self.model.ask(self._request(), speech)

    def _request(self) -> Request:
        return replace(self.brief, messages=self.history.sendable().messages)

    async def _after_batch(self, attempts: list[Attempt]) -> None:
        if ran := [(attempt.use, attempt.output) for attempt in attempts if attempt.use]:
            verdict = await self.hooks.fire(AfterBatch(ran))
            end_if_blocked(self.hooks, verdict.blockers)
            self.history.add_context(self.hooks.take_context(verdict))

    def _continue_after_cut(self) -> None:
        if self._length_continuations >= self.max_length_continuations:
            raise TurnStopped(
                "lengthLimit",
                "The reply was cut at the model's output limit, after "
                f"{self._length_continuations} continuations. Send a prompt to go on, "
                'or raise "limits.lengthContinuations" in the settings.',
            )
        self._length_continuations += 1
        self.hooks.chat.emit(LengthContinued(count=self._length_continuations))
        self.history.add(user_says(_GO_ON))

    def _say(self, text: str) -> str:
        if text:
            Speech(self.hooks.chat.emit).show(Text(text=text))
        self._keep(model_says(text))
        return text

    def _keep(self, message: Message) -> None:
        """Providers refuse an empty message."""
        if message.text or message.only(ToolCall):
            self.history.add(message)
