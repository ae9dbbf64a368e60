"""Any history becomes a request that the provider accepts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.agent.history import paired
from agent_ls.agent.model_call.compaction import _start_of_recent
from agent_ls.models.anthropic import request as anthropic
from agent_ls.models.anthropic.binding import ThoughtBinding
from agent_ls.models.base import Request
from agent_ls.models.gemini import request as gemini
from agent_ls.models.messages import (
    Message,
    Text,
    Thought,
    ToolCall,
    ToolResult,
    model_message,
    user_message,
)
from agent_ls.models.openai.chat import request as chat
from agent_ls.models.openai.responses import request as responses
from agent_ls.models.translation import Translation
from tests.support.fake_gemini import STAND_IN_SIGNATURE, fault_in


@st.composite
def histories(draw):
    messages = []
    for step, calls in enumerate(draw(st.lists(st.integers(-1, 3), max_size=8))):
        ids = [f"{step}.{n}" for n in range(calls)]
        parts = tuple(ToolCall(id=i, name="tool", args={}, provider_id=i) for i in ids)
        said = user_message("Hi") if calls < 0 else model_message("Ok")
        messages.append(Message(role="model", parts=parts) if parts else said)
        messages += [
            Message(role="user", parts=(ToolResult(call_id=i, output="result"),)) for i in ids
        ]
    return messages


@given(histories(), st.sets(st.integers(0, 30)), st.integers(0, 10))
def test_any_lost_lines_and_any_cut_leave_a_valid_request(messages, lost, budget):
    damaged = list(paired([m for index, m in enumerate(messages) if index not in lost]))
    at = _start_of_recent(damaged, budget)

    assert list(paired(messages)) == messages
    for sent in (
        damaged,
        [*damaged[:at], user_message("Summarise")],
        [user_message("Summary"), *damaged[at:]],
    ):
        assert (
            fault_in(
                gemini.body(Request("m", "s", sent), gemini.translate(sent)), {STAND_IN_SIGNATURE}
            )
            is None
        )


@pytest.mark.parametrize(
    "translate", [gemini.translate, anthropic.translate, chat.translate, responses.translate]
)
@given(st.lists(histories(), max_size=3))
def test_translating_step_by_step_gives_what_translating_at_once_does(translate, chats):
    translation = Translation(translate)
    for messages in chats:
        for end in (*range(len(messages) + 1), len(messages) // 2):
            wire = translation.of(messages[:end])
            assert wire == translate(messages[:end])
            for last in wire[-1:]:
                last.clear()


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 12), st.booleans()), max_size=12))
def test_a_thought_is_sent_back_exactly_when_all_before_it_is_as_it_was(steps):
    """Each step has a system prompt, a prompt to edit, and whether the chat was resumed."""
    binding, history, made_after = ThoughtBinding(), [], {}
    for number, (system, edited, is_resumed) in enumerate(steps):
        binding = ThoughtBinding() if is_resumed else binding
        history.append(user_message(f"Prompt {number}"))
        if edited < number:
            history[edited * 2] = user_message(f"Edited at {number}")

        sent = binding.without_stale_thoughts(Request("m", system, history))

        for index in range(1, len(sent), 2):
            assert bool(sent[index].only(Thought)) == (made_after[index] == (system, sent[:index]))
        made_after[len(history)] = system, sent
        thought = Thought(text="Hm", signature=str(number), bound_to=binding.digest)
        history.append(Message(role="model", parts=(thought, Text(text="Ok"))))
