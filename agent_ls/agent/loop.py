"""An agent takes steps until it has an answer. The main agent and sub-agents are the same."""

import asyncio
from dataclasses import dataclass, replace

from agent_ls.agent.ending import StepBudget, TurnStopped
from agent_ls.agent.history import History
from agent_ls.agent.model_path import ModelPath
from agent_ls.agent.speech import Speech
from agent_ls.agent.tool_path import ToolPath
from agent_ls.editor import Chat
from agent_ls.messages import Message, Text, ToolCall, user_says
from agent_ls.models.base import Reply, Request
from agent_ls.protocol.events import LengthContinued

_GO_ON = (
    "Your reply was cut off at the output limit. Continue exactly where it stopped, without "
    "repeating anything and without a preamble. A tool call in it did not run: if you were making "
    "one, make it again, in smaller parts."
)


@dataclass
class Agent:
    # The request of every step, but for its messages.
    brief: Request
    history: History
    model: ModelPath
    tools: ToolPath
    chat: Chat
    steps: StepBudget
    max_length_continuations: int
    _length_continuations: int = 0

    async def answer(self) -> str:
        while True:
            text, calls = await self._whole_reply()
            if not calls:
                return text
            outputs = await self.tools.answer(calls, self.history.add_result)
            if len(outputs) == 1 and outputs[0].is_answer:
                return self._say(outputs[0].text)

    async def _whole_reply(self) -> tuple[str, list[ToolCall]]:
        speech = Speech(self.chat)
        while (reply := await self._ask_model(speech)).is_cut:
            # A call in a cut reply may be incomplete, so none of them is kept.
            self._keep(reply.message.with_parts(reply.message.only(Text)))
            self._continue_after_cut()
            speech.is_continuation = True
        self._keep(reply.message)
        return speech.text, reply.message.only(ToolCall)

    async def _ask_model(self, speech: Speech) -> Reply:
        self.steps.spend()
        try:
            reply = await self.model.ask(
                replace(self.brief, messages=self.history.messages), speech
            )
        except asyncio.CancelledError:
            # The user has read this much, and may well refer to it.
            self._keep(_model_says(speech.pending_text))
            raise
        speech.settle()
        return reply

    def _continue_after_cut(self) -> None:
        if self._length_continuations >= self.max_length_continuations:
            raise TurnStopped(
                "lengthLimit",
                "The reply was cut at the model's output limit, after "
                f"{self._length_continuations} continuations. Send a prompt to go on, "
                'or raise "limits.lengthContinuations" in the settings.',
            )
        self._length_continuations += 1
        self.chat.emit(LengthContinued(count=self._length_continuations))
        self.history.add(user_says(_GO_ON))

    def _say(self, text: str) -> str:
        if text:
            Speech(self.chat).show(Text(text=text))
        self._keep(_model_says(text))
        return text

    def _keep(self, message: Message) -> None:
        """Providers refuse an empty message."""
        if message.text or message.only(ToolCall):
            self.history.add(message)


def _model_says(text: str) -> Message:
    return Message(role="model", parts=(Text(text=text),))
