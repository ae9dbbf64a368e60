"""Lists the texts of a request to a model, and makes the copy of it that has placeholders."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from agent_ls.masking.masks import Masks
from agent_ls.masking.placeholders import EXPLANATION
from agent_ls.masking.scanner import Said
from agent_ls.models.base import Request, ToolSpec
from agent_ls.models.messages import Message, Part, Text, Thought, ToolCall, ToolResult
from agent_ls.util.json_strings import strings_in, with_schema_texts, with_strings

T = TypeVar("T")


@dataclass(frozen=True)
class _Cached(Generic[T]):
    # Holding it keeps a message's id from being used again.
    real: object
    # All its texts, in which a value that becomes known later is looked for.
    text: str
    masked: T


class MaskedRequests:
    """Masks one agent's requests. It caches, since each repeats the last."""

    def __init__(self, masks: Masks) -> None:
        self._masks = masks
        # How many of the values the caches have been checked against, and with which patterns.
        self._value_count = 0
        self._patterns: object = None
        # By the real message's id.
        self._messages: dict[int, _Cached[Message]] = {}
        self._head: _Cached[Request] | None = None

    def new_texts(self, request: Request, patterns: object) -> Iterator[Said]:
        """Yields the request's texts, without those that were searched for these patterns."""
        if patterns != self._patterns:
            self._patterns, self._head, self._messages = patterns, None, {}
        if not (self._head and self._head.real == _head_texts(request)):
            yield from ((text, False) for text in _head_texts(request))
        yield from ((text, False) for text in strings_in(request.config))
        for message in [each for each in request.messages if id(each) not in self._messages]:
            yield from ((text, message.role == "model") for text in _texts_of(message))

    def masked(self, request: Request) -> Request:
        for value in self._masks.values_since(self._value_count):
            self._forget_what_has(value)
        if not (self._head and self._head.real == _head_texts(request)):
            texts = _head_texts(request)
            self._head = _Cached(texts, "\n".join(texts), self._masked_head(request))
        head, known = self._head.masked, self._messages
        cached = [known.get(id(each)) or self._cached(each) for each in request.messages]
        self._messages = dict(zip(map(id, request.messages), cached, strict=True))
        tools = {tool.name: tool for tool in head.tools}
        return replace(
            request,
            system=head.system,
            instructions=head.instructions,
            tools=[tools.get(tool.name, tool) for tool in request.tools],
            config=with_strings(request.config, partial(self._masks.mask, is_data=False)),
            messages=tuple([each.masked for each in cached]),
        )

    def _forget_what_has(self, value: str) -> None:
        self._value_count += 1
        if self._head and value in self._head.text:
            self._head = None
        for key in [key for key, cached in self._messages.items() if value in cached.text]:
            del self._messages[key]

    def _cached(self, message: Message) -> _Cached[Message]:
        return _Cached(message, "\n".join(_texts_of(message)), self._masked_message(message))

    def _masked_head(self, request: Request) -> Request:
        """Returns what comes before the messages, with only the tools that are not our own."""
        mask = partial(self._masks.mask, is_data=True)

        def masked_tool(tool: ToolSpec) -> ToolSpec:
            schema = with_schema_texts(tool.schema, mask)
            return replace(tool, description=mask(tool.description), schema=schema)

        return Request(
            request.model,
            f"{mask(request.system)}\n\n{EXPLANATION}",
            (),
            [masked_tool(tool) for tool in request.tools if tool.is_from_file],
            list(map(mask, request.instructions)),
        )

    def _masked_message(self, message: Message) -> Message:
        parts = tuple(map(self._masked_part, message.parts))
        # A signature can repeat its thought's text.
        thoughts = "\n".join(f"{t.text}\n{t.signature or ''}" for t in message.only(Thought))
        if thoughts and self._masks.mask(thoughts, is_data=False) != thoughts:
            # A provider refuses a thought that was altered, so the message goes as another's would.
            return Message(
                role="model", parts=tuple(p for p in parts if not isinstance(p, Thought))
            )
        return message if parts == message.parts else message.with_parts(parts)

    def _masked_part(self, part: Part) -> Part:
        mask = self._masks.mask
        match part:
            case ToolResult():
                update = {"output": mask(part.output, is_data=not part.keeps_placeholders)}
            case Text():
                update = {"text": mask(part.text, is_data=bool(part.is_quoted))}
            case ToolCall():
                update = {"args": with_strings(part.args, partial(mask, is_data=False))}
            case _:
                return part
        return part.model_copy(update=update)


def _head_texts(request: Request) -> list[str]:
    tools = (tool for tool in request.tools if tool.is_from_file)
    of_tools = (text for tool in tools for text in (tool.name, tool.description, tool.schema_text))
    return [request.system, *request.instructions, *of_tools]


def _texts_of(message: Message) -> Iterator[str]:
    for part in message.parts:
        if isinstance(part, Text | Thought):
            yield part.text
        elif isinstance(part, ToolCall):
            yield from strings_in(part.args)
        elif isinstance(part, ToolResult):
            yield part.output
