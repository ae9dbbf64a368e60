"""Runs child processes, so that none can hang us, flood us or outlive us."""

import asyncio
import contextlib
import functools
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from agent_ls.util.system import (
    OWN_PROCESS_GROUP,
    kill_group,
    run_if_we_are_killed,
    watch_children_cheaply,
)

FLOOD_BYTES = 256_000_000
# After the exit, how long to wait for output while a background child holds the pipes open.
LINGER_SECONDS = 0.1
_TERMINATE_SECONDS = 0.3
# A timeout that stands still just before its end would otherwise be checked without a pause.
_SHORTEST_WAIT_SECONDS = 0.3

# Children inherit this variable, which is how one that has left its process group is found.
_MARKER = f"AGENT_LS_CHILD_{os.urandom(6).hex().upper()}"
_serials = itertools.count(1)
_open_transports: set[asyncio.SubprocessTransport] = set()

T = TypeVar("T")
OnOutput = Callable[[bytes], None]


@dataclass
class Capture:
    """Keeps the head and the tail of a stream, `limit` bytes in all."""

    limit: int
    total: int = 0
    _head: bytearray = field(default_factory=bytearray)
    _tail: bytearray = field(default_factory=bytearray)

    def add(self, data: bytes) -> None:
        half = self.limit // 2
        room = half - len(self._head)
        self.total += len(data)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[:-half]

    @property
    def left_out(self) -> int:
        return self.total - len(self._head) - len(self._tail)

    @property
    def text(self) -> str:
        gap = f"\n[{self.left_out:,} bytes left out]\n".encode() if self.left_out else b""
        return (self._head + gap + self._tail).decode(errors="replace")


@dataclass(frozen=True)
class Finished:
    """How a process ended, and what it wrote."""

    # Its exit code, or why we ended it.
    exit: int | Literal["timeout", "flood", "cancelled"]
    stdout: Capture
    stderr: Capture
    # A child that it left running may still write to them.
    is_still_open: bool


class Interrupted(asyncio.CancelledError):
    """A cancellation that carries what the process had written."""

    def __init__(self, finished: Finished) -> None:
        self.finished = finished


class _OutputCollector(asyncio.SubprocessProtocol):
    """Collects one process's output, and signals when it exits or writes too much."""

    def __init__(
        self, limit: int, flood_bytes: int, on_output: OnOutput | None, on_stderr: OnOutput | None
    ) -> None:
        self._flood_bytes = flood_bytes
        self._listeners = {1: on_output, 2: on_stderr or on_output}
        self.stdout, self.stderr = Capture(limit), Capture(limit)
        self.is_over, self.pipes_closed = asyncio.Event(), asyncio.Event()
        self.is_flooded = False

    def connection_made(self, transport: Any) -> None:
        self.transport: asyncio.SubprocessTransport = transport
        _open_transports.add(transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        (self.stdout if fd == 1 else self.stderr).add(data)
        if listener := self._listeners[fd]:
            listener(data)
        if self.stdout.total + self.stderr.total > self._flood_bytes:
            self.is_flooded = True
            if pipe := self.transport.get_pipe_transport(fd):
                pipe.close()
            self.is_over.set()

    def process_exited(self) -> None:
        self.is_over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.transport.close()
        _open_transports.discard(self.transport)
        self.pipes_closed.set()


async def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    keep_bytes: int,
    stdin: bytes | None = None,
    flood_bytes: int = FLOOD_BYTES,
    linger: float = LINGER_SECONDS,
    on_output: OnOutput | None = None,
    on_stderr: OnOutput | None = None,
    merges_streams: bool = False,
    pass_fds: Sequence[int] = (),
    on_start: Callable[[int], None] | None = None,
    seconds_waited: Callable[[], float] = lambda: 0,
) -> Finished:
    """Runs a process until it exits. Raises OSError if it cannot start.

    A timeout, more than `flood_bytes` of output, or a cancellation ends its whole tree. Of each
    stream, `keep_bytes` are kept. `on_start` gets the id of the process and its group. The time
    that `seconds_waited` reports is added to the timeout.

    `on_output` gets both streams, unless there is an `on_stderr`. With `merges_streams`, the
    process has one pipe for both, which keeps their order, and all of it counts as stdout.
    """
    env, serial = marked(env)
    collector = _OutputCollector(keep_bytes, flood_bytes, on_output, on_stderr)
    ending: Literal["timeout", "flood", "cancelled"] | None = None
    stderr = subprocess.STDOUT if merges_streams else subprocess.PIPE
    transport = await uninterrupted(_start(collector, argv, cwd, env, stdin, stderr, pass_fds))
    if on_start:
        on_start(transport.get_pid())
    try:
        await _wait_for(collector.is_over, timeout, seconds_waited)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(linger):
                await collector.pipes_closed.wait()
        ending = "flood" if collector.is_flooded else None
    except TimeoutError:
        ending = "timeout"
    except asyncio.CancelledError:
        ending = "cancelled"
    if ending:
        await uninterrupted(_end_tree(collector, serial))
    finished = Finished(
        ending or transport.get_returncode() or 0,
        collector.stdout,
        collector.stderr,
        not collector.pipes_closed.is_set(),
    )
    if ending == "cancelled":
        raise Interrupted(finished)
    return finished


