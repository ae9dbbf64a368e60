"""Replaces the older part of a long history with a summary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from agent_ls.agent.ending import RequestBlocked
from agent_ls.agent.history import History, paired
from agent_ls.agent.model_path import ModelPath
from agent_ls.agent.speech import Speech
from agent_ls.hooks.moments import AfterCompaction, BeforeCompaction, SessionStart, Trigger
from agent_ls.messages import Image, Message, Part, Text, Thought, ToolCall, ToolResult, user_says
from agent_ls.models.base import ModelError, Request
from agent_ls.tools.write_todos import WriteTodos

FULL_SHARE = 0.8
KEPT_SHARE = 0.2
_CHARS_PER_TOKEN = 4
_IMAGE_TOKENS = 1500

_SYSTEM = "You summarise a coding agent's chat, so that it can go on from that alone."
_ASK = (
    "Summarise the conversation above. Keep every request and constraint of the user's, the "
    "decisions made, the files read or changed and what matters in them, what failed, and what "
    "remains to be done. Keep exact names, paths and errors. Answer with the summary only."
)


@dataclass
class Compactor:
    history: History
    model: ModelPath
    window: int
    # The model no longer knows the files that it had read.
    on_forgetting: Callable[[], None]
    # The prompts of this turn, which stay word for word.
    task: list[Message] = field(default_factory=list)
    _has_given_up: bool = False

    async def compact_if_full(self, brief: Request) -> None:
        messages, (counted, covered) = self.history.messages, self.history.counted
        overhead = len(brief.system_text) + sum(len(str(tool)) for tool in brief.tools)
        size = counted + _tokens(messages[covered:]) if counted else 0
        size = max(size, _tokens(messages) + overhead // _CHARS_PER_TOKEN)
        if size > self.window * FULL_SHARE and not self._has_given_up:
            await self.compact("auto")

    async def compact(self, trigger: Trigger, wishes: str = "") -> bool:
        """False if the history stays as it was, which the user is told."""
        hooks, messages = self.model.hooks, list(paired(self.history.messages))
        cut = _cut(messages, self.window * KEPT_SHARE if trigger == "auto" else 0)
        older, recent = messages[:cut], messages[cut:]
        if not any(message.role == "model" for message in older):
            if trigger == "manual":
                hooks.chat.notice("info", "There is nothing to compact yet.")
            return False
        verdict = await hooks.fire(BeforeCompaction(trigger, wishes))
        hooks.show_blocks(verdict.blockers)
        summary = None if verdict.blockers else await self._summary(older, wishes)
        if not summary:
            self._has_given_up = True
            return False
        task = [message for message in older if any(message is prompt for prompt in self.task)]
        lead = f"The conversation so far, in summary:\n\n{summary}{_todos(older)}\n\n"
        self.history.replace([user_says(lead), *task, *recent])
        self.on_forgetting()
        hooks.chat.notice("info", f"Compacted: {len(older)} earlier messages are now a summary.")
        await hooks.fire(AfterCompaction(trigger, summary))
        if not hooks.runner.scene.subagent:
            self.history.add_context(hooks.take_context(await hooks.fire(SessionStart("compact"))))
        return True

    async def _summary(self, older: list[Message], wishes: str) -> str | None:
        spoken = [m.with_parts(p for p in m.parts if not isinstance(p, Thought)) for m in older]
        request = Request(
            self.model.model.name, _SYSTEM, [*spoken, user_says(f"{_ASK} {wishes}".strip())]
        )
        speech = Speech(emit=lambda _: None)
        try:
            _, reply = await self.model.ask(request, speech)
            if reply.is_cut or not speech.pending_text.strip():
                raise ModelError("The summary was cut short or empty.")
        except (ModelError, RequestBlocked) as error:
            self.model.hooks.chat.notice(
                "warning", f"Compaction failed, so the chat stays whole. {error}"
            )
            return None
        return speech.pending_text.strip()


def _cut(messages: Sequence[Message], budget: float) -> int:
    """Where the part that stays begins: never between a call and its result."""
    cut = len(messages)
    for index in reversed(range(len(messages))):
        budget -= _tokens(messages[index : index + 1])
        if budget < 0:
            break
        if not messages[index].only(ToolResult):
            cut = index
    return cut


def _todos(messages: Sequence[Message]) -> str:
    ids = {
        c.id for message in messages for c in message.only(ToolCall) if c.name == WriteTodos.name
    }
    lists = [
        r
        for message in messages
        for r in message.only(ToolResult)
        if r.call_id in ids and not r.is_error
    ]
    return f"\n\nYour to-do list:\n{lists[-1].output}" if lists else ""


def _tokens(messages: Sequence[Message]) -> int:
    return sum(_chars(part) for message in messages for part in message.parts) // _CHARS_PER_TOKEN


def _chars(part: Part) -> int:
    match part:
        case Text():
            return len(part.text)
        case ToolResult():
            return len(part.output) + sum(map(_chars, part.images))
        case ToolCall():
            return sum(len(value) if isinstance(value, str) else 20 for value in part.args.values())
        case Image():
            return _IMAGE_TOKENS * _CHARS_PER_TOKEN
    return 0
