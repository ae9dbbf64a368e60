"""Finds where each key and value is in a JSON or TOML text, even while it is being typed."""

import contextlib
import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from agent_ls.settings.findings import KeyPath

# The offsets at which a part of the text starts and ends.
Span = tuple[int, int]

COMMENT = r"//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)"
JSON_TOKEN = re.compile(
    rf"(?P<skip>{COMMENT}|\ufeff)"
    r'|"(?:[^"\\\r\n]|\\.)*+"?|[{}\[\]:,]|(?:[^\s{}\[\]:,"/]|/(?![/*]))++'
)
_TOML_KEY = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*')"""
_TOML_PATH = rf"{_TOML_KEY}(?:[ \t]*\.[ \t]*{_TOML_KEY})*"
_TOML_VALUE = (
    r"""'''(?s:.*?)'''|\"\"\"(?s:.*?)\"\"\"|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*'|[^\r\n#]*[^\s#]"""
)
_TOML_LINE = re.compile(
    rf"(?m)^[ \t\ufeff]*(?:(\[\[?)[ \t]*({_TOML_PATH})[ \t]*\]"
    rf"|({_TOML_PATH})[ \t]*=[ \t]*({_TOML_VALUE}))"
)


@dataclass
class Node:
    """One value in the text, with its key if it has one."""

    key_path: KeyPath
    key: Span | None = None
    # None for a key that has no value yet.
    value: Span | None = None
    is_container: bool = False
    # In JSON, the offset of the object that has this key. Two objects can have one key path.
    holder: int | None = None


@dataclass
class Outline:
    """The nodes of one version of a text, in the order in which they start."""

    text: str
    is_toml: bool
    nodes: list[Node] = field(default_factory=list)

    @classmethod
    def of(cls, text: str, *, is_toml: bool) -> "Outline":
        """Scans the text.

        If its syntax is invalid, the result has the nodes that can be made out.
        """
        return cls(text, is_toml, _toml_nodes(text) if is_toml else _JsonScanner(text).scan())

    def __post_init__(self) -> None:
        # Of a repeated JSON key the last one counts, and a TOML table starts at its first header.
        ordered = reversed(self.nodes) if self.is_toml else self.nodes
        self._by_key_path = {node.key_path: node for node in ordered}

    def nearest(self, key_path: KeyPath) -> Node:
        """Returns the node at this key path, or else its nearest ancestor that exists."""
        candidates = (
            self._by_key_path.get(key_path[:length]) for length in range(len(key_path), -1, -1)
        )
        return next(filter(None, candidates), Node((), value=(0, 0)))

    def at(self, offset: int) -> tuple[Node, bool]:
        """Returns the innermost node at the offset, and whether the offset is in its key."""
        for node in reversed(self.nodes):
            if node.key and node.key[0] <= offset <= node.key[1]:
                return node, True
            # Before its bracket or after the closing one, the offset is in its parent.
            edge = int(node.is_container)
            if node.value and node.value[0] + edge <= offset <= node.value[1] - edge:
                return node, False
        return Node(()), False

    def line_at(self, offset: int) -> int:
        """Returns the line that the offset is in, counted from 1."""
        return self.text.count("\n", 0, offset) + 1

    def line_of(self, key_path: KeyPath) -> int:
        """Returns the line on which the value at this key path starts."""
        return self.line_at((self.nearest(key_path).value or (0, 0))[0])

    def children(self, key_path: KeyPath) -> list[Node]:
        return [node for node in self.nodes if node.key_path and node.key_path[:-1] == key_path]

    def sibling(self, node: Node, name: str) -> Node | None:
        """Returns another key of the node's own object or table that has this name."""
        wanted = ((*node.key_path[:-1], name), node.holder)
        others = (each for each in self.nodes if each is not node)
        return next((each for each in others if (each.key_path, each.holder) == wanted), None)

    def repeated_keys(self) -> Iterator[tuple[Node, Node]]:
        """Yields each JSON key that its object already has, after the first of that name."""
        first: dict[tuple[int, str | int], Node] = {}
        for node in self.nodes:
            if node.holder is not None:
                earlier = first.setdefault((node.holder, node.key_path[-1]), node)
                if earlier is not node:
                    yield earlier, node

    def string(self, span: Span | None) -> str:
        """Returns the text of a span, decoded if it is a quoted string."""
        raw = self.text[span[0] : span[1]] if span else ""
        return _toml_string(raw) if self.is_toml else _json_string(raw)


class _JsonScanner:
    """Builds the nodes of one JSON text from its tokens, tolerating comments and errors."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._nodes: list[Node] = []
        self._open: list[Node] = []
        # The key whose value comes next.
        self._key: Node | None = None
        # Each list's length so far. By key path, as the loader joins the lists of a repeated key.
        self._lengths: Counter[KeyPath] = Counter()

    def scan(self) -> list[Node]:
        previous = ""
        for token in (token for token in JSON_TOKEN.finditer(self._text) if not token["skip"]):
            if token[0] in "}]" and self._open:
                closed = self._open.pop()
                closed.value = (closed.value[0], token.end()) if closed.value else None
            elif token[0] not in ":,}]":
                self._add_token(token, is_after_colon=previous == ":")
            previous = token[0]
        return self._nodes

    def _add_token(self, token: re.Match[str], *, is_after_colon: bool) -> None:
        """Adds a key, a plain value or an opening bracket to the nodes."""
        parent = self._open[-1] if self._open else None
        if parent and parent.value and self._text[parent.value[0]] == "{":
            if not (self._key and (is_after_colon or token[0] in "{[")):
                key_path = (*parent.key_path, _json_string(token[0]))
                self._key = Node(key_path, key=token.span(), holder=parent.value[0])
                self._nodes.append(self._key)
                return
            node, self._key = self._key, None
        else:
            node = Node((*parent.key_path, self._lengths[parent.key_path]) if parent else ())
            if parent:
                self._lengths[parent.key_path] += 1
            self._nodes.append(node)
        node.is_container = token[0] in "{["
        node.value = (token.start(), len(self._text) + 1 if node.is_container else token.end())
        if node.is_container and len(self._open) <= 100:
            self._open.append(node)


def _json_string(raw: str) -> str:
    with contextlib.suppress(ValueError):
        return json.loads(raw) if raw.startswith('"') else raw
    return raw.strip('"')


def _toml_string(raw: str) -> str:
    with contextlib.suppress(ValueError):
        return str(tomllib.loads(f"value = {raw}")["value"])
    return raw


def _toml_nodes(text: str) -> list[Node]:
    """Returns the nodes of the tables and their keys.

    An inline table or a list is one node, so what is inside it has the path of its key.
    """
    nodes: list[Node] = []
    lengths: Counter[KeyPath] = Counter()
    table: KeyPath = ()
    for line in _TOML_LINE.finditer(text):
        group, key_path = (2, ()) if line[1] else (3, table)
        keys = list(re.compile(_TOML_KEY).finditer(text, *line.span(group)))
        for key in keys:
            key_path = (*key_path, _toml_string(key[0]) if key[0][0] in "\"'" else key[0])
            if key is keys[-1] and line[1] == "[[":
                lengths[key_path] += 1
            nodes.append(Node(key_path, key=key.span()))
            key_path = (*key_path, lengths[key_path] - 1) if lengths[key_path] else key_path
        if line[1]:
            table = key_path
            if line[1] == "[[":
                nodes.append(Node(key_path, value=line.span(2), is_container=True))
        else:
            nodes[-1].value = line.span(4)
    return nodes
