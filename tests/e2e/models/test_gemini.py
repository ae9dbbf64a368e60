"""The real google-genai client, against recorded and scripted replies."""

import base64
import json
import re

import pytest

from tests.support.client import TIMEOUT_SECONDS
from tests.support.fake_gemini import STAND_IN_SIGNATURE, decoded
from tests.support.replies import Reply, call, http_error, say, shell, stall, stream, think


def signatures_in(reply):
    return [decoded(s.decode()) for s in re.findall(rb'"thoughtSignature": "([^"]+)"', reply.body)]


def tokens(turn):
    return [(usage["inputTokens"], usage["outputTokens"]) for usage in turn.all("usage")]


def test_recorded_parallel_calls_then_text(project, recorded):
    calls, text = recorded("gemini-parallel-calls.sse"), recorded("gemini-text.sse")

    turn = project.turn(calls, text)
    project.turn(say("Bye."))

    assert [c["args"] for c in turn.all("toolCall")] == [{"_person": "Joe"}, {"_person": "Hadley"}]
    assert turn.text == "Joe sage green Hadley red"
    assert tokens(turn) == [(85, 35 + 127), (274, 5 + 360)]
    _, called, results, answer, _ = project.model.requests[-1].contents
    assert [decoded(called["parts"][0]["thoughtSignature"])] == signatures_in(calls)
    assert "thoughtSignature" not in called["parts"][1]
    assert [p["functionResponse"]["id"] for p in results["parts"]] == ["0b3pdf3o", "brynwdxm"]
    assert answer["parts"][0] == {"text": "Joe sage green Hadley red"}
    assert answer["parts"][1]["text"] == ""
    assert [decoded(answer["parts"][1]["thoughtSignature"])] == signatures_in(text)


def test_recorded_thoughts_are_shown_apart_and_not_sent_back(project, recorded):
    turn = project.turn(recorded("gemini-tool-call.sse"), recorded("gemini-thoughts-text.sse"))

    assert [t["text"].split("**")[1] for t in turn.all("thought")] == [
        "Comparing Nations",
        "Assessing the Constraints",
    ]
    assert turn.only("toolCall")["name"] == "best_country"
    assert turn.text == '{"is_fruit":true}'
    assert [list(part) for part in project.model.requests[1].contents[1]["parts"]] == [
        ["functionCall", "thoughtSignature"]
    ]


def test_recorded_limit_reached_while_thinking(project, recorded):
    turn = project.turn(recorded("gemini-max-tokens.sse"), say("The answer."))

    assert turn.only("lengthContinued")["count"] == 1
    assert (turn.text, turn.reason) == ("The answer.", "done")
    assert tokens(turn)[0] == (10, 12)


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("safety.sse", "SAFETY"),
        ("recitation.sse", "RECITATION"),
        ("prompt-blocked.sse", "SAFETY"),
        ("400-bad-key.json", "GEMINI_API_KEY"),
    ],
)
def test_recorded_refusals_end_the_turn_at_once(project, recorded, name, says):
    turn = project.turn(recorded(f"gemini-{name}"))

    assert turn.reason == "error"
    assert says in turn.only("turnEnded")["message"]
    assert len(project.model.requests) == 1
    assert project.turn(say("Fine.")).reason == "done"


def test_recorded_error_in_mid_stream_withdraws_its_text(project, recorded):
    turn = project.turn(recorded("gemini-error-mid-stream.sse"), say("Whole."))

    assert [delta["text"] for delta in turn.all("text")] == ["First ", "Second ", "", "Whole."]
    assert turn.text == "Whole."
    assert "499" in turn.notices


def test_the_request_has_the_history_and_no_placeholder_or_sampling(project):
    project.turn(say("Hi."), prompt="Hello")

    (request,) = project.model.requests
    (note,) = request.state_notes
    assert request.contents == [{"role": "user", "parts": [{"text": note}, {"text": "Hello"}]}]
    assert request.body["generationConfig"] == {"thinkingConfig": {"includeThoughts": True}}
    assert str(project.root) in request.system
    assert {"read_file", "write_file", "replace", "run_shell_command"} < set(request.tools)


