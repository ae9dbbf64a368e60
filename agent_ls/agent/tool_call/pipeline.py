"""The one pipeline to a tool. Every call gets one `toolCall` and one truthful result.

repair -> restore -> validate -> hooks -> rules -> question -> run -> changes -> hooks -> result
"""

import asyncio
import contextlib
import itertools
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.tool_call import parts, secret_arguments
from agent_ls.agent.tool_call.after_run import AfterRun
from agent_ls.agent.tool_call.approval import Approval, PermissionSource
from agent_ls.agent.tool_call.attempt import Attempt
from agent_ls.agent.tool_call.change_judge import ChangeJudge, ChangeSource
from agent_ls.agent.tool_call.change_tracking import CallChanges
from agent_ls.agent.tool_call.connections import ConnectionJudge
from agent_ls.agent.tool_call.names import bare_name, possible_tools
from agent_ls.agent.tool_call.questions import Candidate
from agent_ls.agent.tool_call.refusal import Refused, refuse_if_blocked
from agent_ls.agent.tool_call.repair import with_repair
from agent_ls.agent.tool_call.task_hooks import pass_task_hooks
from agent_ls.channel import Channel
from agent_ls.hooks.engine import HookEngine, HookSet
from agent_ls.hooks.events import (
    AfterTool,
    BeforeModel,
    Expansion,
    ExpansionCommand,
    QuestionShown,
    ToolStarting,
    ToolUse,
)
from agent_ls.masking.masks import Masks
from agent_ls.models.base import ToolSpec, new_call_id
from agent_ls.models.messages import Message, ToolCall, ToolResult
from agent_ls.protocol import phrases
from agent_ls.protocol.content import Attachment
from agent_ls.protocol.events import DecidedBy, ToolCalled, ToolFinished
from agent_ls.rules.access import BUILT_IN_RULE, Access, Calls, Decider, Edits, Fetches, Reads, Runs
from agent_ls.rules.policy import Policy
from agent_ls.tools.base import CallContext, CancelledMidway, Output, Prepared, Tool, ToolError
from agent_ls.tools.builtin.write_todos import WriteTodos
from agent_ls.tools.facts import FileChange
from agent_ls.util.json_strings import strings_in
from agent_ls.util.jsonc import Json
from agent_ls.util.process import uninterrupted
from agent_ls.util.text import cut_at_line, one_line, unified_diff

MAX_FOLLOW_UPS = 5
MAX_CONCURRENT_CALLS = 8
MAX_DIFF_CHARS = 20_000
_UNJUDGED = "The turn ended before the guards had judged what its last command changed."


