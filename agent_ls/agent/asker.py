"""Gets one whole reply into the history: it makes room first, and continues one that is cut."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_ls.agent.compaction import Compactor
from agent_ls.agent.ending import StepBudget, TurnStopped
from agent_ls.agent.history import History
from agent_ls.agent.model_path import ModelPath
from agent_ls.agent.speech import Speech
from agent_ls.agent.task import Task
from agent_ls.messages import Text, ToolCall, model_says, user_says
from agent_ls.models.base import Reply, Request, TooLongError, ToolSpec
from agent_ls.protocol.events import LengthContinued

_GO_ON = (
    "Your reply was cut off at the output limit. Continue exactly where it stopped, without "
    "repeating anything and without a preamble. A tool call in it did not run: if you were making "
    "one, make it again, in smaller parts."
)


@dataclass(frozen=True)
class WholeReply:
    text: str
    calls: list[ToolCall]
    # The tools that the model was offered, once the hooks had had their say.
    offered: list[str]


@dataclass
class Asker:
    # The request of every step, but for its messages and tools.
    brief: Request
    history: History
    task: Task
    model: ModelPath
    compactor: Compactor
    steps: StepBudget
    max_continuations: int
    _continuations: int = 0

    async def ask(self, tools: Sequence[ToolSpec]) -> WholeReply:
        brief, speech = replace(self.brief, tools=tools), Speech(self.model.hooks.chat.emit)
        await self.compactor.compact_if_full(brief)
        sent, reply = await self._step(brief, speech)
        while reply.is_cut:
            # A call in a cut reply may be incomplete, so none of them is kept.
            self.history.add_reply(reply.message.with_parts(reply.message.only(Text)))
            self._ask_to_go_on(speech)
            sent, reply = await self._step(brief, speech)
        self.history.add_reply(reply.message)
        self.history.counted = reply.tokens.input + reply.tokens.output, len(self.history.messages)
        return WholeReply(speech.text, reply.message.only(ToolCall), [t.name for t in sent.tools])

    async def _step(self, brief: Request, speech: Speech) -> tuple[Request, Reply]:
        self.steps.spend()
        try:
            exchange = await self._send_with_room(brief, speech)
        except asyncio.CancelledError:
            # The user has read this much, and may well refer to it.
            self.history.add_reply(model_says(speech.pending_text))
            raise
        speech.settle()
        self.task.note_answer()
        return exchange

    async def _send_with_room(self, brief: Request, speech: Speech) -> tuple[Request, Reply]:
        try:
            return await self._send(brief, speech)
        except TooLongError:
            speech.withdraw()
            if not await self.compactor.compact("auto", is_urgent=True):
                raise
        return await self._send(brief, speech)

    async def _send(self, brief: Request, speech: Speech) -> tuple[Request, Reply]:
        request = replace(brief, messages=self.history.sendable().messages)
        return await self.model.ask(request, speech)

    def _ask_to_go_on(self, speech: Speech) -> None:
        if self._continuations >= self.max_continuations:
            raise TurnStopped(
                "lengthLimit",
                "The reply was cut at the model's output limit, after "
                f"{self._continuations} continuations. Send a prompt to go on, "
                'or raise "limits.lengthContinuations" in the settings.',
            )
        self._continuations += 1
        self.model.hooks.chat.emit(LengthContinued(count=self._continuations))
        self.history.add(user_says(_GO_ON))
        speech.is_continuation = True
