"""A session's async hooks. They cannot block, and their context waits for the next prompt."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from agent_ls.hooks.verdict import HookResult, Verdict


class AsyncHooks:
    """Holds the hooks that run in the background, which can outlive their turn."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._finished: list[HookResult] = []

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def keep(self, result: HookResult) -> None:
        """Keeps a result that has context for the model, until the next prompt takes it."""
        if result.outcome.context:
            self._finished.append(result)

    def take(self) -> Verdict:
        """Returns the kept results, and forgets them."""
        finished, self._finished = self._finished, []
        return Verdict(tuple(finished))

    async def finish(self, timeout: float | None) -> None:
        """Waits for the hooks that are running, and cancels those that outlast the timeout."""
        if self._tasks:
            _, late = await asyncio.wait(self._tasks, timeout=timeout)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