@dataclass(frozen=True)
class ToolPipeline:
    """Runs one agent's tool calls. It is built for each step, since the tools can change."""

    tools: Mapping[str, Tool[Any]]
    # Real tools that may not be used here.
    withheld: Collection[str]
    hooks: HookEngine
    channel: Channel
    root: Path
    permissions: PermissionSource
    masks: Masks
    changes: ChangeSource
    # Returns the instructions that an access is the first to call for, given the call's result.
    instructions_for: Callable[[Access, str], Awaitable[str]]
    # Set if the calls read this attachment for the user.
    attachment: Attachment | None = None
    # Set if the calls are those in a slash command's text.
    expansion: Expansion | None = None
    # Returns the agent's history, which has its to-do list.
    messages: Callable[[], Sequence[Message]] = tuple
    # Only a model's calls have placeholders.
    are_from_model: bool = False
    # Those of the withheld tools that a hook kept out of the model's request.
    withheld_by_hooks: Collection[str] = ()
    follow_ups_left: int = MAX_FOLLOW_UPS

    @property
    def specs(self) -> list[ToolSpec]:
        return [tool.spec for tool in self.tools.values()]

    def limited_to(self, names: Collection[str]) -> "ToolPipeline":
        """Returns a pipeline that withholds every tool except those that the hooks have left."""
        tools = {name: tool for name, tool in self.tools.items() if name in names}
        taken = self.tools.keys() - tools
        return replace(
            self, tools=tools, withheld=[*self.withheld, *taken], withheld_by_hooks=taken
        )

    def with_repair(self, call: ToolCall) -> ToolCall:
        """Returns the call with what it means, for the history and then for `run_calls`."""
        return with_repair(call, self.tools, self.withheld)

    async def run_calls(
        self, calls: Sequence[ToolCall], store_result: Callable[[ToolResult], None]
    ) -> list[Attempt]:
        """Runs the calls in order, and consecutive read-only ones concurrently.

        `store_result` gets exactly one result for each call, even if the turn ends midway.
        """
        waiting, attempts = list(calls), []
        try:
            while waiting:
                reads = await self._leading_reads(waiting[:MAX_CONCURRENT_CALLS])
                group = [self._announce(waiting.pop(0)) for _ in range(reads or 1)]
                group[0].other_calls = [*(a.call for a in attempts if a.status != "ok"), *waiting]
                attempts += group
                try:
                    await self._attempt_concurrently(group)
                finally:
                    for attempt in group:
                        self._finish(attempt, store_result)
        finally:
            for call in waiting:
                self._finish(self._announce(call), store_result)
            # Not earlier, because a write in this same reply was made without seeing these results.
            for attempt in attempts:
                if attempt.output.on_delivery:
                    await uninterrupted(asyncio.to_thread(attempt.output.on_delivery))
        return attempts

    async def _leading_reads(self, calls: Sequence[ToolCall]) -> int:
        """Returns how many of the first calls only read, and so may run side by side."""
        accesses = []
        with contextlib.suppress(KeyError, ToolError):
            for call in calls if len(calls) > 1 else ():
                tool = self.tools[call.meant.name]
                accesses.append(tool.access(tool.validate(call.meant.args)))
        policy = self.permissions.policy()
        return await asyncio.to_thread(_count_reads, accesses, policy) if accesses else 0

    async def _attempt_concurrently(self, group: list[Attempt]) -> None:
        if len(group) == 1:
            await self._attempt(group[0])
            return
        try:
            async with asyncio.TaskGroup() as tasks:
                for attempt in group:
                    tasks.create_task(self._attempt(attempt))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    def _announce(self, original: ToolCall) -> Attempt:
        """Emits the call's `toolCall`, and returns its attempt."""
        call = original.meant
        name = title = call.name
        if self.are_from_model and self.masks.is_on:
            self.masks.arguments += strings_in(call.args)
        if name in self.tools:
            with contextlib.suppress(ToolError):
                title = self.tools[name].title(self.tools[name].validate(call.args))
        self.channel.emit(
            ToolCalled(
                call_id=call.id,
                name=name,
                original_name=None if name == original.name else original.name,
                args=call.args,
                original_args=None if call.args == original.args else original.args,
                title=one_line(title, 200),
            )
        )
        return Attempt(call, original.name, CallChanges(self.changes, self.root))

    async def _attempt(self, attempt: Attempt) -> None:
        """Authorizes, runs and reviews one call, and keeps `attempt` up to date on the way."""
        connections = ConnectionJudge(self.hooks, self.channel, self.permissions)
        call = CallContext(attempt.call.id, self.channel, self.permissions.policy, self.attachment)
        call.judge_host = partial(connections.judge, attempt.call.id)
        try:
            chosen = await self._authorize(attempt, call)
        except ToolError as error:
            attempt.set_result("error", str(error))
            return
        except Refused as refusal:
            await self._deny(attempt, refusal)
            return
        except TurnStopped as stop:
            attempt.status, attempt.decided_by = "denied", stop.by
            raise
        use, prepared, was_approved = chosen.version.use, chosen.prepared, call.user_said_yes
        self.masks.opened += [use.access.path] if isinstance(use.access, Reads | Edits) else []
        may_write, hooks = not chosen.ruling.changes_nothing, await self.hooks.review_and_load()
        # Output that an after-tool hook has had no chance to withhold must not reach the model.
        is_watched = hooks.waits_for(AfterTool)
        after = hooks.matching(AfterTool(use, Output(""), 0))
        call.may_be_masked = bool(after) or hooks.waits_for(BeforeModel)
        call.needs_streams_apart = any(hook.kind.has_streams_apart for hook in after)
        tracking = contextlib.nullcontext()
        if may_write and isinstance(use.access, Runs | Calls):
            tracking = attempt.changes.tracking_call(
                self._change_judge(chosen, was_approved, hooks), call.cannot_write
            )
        async with tracking:
            attempt.placement = call.placement
            output = await self._run(attempt, use, prepared, is_watched)
            attempt.use, attempt.refusals = use, tuple(map(connections.shown, output.refusals))
            if is_watched:
                attempt.set_result("cancelled", phrases.RESULT_UNREVIEWED)
            else:
                attempt.status, attempt.output = "error" if output.is_error else "ok", output
        if isinstance(change := output.facts, FileChange):
            attempt.changed = change.path
            attempt.changes.add_edit(change)
            diff = await asyncio.to_thread(unified_diff, change.name, change.old, change.new)
            attempt.diff = cut_at_line(diff, MAX_DIFF_CHARS)
        await attempt.changes.add_edits(output.edits)
        for change in prepared.changes if was_approved and not output.is_error else ():
            await self.permissions.accept_edit(change.path)
        after_run = AfterRun(
            self.hooks, self.channel, self.masks.lines, self.instructions_for, self._follow_up
        )
        duration_ms = attempt.duration_ms
        await after_run.review_edits(attempt, parts.after_edits(chosen.parts, output, duration_ms))
        await after_run.review_call(attempt, chosen, AfterTool(use, output, duration_ms))
        if connections.told:
            attempt.shown_text = connections.shown(attempt.shown_text or attempt.output.text)
        if connections.stop:
            raise connections.stop

    async def _deny(self, attempt: Attempt, refusal: Refused) -> None:
        """Sets the result of a refused call, and ends the turn or tells the hooks."""
        attempt.set_result("denied", str(refusal))
        attempt.decided_by = refusal.by
        attempt.shown_text, attempt.is_repeat = refusal.wording.shown_text, refusal.is_repeat
        if refusal.ends_turn:
            raise refusal.as_stop() from None
        if refusal.denial:
            attempt.added_text += self.hooks.take_context(await self.hooks.fire(refusal.denial))

    def _change_judge(self, chosen: Candidate, was_approved: bool, hooks: HookSet) -> ChangeJudge:
        return ChangeJudge(
            version=chosen.version,
            was_approved=was_approved,
            hooks_before=hooks,
            engine=self.hooks,
            channel=self.channel,
            permissions=self.permissions,
            source=self.changes,
            root=self.root,
        )

    async def _authorize(self, attempt: Attempt, call: CallContext) -> Candidate:
        """Returns the version of the call that may run."""
        tool, name = self._tool(attempt.call.name), attempt.original_name
        misspelling = None if tool.name in (name, bare_name(name)) else name
        args, secrets = attempt.call.args, []
        if self.are_from_model and self.masks.is_active and not tool.keeps_placeholders:
            args, secrets = await secret_arguments.with_values(self.masks, tool.name, args)
        approval = Approval(
            tool,
            self.hooks,
            call,
            self.permissions,
            is_from_user=self.attachment is not None,
            misspelling=misspelling,
            secrets=secrets,
            other_calls=attempt.other_calls,
        )
        use = approval.use(args)
        await self._pass_expansion_hooks(use)
        try:
            chosen = await approval.authorize(use)
        finally:
            attempt.added_text = approval.added_text
        await approval.confirm_and_place(chosen)
        if tool.name == WriteTodos.name:
            await pass_task_hooks(self.hooks, chosen.version.use.args, self.messages())
        if chosen.version.authors:
            await self._pass_expansion_hooks(chosen.version.use)
            attempt.rewritten_title = chosen.title
            attempt.added_text += f"\n\n[A hook changed this call's arguments: {chosen.title}]"
        starting = [(edit.use, edit.change) for edit in chosen.edits]
        for use, change in starting or [(chosen.version.use, chosen.prepared.change)]:
            await self.hooks.fire(ToolStarting(use, change))
        # Again, since the mode can also change while those hooks run.
        await approval.confirm_and_place(chosen)
        attempt.decided_by = approval.allowed_by
        return chosen

    async def _pass_expansion_hooks(self, use: ToolUse) -> None:
        """Raises Refused if this is a slash command's shell command, and a hook blocks that."""
        if self.expansion and isinstance(use.access, Runs):
            verdict = await self.hooks.fire(ExpansionCommand(use, self.expansion))
            refuse_if_blocked(self.hooks, verdict)

    def _tool(self, name: str) -> Tool[Any]:
        """Returns the tool that was called. Raises Refused if withheld, or ToolError if unknown."""
        if name in self.tools:
            return self.tools[name]
        possible = possible_tools(name, self.tools, self.withheld)
        if possible and not any(tool in self.tools for tool in possible):
            offered = ", ".join(self.tools) or "none"
            by = Decider("hook") if possible[0] in self.withheld_by_hooks else BUILT_IN_RULE
            raise Refused(f"You may not use {possible[0]} now. Your tools: {offered}.", by=by)
        choices = ", ".join([tool for tool in possible if tool in self.tools] or self.tools)
        raise ToolError(f'There is no tool "{one_line(name)}". Call one of these: {choices}.')

    async def _run(
        self, attempt: Attempt, use: ToolUse, prepared: Prepared, is_watched: bool
    ) -> Output:
        if prepared.question:
            await self.hooks.notify(QuestionShown(use, prepared.question))
        attempt.set_result("cancelled", phrases.STOPPED_MIDWAY)
        started = self._working_time(attempt.call.id)
        try:
            return await prepared.run()
        except ToolError as error:
            return Output(str(error), is_error=True)
        except CancelledMidway as cancelled:
            if cancelled.output_so_far and not is_watched:
                so_far = f"{attempt.output.text} Its output so far:\n{cancelled.output_so_far}"
                attempt.set_result("cancelled", so_far)
            raise asyncio.CancelledError from None
        except TurnStopped as stop:
            attempt.status = "denied" if stop.reason == "blocked" else "error"
            if attempt.status == "denied":
                attempt.decided_by = stop.by
            raise
        except Exception as error:
            logging.exception("tool %s", use.name)
            return Output(f"The tool failed inside agent-ls: {error!r}", is_error=True)
        finally:
            attempt.duration_ms = round((self._working_time(attempt.call.id) - started) * 1000)

    def _working_time(self, call_id: str) -> float:
        """Returns the seconds on a clock that stands still while the call waits for the user."""
        return time.monotonic() - self.channel.seconds_waited(call_id)

    async def _follow_up(self, attempt: Attempt, name: str, args: Json) -> None:
        """Runs a redirect or a hook's own call through this pipeline, and uses its result."""
        if not self.follow_ups_left:
            attempt.set_result(
                "error", f"It led on to further calls more than {MAX_FOLLOW_UPS} times."
            )
            return
        left = self.follow_ups_left - 1
        pipeline = replace(self, attachment=None, are_from_model=False, follow_ups_left=left)
        call = self.with_repair(ToolCall(id=new_call_id(), name=name, args=args))
        (last,) = await pipeline.run_calls([call], lambda _: None)
        # That output has been delivered, and a second time would write its files twice.
        attempt.status, attempt.output = last.status, replace(last.output, on_delivery=None)
        attempt.shown_text = last.shown_text
        if last.status == "denied":
            attempt.decided_by = last.decided_by
        attempt.added_text += last.changes.text + last.added_text

    def _finish(self, attempt: Attempt, store_result: Callable[[ToolResult], None]) -> None:
        """Emits the call's `toolResult`, and hands over the result for the model."""
        call_id, output, by = attempt.call.id, attempt.output, attempt.decided_by
        if attempt.changes.are_unjudged:
            self.channel.notice("warning", _UNJUDGED)
        self.channel.emit(
            ToolFinished(
                call_id=call_id,
                status=attempt.status,
                output=output.text,
                decided_by=DecidedBy(kind=by.kind, name=by.name) if by else None,
                duration_ms=attempt.duration_ms,
                shown_text=attempt.shown_text,
                title=attempt.rewritten_title,
                uri=attempt.changed.as_uri() if attempt.changed else None,
                diff=attempt.diff,
                changes=attempt.changes.listed,
                omitted_changes=attempt.changes.omitted,
                sandbox=attempt.placement,
                refusals=list(attempt.refusals) or None,
                is_repeat=attempt.is_repeat or None,
            )
        )
        tool = self.tools.get(attempt.call.name)
        is_data = attempt.use and not (tool and tool.keeps_placeholders)
        store_result(
            ToolResult(
                call_id=call_id,
                output=output.text + attempt.changes.text + attempt.added_text,
                is_error=attempt.status != "ok",
                images=output.images,
                line_numbers=output.line_numbers,
                keeps_placeholders=(self.masks.is_active and not is_data) or None,
            )
        )


def _count_reads(accesses: Sequence[Access], policy: Policy) -> int:
    def only_reads(access: Access) -> bool:
        return isinstance(access, Reads | Runs | Fetches) and policy.changes_nothing(access)

    return len(list(itertools.takewhile(only_reads, accesses)))
