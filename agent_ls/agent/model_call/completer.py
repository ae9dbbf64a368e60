"""Gets one whole reply from the model, compacting first and continuing a reply that is cut."""

import asyncio
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from agent_ls.agent.budget import TurnBudget
from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.history import History
from agent_ls.agent.model_call.compaction import Compactor
from agent_ls.agent.model_call.pipeline import ModelPipeline
from agent_ls.agent.model_call.reply_stream import ReplyStream
from agent_ls.agent.model_call.written_calls import ASK_AGAIN, WHAT_IS_LACKING, has_written_call
from agent_ls.agent.turn_prompts import TurnPrompts
from agent_ls.channel import Channel
from agent_ls.models.base import ModelError, Reply, Request, TooLongError, ToolSpec
from agent_ls.models.messages import Text, ToolCall, model_message, user_message
from agent_ls.models.retry import MAX_BAD_REPLY_TRIES
from agent_ls.protocol.events import LengthContinued

_CONTINUE = (
    "Your reply was cut off at the output limit. Continue exactly where it stopped, without "
    "repeating anything and without a preamble. A tool call in it did not run: if you were making "
    "one, make it again, in smaller parts."
)


@dataclass(frozen=True)
class WholeReply:
    """A model's reply, with its continuations joined."""

    text: str
    calls: list[ToolCall]
    # The tools that the model was offered, after the hooks had narrowed them.
    offered: list[str]


@dataclass
class Completer:
    """Asks the model for one agent's replies, within the turn's limits. It lasts one turn."""

    # Returns all of a request but its messages and tools. That depends on the mode at each step.
    base_request: Callable[[], Request]
    history: History
    prompts: TurnPrompts
    pipeline: ModelPipeline
    channel: Channel
    compactor: Compactor
    budget: TurnBudget
    max_continuations: int
    _continuations: int = 0

    async def complete(
        self, tools: Sequence[ToolSpec], repair: Callable[[ToolCall], ToolCall]
    ) -> WholeReply:
        """Streams the model's next reply to the user, adds it to the history, and returns it.

        Its calls go through `repair` first, so that the transcript has them as they will run.
        """
        base_request = replace(self.base_request(), tools=tools)
        for tries in itertools.count(1):
            reply = await self._whole_reply(base_request, repair)
            if reply.calls or not has_written_call(reply.text, reply.offered):
                return reply
            self._ask_for_a_real_call(tries)
        raise AssertionError("count() has no end")

    def _ask_for_a_real_call(self, tries: int) -> None:
        cause = f"{self.pipeline.model_name} wrote a tool call as text, so it did not run."
        self.history.add_context(ASK_AGAIN)
        if tries >= MAX_BAD_REPLY_TRIES:
            message = f"{cause} Gave up after {tries} tries. {WHAT_IS_LACKING}"
            raise ModelError(message, remedy="chooseModel")
        self.pipeline.warn_once(f"{cause} It is asked again. {WHAT_IS_LACKING}")

    async def _whole_reply(
        self, base_request: Request, repair: Callable[[ToolCall], ToolCall]
    ) -> WholeReply:
        stream = ReplyStream(self.channel.emit)
        self.budget.check()  # A summary costs money too.
        await self.compactor.compact_if_full(base_request)
        try:
            sent, reply = await self._step(base_request, stream)
            while reply.is_cut:
                # A call in a cut reply may be incomplete, so none of them is kept.
                self.history.add_reply(reply.message.with_parts(reply.message.only(Text)))
                self._ask_to_continue(stream)
                sent, reply = await self._step(base_request, stream)
        finally:
            self.channel.end_reply()
        parts = (repair(p) if isinstance(p, ToolCall) else p for p in reply.message.parts)
        message = reply.message.with_parts(parts)
        self.history.add_reply(message)
        self.history.counted = reply.tokens.input + reply.tokens.output, len(self.history.messages)
        return WholeReply(stream.text, message.only(ToolCall), [t.name for t in sent.tools])

    async def _step(self, base_request: Request, stream: ReplyStream) -> tuple[Request, Reply]:
        """Spends one step of the budget on a model call. Returns the request sent and the reply."""
        self.budget.take_step()
        try:
            exchange = await self._send_or_compact(base_request, stream)
        except (asyncio.CancelledError, TurnStopped):
            # The user has read this much, and may well refer to it.
            self.history.add_reply(model_message(stream.pending_text))
            raise
        stream.settle()
        self.prompts.mark_answered()
        return exchange

    async def _send_or_compact(
        self, base_request: Request, stream: ReplyStream
    ) -> tuple[Request, Reply]:
        """Sends the request. If the provider finds it too long, compacts and sends it once more."""
        try:
            return await self._send(base_request, stream)
        except TooLongError:
            stream.withdraw()
            if not await self.compactor.compact("auto", is_urgent=True):
                raise
        return await self._send(base_request, stream)

    async def _send(self, base_request: Request, stream: ReplyStream) -> tuple[Request, Reply]:
        request = replace(base_request, messages=self.history.sendable().messages)
        return await self.pipeline.send(request, stream, self.prompts.settle)

    def _ask_to_continue(self, stream: ReplyStream) -> None:
        if self._continuations >= self.max_continuations:
            raise TurnStopped(
                "lengthLimit",
                "The reply was cut at the model's output limit, after "
                f"{self._continuations} continuations. Send a prompt to go on, "
                'or raise "limits.lengthContinuations" in the settings.',
                remedy="continue",
            )
        self._continuations += 1
        self.channel.emit(LengthContinued(count=self._continuations))
        self.history.add(user_message(_CONTINUE))
        stream.is_continuation = True
