"""An estimate of tokens, for where no provider has counted them yet."""

from collections.abc import Iterable

from agent_ls.models.base import Request
from agent_ls.models.messages import Image, Message, Part, Text, ToolCall, ToolResult

CHARS_PER_TOKEN = 4
_IMAGE_TOKENS = 1500


def tokens_of_request(request: Request) -> int:
    tools = sum(len(t.name) + len(t.description) + len(t.schema_text) for t in request.tools)
    return tokens_of(request.messages) + (_weight(request.system_text) + tools) // CHARS_PER_TOKEN


def tokens_of(messages: Iterable[Message]) -> int:
    return sum(_chars(part) for message in messages for part in message.parts) // CHARS_PER_TOKEN


def _chars(part: Part) -> int:
    match part:
        case Text():
            return _weight(part.text)
        case ToolResult():
            return _weight(part.output) + sum(map(_chars, part.images))
        case ToolCall():
            return sum(_weight(str(value)) for value in part.args.values())
        case Image():
            return _IMAGE_TOKENS * CHARS_PER_TOKEN
    return 0


def _weight(text: str) -> int:
    """Other scripts take more tokens a character, roughly as they take more bytes."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
