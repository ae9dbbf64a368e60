"""What completion in hook files and in files of test cases shares."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from agent_ls.settings.findings import KeyPath
from agent_ls.workbench.checking.outline import Node, Outline, Span


@dataclass(frozen=True)
class Suggestion:
    """One completion item: `text` replaces `span`."""

    label: str
    kind: Literal["event", "key", "value"]
    # Markdown.
    documentation: str
    span: Span
    text: str


def complete_at(
    outline: Outline,
    offset: int,
    keys_of: Callable[[KeyPath], Mapping[str, str]],
    values_of: Callable[[Node, int], Iterable[Suggestion]],
) -> list[Suggestion]:
    """Returns the keys or values that can be typed at the offset. In TOML, only values.

    `keys_of` gives the keys that an object may have, each with its documentation.
    """
    node, is_key = outline.at(offset)
    if outline.is_toml:
        return list(values_of(node, offset)) if node.value and not is_key else []
    before = outline.text[:offset].rstrip()
    if node.is_container and not is_key and before.endswith(":"):
        keys = [n for n in outline.children(node.key_path) if n.key and n.key[1] < offset]
        return list(values_of(keys[-1], offset)) if keys else []
    if not (is_key or node.is_container):
        return list(values_of(node, offset))
    parent, span = (
        (node.key_path[:-1], node.key) if is_key and node.key else (node.key_path, (offset, offset))
    )
    taken = {child.key_path[-1] for child in outline.children(parent) if child is not node}
    colon = "" if outline.text[span[1] :].lstrip().startswith(":") else ": "
    kind = "event" if parent == ("hooks",) else "key"
    return [
        Suggestion(key, kind, documentation, span, f'"{key}"{colon}')
        for key, documentation in keys_of(parent).items()
        if key not in taken
    ]


def choices_of(annotation: Any) -> list[Any]:
    """Returns the values of a bool or Literal type, even if it is optional."""
    if annotation is bool:
        return [True, False]
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    is_optional = type(None) in get_args(annotation)
    return choices_of(get_args(annotation)[0]) if is_optional else []
