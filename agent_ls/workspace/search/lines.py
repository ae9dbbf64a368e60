"""Finds the matching lines of one file, of any size, in little memory."""

import codecs
import collections
import itertools
import os
from collections.abc import Iterable, Iterator

from agent_ls.util.encoding import byte_order_mark, decode_text
from agent_ls.workspace.search.pattern import Pattern
from agent_ls.workspace.search.query import Line, Omission

BLOCK_BYTES = 65_536
MAX_LINE_BYTES = 50_000_000
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class Unsearchable(Exception):
    """Raised for a file that is binary, or has a line over the limit."""

    def __init__(self, reason: Omission) -> None:
        self.reason: Omission = reason


def pieces(name: str, *, allows_binary: bool) -> Iterator[str]:
    """Yields a file's text, in pieces of whole lines. Raises OSError or Unsearchable."""
    with open(name, "rb", buffering=0) as file:
        first = file.read(BLOCK_BYTES)
        blocks: Iterable[bytes] = iter(lambda: file.read(BLOCK_BYTES), b"")
        if not first[:4].isascii() or first[:1] == b"\0":
            mark, codec = byte_order_mark(first)
            first = first[len(mark) :]
            if codec != "utf-8":
                texts = codecs.iterdecode(itertools.chain([first], blocks), codec, "replace")
                blocks = map(str.encode, texts)
                first = next(blocks, b"")
        if b"\0" in first and not allows_binary:
            raise Unsearchable("binary")
        pending = bytearray(first)
        for block in blocks:
            whole, newline, rest = block.rpartition(b"\n")
            if newline:
                yield _decoded(pending + whole + newline)
                pending.clear()
            pending += rest
            if len(pending) > MAX_LINE_BYTES:
                raise Unsearchable("long")
        if pending:
            yield _decoded(pending)


def may_match(name: str, pattern: Pattern) -> bool:
    """Returns False only for a text file with no match. It is quick for a small one in UTF-8."""
    try:
        descriptor = os.open(name, _READING)
        try:
            data, more = os.read(descriptor, BLOCK_BYTES), os.read(descriptor, 1)
        finally:
            os.close(descriptor)
        if more or b"\0" in data or not data[:1].isascii():
            return any(map(pattern.is_in, pieces(name, allows_binary=False)))
        return pattern.is_in(data.decode())
    except (OSError, Unsearchable, UnicodeDecodeError):
        return True


def count_matches(texts: Iterable[str], pattern: Pattern) -> int:
    return sum(sum(map(pattern.is_in, _split(text))) for text in texts if pattern.is_in(text))


def has_match(texts: Iterable[str], pattern: Pattern) -> bool:
    # A match in the whole text may span lines, so it only says where to look.
    return any(any(map(pattern.is_in, _split(text))) for text in texts if pattern.is_in(text))


def matching_lines(
    texts: Iterable[str], pattern: Pattern, before: int, after: int
) -> Iterator[Line]:
    """Yields each line that matches, and those around it."""
    number = context_end = 0
    earlier: collections.deque[str] = collections.deque(maxlen=before)
    for text in texts:
        if number >= context_end and not pattern.is_in(text):
            number += text.count("\n")
            earlier += _split(text)[-before:] if before else ()
            continue
        for line in _split(text):
            number += 1
            if pattern.is_in(line):
                for other_number, other in enumerate(earlier, number - len(earlier)):
                    yield other_number, False, pattern.excerpt(other, is_match=False)
                earlier.clear()
                context_end = number + after
                yield number, True, pattern.excerpt(line, is_match=True)
            elif number <= context_end:
                yield number, False, pattern.excerpt(line, is_match=False)
            else:
                earlier.append(line)


def _decoded(data: bytearray) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        # The space keeps the first bytes from being taken for a byte-order mark.
        return decode_text(b" " + data).text[1:]


def _split(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")
