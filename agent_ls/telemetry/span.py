"""A span as plain data, which needs no SDK."""

from dataclasses import dataclass, field
from typing import Any

Attribute = str | int | float | bool


@dataclass
class Span:
    """One operation and those that it led to. Times are in nanoseconds since 1970."""

    name: str
    start: int
    end: int
    # Names from the settings, ids and numbers. A value of None is left out.
    attributes: dict[str, Attribute | None]
    # Whatever can quote a prompt, a call or its output. Each value is a text, or data for JSON.
    # It is kept apart so that only `ContentFilter` can make attributes of it.
    content: dict[str, Any] = field(default_factory=dict)
    children: list["Span"] = field(default_factory=list)
    # Its `error.type`, if it failed.
    error: str | None = None
    # It is a request to another machine.
    is_client: bool = False

    def walk(self) -> list["Span"]:
        """Returns this span and all below it, each before its children."""
        return [self, *(span for child in self.children for span in child.walk())]
