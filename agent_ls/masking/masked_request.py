"""Lists the texts of a request to a model, and makes the copy of it that has placeholders."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from agent_ls.masking.masks import Masks
from agent_ls.masking.placeholders import EXPLANATION
from agent_ls.masking.scanner import TextToScan
from agent_ls.models.base import Request, ToolSpec
from agent_ls.models.messages import Message, Part, Text, Thought, ToolCall, ToolResult
from agent_ls.util.json_strings import strings_in, with_schema_texts, with_strings
from agent_ls.util.text import shared_start


class MaskedRequests:
    """Masks one agent's requests. It caches, since each begins like the last."""

    def __init__(self, masks: Masks) -> None:
        self._masks = masks
        # How many of the values the cache has been checked against, and with which patterns.
        self._value_count = 0
        self._patterns: object = None
        # The last request's messages: as they came, as one text each, and masked.
        self._real: tuple[Message, ...] = ()
        self._texts: list[str] = []
        self._masked: list[Message] = []
        # What came before them: its texts, and masked.
        self._head_texts: list[str] = []
        self._head: Request | None = None

    def new_texts(self, request: Request, patterns: object) -> Iterator[TextToScan]:
        """Yields the request's texts, without those that were searched for these patterns."""
        is_known = patterns == self._patterns
        if (head := _head_texts(request)) != self._head_texts or not is_known:
            yield from ((text, False) for text in head)
        yield from ((text, False) for text in strings_in(request.config))
        for message in request.messages[self._shared_count(request) if is_known else 0 :]:
            yield from ((text, message.role == "model") for text in _texts_of(message))

    def masked(self, request: Request, patterns: object) -> Request:
        """Returns the request with placeholders in place of the secrets.

        `patterns` are those that its new texts were searched for, or None if there was no search.
        """
        values, head = self._masks.values_since(self._value_count), _head_texts(request)
        is_stale = head != self._head_texts or any(v in text for v in values for text in head)
        if is_stale or not self._head:
            self._head_texts, self._head = head, self._masked_head(request)
        self._update_messages(request, values)
        self._value_count, self._patterns = self._value_count + len(values), patterns
        tools = {tool.name: tool for tool in self._head.tools}
        return replace(
            request,
            system=self._head.system,
            instructions=self._head.instructions,
            tools=[tools.get(tool.name, tool) for tool in request.tools],
            config=with_strings(request.config, partial(self._masks.mask, is_data=False)),
            messages=tuple(self._masked),
        )

    def _update_messages(self, request: Request, new_values: list[str]) -> None:
        shared = self._shared_count(request)
        self._real = self._real[:shared]
        del self._texts[shared:], self._masked[shared:]
        stale = {i for value in new_values for i, text in enumerate(self._texts) if value in text}
        for index in sorted(stale):
            self._masked[index] = self._masked_message(self._real[index])
        for message in request.messages[shared:]:
            self._texts.append("\n".join(_texts_of(message)))
            self._masked.append(self._masked_message(message))
        self._real = tuple(request.messages)

    def _shared_count(self, request: Request) -> int:
        """Returns how many of the request's first messages the last one had too."""
        if request.messages[: len(self._real)] == self._real:
            return len(self._real)
        return shared_start(request.messages, self._real)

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
