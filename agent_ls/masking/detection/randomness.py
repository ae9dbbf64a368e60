"""Tells generated text from words, identifiers, versions and dates."""

import itertools
import math
import re
from collections import Counter

# For each letter, the letters that often follow it in English words and in names in code.
_FOLLOWERS = (
    "abcdfgiklmnprstuvwxyz baeijlorsuy cacehiklorstuy dadeilorsuy eabcdefgilmnpqrstvwxy "
    "faefilortuy gaeghilnorsu haeiortu iabcdefglmnoprstvxz jaeosu kaeis ladefilostuy "
    "mabeilmopsu nacdefgiklnopstuvy oabcdfgiklmnoprstuvwx paehiloprstuy qlu "
    "racdegiklmnorstuvy sacehiklopstuwy tacehiloprstuy uabcdegilmnprst vaeio waehinors xeipt "
    "ymnpst zaeio"
)
_COMMON_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[1:])
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_RUN = re.compile(r"[A-Za-z0-9]{6,}")
_HEX = re.compile(r"[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# The start of a long value tells as much as all of it.
_SAMPLE = 256


def split_words(text: str) -> list[str]:
    """Returns the words and numbers of a name in any case style, in lower case."""
    return [word.lower() for word in _WORD.findall(text[:_SAMPLE])]


def entropy(text: str) -> float:
    """Returns the Shannon entropy, in bits for each character."""
    return -sum(n / len(text) * math.log2(n / len(text)) for n in Counter(text).values())


def looks_random(value: str) -> bool:
    """Returns whether ten or more characters, and most of the longer parts, spell no words."""
    value = value[:_SAMPLE]
    if len(set(value)) < 7 or _is_counting(value):
        return False
    if _HEX.fullmatch(value):
        return True
    runs = [run for run in _RUN.findall(value) if not run.isdigit()]
    total = sum(map(len, runs))
    in_words = sum(len(word) for run in runs for word in split_words(run) if _is_word(word))
    return total >= 10 and total - in_words >= max(7, 0.55 * total)


def _is_word(word: str) -> bool:
    if len(word) < 3 or word.isdigit():
        return False
    rare = sum(word[i : i + 2] not in _COMMON_PAIRS for i in range(len(word) - 1))
    return rare <= len(word) // 5


def _is_counting(value: str) -> bool:
    """Returns whether it is mostly like `abcdef123456`, which people type as an example."""
    steps = sum(0 <= ord(b) - ord(a) <= 1 for a, b in itertools.pairwise(value))
    return steps > 0.6 * len(value)
