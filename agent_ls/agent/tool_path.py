"""The one path to a tool. Every call gets one `toolCall` and one truthful result.

repair name -> validate -> hooks -> permissions -> approval -> run -> hooks -> result
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from agent_ls.agent.approval import Approval, Refused
from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.result_review import review
from agent_ls.agent.tool_names import repair
from agent_ls.hooks.engine import Hooks
from agent_ls.hooks.moments import AfterTool, ToolStarting, ToolUse
from agent_ls.hooks.verdict import Result
from agent_ls.messages import ToolCall, ToolResult
from agent_ls.models.base import new_call_id
from agent_ls.protocol.events import ToolCalled, ToolFinished, ToolStatus
from agent_ls.rules.policy import Policy
from agent_ls.text import one_line
from agent_ls.tools.base import CallSite, CancelledMidway, Output, Prepared, Tool, ToolError

MAX_FOLLOW_UPS = 3


@dataclass
class Attempt:
    """A call on its way. It always holds what would be true if it were cut short right now."""

    call: ToolCall
    # The tools that its name may mean.
    meanings: list[str]
    status: ToolStatus = "cancelled"
    output: Output = field(default_factory=lambda: Output("The turn ended before this call ran."))
    context: str = ""
    # None unless it ran.
    use: ToolUse | None = None
    rewritten_title: str | None = None

    def stands(self, status: ToolStatus, text: str) -> None:
        self.status, self.output = status, Output(text)


@dataclass(frozen=True)
class ToolPath:
    tools: Mapping[str, Tool[Any]]
    # Real tools that may not be used here.
    withheld: Collection[str]
    hooks: Hooks
    policy: Callable[[], Policy]
    # Told of each file that was changed just as the user approved.
    on_approved_edit: Callable[[Path], Awaitable[None]]
    # The calls are the user's attachments.
    is_from_user: bool = False
    follow_ups_left: int = MAX_FOLLOW_UPS

    def limited_to(self, names: Collection[str]) -> "ToolPath":
        tools = {name: tool for name, tool in self.tools.items() if name in names}
        return replace(self, tools=tools, withheld=[*self.withheld, *self.tools.keys() - tools])

    async def answer(
        self, calls: Sequence[ToolCall], keep: Callable[[ToolResult], None]
    ) -> list[Attempt]:
        waiting, attempts = list(calls), []
        try:
            while waiting:
                attempts.append(self._announce(waiting.pop(0)))
                try:
                    await self._attempt(attempts[-1])
                finally:
                    self._finish(attempts[-1], keep)
        finally:
            for call in waiting:
                self._finish(self._announce(call), keep)
        return attempts

    def _announce(self, call: ToolCall) -> Attempt:
        meanings = repair(call.name, self.tools, self.withheld)
        name = title = meanings[0] if len(meanings) == 1 else call.name
        if name in self.tools:
            with contextlib.suppress(ToolError):
                title = self.tools[name].title(self.tools[name].validate(call.args))
        self.hooks.chat.emit(
            ToolCalled(
                call_id=call.id,
                name=name,
                original_name=None if name == call.name else call.name,
                args=call.args,
                title=one_line(title, 200),
            )
        )
        return Attempt(call, meanings)

    async def _attempt(self, attempt: Attempt) -> None:
        try:
            use, prepared, was_approved = await self._clear(attempt)
        except ToolError as error:
            attempt.stands("error", str(error))
            return
        except Refused as refusal:
            attempt.stands("denied", str(refusal))
            if refusal.ends_turn:
                raise TurnStopped("blocked", str(refusal)) from None
            return
        except TurnStopped:
            attempt.status = "denied"
            raise
        started = time.monotonic()
        output = await self._run(attempt, use, prepared)
        attempt.stands("cancelled", "It ran, but the turn ended before hooks saw its result.")
        attempt.use = use
        if was_approved and prepared.change and not output.is_error:
            await self.on_approved_edit(prepared.change.path)
        duration_ms = round((time.monotonic() - started) * 1000)
        await self._review(attempt, AfterTool(use, output, duration_ms))

    async def _clear(self, attempt: Attempt) -> tuple[ToolUse, Prepared, bool]:
        site = CallSite(attempt.call.id, self.hooks.chat, self.policy)
        approval = Approval(self._tool(attempt), self.hooks, site, self.is_from_user)
        try:
            chosen = await approval.clear(approval.use(attempt.call.args))
        finally:
            attempt.context = approval.context
        if chosen.version.authors:
            attempt.rewritten_title = chosen.title
            attempt.context += f"\n\n[A hook changed this call's arguments: {chosen.title}]"
        await self.hooks.fire(ToolStarting(chosen.version.use, chosen.prepared.change))
        return chosen.version.use, chosen.prepared, approval.user_said_yes

    def _tool(self, attempt: Attempt) -> Tool[Any]:
        name, meanings = attempt.call.name, attempt.meanings
        if len(meanings) == 1 and meanings[0] in self.tools:
            return self.tools[meanings[0]]
        if meanings and not any(meaning in self.tools for meaning in meanings):
            yours = ", ".join(self.tools) or "none"
            raise Refused(f"You may not use {meanings[0]} now. Your tools: {yours}.")
        choices = ", ".join([tool for tool in meanings if tool in self.tools] or self.tools)
        raise ToolError(f'There is no tool "{one_line(name)}". Call one of these: {choices}.')

    async def _run(self, attempt: Attempt, use: ToolUse, prepared: Prepared) -> Output:
        # Output that an after-tool hook has had no chance to withhold must not reach the model.
        is_watched = await self.hooks.watch(AfterTool)
        attempt.stands("cancelled", "The turn ended while this call was running.")
        try:
            return await prepared.run()
        except ToolError as error:
            return Output(str(error), is_error=True)
        except CancelledMidway as cancelled:
            if cancelled.output_so_far and not is_watched:
                so_far = f"{attempt.output.text} Its output so far:\n{cancelled.output_so_far}"
                attempt.stands("cancelled", so_far)
            raise asyncio.CancelledError from None
        except TurnStopped as stop:
            attempt.status = "denied" if stop.reason == "blocked" else "error"
            raise
        except Exception as error:
            logging.exception("tool %s", use.name)
            return Output(f"The tool failed inside agent-ls: {error!r}", is_error=True)

    async def _review(self, attempt: Attempt, moment: AfterTool) -> None:
        reviewed = await review(self.hooks, moment)
        verdict = reviewed.verdict
        attempt.context += self.hooks.take_context(verdict)
        if not verdict.blockers and (callers := verdict.where(lambda o: o.follow_up)):
            await self._follow_up(attempt, callers[-1])
            return
        attempt.status, attempt.output = reviewed.status, reviewed.output
        if verdict.enders:
            raise TurnStopped("blocked", verdict.block_reason)

    async def _follow_up(self, attempt: Attempt, caller: Result) -> None:
        """A hook's own call takes this path too, and its result stands in for the first."""
        assert caller.outcome.follow_up
        name, args = caller.outcome.follow_up
        if not self.follow_ups_left:
            attempt.stands("error", f"The hook {caller.hook.name} keeps asking for further calls.")
            return
        self.hooks.show_rewrite(caller, f"replaced the call's result with that of {name}")
        path = replace(self, is_from_user=False, follow_ups_left=self.follow_ups_left - 1)
        (last,) = await path.answer(
            [ToolCall(id=new_call_id(), name=name, args=args)], lambda _: None
        )
        attempt.status, attempt.output = last.status, last.output
        attempt.context += last.context

    def _finish(self, attempt: Attempt, keep: Callable[[ToolResult], None]) -> None:
        call_id, output = attempt.call.id, attempt.output
        self.hooks.chat.emit(
            ToolFinished(
                call_id=call_id,
                status=attempt.status,
                output=output.text,
                title=attempt.rewritten_title,
            )
        )
        keep(
            ToolResult(
                call_id=call_id,
                output=output.text + attempt.context,
                is_error=attempt.status != "ok",
                images=output.images,
            )
        )
