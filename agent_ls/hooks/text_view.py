"""Shows a model request to a hook as a list of texts, and merges the hook's edits back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent_ls.models.base import Request
from agent_ls.models.messages import Message, Part, Text, ToolResult


@dataclass(frozen=True)
class Entry:
    """One text of a request, as a hook sees it."""

    # "user" or "model". With `tool_text`, also "system" or "tool".
    role: str
    content: str


@dataclass(frozen=True)
class _Slot:
    """An entry, and where in the request its text is."""

    entry: Entry
    section: Literal["instructions", "tools", "messages"]
    index: int
    # For a tool result: its index among the message's parts.
    part: int | None = None


def view(request: Request, *, tool_text: bool) -> list[Entry]:
    """Returns the texts of the request's messages.

    With `tool_text`, it also returns the instructions, the state notes, the tool results, and the
    tool descriptions that come from files.
    """
    return [slot.entry for slot in _slots(request, tool_text)]


def merge(request: Request, edited: Sequence[Entry], *, tool_text: bool) -> Request:
    """Returns the request with the edited entries written back by position.

    Extra entries are appended as messages, and a shorter list deletes nothing.
    """
    slots = _slots(request, tool_text)
    instructions, messages = list(request.instructions), list(request.messages)
    tools = list(request.tools)
    changes = [
        (slot, entry.content)
        for slot, entry in zip(slots, edited, strict=False)
        if entry.content != slot.entry.content
    ]
    # Results first: collapsing a message's text moves the parts after it.
    for slot, text in sorted(changes, key=lambda change: change[0].part is None):
        if slot.section == "instructions":
            instructions[slot.index] = text
        elif slot.section == "tools":
            tools[slot.index] = replace(tools[slot.index], description=text)
        elif slot.part is None:
            messages[slot.index] = with_text(messages[slot.index], text)
        else:
            parts = list(messages[slot.index].parts)
            parts[slot.part] = parts[slot.part].model_copy(update={"output": text})
            messages[slot.index] = messages[slot.index].with_parts(parts)
    for entry in edited[len(slots) :]:
        role = "model" if entry.role in ("model", "assistant") else "user"
        messages.append(Message(role=role, parts=(Text(text=entry.content),)))
    return replace(
        request, instructions=tuple(instructions), tools=tuple(tools), messages=tuple(messages)
    )


def with_text(message: Message, text: str) -> Message:
    """Returns the message with its text replaced.

    The first text part takes all of the new text. Later ones are dropped, except that a signed part
    stays, emptied, to keep its signature.
    """
    parts: list[Part] = []
    unwritten: str | None = text
    for part in message.parts:
        if not (isinstance(part, Text) and part.text):
            parts.append(part)
        elif unwritten is not None or part.signature:
            parts.append(part.model_copy(update={"text": unwritten or ""}))
            unwritten = None
    return message.with_parts([Text(text=unwritten), *parts] if unwritten else parts)


def _slots(request: Request, tool_text: bool) -> list[_Slot]:
    """Lists the request's entries with their positions.

    Both `view` and `merge` use this list, so that their positions cannot drift apart.
    """
    slots = []
    if tool_text:
        slots += [
            _Slot(Entry("system", instruction), "instructions", i)
            for i, instruction in enumerate(request.instructions)
            if instruction
        ]
        slots += [
            _Slot(Entry("system", tool.description), "tools", i)
            for i, tool in enumerate(request.tools)
            if tool.is_from_file and tool.description
        ]
    for index, message in enumerate(request.messages):
        if message.is_state_note:
            slots += [_Slot(Entry("system", message.text), "messages", index)] if tool_text else []
            continue
        for position, part in enumerate(message.parts if tool_text else ()):
            if isinstance(part, ToolResult) and part.output:
                slots.append(_Slot(Entry("tool", part.output), "messages", index, position))
        if text := message.text:
            slots.append(_Slot(Entry(message.role, text), "messages", index))
    return slots
