"""Tracks the lines that hooks hid from the model, so that a write cannot destroy them."""

from collections.abc import Iterable


class Masks:
    """The lines that hooks have masked in one session. All of its agents share it."""

    def __init__(self) -> None:
        # Hashes, so that secrets are not kept a second time.
        self._hidden: set[int] = set()

    def record(self, real: Iterable[str], shown: Iterable[str]) -> None:
        """Remembers each line of the `real` texts that is missing from the `shown` ones."""
        self._hidden |= _hashes(real) - _hashes(shown)

    @property
    def are_in_use(self) -> bool:
        return bool(self._hidden)

    def hides(self, line: str) -> bool:
        return hash(line.strip()) in self._hidden

    def first_lost(self, old: str, new: str) -> int | None:
        """Returns the number of the first masked line of `old` that `new` lacks, or None."""
        lost = (_hashes([old]) & self._hidden) - _hashes([new]) if self._hidden else None
        lines = enumerate(old.split("\n"), 1) if lost else ()
        return next((number for number, line in lines if lost and hash(line.strip()) in lost), None)


def _hashes(texts: Iterable[str]) -> set[int]:
    return {hash(bare) for text in texts for line in text.split("\n") if (bare := line.strip())}
