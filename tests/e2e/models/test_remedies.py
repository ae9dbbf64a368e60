"""An error leads with its cause, and names a remedy only where one can help."""

import pytest

from tests.support.replies import cut, http_error, say, shell


def ending(turn):
    ended = turn.only("turnEnded")
    return ended["message"], ended.get("_remedy")


@pytest.mark.parametrize(
    ("status", "said", "cause", "remedy"),
    [
        (401, "Nope", "Gemini refused the API key.", {"action": "setKey", "provider": "gemini"}),
        (404, "Nope", "Gemini has no model", {"action": "chooseModel"}),
        (403, "model_not_found", "Gemini has no model", {"action": "chooseModel"}),
        (402, "Pay", "This key has no quota", {"action": "chooseModel"}),
        (429, "Slow", "Gemini is limiting the rate of requests.", {"action": "retry"}),
        (503, "Busy", "Gemini is overloaded.", {"action": "retry"}),
        (500, "Oops", "Gemini had a server error.", {"action": "retry"}),
        (400, "Odd", "Gemini refused the request.", None),
    ],
)
def test_a_providers_error(project, status, said, cause, remedy):
    message, offered = ending(project.turn(*[http_error(status, said, retry_after="0")] * 5))

    assert (message[: len(cause)], offered) == (cause, remedy)
    assert f": {said}" in message


def test_missing_keys_and_models(project):
    del project.env["GEMINI_API_KEY"]
    custom = {"baseUrl": f"{project.model.url}/none", "keyVariable": "OURS_KEY"}
    project.configure(providers={"ours": custom})

    assert ending(project.turn())[1] == {"action": "setKey"}
    assert ending(project.turn(model="anthropic/x"))[1] == {
        "action": "setKey",
        "provider": "anthropic",
    }
    assert ending(project.turn(model="ours/x")) == ("There is no ours API key. Set OURS_KEY.", None)


def test_compact_is_offered_only_if_there_is_something_to_compact(project):
    too_long = project.model.too_long()
    assert ending(project.turn(too_long))[1] is None
    project.turn(say("Hi."))

    failed = project.turn(too_long, http_error(400, "No summary"), prompt="The long one")
    project.turn(say("Summary."), prompt="/compact")
    project.start_server()
    project.turn(say("Fits."), prompt="/retry")

    assert ending(failed)[1] == {"action": "compact"}
    assert project.model.requests[-1].parts[-1] == {"text": "The long one"}


def test_limits_offer_to_continue(project):
    project.configure(limits={"steps": 1, "lengthContinuations": 0})

    for reply in (shell("true"), cut(say("Half"))):
        assert ending(project.turn(reply))[1] == {"action": "continue"}


def test_broken_settings_offer_a_retry_that_sends_the_prompt(project):
    project.write(project.files["user"], "{")

    message, remedy = ending(project.turn(prompt="Fix it.", answers=["deny"]))
    compacting = project.turn(prompt="/compact", answers=["deny"])
    project.write(project.files["user"], "{}")
    project.turn(say("Fixed."), prompt="/retry")

    assert (message.startswith("Some settings cannot be read."), remedy) == (
        True,
        {"action": "retry"},
    )
    assert ending(compacting)[1] is None
    assert project.model.requests[-1].parts == [{"text": "Fix it."}]


def test_the_retries_of_each_call_share_one_row_that_ends_settled(project):
    busy = http_error(503, "Busy", retry_after="0")

    turn = project.turn(busy, busy, shell("true"), busy, say("Done."))
    failed = project.turn(*[busy] * 5)

    rows = {notice["_noticeId"]: notice["message"] for notice in turn.all("notice")}
    assert turn.all("notice")[0]["message"].startswith(
        "Gemini is overloaded. Trying again (try 2)."
    )
    assert list(rows.values()) == [
        f"The model answered on try {number}. Earlier: Gemini is overloaded." for number in (3, 2)
    ]
    assert turn.all("notice")[-1]["seq"] < turn.only("text")["seq"]
    assert failed.all("notice")[-1]["message"].startswith("No longer trying.")
