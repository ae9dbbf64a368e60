"""The one pipeline to a model: the hooks before, masking, the call, and the hooks after."""

import asyncio
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from agent_ls.agent.budget import TurnBudget
from agent_ls.agent.ending import RequestBlocked, TurnStopped
from agent_ls.agent.guards import enforce_verdict
from agent_ls.agent.model_call.reply_stream import ReplyStream
from agent_ls.agent.model_call.retry_notice import RetryNotice
from agent_ls.agent.model_call.written_calls import WHAT_IS_LACKING, has_written_call
from agent_ls.channel import Channel
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import AfterModel, BeforeModel, ToolSelection
from agent_ls.hooks.text_view import view
from agent_ls.hooks.verdict import HookResult, Verdict
from agent_ls.masking.detection.patterns import PatternTooSlow
from agent_ls.masking.masked_request import MaskedRequests
from agent_ls.masking.masker import Masker
from agent_ls.models import retry
from agent_ls.models.base import (
    BadReplyError,
    Model,
    ModelError,
    Progress,
    Reply,
    Request,
    Restart,
    Tokens,
    TransientError,
)
from agent_ls.models.line_numbers import Numberer, after_message_edit
from agent_ls.models.messages import Text, Thought, ToolCall, model_message
from agent_ls.protocol.events import Usage


