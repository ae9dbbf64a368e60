"""Carries the skills that are in use through a compaction, word for word."""

from collections.abc import Iterator, Sequence

from agent_ls.models.messages import Message, Text, ToolCall, ToolResult, user_message
from agent_ls.models.size import tokens_of
from agent_ls.tools.builtin.activate_skill import ActivateSkill
from agent_ls.tools.template import SKILL_LEAD

_TOO_LONG = "This skill is in use, but its text no longer fits here. Read its SKILL.md again."


def kept_skills(older: Sequence[Message], kept: Sequence[Message], budget: float) -> list[Message]:
    """Returns each skill whose text is only in the older messages. The latest get the budget."""
    staying, messages = {_lead(text) for text in _skill_texts(kept)}, []
    for text in reversed(list(_skill_texts(older))):
        if (lead := _lead(text)) in staying:
            continue
        staying.add(lead)
        message = user_message(f"{text.rstrip()}\n\n")
        if tokens_of([message]) > budget:
            message = user_message(f"{lead}\n\n{_TOO_LONG}\n\n")
        budget -= tokens_of([message])
        messages.append(message)
    return messages[::-1]


def _skill_texts(messages: Sequence[Message]) -> Iterator[str]:
    """Yields each skill that the model activated, the user ran, or an earlier compaction kept."""
    calls = (call for message in messages for call in message.only(ToolCall))
    ids = {call.id for call in calls if call.meant.name == ActivateSkill.name}
    for message in (each for each in messages if each.role == "user"):
        results = (result.output for result in message.only(ToolResult) if result.call_id in ids)
        texts = (*results, *(part.text for part in message.only(Text)))
        yield from (text for text in texts if text.startswith(SKILL_LEAD))


def _lead(text: str) -> str:
    return text.partition("\n")[0]
