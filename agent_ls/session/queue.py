"""The order of a session's turns."""

import asyncio
from collections.abc import Awaitable, Callable

from agent_ls.session.turn import Turn


class TurnQueue:
    """Runs a session's turns one after another, in the order of their prompts."""

    def __init__(self, on_turn_end: Callable[[], None]) -> None:
        self._turns: list[Turn] = []
        self._on_turn_end = on_turn_end

    @property
    def turns(self) -> list[Turn]:
        """The running turn, then those that wait."""
        return list(self._turns)

    def add(self, turn: Turn, run: Callable[[Turn], Awaitable[None]]) -> None:
        earlier = [other.task for other in self._turns]

        async def run_in_order() -> None:
            # At least one pass of the loop, so that the reply to the prompt precedes its events.
            await (asyncio.wait(earlier) if earlier else asyncio.sleep(0))
            turn.announce_start()
            await run(turn)

        self._turns.append(turn)
        turn.schedule(run_in_order())
        turn.task.add_done_callback(lambda _: self._remove(turn))

    def cancel(self, turn_id: str | None = None, *, is_interrupted: bool = False) -> None:
        """Cancels that turn, or with None all of them."""
        for turn in self._turns:
            if turn_id in (None, turn.id):
                turn.cancel(is_interrupted=is_interrupted)

    async def until_empty(self) -> None:
        while self._turns:
            await asyncio.wait([turn.task for turn in self._turns])

    def _remove(self, turn: Turn) -> None:
        self._turns.remove(turn)
        self._on_turn_end()
