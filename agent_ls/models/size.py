"""Estimates tokens, for text that no provider has counted yet."""

from collections.abc import Iterable

from agent_ls.models.base import Request, ToolSpec
from agent_ls.models.messages import Image, Message, Part, Text, ToolCall, ToolResult

CHARS_PER_TOKEN = 4
_IMAGE_TOKENS = 1500


def tokens_of_request(request: Request) -> int:
    tools = sum(map(_size_of_tool, request.tools))
    return (
        tokens_of(request.messages)
        + (_size_of_text(request.system_text) + tools) // CHARS_PER_TOKEN
    )


def tokens_of(messages: Iterable[Message]) -> int:
    return (
        sum(_size_of_part(part) for message in messages for part in message.parts)
        // CHARS_PER_TOKEN
    )


def tokens_of_text(text: str) -> int:
    return _size_of_text(text) // CHARS_PER_TOKEN


def tokens_of_tool(tool: ToolSpec) -> int:
    return _size_of_tool(tool) // CHARS_PER_TOKEN


def _size_of_tool(tool: ToolSpec) -> int:
    return len(tool.name) + len(tool.description) + len(tool.schema_text)


def _size_of_part(part: Part) -> int:
    match part:
        case Text():
            return _size_of_text(part.text) + _size_of_numbers(part)
        case ToolResult():
            images = sum(map(_size_of_part, part.images))
            return _size_of_text(part.output) + _size_of_numbers(part) + images
        case ToolCall():
            return sum(_size_of_text(str(value)) for value in part.args.values())
        case Image():
            return _IMAGE_TOKENS * CHARS_PER_TOKEN
    return 0


def _size_of_numbers(part: Text | ToolResult) -> int:
    return sum(count * len(f"{first + count}\t") for _, first, count in part.line_numbers or ())


def _size_of_text(text: str) -> int:
    """Returns the length in UTF-8, since scripts that take more bytes also take more tokens."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
