"""Writes out a request to a model, for the user to read."""

import json
from collections.abc import Iterator

from agent_ls.models.base import Request
from agent_ls.models.messages import Image, Message, Text, Thought, ToolCall


def request_text(request: Request, provider: str, time: str) -> str:
    """Returns every text of the request, whole, each under a heading."""
    sections = [("system", request.system_text)]
    sections += [("options", json.dumps(request.config))] if request.config else []
    sections += [section for message in request.messages for section in _sections(message)]
    sections += [(f"tool {t.name}", f"{t.description}\n{t.schema_text}") for t in request.tools]
    title = f"The last request of this chat, to {provider}/{request.model} at {time}\n"
    return "\n".join([title, *(f"======== {heading}\n{text}\n" for heading, text in sections)])


def _sections(message: Message) -> Iterator[tuple[str, str]]:
    for part in message.parts:
        if isinstance(part, Text):
            yield message.role, part.text
        elif isinstance(part, Thought):
            yield "model's thought", part.text
        elif isinstance(part, ToolCall):
            yield f"call {part.id}: {part.name}", json.dumps(part.args, ensure_ascii=False)
        elif isinstance(part, Image):
            yield _image(part)
        else:
            yield f"result of {part.call_id}", part.output
            yield from map(_image, part.images)


def _image(image: Image) -> tuple[str, str]:
    return "image", f"[{image.mime_type}, {len(image.data) * 3 // 4:,} bytes, sent as it is]"
