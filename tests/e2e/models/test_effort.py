"""The effort that a chat asks for, and models that refuse it."""

import pytest

from tests.support.efforts import efforts_sent
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_openai import FakeOllama, FakeOpenAI
from tests.support.project import prints
from tests.support.replies import http_error, say, shell


def test_a_chosen_effort_stays_with_its_chat_until_it_is_taken_back(project):
    project.turn(say("Ok."))
    project.configure(effort="low")
    project.turn(say("Ok."))
    project.turn(say("Ok."), effort="high")
    project.start_server()
    loaded = project.client.request("agent/loadSession", {"sessionId": project.session_id})
    project.turn(say("Ok."))
    project.turn(say("Ok."), effort="default")

    assert efforts_sent(project.model) == [None, "low", "high", "high", "low"]
    assert loaded["effort"] == "high"


@pytest.mark.parametrize(
    "words",
    [
        "Unsupported value: 'reasoning_effort' does not support that.",
        "Unsupported value: 'LEVEL' is not supported with this model.",
        "unknown variant `LEVEL`, expected one of `low`, `medium`, `high`",
    ],
)
def test_the_most_effort_is_the_most_that_the_model_has(project, use, words):
    model = use(FakeOpenAI)
    refusals = [http_error(400, words.replace("LEVEL", level)) for level in ("max", "xhigh")]

    turn = project.turn(*refusals, shell("true"), say("Ok."), effort="max")

    assert [r.body["reasoning_effort"] for r in model.requests] == ["max", "xhigh", "high", "high"]
    assert (turn.reason, turn.notices) == ("done", "")


def test_a_model_without_efforts_works_and_says_so_once(project, use):
    model = use(FakeOllama)
    project.configure(effort="max")
    # Ollama 0.24 answers like this to max, xhigh and high.
    no_thinking = http_error(400, '"coder" does not support thinking')
    no_level = http_error(400, 'invalid reasoning value: \'xhigh\' (must be "high" or "max")')

    first = project.turn(no_thinking, no_level, no_thinking, say("Ok."))
    second = project.turn(say("Ok."))

    assert (
        first.notices == "coder does not take the effort that you chose, so that is not in force."
    )
    assert (second.notices, len(model.requests)) == ("", 5)


def test_the_terminal_can_take_an_effort_back(project):
    first = project.run(say("Ok."), flags=["--effort", "high"])[1]
    chat = first.only("turnEnded")["sessionId"]

    project.run(say("Ok."), flags=["--resume", chat, "--effort", "default"])

    assert efforts_sent(project.model) == ["high", None]


@pytest.mark.parametrize("cause", ["refusal", "hook", None])
def test_a_thinking_budget_that_is_left_out_gets_a_warning(project, use, cause):
    model = use(FakeAnthropic)
    if cause == "hook":
        config = {"llm_request": {"config": {"temperature": 0}}}
        project.add_hook("BeforeModel", prints(hookSpecificOutput=config))
    refusals = [http_error(400, "thinking is not available")] * (cause == "refusal")

    turn = project.turn(*refusals, say("Ok."), model="anthropic/claude-haiku-4-5", effort="high")

    assert ("thinking" in model.requests[-1].body) == (not cause)
    assert ("does not take the effort" in turn.notices) == bool(cause)
