"""Runs one chat's confined commands."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agent_ls.util import files
from agent_ls.util.paths import show
from agent_ls.util.process import Finished, uninterrupted
from agent_ls.util.system import is_within
from agent_ls.util.text import first_few
from agent_ls.workspace.changes.tracker import ChangeTracker
from agent_ls.workspace.sandbox.backend import LAUNCH_TRIES, Backend, Layout, NotStartedError
from agent_ls.workspace.sandbox.confined import Confined
from agent_ls.workspace.sandbox.environment import confined_variables, prepare_cache
from agent_ls.workspace.sandbox.layouts import LayoutBuilder
from agent_ls.workspace.sandbox.network.hosts import HostGate, HostVerdict, JudgeHost, Origin
from agent_ls.workspace.sandbox.network.ports import PortForwarder
from agent_ls.workspace.sandbox.network.streams import bind
from agent_ls.workspace.sandbox.refusals import RefusalFinder, has_errors
from agent_ls.workspace.sandbox.supervisor import Launch, Start, Supervisor
from agent_ls.workspace.sandbox.support import SandboxSupport


@dataclass(frozen=True)
class _Network:
    backend: Backend
    ports: PortForwarder | None

    async def close(self) -> None:
        if self.ports:
            await self.ports.close()
        await asyncio.to_thread(self.backend.close)


class Sandbox:
    """Owns a chat's network, temporary folder and forwarded ports, until `close`."""

    def __init__(
        self,
        support: SandboxSupport,
        tracker: ChangeTracker,
        *,
        cache: Path,
        own_folder: Path,
        warn: Callable[[str], None],
    ) -> None:
        """`cache` is the project's package cache, and `own_folder` is in the chat's folder."""
        # Short, since the path of a Unix socket in it may have only about 100 bytes.
        name = f"agent-ls-{os.urandom(6).hex()}"
        self.temporary = Path(os.path.realpath(os.environ.get("TMPDIR") or "/tmp"), name)
        self._judge_background: JudgeHost | None = None
        self._support, self._cache, self._warn = support, cache, warn
        # Another process may have the same chat open.
        self._own_folder = own_folder / name
        self._layouts = LayoutBuilder(tracker, cache, self._own_folder)
        self._network: _Network | None = None
        self._opening = asyncio.Lock()
        self._closing: asyncio.Task[None] | None = None
        self._allowed_late: dict[Origin, HostVerdict] = {}
        self._named_as_hidden: set[Path] = set()

    def begin_turn(self, judge_background: JudgeHost) -> None:
        """Takes the judge of background commands' hosts, and drops the last turn's late answers."""
        self._judge_background = judge_background
        self._allowed_late.clear()

    async def run(self, confined: Confined, env: Mapping[str, str], start: Start) -> Finished:
        """Has `start` run the command in the sandbox. Raises OSError if it cannot be confined."""
        for _ in range(LAUNCH_TRIES - 1):
            with contextlib.suppress(NotStartedError):
                return await self._run_once(confined, env, start)
        return await self._run_once(confined, env, start)

    async def _run_once(self, confined: Confined, env: Mapping[str, str], start: Start) -> Finished:
        network = self._network
        if not (network and network.backend.is_alive):
            network = await uninterrupted(self._open(env))
        if network.ports:
            await network.ports.allow(confined.bounds.settings.allowed_ports)
        launch = await asyncio.to_thread(self._prepare, network.backend, confined, env)
        gate = HostGate(partial(self._judge, confined), self._allowed_late)
        finished = await Supervisor(launch, confined, gate, network.ports, self._warn).run(start)
        if confined.layout and has_errors(finished):
            ports = network.backend.machine_ports
            finder = RefusalFinder(confined.command, confined.bounds, confined.layout, ports)
            found = await asyncio.to_thread(finder.find, finished, only_reads=confined.only_reads)
            for refusal in found:
                confined.add_refusal(refusal)
        return finished

    def close_network(self) -> None:
        """Starts to free the network, which no command may be using. The next one gets another."""
        if self._network:
            self._closing, self._network = asyncio.create_task(self._network.close()), None

    async def close(self) -> None:
        """Frees the network and deletes the temporary folders, once the commands have ended."""
        self.close_network()
        if self._closing:
            await self._closing
            for folder in (self.temporary, self._own_folder):
                await asyncio.to_thread(files.remove_tree, folder)

    async def _open(self, env: Mapping[str, str]) -> _Network:
        async with self._opening:
            if self._network and not self._network.backend.is_alive:
                self.close_network()
            if not self._network:
                await asyncio.to_thread(prepare_cache, self._cache, env)
                backend = await asyncio.to_thread(self._support.open_backend)
                ports = PortForwarder(backend, self._warn) if backend.has_own_loopback else None
                self._network = _Network(backend, ports)
            return self._network

    def _prepare(self, backend: Backend, confined: Confined, env: Mapping[str, str]) -> Launch:
        proxy_socket, bounds = bind(backend.new_socket(socket.AF_INET), 0), confined.bounds
        port = proxy_socket.getsockname()[1]
        launcher = backend.launcher(
            partial(self._lay_out, confined, env),
            [port, *bounds.settings.allowed_ports],
            confined_variables(env, bounds.root, self._cache, port),
        )
        return Launch(launcher, env, proxy_socket)

    def _lay_out(self, confined: Confined, env: Mapping[str, str]) -> Layout:
        # Each time, since the system cleans its temporary folder, and the user may clear the cache.
        for folder in (self.temporary, self._own_folder, self._cache):
            files.make_private_folder(folder)
        layout = self._layouts.build(confined.bounds, env, is_background=confined.is_background)
        confined.layout = layout
        self._name_hidden_files(layout, confined)
        return layout

    async def _judge(self, confined: Confined, origin: Origin) -> HostVerdict:
        judge = confined.judge_host or self._judge_background
        assert judge, "a command starts in a turn"
        verdict = await judge(confined.command, origin)
        if verdict.context:
            confined.add_note(verdict.context)
        return verdict

    def _name_hidden_files(self, layout: Layout, confined: Confined) -> None:
        """Tells the model once, since a program that misses such a file may not say so."""
        new = {path for path in layout.hidden if is_within(path, layout.cwd)}
        if names := first_few(show(layout.cwd, p) for p in sorted(new - self._named_as_hidden)):
            confined.add_note(f"The sandbox hides these from every command: {names}.")
        self._named_as_hidden |= new
