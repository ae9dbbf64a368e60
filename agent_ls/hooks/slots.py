"""Has hooks wait their turn to start, so that they stay within the limit on open files."""

import asyncio
import contextlib
import functools
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from typing import Literal

from agent_ls.hooks.actions import AskModel
from agent_ls.hooks.hook import Hook
from agent_ls.util.system import free_descriptors

_Kind = Literal["guard", "awaited", "prompt", "async"]
# The descriptors that must be free for another hook of a kind to start. Hooks that can go on in
# the background leave room for guards, and those for the log, commands and connections.
_KEPT_FREE: dict[_Kind, int] = {"guard": 64, "awaited": 96, "prompt": 112, "async": 128}


class Slots:
    """Admits the hooks of all chats, for the life of the process, whose limit it is.

    A hook waits only while another of its own kind is running. So none waits for ever, and a
    `prompt` hook never keeps out the guards of its own request.
    """

    def __init__(self) -> None:
        self._running: Counter[_Kind] = Counter()
        self._queues: defaultdict[_Kind, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._one_ended = asyncio.Event()

    @contextlib.asynccontextmanager
    async def taken_by(self, hook: Hook) -> AsyncIterator[Callable[[], None]]:
        """Waits for room, and yields what to call once the hook has opened its pipes.

        The next hook waits for that, so it counts those pipes, and the loop runs between starts.
        """
        kind = _kind_of(hook)
        await self._queues[kind].acquire()
        with contextlib.ExitStack() as starting:
            starting.callback(self._queues[kind].release)
            while self._running[kind] and not self._has_room(kind):
                self._one_ended.clear()
                await self._one_ended.wait()
            self._running[kind] += 1
            try:
                yield starting.close
            finally:
                self._running[kind] -= 1
                self._one_ended.set()

    def _has_room(self, kind: _Kind) -> bool:
        # A running hook may have a connection yet to open.
        return free_descriptors() - self._running.total() > _KEPT_FREE[kind]


def shared_slots() -> Slots:
    return _slots_of(asyncio.get_running_loop())


@functools.lru_cache(maxsize=1)
def _slots_of(_: asyncio.AbstractEventLoop) -> Slots:
    return Slots()


def _kind_of(hook: Hook) -> _Kind:
    if isinstance(hook.action, AskModel):
        return "prompt"
    if hook.is_async:
        return "async"
    return "guard" if hook.can_withhold else "awaited"
