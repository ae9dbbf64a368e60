"""Reads and rewrites the strings in some JSON, at any depth."""

from collections.abc import Callable, Iterator
from typing import Any

# In a schema, their values name a tool, an argument or a type.
_NAMING_KEYS = ("name", "required", "type", "$ref", "$schema")


def strings_in(value: Any) -> Iterator[str]:
    """Yields every string, the keys included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from strings_in(inner)


def with_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Returns a copy in which every string is changed, the keys included."""
    if isinstance(value, dict):
        return {change(key): with_strings(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_strings(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def with_schema_texts(value: Any, change: Callable[[str], str], key: str = "") -> Any:
    """Returns a copy of a schema in which the strings are changed, except the names of things."""
    if isinstance(value, dict):
        return {name: with_schema_texts(inner, change, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [with_schema_texts(inner, change, key) for inner in value]
    return change(value) if isinstance(value, str) and key not in _NAMING_KEYS else value
