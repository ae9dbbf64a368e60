"""The one path to a model: its hooks, then the call, with visible retries."""

import asyncio
import itertools
from dataclasses import dataclass, field

from agent_ls.agent.gate import pass_gate
from agent_ls.agent.speech import Speech
from agent_ls.hooks.engine import Hooks
from agent_ls.hooks.moments import BeforeModel
from agent_ls.messages import ToolCall
from agent_ls.models import retry
from agent_ls.models.base import (
    BadReplyError,
    Model,
    ModelError,
    Reply,
    Request,
    Tokens,
    TransientError,
)
from agent_ls.protocol.events import Usage


@dataclass(frozen=True)
class ModelPath:
    model: Model
    hooks: Hooks
    idle_seconds: float
    # A sub-agent may have nothing to say. For the main agent, that is a fault to retry.
    accepts_silence: bool = False
    _shown_rewrites: set[tuple[str, str]] = field(default_factory=set)

    async def ask(self, request: Request, speech: Speech) -> Reply:
        request = await self._pass_hooks(request)
        for tries in itertools.count(1):
            try:
                return await self._try(request, speech)
            except TransientError as error:
                speech.withdraw()
                delay = retry.delay_before_retry(error, tries)
                wait = f" in {delay:.0f} s" if delay >= 0.5 else ""
                self.hooks.chat.notice("info", f"{error}. Trying again{wait} (try {tries + 1}).")
                await asyncio.sleep(delay)
        raise AssertionError("count() has no end")

    async def _pass_hooks(self, request: Request) -> Request:
        verdict = await self.hooks.fire(BeforeModel(request))
        await pass_gate(self.hooks, verdict, "Call the model")
        for result in verdict.where(lambda outcome: outcome.rewrite):
            assert isinstance(result.left, BeforeModel)
            request = result.left.request
            # A hook makes the same edit again at every step, and once is enough to show it.
            if (
                edit := (result.hook.id, result.outcome.rewrite_summary)
            ) not in self._shown_rewrites:
                self._shown_rewrites.add(edit)
                self.hooks.show_rewrite(result)
        return request

    async def _try(self, request: Request, speech: Speech) -> Reply:
        try:
            reply = await retry.stream_once(self.model, request, speech.show, self.idle_seconds)
        except ModelError as error:
            if error.tokens:
                self._show_usage(error.tokens, speech)
            raise
        self._show_usage(reply.tokens, speech)
        has_content = reply.message.text.strip() or reply.message.only(ToolCall)
        if not (has_content or reply.is_cut or speech.text or self.accepts_silence):
            raise BadReplyError("The model's reply was empty")
        return reply

    def _show_usage(self, tokens: Tokens, speech: Speech) -> None:
        self.hooks.chat.emit(
            Usage(
                input_tokens=tokens.input,
                output_tokens=tokens.output,
                cached_tokens=tokens.cached,
                is_continuation=speech.is_continuation,
            )
        )
