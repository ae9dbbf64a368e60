"""The lines that hooks have kept from the model. A write must not lose what it never saw."""

from collections.abc import Iterable


class Masks:
    def __init__(self) -> None:
        # Hashes, so that secrets are not kept a second time.
        self._hidden: set[int] = set()

    def note(self, real: Iterable[str], shown: Iterable[str]) -> None:
        self._hidden |= _hashes(real) - _hashes(shown)

    @property
    def are_in_use(self) -> bool:
        return bool(self._hidden)

    def hides(self, line: str) -> bool:
        return hash(line.strip()) in self._hidden

    def first_lost(self, old: str, new: str) -> int | None:
        """The number of the first masked line that the new text lacks."""
        lost = (_hashes([old]) & self._hidden) - _hashes([new]) if self._hidden else None
        lines = enumerate(old.split("\n"), 1) if lost else ()
        return next((number for number, line in lines if lost and hash(line.strip()) in lost), None)


def _hashes(texts: Iterable[str]) -> set[int]:
    return {hash(bare) for text in texts for line in text.split("\n") if (bare := line.strip())}
