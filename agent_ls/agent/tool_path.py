"""The one path to a tool. Every call gets one `toolCall` and one truthful result.

repair name -> validate -> hooks -> permissions -> approval -> run -> hooks -> result
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from agent_ls.agent.approval import Approval, Refused
from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.tool_names import repair
from agent_ls.hooks.engine import Hooks
from agent_ls.hooks.moments import AfterTool, BeforeTool, ToolUse
from agent_ls.hooks.rewrites import judge_call
from agent_ls.hooks.verdict import Result, Verdict
from agent_ls.messages import Json, ToolCall, ToolResult
from agent_ls.protocol.events import ToolCalled, ToolFinished, ToolStatus
from agent_ls.rules.policy import Policy
from agent_ls.text import one_line
from agent_ls.tools.base import CallSite, CancelledMidway, Output, Prepared, Tool, ToolError


@dataclass
class _Attempt:
    """A call on its way. It always holds what would be true if it were cut short right now."""

    call: ToolCall
    # The tools that its name may mean.
    meanings: list[str]
    status: ToolStatus = "cancelled"
    output: Output = field(default_factory=lambda: Output("The turn ended before this call ran."))
    context: str = ""
    rewritten_title: str | None = None
    enders: list[Result] = field(default_factory=list)

    def stands(self, status: ToolStatus, text: str) -> None:
        self.status, self.output = status, Output(text)


@dataclass(frozen=True)
class ToolPath:
    tools: Mapping[str, Tool[Any]]
    # Real tools that this agent may not use.
    withheld: Collection[str]
    hooks: Hooks
    policy: Callable[[], Policy]
    # Told of each file that was changed just as the user approved.
    on_approved_edit: Callable[[Path], Awaitable[None]]

    async def answer(
        self,
        calls: Sequence[ToolCall],
        keep: Callable[[ToolResult], None],
        *,
        is_from_user: bool = False,
    ) -> list[Output]:
        waiting, outputs = list(calls), []
        try:
            while waiting:
                attempt = self._announce(waiting.pop(0))
                try:
                    await self._attempt(attempt, is_from_user)
                finally:
                    self._finish(attempt, keep)
                if attempt.enders:
                    raise TurnStopped("blocked", Verdict(tuple(attempt.enders)).block_reason)
                outputs.append(attempt.output)
        finally:
            for call in waiting:
                self._finish(self._announce(call), keep)
        return outputs

    def _announce(self, call: ToolCall) -> _Attempt:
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
        return _Attempt(call, meanings)

    async def _attempt(self, attempt: _Attempt, is_from_user: bool) -> None:
        try:
            use, prepared, was_approved = await self._clear(attempt, is_from_user)
            started = time.monotonic()
            output = await self._run(attempt, use, prepared)
            attempt.stands("cancelled", "It ran, but the turn ended before hooks saw its result.")
            if was_approved and prepared.change and not output.is_error:
                await self.on_approved_edit(prepared.change.path)
            duration_ms = round((time.monotonic() - started) * 1000)
            await self._review(attempt, AfterTool(use, output, duration_ms))
        except ToolError as error:
            attempt.stands("error", str(error))
        except Refused as refusal:
            attempt.stands("denied", str(refusal))
        except TurnStopped as stop:
            status = "denied" if stop.reason == "blocked" else "error"
            attempt.stands(status, f"{attempt.output.text}\n{stop}")
            raise

    async def _clear(self, attempt: _Attempt, is_from_user: bool) -> tuple[ToolUse, Prepared, bool]:
        """Takes the call past the hooks, the rules and the user."""
        tool, call = self._tool(attempt), attempt.call
        with_args = partial(_use, tool, call.id)
        versions = await judge_call(self.hooks, BeforeTool(with_args(call.args), with_args))
        for version in versions:
            attempt.enders += version.verdict.enders
            for author in version.authors:
                title = tool.title(tool.validate(version.use.args))
                self.hooks.show_rewrite(author, f"rewrote the call: {title}")
        attempt.context = self.hooks.take_context(versions[0].verdict)
        if attempt.enders:
            versions = [version for version in versions if version.verdict.enders]
        site = CallSite(call.id, self.hooks.chat, self.policy())
        chosen, was_approved = await Approval(tool, self.hooks, site, is_from_user).choose(versions)
        if chosen.version.authors:
            attempt.rewritten_title = chosen.title
            attempt.context += f"\n\n[A hook changed this call's arguments: {chosen.title}]"
        return chosen.version.use, chosen.prepared, was_approved

    def _tool(self, attempt: _Attempt) -> Tool[Any]:
        name, meanings = attempt.call.name, attempt.meanings
        if len(meanings) == 1 and meanings[0] in self.tools:
            return self.tools[meanings[0]]
        if meanings and not any(meaning in self.tools for meaning in meanings):
            raise Refused(f"You may not use {meanings[0]}. Your tools: {', '.join(self.tools)}.")
        choices = ", ".join([tool for tool in meanings if tool in self.tools] or self.tools)
        raise ToolError(f'There is no tool "{one_line(name)}". Call one of these: {choices}.')

    async def _run(self, attempt: _Attempt, use: ToolUse, prepared: Prepared) -> Output:
        # Output that an after-tool hook has had no chance to withhold must not reach the model.
        is_watched = any(hook.kind.moment is AfterTool for hook in await self.hooks.current())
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
        except TurnStopped:
            raise
        except Exception as error:
            logging.exception("tool %s", use.name)
            return Output(f"The tool failed inside agent-ls: {error!r}", is_error=True)

    async def _review(self, attempt: _Attempt, moment: AfterTool) -> None:
        verdict = await self.hooks.fire(moment)
        output = moment.output
        status: ToolStatus = "error" if output.is_error else "ok"
        self.hooks.show_blocks(verdict.blockers)
        if any(blocker.outcome.hides_result for blocker in verdict.blockers):
            status = "denied"
            output = Output(f"It ran, but its result is withheld.\n{verdict.block_reason}")
        elif verdict.blockers:
            text = f"{output.text}\n\n{verdict.block_reason}"
            output = replace(output, text=text, is_answer=False)
        attempt.status, attempt.output = status, output
        attempt.context += self.hooks.take_context(verdict)
        attempt.enders += verdict.enders

    def _finish(self, attempt: _Attempt, keep: Callable[[ToolResult], None]) -> None:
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


def _use(tool: Tool[Any], call_id: str, raw: Json) -> ToolUse:
    args = tool.validate(raw)
    return ToolUse(call_id, tool.name, tool.as_json(args), tool.access(args))
