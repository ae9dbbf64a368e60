"""Attends to one confined command while it runs: its proxy, its servers and its hidden files."""

import asyncio
import contextlib
import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from agent_ls.util.paths import show
from agent_ls.util.process import Finished, uninterrupted
from agent_ls.util.system import kill_group
from agent_ls.util.text import one_line
from agent_ls.workspace.sandbox.backend import Launcher, NotStartedError
from agent_ls.workspace.sandbox.confined import Confined, Refusal
from agent_ls.workspace.sandbox.network.hosts import HostGate, Origin
from agent_ls.workspace.sandbox.network.ports import PortForwarder
from agent_ls.workspace.sandbox.network.streams import Listener

_WATCH_SECONDS = 0.25
_LEFT_RUNNING = "What it left running has ended with it. Start a server with is_background."


class Start(Protocol):
    """Runs the command behind the launcher's words. The rest is as for `process.run`."""

    def __call__(
        self,
        launcher: list[str],
        *,
        env: Mapping[str, str],
        pass_fds: Sequence[int],
        on_start: Callable[[int], None],
        seconds_waited: Callable[[], float],
    ) -> Awaitable[Finished]: ...


@dataclass(frozen=True)
class Launch:
    """All that was prepared for one command."""

    launcher: Launcher
    # The variables that it would have outside the sandbox, which name the user's own proxy.
    outer_env: Mapping[str, str]
    proxy_socket: socket.socket


@dataclass
class Supervisor:
    """Starts one confined command, serves its proxy, and keeps its files closed until it ends."""

    launch: Launch
    confined: Confined
    gate: HostGate
    # None where commands share the machine's loopback.
    ports: PortForwarder | None
    warn: Callable[[str], None]
    # The process group, and the launcher's last work, once the command has started.
    _group: int | None = None
    _finishing: asyncio.Future[None] | None = None

    async def run(self, start: Start) -> Finished:
        """Raises OSError if the command cannot start."""
        from agent_ls.workspace.sandbox.network.proxy import Proxy  # h11 loads on first use.

        launch = self.launch
        proxy = Proxy(self.gate, launch.outer_env, self._refuse_host)
        listener = Listener([launch.proxy_socket], proxy.serve)
        if self.ports:
            self.ports.proxy_ports.add(listener.port)
        watching = asyncio.create_task(self._watch())
        try:
            finished = await start(
                launch.launcher.words,
                env=launch.launcher.env,
                pass_fds=launch.launcher.files,
                on_start=self._on_start,
                seconds_waited=self.gate.seconds_waited,
            )
            watching.cancel()
            assert self._finishing
            await self._finishing
            if finished.exit == 1 and not launch.launcher.has_run_command():
                raise NotStartedError((finished.stdout.text + finished.stderr.text).strip())
            # No later command could see or stop it, and no guard would judge what it changes.
            self._kill()
            if not self.confined.is_background:
                await self._wait_for_answer()
        finally:
            watching.cancel()
            await uninterrupted(self._clean_up(listener))
        if finished.is_still_open:
            self.confined.add_note(_LEFT_RUNNING)
        return finished

    def _on_start(self, pid: int) -> None:
        self._group = pid
        self._finishing = asyncio.get_running_loop().run_in_executor(
            None, self.launch.launcher.finish
        )

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            if cause := await asyncio.to_thread(self._why_not_confined):
                self._kill()
                ended = f"The sandbox ended `{one_line(self.confined.command, 60)}`: {cause}."
                self.confined.add_note(f"{ended} It can be started again.")
                self.warn(ended)
                return
            if self.ports:
                with contextlib.suppress(OSError):  # The next look tries again.
                    await self.ports.publish()

    def _why_not_confined(self) -> str | None:
        try:
            path = self.launch.launcher.keep_closed(self._group) if self._group else None
        except OSError as error:
            return f"its hidden files could not be checked ({error})"
        return (
            path
            and f"{show(self.confined.bounds.root, path)} was replaced, and came within its reach"
        )

    async def _wait_for_answer(self) -> None:
        """Keeps a question open that the command did not wait for, since the user may be away."""
        if not (late := await self.gate.finish()):
            return
        origin, verdict = late
        if verdict.refusal:
            self._refuse_host(origin, verdict.refusal)
        else:
            self.confined.add_note(
                f"{origin.name} was allowed only after the command had ended. "
                "If it needed that host, run it again."
            )

    async def _clean_up(self, listener: Listener) -> None:
        if self._finishing:
            self._finishing.cancel()
        self.launch.launcher.close()
        await listener.close()
        await self.gate.close()
        if self.ports:
            self.ports.proxy_ports.discard(listener.port)
            await self.ports.withdraw_ended()

    def _kill(self) -> None:
        if self._group:
            kill_group(self._group)

    def _refuse_host(self, origin: Origin, reason: str) -> None:
        text = f"The sandbox refused a connection to {origin.name}. {reason}"
        self.confined.add_refusal(Refusal(text, is_decided=True))
