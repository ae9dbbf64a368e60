"""Runs hooks one after another, so that a long series can show progress and be stopped."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

T = TypeVar("T")


class BatchStopped(Exception):
    """Raised by a step to end its batch. The message says why."""


@dataclass
class Batch(Generic[T]):
    """Steps that have not started yet. If the run is cancelled, the results so far stay."""

    steps: Sequence[Callable[[], Awaitable[T]]]
    results: list[T] = field(default_factory=list)
    # When its latest step ended, in local time.
    ended: datetime = field(default_factory=datetime.now)
    _cause: str = "Cancelled"

    async def run(self) -> None:
        try:
            for step in self.steps:
                self.results.append(await step())
                self.ended = datetime.now()
        except BatchStopped as stop:
            self._cause = f"{stop} It stopped"

    @property
    def shortfall(self) -> str | None:
        """A sentence that says how far it got, unless it got to its end."""
        done, total = len(self.results), len(self.steps)
        return f"{self._cause} after {done:,} of {total:,}." if done < total else None
