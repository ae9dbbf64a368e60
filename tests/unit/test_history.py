"""Any history becomes a request that the provider accepts."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.agent.history import paired
from agent_ls.agent.model_call.compaction import _start_of_recent
from agent_ls.models.anthropic import request as anthropic
from agent_ls.models.base import Request
from agent_ls.models.gemini import request as gemini
from agent_ls.models.messages import Message, ToolCall, ToolResult, model_message, user_message
from agent_ls.models.openai import request as openai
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
    "translate", [gemini.translate, anthropic.translate, partial(openai.translate, provider="x")]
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
