"""A session's async hooks. They cannot block, and their context waits for the next prompt."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from agent_ls.hooks.verdict import HookResult, Verdict


class AsyncHooks:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._finished: list[HookResult] = []

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def keep(self, result: HookResult) -> None:
        if result.outcome.context:
            self._finished.append(result)

    def take(self) -> Verdict:
        finished, self._finished = self._finished, []
        return Verdict(tuple(finished))

    async def finish(self, patience: float | None) -> None:
        if self._tasks:
            _, late = await asyncio.wait(self._tasks, timeout=patience)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
