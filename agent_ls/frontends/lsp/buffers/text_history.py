"""Remembers where each text that a buffer has held came from, since Undo can bring any back."""

from collections.abc import Iterable

_MAX_TEXTS = 50_000


class TextHistory:
    """The origin of each of one file's texts, for the life of the connection.

    A text is given by its `text_hash`. Its origin is the `hash` of the saved bytes from which it
    was first typed, or None if it did not get into the buffer by typing.
    """

    def __init__(self) -> None:
        self._origins: dict[int, int | None] = {}

    def origin_of(self, text: int) -> int | None:
        return self._origins.get(text)

    def add_typed(self, previous: int, texts: Iterable[int]) -> None:
        """Adds the texts that followed `previous`. One that was here before keeps its origin."""
        for text in texts:
            self._add(text, self.origin_of(previous))
            previous = text

    def add_foreign(self, texts: Iterable[int]) -> None:
        for text in texts:
            self._add(text, None)

    def add_saved(self, text: int, data: bytes) -> None:
        """Makes a text that is on the disk its own origin."""
        self._origins.pop(text, None)
        self._add(text, hash(data))

    def _add(self, text: int, origin: int | None) -> None:
        # Forgetting an old text would let it pass as typed. One that is left out has no origin.
        if len(self._origins) < _MAX_TEXTS:
            self._origins.setdefault(text, origin)


def text_hash(text: str) -> int:
    """Returns the same number for texts that differ only in line endings or final newlines."""
    return hash(text.replace("\r\n", "\n").rstrip("\n"))
