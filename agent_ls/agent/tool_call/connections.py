"""Judges the hosts that confined commands connect to, exactly as a fetch from them is judged."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.tool_call.approval import Approval, PermissionSource
from agent_ls.agent.tool_call.refusal import Refused
from agent_ls.channel import Channel
from agent_ls.hooks.engine import HookEngine, HookSet
from agent_ls.hooks.events import BeforeTool
from agent_ls.hooks.wording import Wording
from agent_ls.models.base import new_call_id
from agent_ls.protocol import phrases
from agent_ls.rules.access import Decision, Fetches
from agent_ls.tools.base import CallContext, Output, Prepared, ToolError
from agent_ls.tools.builtin.web_fetch import FetchArguments, WebFetch
from agent_ls.workspace.sandbox.network.hosts import HostVerdict, Origin

_NO_TURN = HostVerdict("No turn was running, so nobody was asked.", is_provisional=True)


@dataclass
class _Connect(WebFetch):
    """A fetch as hooks and rules see it, which stands for a command's connection and never runs."""

    origin: Origin
    command: str

    def title(self, args: FetchArguments) -> str:
        return phrases.CONNECT_TO.format(self.origin.name)

    def access(self, args: FetchArguments) -> Fetches:
        return replace(super().access(args), is_by_command=True)

    async def prepare(self, args: FetchArguments, context: CallContext) -> Prepared:
        async def run() -> Output:
            raise ToolError("The proxy makes this connection.")

        return Prepared(run, command=self.command)


@dataclass
class ConnectionJudge:
    """Takes a connection past the hooks, the rules and the user, for one call or one turn."""

    hooks: HookEngine
    channel: Channel
    permissions: PermissionSource
    # Set if a hook or an answer has ended the turn. That cannot be raised through the proxy.
    stop: TurnStopped | None = None
    # The refusals that name a hook, which the user is shown by its display name.
    told: set[Wording] = field(default_factory=set)

    def shown(self, text: str) -> str:
        """Returns text that quotes this judge's refusals as the user is to read it."""
        for wording in self.told:
            text = text.replace(wording.for_model, wording.for_user)
        return text

    async def judge(self, call_id: str | None, command: str, origin: Origin) -> HostVerdict:
        """`call_id` is the command's call, or None if that is over and the command goes on."""
        if self.stop:
            return self._refusal(self.stop.wording)
        approval = self.approval_for(call_id, command, origin)
        try:
            chosen = await approval.authorize(approval.use({"url": origin.url}))
            await approval.confirm_and_place(chosen)
        except TurnStopped as stop:
            self.stop = stop
            return self._refusal(stop.wording)
        except Refused as refusal:
            if refusal.ends_turn:
                self.stop = refusal.as_stop()
            return self._refusal(refusal.wording, approval.added_text)
        except ToolError as error:
            return HostVerdict(f"{error}{approval.added_text}")
        fetch = Fetches(origin.host, is_by_command=True)
        if chosen.version.use.access != fetch:
            wanted = chosen.version.use.args["url"]
            return HostVerdict(f"A hook wants {wanted} instead, and a connection cannot be moved.")
        is_named = approval.call.user_said_yes or approval.call.policy.allows_private(fetch)
        return HostVerdict(may_be_private=is_named, context=approval.added_text.strip())

    def _refusal(self, wording: Wording, added_text: str = "") -> HostVerdict:
        if wording.shown_text:
            self.told.add(wording)
        return HostVerdict(wording.for_model + added_text)

    def approval_for(self, call_id: str | None, command: str, origin: Origin) -> Approval:
        return Approval(
            _Connect(0, origin, command),
            self.hooks,
            CallContext(call_id or new_call_id(), self.channel, self.permissions.policy),
            self.permissions,
            is_from_user=False,
            connection_of="foreground" if call_id else "background",
        )


@dataclass
class BackgroundConnections:
    """Judges background commands' connections during one turn, and by the rules alone after it."""

    judge: ConnectionJudge
    # Those of the turn's start.
    hooks: HookSet
    _open: set[asyncio.Task[HostVerdict]] = field(default_factory=set)
    _is_over: bool = False

    async def verdict_on(self, command: str, origin: Origin) -> HostVerdict:
        if not self._is_over:
            task = asyncio.create_task(self.judge.judge(None, command, origin))
            self._open.add(task)
            task.add_done_callback(self._open.discard)
            try:
                await asyncio.wait([task])
            finally:
                task.cancel()
            if not task.cancelled():
                return task.result()
        return await asyncio.to_thread(self._by_rules_alone, command, origin)

    @contextlib.asynccontextmanager
    async def during_turn(self) -> AsyncIterator[None]:
        """Withdraws any open question at the end, since no question outlasts its turn."""
        try:
            yield
        finally:
            self._is_over = True
            for task in self._open:
                task.cancel()
            await asyncio.gather(*self._open, return_exceptions=True)

    def _by_rules_alone(self, command: str, origin: Origin) -> HostVerdict:
        approval = self.judge.approval_for(None, command, origin)
        use, policy = approval.use({"url": origin.url}), approval.call.policy
        ruling = policy.decide(use.access)
        if ruling.decision is Decision.DENY:
            return HostVerdict(ruling.reason)
        # A guard runs only in a turn, and must not be passed over.
        is_guarded = any(h.is_guard for h in self.hooks.matching(BeforeTool(use, approval.use)))
        if ruling.decision is not Decision.ALLOW or is_guarded:
            return _NO_TURN
        is_named = policy.allows_private(Fetches(origin.host, is_by_command=True))
        return HostVerdict(may_be_private=is_named, is_provisional=True)