def marked(env: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """Returns the environment with a marker variable added, and that variable's value.

    The marker is how a child and its descendants are found, so that none outlives us.
    """
    _ensure_watchdog()
    serial = str(next(_serials))
    return {**env, _MARKER: serial}, serial


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Awaits the work to its end, and defers any cancellation to the caller's next await."""
    task = asyncio.ensure_future(work)
    was_cancelled = False
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            was_cancelled = True
    if was_cancelled and (caller := asyncio.current_task()):
        caller.cancel()
    return task.result()


async def end_all() -> None:
    """Ends whatever our children left running."""
    if next(_serials) > 1:
        await asyncio.to_thread(_end_marked, None, None)
        stop_watchdog = _ensure_watchdog()
        stop_watchdog()
    for transport in list(_open_transports):
        transport.close()


@functools.cache
def _ensure_watchdog() -> Callable[[], None]:
    """Starts, once, what ends our children if we are killed. Returns the way to stop it."""
    watch_children_cheaply()
    return run_if_we_are_killed([sys.executable, "-I", "-m", "agent_ls.util.process_tree", _MARKER])


async def _wait_for(event: asyncio.Event, timeout: float, added: Callable[[], float]) -> None:
    """Raises TimeoutError if the event takes longer than the timeout and the added time."""
    deadline, left = time.monotonic() + timeout, timeout
    while True:
        try:
            async with asyncio.timeout(left):
                await event.wait()
            return
        except TimeoutError:
            left = deadline + added() - time.monotonic()
            if left <= 0:
                raise
            left = max(left, _SHORTEST_WAIT_SECONDS)


async def _start(
    collector: _OutputCollector,
    argv: Sequence[str],
    cwd: Path,
    env: dict[str, str],
    stdin: bytes | None,
    stderr: int,
    pass_fds: Sequence[int],
) -> asyncio.SubprocessTransport:
    try:
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: collector,
            *argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
            stderr=stderr,
            pass_fds=pass_fds,
            **OWN_PROCESS_GROUP,
        )
    except ValueError as error:  # A NUL or a lone surrogate in an argument.
        raise OSError(str(error)) from None
    pipe: Any = transport.get_pipe_transport(0)
    if pipe and not pipe.is_closing():
        pipe.write(stdin)
        pipe.write_eof()
    return transport


async def _end_tree(collector: _OutputCollector, serial: str) -> None:
    transport = collector.transport
    is_running = transport.get_returncode() is None
    await asyncio.to_thread(_end_marked, serial, transport.get_pid() if is_running else None)
    kill_group(transport.get_pid())
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_TERMINATE_SECONDS):
            await collector.pipes_closed.wait()
    transport.close()


def _end_marked(serial: str | None, root: int | None) -> None:
    from agent_ls.util import process_tree  # psutil loads on first use.

    process_tree.end(_MARKER, serial, root)
