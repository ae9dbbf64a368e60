"""A session's sandbox, joined with its settings and its mode."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path

from agent_ls.agent.loop import Agent
from agent_ls.agent.tool_call.connections import BackgroundConnections, ConnectionJudge
from agent_ls.protocol.events import Notice
from agent_ls.rules.bounds import Bounds
from agent_ls.session.channel import TurnChannel
from agent_ls.session.events import EventStream
from agent_ls.session.mode import SessionMode
from agent_ls.session.policy import bounds_of
from agent_ls.session.settings.in_force import SessionSettings
from agent_ls.settings.paths import Paths
from agent_ls.store.log import SessionLog
from agent_ls.workspace.changes.tracker import ChangeTracker
from agent_ls.workspace.sandbox.sandbox import Sandbox
from agent_ls.workspace.sandbox.support import SandboxSupport
from agent_ls.workspace.workspace import Workspace


class SessionSandbox:
    """Says what the sandbox's bounds are right now, and owns what confines the chat's commands."""

    def __init__(
        self,
        *,
        paths: Paths,
        workspace: Workspace,
        log: SessionLog,
        settings: SessionSettings,
        mode: SessionMode,
        events: EventStream,
        support: SandboxSupport,
        tracker: ChangeTracker,
    ) -> None:
        self._workspace, self._log, self._settings, self._mode = workspace, log, settings, mode
        self._support, self._paths = support, paths
        self.runner = Sandbox(
            support,
            tracker,
            cache=paths.sandbox_cache,
            own_folder=log.folder / "sandbox",
            warn=lambda text: events.publish(Notice(severity="warning", message=text)),
        )

    @property
    def is_on(self) -> bool:
        return self._settings.in_force.sandbox.is_on(self._mode.current)

    @property
    def is_confining(self) -> bool:
        """Whether it is on, and is not known to fail."""
        return self.is_on and not self._support.known_problem

    def may_be_left(self) -> bool:
        return self.is_confining and self._settings.in_force.sandbox.allows_unsandboxed

    def bounds(self, readable: Sequence[Path]) -> Bounds:
        return bounds_of(
            self._settings.in_force,
            self._workspace,
            self._paths,
            temporary=self.runner.temporary,
            readable=[*readable, self._log.env_folder],
            find_problem=self._support.find_problem,
        )

    async def check(self, channel: TurnChannel) -> None:
        """Tells the user, as a turn begins, if the sandbox is on and does not work as set."""
        self._support.forget_problem()
        if not self.is_on:
            return
        for warning in await asyncio.to_thread(list, _gaps(self.bounds(()))):
            channel.notice_once("warning", warning)
        if problem := await asyncio.to_thread(self._support.find_problem):
            may_run = self._settings.in_force.sandbox.allows_unsandboxed
            effect = "each command asks, unless a rule allows it" if may_run else "no command runs"
            channel.notice_once("warning", f"{problem} Until then, {effect}.")

    @contextlib.asynccontextmanager
    async def judging_connections(self, agent: Agent) -> AsyncIterator[None]:
        """Has this turn's main agent judge the hosts that background commands connect to."""
        judge = ConnectionJudge(agent.hooks, agent.channel, agent.tool_pipeline().permissions)
        connections = BackgroundConnections(judge, await agent.hooks.review_and_load())
        self.runner.begin_turn(connections.verdict_on)
        async with connections.during_turn():
            yield


def _gaps(bounds: Bounds) -> Iterator[str]:
    """Yields a warning for each setting that the sandbox cannot follow in full."""
    for path in bounds.settings.allow_write:
        if not os.path.exists(path):
            yield f"Create {path}, or allowWrite cannot open it."
    for rule in filter(
        bounds.is_partly_enforced, (*bounds.denied_reads, *bounds.settings.deny_read)
    ):
        yield (
            f"The sandbox hides what {rule.named} covers in the workspace, and not in the other "
            "folders that it takes in. Add a rule for each of those that has secrets."
        )