@dataclass
class ModelPipeline:
    """Makes model calls, with the hooks around each. Each agent has its own, for one turn."""

    model: Model
    hooks: HookEngine
    channel: Channel
    idle_seconds: float
    masker: Masker
    masked_requests: MaskedRequests
    budget: TurnBudget
    # Raises ModelError if the administrator forbids this model under a request's name.
    check_model: Callable[[Model, str], None]
    # The setting that overrides the model's own window.
    context_tokens: int | None = None
    # A sub-agent may have nothing to say. For the main agent, that is a fault to retry.
    accepts_silence: bool = False
    # False for a hook's call, which is counted but never stopped: a guard must still decide.
    is_limited: bool = True
    _shown_rewrites: set[tuple[str, str]] = field(default_factory=set)
    _shown_warnings: set[str] = field(default_factory=set)
    _numberer: Numberer = field(default_factory=Numberer)

    @property
    def model_name(self) -> str:
        return self.model.name

    @property
    def window(self) -> int:
        """The size of the context window, in tokens."""
        return self.context_tokens or self.model.context_tokens

    async def send(
        self, request: Request, stream: ReplyStream, on_passed: Callable[[], None] = lambda: None
    ) -> tuple[Request, Reply]:
        """Returns the request as the hooks edited it, and the reply as the model gave it.

        `stream` gets the reply as the hooks edited it. `on_passed` is called once the hooks before
        the model have let the turn go on. Raises ModelError, or TurnStopped if a hook blocks.
        """
        verdict = await self.hooks.fire(BeforeModel(request))
        if verdict.blockers and all(
            blocker.outcome.substitute_reply for blocker in verdict.blockers
        ):
            on_passed()
            return request, self._substitute_reply(verdict.blockers[0], stream)
        try:
            request = await self._select_tools(await self._apply_request_edits(request, verdict))
        except TurnStopped as stop:
            raise RequestBlocked(stop.reason, stop.wording, remedy=stop.remedy) from None
        on_passed()
        if not (await self.hooks.review_and_load()).waits_for(AfterModel):
            return request, await self._call_with_retries(request, stream, stream.show)
        reply = await self._call_with_retries(request, stream, show=lambda _: None)
        await self._show_held_reply(AfterModel(request, reply), stream)
        return request, reply

    def _substitute_reply(self, hook: HookResult, stream: ReplyStream) -> Reply:
        self.hooks.show_blocks([hook])
        self.hooks.show_rewrite(hook, "answered in place of the model")
        stream.show(Text(text=hook.outcome.substitute_reply or ""))
        return Reply(model_message(hook.outcome.substitute_reply or ""))

    async def _apply_request_edits(self, request: Request, verdict: Verdict) -> Request:
        """Enforces the verdict, and returns the edited request. Records the lines that it masks."""
        await enforce_verdict(self.hooks, self.channel, verdict, "Call the model")
        edited = request
        for result in verdict.where(lambda outcome: outcome.rewrite):
            assert isinstance(result.event_after, BeforeModel)
            edited = result.event_after.request
            self._show_once(result, result.outcome.rewrite_summary)
        if edited.model != request.model:
            try:
                self.check_model(self.model, edited.model)
            except ModelError as error:
                raise TurnStopped("blocked", f"A hook chose another model. {error}") from None
        if edited is not request:
            real, shown = (
                [entry.content for entry in view(r, tool_text=True)] for r in (request, edited)
            )
            self.masker.masks.lines.record(real, shown)
            # A hook can only edit messages in place, and add further ones.
            messages = map(after_message_edit, request.messages, edited.messages)
            added = edited.messages[len(request.messages) :]
            edited = replace(edited, messages=(*messages, *added))
        return edited

    async def _select_tools(self, request: Request) -> Request:
        """Returns the request with the tools that the hooks allow.

        A ban on calls wins. Otherwise, if any hook names tools, only the named ones stay.
        """
        verdict = await self.hooks.fire(ToolSelection(request))
        await enforce_verdict(self.hooks, self.channel, verdict, "Call the model")
        choosers = verdict.where(lambda outcome: outcome.tool_choice)
        choices = [result.outcome.tool_choice for result in choosers if result.outcome.tool_choice]
        named = {name for choice in choices for name in choice.names or ()}
        tools = [tool for tool in request.tools if tool.name in named or not named]
        if any(choice.forbids_calls for choice in choices):
            tools = []
        demands = any(choice.demands_a_call for choice in choices)
        if demands or len(tools) < len(request.tools):
            offered = ", ".join(tool.name for tool in tools) or "none"
            verb = "demands a call to" if demands else "left only"
            for result in choosers:
                self._show_once(result, f"{verb} these tools: {offered}")
        return replace(request, tools=tools, demands_a_call=demands)

    async def _show_held_reply(self, event: AfterModel, stream: ReplyStream) -> None:
        """Runs the hooks on a reply that was held back, and shows it as they edited it."""
        verdict = await self.hooks.fire(event)
        await enforce_verdict(self.hooks, self.channel, verdict, "Use the model's reply")
        parts = event.reply.message.parts
        for result in verdict.where(lambda outcome: outcome.rewrite):
            assert isinstance(result.event_after, AfterModel)
            # No thoughts, which may hold what the hook took out.
            parts = result.event_after.reply.message.only(Text)
            self.hooks.show_rewrite(result)
        for part in parts:
            if isinstance(part, Text | Thought) and part.text:
                stream.show(part)

    def _show_once(self, result: HookResult, summary: str) -> None:
        """Shows a hook's edit the first time only, since the hook repeats it at every step."""
        if (result.hook.id, summary) not in self._shown_rewrites:
            self._shown_rewrites.add((result.hook.id, summary))
            self.hooks.show_rewrite(result, summary)

    async def _as_sent(self, request: Request) -> Request:
        """Returns the request with placeholders and line numbers, which no hook sees."""
        try:
            request = await self.masker.masked(request, self.masked_requests, self.channel)
        except PatternTooSlow as error:
            raise TurnStopped("error", f"Nothing was sent. {error}", remedy="retry") from None
        request = replace(request, messages=self._numberer.numbered(request.messages))
        self.masker.on_sent(request, self.model.provider)
        return request

    async def _call_with_retries(
        self, request: Request, stream: ReplyStream, show: Callable[[Text | Thought], None]
    ) -> Reply:
        request = await self._as_sent(request)
        notice = RetryNotice(self.channel)

        def show_piece(piece: Text | Thought) -> None:
            # A reply that has only thoughts is tried again too.
            if isinstance(piece, Text) and piece.text.strip():
                notice.show_answered()
            show(piece)

        try:
            for tries in itertools.count(1):
                try:
                    reply = await self._call_once(request, stream, show_piece)
                except TransientError as error:
                    stream.withdraw()
                    self._check_cost()
                    delay = retry.delay_before_retry(error, tries)
                    notice.show_retry(error, tries + 1, delay)
                    await asyncio.sleep(delay)
                else:
                    notice.show_answered()
                    return reply
        finally:
            notice.show_stopped()
        raise AssertionError("count() has no end")

    async def _call_once(
        self, request: Request, stream: ReplyStream, show: Callable[[Text | Thought], None]
    ) -> Reply:
        await self.model.until_loaded()  # That is no part of the call's duration.
        started = time.monotonic()

        async def on_progress(piece: Progress) -> None:
            nonlocal started
            if isinstance(piece, Restart):
                stream.withdraw()
            elif isinstance(piece, Tokens):
                await self._show_usage(request, piece, stream, started)
                started = time.monotonic()  # The back end now sends the request again.
                self._check_cost()
            elif piece.text:
                show(piece)

        self.check_model(self.model, request.model)
        try:
            reply = await retry.stream_once(self.model, request, on_progress, self.idle_seconds)
        except ModelError as error:
            if error.tokens and error.tokens.input:
                await self._show_usage(request, error.tokens, stream, started)
            raise
        await self._show_usage(
            request, reply.tokens, stream, started, self.window if request.tools else None
        )
        for warning in reply.warnings:
            self.warn_once(warning)
        has_content = reply.message.text.strip() or reply.message.only(ToolCall)
        if not (has_content or reply.is_cut or stream.text or self.accepts_silence):
            thoughts = "".join(thought.text for thought in reply.message.only(Thought))
            if has_written_call(thoughts, [tool.name for tool in request.tools]):
                cause = "The model wrote a tool call in its thinking, so it did not run"
                raise BadReplyError(cause, cure=WHAT_IS_LACKING.removesuffix("."))
            raise BadReplyError("The model's reply was empty")
        return reply

    def _check_cost(self) -> None:
        if self.is_limited:
            self.budget.check_cost()

    async def _show_usage(
        self,
        request: Request,
        tokens: Tokens,
        stream: ReplyStream,
        started: float,
        window: int | None = None,
    ) -> None:
        """Counts one request toward the budget, and sends its `usage`."""
        duration_ms = round((time.monotonic() - started) * 1000)
        model = f"{self.model.provider}/{request.model}"
        usd = await self.model.cost_of(request.model, tokens)
        self.channel.emit(
            Usage(
                model=model,
                cost_usd=None if usd is None else round(usd, 8),
                chat_cost=self.budget.add_cost(usd),
                input_tokens=tokens.input,
                output_tokens=tokens.output,
                cached_tokens=tokens.cached,
                context_tokens=window,
                duration_ms=duration_ms,
                is_continuation=stream.is_continuation,
            )
        )
        if usd is None and self.budget.cost_limit.most is not None:
            why = (
                f'its price is unknown. Give it in "providers.{self.model.provider}.prices"'
                if tokens.input
                else "its server does not count the tokens"
            )
            limit = self.budget.cost_limit.name
            self.warn_once(f"{limit} cannot be enforced for {model}, because {why}.")

    def warn_once(self, warning: str) -> None:
        if warning not in self._shown_warnings:
            self._shown_warnings.add(warning)
            self.channel.notice("warning", warning)
