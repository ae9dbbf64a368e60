"""Finds the passage of a file that is most like a text that is not in it."""

from collections.abc import Iterator

_MIN_LIKENESS = 60
_MAX_PASSAGE_CHARS = 2000
_MAX_COMPARED_CHARS = 1000
# Trying every place costs the text's length times the square of the passage's, in one call that
# holds up all threads. Past this product, only places that share a piece with it are tried.
_MAX_WORK = 2_000_000_000
_MAX_TEXT_CHARS = 200_000
_PIECES = 24
_PLACES_A_PIECE = 50


def nearest(text: str, wanted: str) -> range | None:
    """Returns the passage's offsets, or None if nothing is much like it."""
    from rapidfuzz import fuzz

    head, start, end = wanted[:_MAX_COMPARED_CHARS], 0, len(text)
    if len(text) > min(_MAX_TEXT_CHARS, _MAX_WORK // len(head) ** 2):
        best = max(
            sorted(set(_likely_starts(text, head))),
            key=lambda place: fuzz.ratio(head, text[place : place + len(head)]),
            default=0,
        )
        start, end = max(0, best - len(head) // 2), best + 2 * len(head)
    found = fuzz.partial_ratio_alignment(head, text[start:end], score_cutoff=_MIN_LIKENESS)
    if not found:
        return None
    rest = min(len(wanted), _MAX_PASSAGE_CHARS) - len(head)
    return range(start + found.dest_start, min(start + found.dest_end + rest, len(text)))


def _likely_starts(text: str, wanted: str) -> Iterator[int]:
    """Yields where the passage would start, for the first places of each of some pieces of it."""
    size = min(24, len(wanted) // 3 + 1)
    for offset in range(0, len(wanted) - size + 1, len(wanted) // _PIECES + 1):
        place = -1
        for _ in range(_PLACES_A_PIECE):
            if (place := text.find(wanted[offset : offset + size], place + 1)) < 0:
                break
            yield max(0, place - offset)
