"""How long each tool call has waited for the user, which is no part of the tool's duration."""

import contextlib
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence


class Waits:
    """The waits of one turn's calls. Questions that are open at the same time count once."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._open: Counter[str] = Counter()
        self._since: dict[str, float] = {}
        self._earlier: defaultdict[str, float] = defaultdict(float)

    @contextlib.contextmanager
    def waiting(self, call_ids: Sequence[str]) -> Iterator[None]:
        """Counts the time in this block as a wait of each of these calls."""
        for call_id in call_ids:
            self._since.setdefault(call_id, self._clock())
            self._open[call_id] += 1
        try:
            yield
        finally:
            for call_id in call_ids:
                self._open[call_id] -= 1
                if not self._open[call_id]:
                    self._earlier[call_id] += self._clock() - self._since.pop(call_id)

    def seconds(self, call_id: str) -> float:
        """Returns the call's waits so far, with any that is not over yet."""
        now = self._clock()
        return self._earlier[call_id] + now - self._since.get(call_id, now)
