"""Replaces the older part of a long history with a summary."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from agent_ls.agent.ending import RequestBlocked
from agent_ls.agent.history import History, paired
from agent_ls.agent.model_call.kept_skills import kept_skills
from agent_ls.agent.model_call.pipeline import ModelPipeline
from agent_ls.agent.model_call.reply_stream import ReplyStream
from agent_ls.agent.turn_prompts import TurnPrompts
from agent_ls.channel import Channel
from agent_ls.hooks.engine import HookEngine
from agent_ls.hooks.events import AfterCompaction, BeforeCompaction, SessionStart, Trigger
from agent_ls.models.base import ModelError, PromptRefusedError, Request
from agent_ls.models.messages import Message, Thought, ToolCall, ToolResult, user_message
from agent_ls.models.size import tokens_of, tokens_of_request
from agent_ls.tools.builtin.write_todos import WriteTodos

# Shares of the model's context window.
FULL_SHARE = 0.8
KEPT_SHARE = 0.2
SKILLS_SHARE = 0.2
MIN_GAIN_SHARE = 0.1
MAX_SENT_SHARE = 0.9
_TODOS = "Your to-do list:\n"

_SYSTEM = "You summarise a coding agent's chat, so that it can go on from that alone."
_ASK = (
    "Summarise the conversation above. Keep every request and constraint of the user's, the "
    "decisions made, the files read or changed and what matters in them, what failed, and what "
    "remains to be done. Keep exact names, paths and errors. Answer with the summary only."
)


@dataclass
class Compactor:
    """Keeps one agent's history within the model's context window, for one turn."""

    history: History
    pipeline: ModelPipeline
    # The turn's prompts stay word for word.
    prompts: TurnPrompts
    hooks: HookEngine
    channel: Channel
    is_subagent: bool
    # Returns the note on the present state, if the history lacks it.
    state_note: Callable[[], Awaitable[Message | None]]
    # A compaction failed or was blocked, so this turn tries again only when it must.
    has_given_up: bool = False

    async def compact_if_full(self, base_request: Request) -> None:
        """Compacts if the history and `base_request` together nearly fill the window."""
        messages, (counted, covered) = self.history.messages, self.history.counted
        size = counted + tokens_of(messages[covered:]) if counted else 0
        size = max(size, tokens_of_request(base_request) + self.history.sendable().tokens)
        if size > self.pipeline.window * FULL_SHARE and not self.has_given_up:
            await self.compact("auto")

    async def compact(
        self, trigger: Trigger, instructions: str = "", *, is_urgent: bool = False
    ) -> bool:
        """Replaces older messages with a summary, and returns whether the history changed.

        `is_urgent` means that the provider refused the history as too long. Only a routine
        compaction, which is automatic and not urgent, keeps the recent messages.
        """
        is_routine = trigger == "auto" and not is_urgent
        hooks, messages = self.hooks, list(paired(self.history.messages))
        cut = _start_of_recent(messages, self.pipeline.window * KEPT_SHARE if is_routine else 0)
        older, recent = messages[:cut], messages[cut:]
        prompts = [m for m in older if any(m is prompt for prompt in self.prompts.messages)]
        if not has_reply(older):
            if trigger == "manual":
                self.channel.notice("info", "There is nothing to compact yet.")
            return False
        skills = kept_skills(older, [*prompts, *recent], self.pipeline.window * SKILLS_SHARE)
        # Without this check, a long prompt, which stays, would cause a compaction at every step.
        gain = tokens_of(older) - tokens_of([*prompts, *skills])
        if is_routine and gain < self.pipeline.window * MIN_GAIN_SHARE:
            return False
        verdict = await hooks.fire(BeforeCompaction(trigger, instructions))
        hooks.show_blocks(verdict.blockers)
        summary = None if verdict.blockers else await self._summary(older, instructions)
        if not summary:
            self.has_given_up = True
            return False
        summary_message = user_message(f"The conversation so far, in summary:\n\n{summary}\n\n")
        self.history.replace([summary_message, *skills, *_latest_todos(older), *prompts, *recent])
        self.channel.notice("info", f"Compacted: {len(older)} earlier messages are now a summary.")
        await hooks.fire(AfterCompaction(trigger, summary))
        if not self.is_subagent:
            # After /compact, the next prompt brings the note.
            if trigger == "auto" and (note := await self.state_note()):
                self.history.add(note)
            self.history.add_context(hooks.take_context(await hooks.fire(SessionStart("compact"))))
        return True

    async def _summary(self, older: list[Message], instructions: str) -> str | None:
        """Returns the model's summary of the messages, or warns the user and returns None."""
        # A summary would keep an old branch as a fact.
        chat = (m for m in older if not m.is_state_note)
        without_thoughts = [
            m.with_parts(p for p in m.parts if not isinstance(p, Thought)) for m in chat
        ]
        ask = user_message(f"{_ASK} {instructions}".strip())
        try:
            try:
                return await self._ask(
                    [*_fitted(without_thoughts, self.pipeline.window * MAX_SENT_SHARE), ask]
                )
            except PromptRefusedError:  # Our count of tokens is only an estimate.
                return await self._ask([*_fitted(without_thoughts, 0), ask])
        except (ModelError, RequestBlocked) as error:
            warning = f"Compaction failed, so the chat stays whole. {error}"
            self.channel.notice("warning", warning)
            return None

    async def _ask(self, messages: list[Message]) -> str:
        stream = ReplyStream(emit=lambda _: None)
        _, reply = await self.pipeline.send(
            Request(self.pipeline.model_name, _SYSTEM, messages), stream
        )
        if reply.message.provider is None:
            raise ModelError("A hook answered in place of the model.")
        if reply.is_cut or not stream.pending_text.strip():
            raise ModelError("The summary was cut short or empty.")
        return stream.pending_text.strip()


def has_reply(messages: Sequence[Message]) -> bool:
    """Returns whether the model wrote any of the messages. If not, there is nothing to compact."""
    return any(message.role == "model" for message in messages)


def _fitted(messages: list[Message], budget: float) -> list[Message]:
    """Returns the messages with their largest results left out, until they fit the budget.

    A result goes whole, because a cut could split a secret and so defeat a mask.
    """
    fitted, excess = list(messages), tokens_of(messages) - budget
    for index in sorted(range(len(messages)), key=lambda i: -tokens_of([messages[i]])):
        if excess > 0 and (results := messages[index].only(ToolResult)):
            excess -= tokens_of([messages[index]])
            blank = {"output": "[Left out for its size.]", "images": (), "line_numbers": None}
            fitted[index] = messages[index].with_parts(r.model_copy(update=blank) for r in results)
    return fitted


def _start_of_recent(messages: Sequence[Message], budget: float) -> int:
    """Returns the index where the kept messages begin, never between a call and its result."""
    cut = len(messages)
    for index in reversed(range(len(messages))):
        budget -= tokens_of(messages[index : index + 1])
        if budget < 0:
            break
        if not messages[index].only(ToolResult):
            cut = index
    return cut


def _latest_todos(messages: Sequence[Message]) -> list[Message]:
    """Returns the latest to-do list, if any, from its call or from an earlier compaction."""
    ids = {c.id for m in messages for c in m.only(ToolCall) if c.meant.name == WriteTodos.name}
    lists = []
    for message in messages:
        written = [r for r in message.only(ToolResult) if r.call_id in ids and not r.is_error]
        lists += [user_message(f"{_TODOS}{result.output}\n\n") for result in written]
        lists += [message] if message.role == "user" and message.text.startswith(_TODOS) else []
    return lists[-1:]
