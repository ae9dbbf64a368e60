"""Merges and removes keys in a JSON text, and keeps the comments and the layout."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from agent_ls.util import jsonc
from agent_ls.workbench.checking.outline import COMMENT, JSON_TOKEN

# JSON has no comments, so people write them as keys, and repeat those.
_COMMENT_KEY = re.compile(r"//|#|[_$]*comments?$")
_COMMENTS = re.compile(COMMENT)


class _ValueLost(Exception):
    """The merge would drop a value that the user may still want."""


@dataclass(eq=False)
class _Item:
    """An object's member or a list's element, with the space and comments around it."""

    before: str
    start: int
    # As it is written, with its colon. Empty in a list.
    key: str = ""
    name: str | None = None
    value: "_Container | str" = ""
    before_comma: str = ""
    # The rest of its line.
    after: str = ""


@dataclass
class _Container:
    """An object or a list."""

    brackets: str
    items: list[_Item] = field(default_factory=list)
    has_trailing_comma: bool = False
    # What stands before the closing bracket.
    end: str = ""


def is_comment_key(name: str) -> bool:
    return bool(_COMMENT_KEY.match(name))


def merge_key(text: str, key_start: int, into: str) -> str | None:
    """Returns the text with the key at that offset merged into the key `into` beside it.

    The two may have one name. Lists and objects are joined as `jsonc.parse` joins them, and of two
    plain values the one in force stays. Returns None if the text is not valid, or if more than
    such a value would be lost.
    """

    def merge(merger: _Merger, holder: _Container, item: _Item) -> None:
        merger.merge_repeats(holder, into)
        if item.name != into:
            merger.merge_misnamed(holder, item, into)

    return _edited(text, key_start, merge)


def without_key(text: str, key_start: int) -> str | None:
    """Returns the text without the key at that offset, or None if the text is not valid."""
    return _edited(text, key_start, _Merger.remove)


def _edited(
    text: str, key_start: int, edit: "Callable[[_Merger, _Container, _Item], None]"
) -> str | None:
    merger = _Merger("\r\n" if "\r\n" in text else "\n")
    try:
        jsonc.parse(text)
        parser = _Parser(text)
        top = parser.container()
        edit(merger, *next(pair for pair in _members(top) if pair[1].start == key_start))
    except (jsonc.JsonError, _ValueLost):
        return None
    return parser.lead + merger.written(top) + text[parser.position :]


class _Parser:
    """Reads a valid text into containers and items, which hold every character of it."""

    def __init__(self, text: str) -> None:
        self._text, self.position = text, 0
        self._tokens = (token for token in JSON_TOKEN.finditer(text) if not token["skip"])
        self._next = next(self._tokens)
        self.lead = self._take_gap()

    def container(self) -> _Container:
        container = _Container("{}" if self._take() == "{" else "[]")
        gap = self._take_gap()
        while self._next[0] != container.brackets[1]:
            item = self._item(gap, has_key=container.brackets == "{}")
            gap, container.has_trailing_comma = self._take_gap(), self._next[0] == ","
            if container.has_trailing_comma:
                item.before_comma, _, gap = gap, self._take(), self._take_gap()
            item.after, gap = _split_at_line_end(gap)
            container.items.append(item)
        container.end = gap
        self._take()
        return container

    def _item(self, before: str, *, has_key: bool) -> _Item:
        item = _Item(before, self.position)
        if has_key:
            item.name = json.loads(self._next[0])
            item.key = self._take() + self._take_gap() + self._take() + self._take_gap()
        item.value = self.container() if self._next[0] in ("{", "[") else self._take()
        return item

    def _take(self) -> str:
        token = self._next
        self.position, self._next = token.end(), next(self._tokens, token)
        return token[0]

    def _take_gap(self) -> str:
        start, self.position = self.position, self._next.start()
        return self._text[start : self.position]


@dataclass(frozen=True)
class _Merger:
    """Moves items between the containers of one text, and writes the result."""

    newline: str

    def merge_repeats(self, holder: _Container, name: str | None = None) -> None:
        """Merges the object's keys that have this name, or all that are repeated."""
        kept: dict[str, _Item] = {}
        for item in list(holder.items):
            if item.name is None or name not in (None, item.name) or _is_comment(item):
                continue
            earlier = kept.setdefault(item.name, item)
            if earlier is item:
                continue
            if _can_join(earlier, item):
                self._join(holder, earlier, item)
            else:
                self._drop(holder, earlier, item)
                kept[item.name] = item

    def merge_misnamed(self, holder: _Container, item: _Item, name: str) -> None:
        """Moves what a key holds into the one with this name, whose own values stay in force."""
        target = next(each for each in reversed(holder.items) if each.name == name)
        if not _can_join(target, item):
            self._drop(holder, item, target)
        elif _conflicts(*(jsonc.parse(self.written(each.value)) for each in (target, item))):
            raise _ValueLost
        else:
            self._join(holder, target, item)

    def remove(self, holder: _Container, item: _Item) -> None:
        """Removes a key and its value. The comments around it go above a neighbour."""
        index, (above, below) = holder.items.index(item), _comments_around(item)
        _remove(holder, item)
        if holder.items:
            self._put_above(holder.items[min(index, len(holder.items) - 1)], [*above, *below])
        else:
            for comment in reversed([*above, *below]):
                holder.end = " " + self._joined(comment, holder.end)

    def written(self, value: _Container | str) -> str:
        if isinstance(value, str):
            return value
        parts, after = [value.brackets[0]], ""
        for item in value.items:
            comma = "," if item is not value.items[-1] or value.has_trailing_comma else ""
            gap = self._joined(after, item.before)
            parts += (gap, item.key, self.written(item.value), item.before_comma, comma)
            after = item.after
        return "".join((*parts, self._joined(after, value.end), value.brackets[1]))

    def _join(self, holder: _Container, kept: _Item, gone: _Item) -> None:
        """Moves the items of one key to the end of another's, with the comments about them."""
        into, moved = kept.value, gone.value
        assert isinstance(into, _Container) and isinstance(moved, _Container)
        # The parser, too, settles the repeats within each object first.
        self.merge_repeats(into)
        self.merge_repeats(moved)
        above, below = _comments_around(gone)
        if moved.items:
            first, last = moved.items[0], moved.items[-1]
            if not into.items and not into.end.strip():
                into.end = _space_at_end(moved.end)
            elif into.items and "\n" not in first.before:
                first.before = (_space_at_end(into.items[-1].before) or " ") + first.before.lstrip()
            self._put_above(first, above)
            for comment in (*_COMMENTS.findall(moved.end), *below):
                space = _space_at_end(last.before) if last.after.strip() else " "
                last.after = self._joined(last.after, space) + comment
        else:
            self._put_above(kept, [*above, *_COMMENTS.findall(moved.end), *below])
        into.items += moved.items
        _remove(holder, gone)
        self.merge_repeats(into)

    def _drop(self, holder: _Container, gone: _Item, kept: _Item) -> None:
        if isinstance(gone.value, _Container):
            raise _ValueLost
        above, below = _comments_around(gone)
        self._put_above(kept, [*above, *below])
        _remove(holder, gone)

    def _put_above(self, item: _Item, comments: list[str]) -> None:
        space = _space_at_end(item.before) or " "
        for comment in reversed(comments):
            item.before = space + self._joined(comment, item.before)

    def _joined(self, gap: str, next_gap: str) -> str:
        """Returns the two as one, with a line break if the first ends in a `//` comment."""
        last = [*_COMMENTS.finditer(gap)][-1:]
        is_open = last and last[0][0].startswith("//") and last[0].end() == len(gap)
        needs_break = is_open and not next_gap.startswith(("\r", "\n"))
        return gap + self.newline + next_gap if needs_break else gap + next_gap