def test_a_refused_prompt_does_not_poison_the_chat(project):
    blocked = {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    project.turn(Reply(body=f"data: {json.dumps(blocked)}\r\n\r\n".encode()), prompt="Awful")

    project.turn(say("Gladly."), prompt="Nice")

    assert "Awful" not in project.model.requests[-1].text


@pytest.mark.parametrize(
    "fault",
    [
        http_error(503, "Overloaded"),
        http_error(429, "Slow down", [{"@type": "google.rpc.RetryInfo", "retryDelay": "0.1s"}]),
        Reply(status=502, body=b"<html>Bad gateway</html>"),
        Reply(body=b""),
        Reply(body=b'data: {"candidates": [{"conte'),
        Reply(body=b"data: [1]\r\n\r\n"),
        say(),
        think("Only thinking."),
        say("Lost", finish=None),
        shell("touch ran") + say(finish=None),
        say("Lost", finish="MALFORMED_FUNCTION_CALL"),
    ],
)
def test_a_passing_fault_is_retried_in_the_open(project, fault):
    turn = project.turn(fault, say("Whole."), mode="auto")

    assert (turn.text, turn.reason) == ("Whole.", "done")
    assert "Trying again" in turn.notices
    assert not project.has("ran")
    assert project.model.requests[0].contents == project.model.requests[1].contents


def test_a_silent_stream_is_dropped_and_retried(project):
    project.configure(limits={"modelIdleSeconds": 2})

    # There are spare replies, since a busy machine can make any of them look silent.
    turn = project.turn(stall("Half"), *[say("Whole.")] * 3)

    assert turn.text == "Whole."
    assert "silent for 2 s" in turn.notices
    assert project.model.hung_up.wait(TIMEOUT_SECONDS)


@pytest.mark.parametrize(
    ("fault", "tries", "says"),
    [
        (http_error(503, "Overloaded"), 5, "Gave up after 5 tries"),
        (say(), 3, "empty"),
        (
            http_error(429, "Spent", [{"quotaId": "RequestsPerDay"}, {"retryDelay": "1s"}]),
            1,
            "quota",
        ),
        (http_error(429, "Please retry in 13h11m31.9s"), 1, "792 minutes"),
        (http_error(404, "models/x is not found"), 1, '"model" setting'),
        (http_error(400, "It exceeds the maximum number of tokens allowed"), 1, "too long"),
        (shell("touch ran") + say(finish="BRAND_NEW_REASON"), 1, "BRAND_NEW_REASON"),
    ],
)
def test_a_lasting_fault_says_what_to_do(project, fault, tries, says):
    turn = project.turn(*[fault] * tries, mode="auto")

    assert turn.reason == "error"
    assert says in turn.only("turnEnded")["message"]
    assert len(project.model.requests) == tries
    assert not project.has("ran")
    assert project.turn(say("Back.")).text == "Back."


def test_another_models_calls_get_the_stand_in_signature(project):
    replies = [{"calls": [{"name": "glob", "args": {"pattern": "*"}}]}, {"text": "Done."}]
    project.write("script.json", json.dumps({"replies": replies}))
    assert "scripted" in project.turn(model="script/script.json").notices

    project.turn(say("Hello."), model="gemini/gemini-4-hydrogen")

    (part,) = project.model.requests[0].contents[1]["parts"]
    assert decoded(part["thoughtSignature"]) == STAND_IN_SIGNATURE
    assert "id" not in part["functionCall"]


def test_images_reach_the_model_from_a_prompt_and_from_a_file(project):
    project.write("shot.png", b"\x89PNG\r\n\x1a\n\x00")
    image = {"type": "image", "mimeType": "image/webp", "data": "AAAA"}

    project.turn(call("read_file", file_path="shot.png"), say("Seen."), prompt=[image])

    pasted, _, result = project.model.requests[1].parts
    assert pasted == {"inlineData": {"mimeType": "image/webp", "data": "AAAA"}}
    assert result["functionResponse"]["parts"][0]["inlineData"]["mimeType"] == "image/png"


def test_the_steps_of_a_turn_are_limited(project):
    project.configure(limits={"steps": 2})

    turn = project.turn(shell("true"), shell("true"))

    assert turn.reason == "stepLimit"
    assert "limits.steps" in turn.only("turnEnded")["message"]


def hop(*steps, finish=None, prompt=1000):
    """One request of a long reply. A step is text, or a checkpoint's token in bytes."""
    candidates = [
        {"content": {"parts": [{"text": step}]}}
        if isinstance(step, str)
        else {"continuationToken": base64.b64encode(step).decode()}
        for step in steps
    ]
    candidates[-1] |= {"finishReason": finish} if finish else {}
    usage = {"promptTokenCount": prompt, "candidatesTokenCount": 5}
    return stream(*({"candidates": [c], "usageMetadata": usage} for c in candidates))


def tokens_sent(model):
    sent = (request.body.get("continuationToken") for request in model.requests)
    return [token and decoded(token) for token in sent]


def test_each_request_of_a_long_reply_is_counted_apart_so_the_chat_is_not_compacted(project):
    project.configure(limits={"contextTokens": 100_000})
    project.turn(say("An old answer. " * 6000))
    hops = [hop(t, t.encode(), finish="CONTINUATION", prompt=40_000) for t in ("One ", "two ")]

    turn = project.turn(*hops, hop("three.", finish="STOP", prompt=40_000))
    after = project.turn(say("Next."))

    assert (turn.text, turn.all("lengthContinued")) == ("One two three.", [])
    assert tokens_sent(project.model) == [None, None, b"One ", b"two ", None]
    assert tokens(turn) == [(40_000, 5)] * 3
    assert ["contextTokens" in usage for usage in turn.all("usage")] == [False, False, True]
    assert (after.text, after.notices) == ("Next.", "")


def test_the_cost_limit_holds_between_the_requests_of_one_reply(project):
    prices = {"gemini-4-hydrogen": {"input": 1000, "output": 0}}
    project.configure(limits={"costUsd": 1.5}, providers={"gemini": {"prices": prices}})
    hops = [hop(t, t.encode(), finish="CONTINUATION") for t in ("One ", "two ")]

    turn = project.turn(*hops)
    project.turn(say("three."))

    assert (turn.reason, turn.text, len(turn.all("usage"))) == ("costLimit", "One two ", 2)
    assert "One two " in project.model.requests[2].text


@pytest.mark.parametrize("ending", [b"", b'data: {"candidates": [{"conte'])
def test_a_stream_that_ends_after_a_checkpoint_repeats_nothing(project, ending):
    broken = Reply(body=hop("One ", b"mark", "two ").body + ending)

    turn = project.turn(broken, hop("two ", "three.", finish="STOP"))
    project.turn(say("Next."))

    assert turn.text == "One two three."
    assert tokens_sent(project.model)[:2] == [None, b"mark"]
    assert project.model.requests[-1].contents[1]["parts"] == [{"text": "One two three."}]


def test_a_request_that_fails_after_a_checkpoint_starts_the_reply_again(project):
    first = hop("One ", b"mark", finish="CONTINUATION")

    turn = project.turn(first, http_error(503, "Busy", retry_after="0"), say("Whole."))

    assert (turn.text, tokens_sent(project.model)) == ("Whole.", [None, b"mark", None])
    assert len(turn.all("usage")) == 2


@pytest.mark.parametrize("before", [[], [hop("", b"same", finish="CONTINUATION")]])
def test_a_continuation_without_a_new_token_is_a_length_cut(project, before):
    token = [b"same"] if before else []

    turn = project.turn(*before, hop("One, ", *token, finish="CONTINUATION"), say("two."))

    assert (turn.text, turn.only("lengthContinued")["count"]) == ("One, two.", 1)


@pytest.mark.parametrize(
    "refusal",
    [
        http_error(400, "Corrupted thought signature."),
        http_error(400, "Function call is missing a thought_signature in functionCall parts."),
        say(finish="MISSING_THOUGHT_SIGNATURE"),
    ],
)
def test_signatures_that_gemini_does_not_take_are_replaced(project, refusal):
    turn = project.turn(shell("true"), refusal, shell("true"), say("Ok."))

    calls = [part for part in project.model.requests[-1].parts if "functionCall" in part]
    assert turn.reason == "done"
    assert [decoded(c["thoughtSignature"]) == STAND_IN_SIGNATURE for c in calls] == [True, False]
