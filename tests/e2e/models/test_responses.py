"""OpenAI's Responses API, and the move to it from Chat Completions."""

import json
import re

import pytest

from tests.support.fake_openai import FakeOpenAI
from tests.support.fake_responses import USE_RESPONSES, FakeResponses
from tests.support.replies import cut, http_error, say, shell, stream, think


@pytest.fixture
def model(use):
    return use(FakeResponses)


def test_recorded_reasoning_and_phases_go_back(project, model, recorded):
    first = recorded("responses-reasoning-tool-call.sse")

    turn = project.turn(first, recorded("responses-text.sse"))
    project.run(say("Bye."), flags=["--resume", project.session_id])

    assert turn.only("toolCall")["args"] == {"country": "PotatoLand"}
    assert turn.text == (
        "I\u2019ll check the capital lookup tool for \u201cPotatoLand.\u201d"
        "The capital of PotatoLand is **Potato City**."
    )
    assert [turn.all("usage")[0][key] for key in ("inputTokens", "outputTokens")] == [63, 69]
    _, _, reasoning, comment, call, result, answer, _, _ = model.requests[-1].body["input"]
    _, finished, _ = re.findall(rb'"encrypted_content": ?"([^"]+)"', first.body)
    assert reasoning["encrypted_content"] == finished.decode()
    assert (comment["phase"], answer["phase"]) == ("commentary", "final_answer")
    assert call["call_id"] == result["call_id"] == "call_LabG58Uhrq9kZvR52BYKjToD"


def test_another_address_moves_over_once_and_in_silence(project, model):
    turn = project.turn(shell("true"), say("Ok."))

    assert (turn.text, turn.notices, model.chat_requests) == ("Ok.", "", 1)
    assert model.requests[0].body["include"] == ["reasoning.encrypted_content"]


def test_the_setting_chooses_the_api_of_a_built_in_provider(project, model):
    project.configure(providers={"openai": {"api": "openai-responses"}})

    assert (project.turn(say("Ok.")).text, model.chat_requests) == ("Ok.", 0)


def test_a_gateway_without_the_route_is_named(project, use):
    use(FakeOpenAI)

    message = project.turn(http_error(400, USE_RESPONSES)).only("turnEnded")["message"]

    assert "only through the Responses API, which is not at http://127.0.0.1" in message


def test_signatures_do_not_cross_between_the_two_apis(project, use):
    chat = use(FakeOpenAI)
    project.turn(think("On chat.") + shell("true"), say("Ok."))
    responses = use(FakeResponses)
    project.start_server()
    project.turn(think("On responses.") + shell("true"), say("Ok."))
    project.env |= chat.env
    project.model = chat
    project.start_server()
    project.turn(say("Ok."))

    assert "On chat." not in json.dumps(responses.requests[-1].body)
    assert re.findall(r"On \w+\.", json.dumps(chat.requests[-1].body)) == ["On chat."]


def test_a_cut_reply_and_a_summary_send_no_item_without_its_reasoning(project, model):
    project.turn(cut(think("Hm.") + say("One, ")), think("So.") + say("two."))

    turn = project.turn(say("The summary."), prompt="/compact")

    assert "Compacted" in turn.notices
    assert [item["phase"] for item in model.requests[-1].items("message") if "phase" in item] == [
        "final_answer"
    ] * 2


def test_summaries_and_ciphertext_that_are_refused_are_left_out(project, model):
    unverified = "Your organization must be verified to generate reasoning summaries."
    other_key = http_error(400, "The encrypted content gAAA could not be verified.")

    turn = project.turn(
        http_error(400, unverified), think("Hm.") + shell("true"), other_key, say("Ok.")
    )

    assert (turn.text, turn.notices) == ("Ok.", "")
    assert "reasoning" not in model.requests[-1].body
    assert [len(request.items("reasoning")) for request in model.requests] == [0, 0, 1, 0]


def test_a_model_that_does_not_reason_is_not_asked_to(project, model):
    turn = project.turn(say("Ok."), model="openai/gpt-4.1", effort="high")

    assert not model.requests[0].body.keys() & {"reasoning", "include"}
    assert "gpt-4.1 does not take the effort" in turn.notices


@pytest.mark.parametrize(
    ("event", "says"),
    [
        ({"type": "error", "code": "invalid_prompt", "message": "No"}, "(400): No"),
        ({"type": "error", "error": {"code": "insufficient_quota", "message": "Pay"}}, "no quota"),
        (
            {"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}},
            "too long",
        ),
    ],
)
def test_an_error_in_the_stream(project, model, event, says):
    assert says in project.turn(stream(event)).only("turnEnded")["message"]
    assert len(model.requests) == 1


def test_a_server_that_sends_only_the_finished_response(project, model):
    output = [
        {"type": "message", "content": [{"type": "output_text", "text": text}]}
        for text in ("One.", "Two.")
    ]

    turn = project.turn(stream({"type": "response.completed", "response": {"output": output}}))

    assert turn.text == "One.\n\nTwo."


def test_a_refusal_that_only_has_an_options_name_in_it_teaches_nothing(project, use):
    model = use(FakeResponses)
    refusal = http_error(400, "Invalid schema for 'search': 'include' is missing items.")

    assert project.turn(refusal, refusal).reason == "error"
    project.turn(say("Ok."))

    assert ["include" in request.body for request in model.requests] == [True, False, True]
