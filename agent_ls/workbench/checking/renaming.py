"""Renames a key in a JSON or TOML text, without ever leaving two keys of one name."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from agent_ls.settings.findings import KeyPath
from agent_ls.workbench.checking.json_merge import merge_key
from agent_ls.workbench.checking.outline import Node, Outline


def renamed(outline: Outline, node: Node, name: str) -> str | None:
    """Returns the text with the node's key renamed, and merged into that key if it is there.

    Returns None if that would lose a value or break the file.
    """
    if outline.is_toml:
        return _renamed_in_toml(outline, node, name)
    start, end = node.key or (0, 0)
    if outline.sibling(node, name):
        return merge_key(outline.text, start, name)
    return outline.text[:start] + json.dumps(name) + outline.text[end:]


def _renamed_in_toml(outline: Outline, node: Node, name: str) -> str | None:
    """Renames the key in every header that has it. The tables of one name then form one list."""
    text, old = outline.text, node.key_path
    new = (*old[:-1], name)
    if node.key and node.value and outline.sibling(node, name):
        if text[node.value[0]] in "[{":
            return None
        indent = len(text[: node.key[0]]) - len(text[: node.key[0]].rstrip(" \t"))
        rest = re.compile(r"[ \t]*\r?\n").match(text, node.value[1])
        text = text[: node.key[0] - indent] + text[rest.end() if rest else node.value[1] :]
        return text if _values_in(text) else None
    for each in reversed(outline.nodes):
        if each.key and each.key_path == old:
            quote = text[each.key[0]] if text[each.key[0]] in "\"'" else ""
            written = f"{quote}{name}{quote}" if re.fullmatch(r"[\w-]+", name) else json.dumps(name)
            text = text[: each.key[0]] + written + text[each.key[1] :]
    # A header belongs to the last table of its name, which may now be another one.
    is_same = _values_in(outline.text, old, new) == _values_in(text, new, new)
    return text if is_same else None


def _values_in(text: str, key_path: KeyPath = (), name: KeyPath = ()) -> Counter[str]:
    """Returns what a text sets, as if that key had this name, or nothing if it is not valid."""

    def values(value: Any, at: KeyPath) -> Iterator[str]:
        at = name if at == key_path else at
        if isinstance(value, list) and at == name:
            yield from (f"{at}: {item!r}" for item in value)
        elif isinstance(value, dict | list):
            for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
                yield from values(inner, (*at, key))
        else:
            yield f"{at} = {value!r}"

    try:
        return Counter(values(tomllib.loads(text.removeprefix("\ufeff")), ()))
    except tomllib.TOMLDecodeError:
        return Counter()