def _members(container: _Container) -> Iterator[tuple[_Container, _Item]]:
    for item in container.items:
        yield container, item
        if isinstance(item.value, _Container):
            yield from _members(item.value)


def _is_comment(item: _Item) -> bool:
    return isinstance(item.value, str) and is_comment_key(item.name or "")


def _can_join(one: _Item, other: _Item) -> bool:
    if isinstance(one.value, str) or isinstance(other.value, str):
        return False
    return one.value.brackets == other.value.brackets


def _conflicts(one: object, other: object) -> bool:
    """Returns whether the two give different values to some key."""
    if isinstance(one, dict) and isinstance(other, dict):
        shared = (key for key in one.keys() & other.keys() if not is_comment_key(key))
        return any(_conflicts(one[key], other[key]) for key in shared)
    return one != other and not (isinstance(one, list) and isinstance(other, list))


def _remove(holder: _Container, item: _Item) -> None:
    index = holder.items.index(item)
    del holder.items[index]
    # The next one takes its place on the line.
    if (following := holder.items[index : index + 1]) and "\n" not in following[0].before:
        following[0].before = _space_at_end(item.before) + following[0].before.lstrip()


def _comments_around(item: _Item) -> tuple[list[str], list[str]]:
    """Returns the comments before an item's value, and those after it."""
    key = next(JSON_TOKEN.finditer(item.key))
    above = _COMMENTS.findall(item.before) + _COMMENTS.findall(item.key, key.end())
    return above, _COMMENTS.findall(item.before_comma + item.after)


def _space_at_end(gap: str) -> str:
    """Returns the last line break and indentation of a gap, or else its last spaces."""
    space = gap[len(gap.rstrip()) :]
    return space[max(0, space.rfind("\n") - ("\r\n" in space)) :]


def _split_at_line_end(gap: str) -> tuple[str, str]:
    """Returns what a gap has up to its first line break, and the rest, or all as the rest."""
    breaks = (match for match in re.finditer(rf"{COMMENT}|([\r\n])", gap) if match[1])
    end = next((match.start() for match in breaks), 0)
    return gap[:end], gap[end:]
