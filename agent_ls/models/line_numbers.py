"""Puts a file's line numbers before its lines, in the request that goes to a model.

The history, the events and all hooks have the plain text, with the numbers kept beside it. A
number is only ever shown before text that is exactly that line of the file.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from agent_ls.models.messages import LineNumbers, Message, Part, Text, ToolResult


def line_numbers(numbers: Iterable[int | None]) -> LineNumbers | None:
    """Returns the compact form of a text's numbers, given one or None for each of its lines."""
    runs: list[tuple[int, int, int]] = []
    for index, number in enumerate(numbers):
        start, first, count = runs[-1] if runs else (-1, 0, 0)
        if (index, number) == (start + count, first + count):
            runs[-1] = start, first, count + 1
        elif number is not None:
            runs.append((index, number, 1))
    return tuple(runs) or None


def after_prefix(prefix: str, numbers: LineNumbers | None) -> LineNumbers | None:
    """Returns the numbers for a text that has been given these lines before it."""
    added = prefix.count("\n")
    return numbers and tuple((start + added, first, count) for start, first, count in numbers)


def after_edit(old: str, numbers: LineNumbers | None, new: str) -> LineNumbers | None:
    """Returns the numbers that still hold once a hook has turned `old` into `new`.

    A line keeps its number if it is unchanged, and it is certain which line it was.
    """
    if not numbers or new.startswith(f"{old}\n") or new == old:
        return numbers
    before, after, by_index = old.split("\n"), new.split("\n"), _by_index(numbers)
    counts = Counter(before)
    unique = {line: index for index, line in enumerate(before) if counts[line] == 1}
    kept: list[int | None] = []
    expected: int | None = 0
    for position, line in enumerate(after):
        is_expected = expected is not None and before[expected : expected + 1] == [line]
        index = expected if is_expected else unique.get(line)
        kept.append(None if index is None else by_index.get(index))
        if index is not None:
            expected = index + 1
        else:
            is_changed_in_place = expected == position and len(before) == len(after)
            expected = position + 1 if is_changed_in_place else None
    return line_numbers(kept)


def after_message_edit(old: Message, new: Message) -> Message:
    """Returns a message that a hook has edited, with the numbers that still hold."""
    if new is old or not _has_numbers(old):
        return new
    results = {result.call_id: result for result in old.only(ToolResult)}
    # A hook sees all of a message's texts as one, and its edit goes into the first.
    texts = old.only(Text)
    joined = tuple(
        run
        for index, part in enumerate(texts)
        for run in after_prefix("".join(t.text for t in texts[:index]), part.line_numbers) or ()
    )

    def renumbered(part: Part) -> Part:
        if isinstance(part, ToolResult) and (result := results.get(part.call_id)):
            numbers = after_edit(result.output, result.line_numbers, part.output)
        elif isinstance(part, Text) and part not in texts:
            numbers = after_edit(old.text, joined, part.text)
        else:
            return part
        return part.model_copy(update={"line_numbers": numbers})

    return new.with_parts(map(renumbered, new.parts))


class Numberer:
    """Writes the numbers into one agent's requests. It caches, since each repeats the last."""

    def __init__(self) -> None:
        # By the plain message's id, which stays its own while the message is held here.
        self._cache: dict[int, tuple[Message, Message]] = {}

    def numbered(self, messages: Sequence[Message]) -> tuple[Message, ...]:
        self._cache = {id(m): self._cache.get(id(m)) or (m, _numbered(m)) for m in messages}
        return tuple(self._cache[id(message)][1] for message in messages)


def _numbered(message: Message) -> Message:
    def with_numbers(part: Part) -> Part:
        if not (isinstance(part, Text | ToolResult) and part.line_numbers):
            return part
        key, text = ("text", part.text) if isinstance(part, Text) else ("output", part.output)
        numbers = _by_index(part.line_numbers)
        # Nobody cites a blank line, so its number would be wasted tokens.
        lines = (
            f"{numbers[index]}\t{line}" if line and index in numbers else line
            for index, line in enumerate(text.split("\n"))
        )
        return part.model_copy(update={key: "\n".join(lines), "line_numbers": None})

    if not _has_numbers(message):
        return message
    return message.with_parts(map(with_numbers, message.parts))


def _has_numbers(message: Message) -> bool:
    return any(isinstance(part, Text | ToolResult) and part.line_numbers for part in message.parts)


def _by_index(numbers: LineNumbers) -> dict[int, int]:
    return {start + i: first + i for start, first, count in numbers for i in range(count)}
