"""The replies that real servers and local models send on Chat Completions."""

import json
import re

import pytest

from tests.support.fake_openai import FakeOllama, FakeOpenAI
from tests.support.project import prints
from tests.support.replies import answer, call, deltas, http_error, say, shell, stream, think

GLOB = {"name": "glob", "arguments": '{"pattern": "*"}'}


def test_recorded_ollama(project, use, recorded):
    model = use(FakeOllama)

    turn = project.turn(
        *(recorded(f"ollama-{n}.sse") for n in ("length-in-call", "tool-call", "text"))
    )

    assert turn.only("lengthContinued")["count"] == 1
    assert turn.only("toolCall")["args"] == {"path": "hello.txt"}
    assert turn.text == "The secret word is banana."
    assert [(u["inputTokens"], u["outputTokens"]) for u in turn.all("usage")] == [
        (182, 18),
        (182, 35),
        (235, 7),
    ]
    assert model.requests[2].messages[-1]["tool_call_id"] == "call_waw92t7a"
    assert turn.notices.count("may be dropping part of the chat") == 1


def test_recorded_llama_cpp(project, use, recorded):
    model = use(FakeOpenAI)
    too_long = recorded("llamacpp-400-context.json")
    assert "available context size" in project.turn(too_long).only("turnEnded")["message"]

    turn = project.turn(recorded("llamacpp-reasoning-tool-call.sse"), say("Short."), say("Ok."))

    assert (turn.only("toolCall")["name"], turn.only("toolCall")["args"]) == (
        "square_root",
        {"number": 132413},
    )
    assert "".join(delta["text"] for delta in turn.all("thought")).startswith("The user")
    assert turn.all("usage")[0]["contextTokens"] == 1024
    assert len(model.requests) >= 3


def test_recorded_openrouter_error(project, use, recorded):
    use(FakeOpenAI)

    turn = project.turn(recorded("openrouter-error-in-stream.sse"))

    assert (
        "".join(d["text"] for d in turn.all("thought"))
        == "We need to respond to a greeting. The user"
    )
    assert "Token limit reached" in turn.only("turnEnded")["message"]
    assert turn.only("usage")["inputTokens"] == 43


def test_what_a_router_wants_back_goes_back(project, use):
    model = use(FakeOpenAI)
    details = [
        {"type": "reasoning.text", "index": 0, **d}
        for d in ({"text": "A"}, {"text": "B", "signature": "s"})
    ]
    extra = {"extra_content": {"google": {"thought_signature": "g"}}}
    calls = [
        {
            "index": 0,
            "id": name,
            "function": {"name": "list_directory", "arguments": arguments},
            **extra,
        }
        for name, arguments in (("a", ""), ("b", '{"dir_path": "."}'))
    ]
    reply = deltas(
        *({"reasoning_details": [d]} for d in details), *({"tool_calls": [c]} for c in calls)
    )
    broken = deltas(
        {"tool_calls": [{"index": 0, "id": "c", "function": {"name": "glob", "arguments": "{"}}]}
    )

    turn = project.turn(reply, broken, say("Ok."))

    sent = model.requests[1].messages[2]
    assert sent["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "AB", "signature": "s"}
    ]
    assert [(c["id"], c["extra_content"]) for c in sent["tool_calls"]] == [
        (n, extra["extra_content"]) for n in "ab"
    ]
    assert "not JSON" in turn.notices


def test_recorded_openai(project, use, recorded):
    model = use(FakeOpenAI)

    turn = project.turn(recorded("openai-tool-call.sse"), say("London."))

    assert [turn.only("toolCall")[k] for k in ("name", "args")] == [
        "get_capital",
        {"country": "UK"},
    ]
    assert [turn.all("usage")[0][k] for k in ("inputTokens", "outputTokens")] == [53, 15]
    assert model.requests[1].messages[-1]["tool_call_id"].startswith("call_")


def test_recorded_mistral(project, use, recorded):
    use(FakeOpenAI)

    turn = project.turn(recorded("mistral-thinking.sse"))

    thought = "".join(delta["text"] for delta in turn.all("thought"))
    assert thought.startswith("Okay, the user is asking") and thought.endswith("concise response.")
    assert turn.text.startswith("To cross the street safely, follow these steps")
    assert (turn.reason, turn.only("usage")["outputTokens"]) == ("done", 232)


def test_recorded_openrouter_rate_limit_gives_the_real_cause(project, use, recorded):
    use(FakeOpenAI)

    turn = project.turn(recorded("openrouter-429.json"), say("Ok."))

    assert "Google: google/gemini-2.0-flash-exp:free is temporarily rate-limited" in turn.notices
    assert turn.text == "Ok."


def test_a_routers_raw_cause_decides_what_happens(project, use):
    use(FakeOpenAI)
    raw = json.dumps({"error": {"message": "prompt is too long: 9000 tokens > 8000 maximum"}})
    error = {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}

    message = project.turn(answer({"error": error}, 400)).only("turnEnded")["message"]

    assert message.startswith("The request is too long")
    assert "(400): prompt is too long: 9000 tokens > 8000 maximum" in message


def chunk(**delta):
    return {"choices": [{"delta": delta}]}


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        (stream(chunk(content="Hi."), "[DONE]"), 0),
        (stream(chunk(content="Hi."), chunk(tool_calls=[{"function": GLOB}]), "[DONE]"), 1),
        (deltas({"content": "Hi.", "tool_calls": [{"function": GLOB}] * 2}), 2),
        (deltas({"content": [{"type": "text", "text": "Hi"}, {"type": "reference"}, "."]}), 0),
        (deltas({"content": "Hi."}, finish="EOS"), 0),
        (
            answer(
                {"choices": [{"message": {"content": "Hi.", "tool_calls": [{"function": GLOB}]}}]}
            ),
            1,
        ),
    ],
)
def test_an_unusual_but_whole_reply_is_taken_at_the_first_try(project, use, reply, calls):
    use(FakeOpenAI)

    turn = project.turn(reply, say("Ok."))

    assert (turn.text, turn.notices) == ("Hi.Ok." if calls else "Hi.", "")
    assert turn.statuses == ["ok"] * calls


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        (answer({"error": {"code": "401", "message": "Who?"}}), "refused the API key"),
        (stream({"error": {"type": "invalid_request_error", "message": "Odd"}}), "(400): Odd"),
        (stream({"choices": [{"error": {"code": 402, "message": "Pay"}}]}), "no quota"),
        (answer([{"error": {"message": "Listed"}}], 400), "(400): Listed"),
        (http_error(500, "tools param requires --jinja flag"), "cannot call tools"),
        (http_error(400, "library/gemma does not support tools"), "cannot call tools"),
        (deltas({"content": "So"}, finish="sensitive"), "other words"),
    ],
)
def test_a_lasting_error_in_an_unusual_place_is_not_retried(project, use, reply, says):
    model = use(FakeOpenAI)

    assert says in project.turn(reply).only("turnEnded")["message"]
    assert len(model.requests) == 1


def test_other_names_for_a_cut_reply_run_no_call(project, use):
    use(FakeOpenAI)
    cut = deltas({"content": "One, ", "tool_calls": [{"function": GLOB}]}, finish="model_length")

    turn = project.turn(cut, say("two."))

    assert (turn.text, turn.statuses) == ("One, two.", [])


def reasoning_sent(request, key="reasoning_content"):
    return [message.get(key) for message in request.messages if "tool_calls" in message]


def test_deepseek_gets_reasoning_on_every_message_with_calls(project, use):
    project.turn(shell("true"), say("By another model."))
    model = use(FakeOpenAI)
    project.start_server()

    project.turn(
        shell("true"), think("Hm.") + shell("true"), say("Ok."), model="openai/deepseek-v4"
    )

    assert [reasoning_sent(r) for r in model.requests] == [[""], ["", ""], ["", "", "Hm."]]


def test_another_host_of_deepseek_may_refuse_reasoning(project, use):
    model = use(FakeOpenAI)
    refusal = http_error(400, "'messages.2': property 'reasoning_content' is unsupported")

    turn = project.turn(shell("true"), refusal, say("Ok."), model="openai/deepseek-r1-distill")

    assert (turn.reason, [reasoning_sent(r) for r in model.requests[1:]]) == (
        "done",
        [[""], [None]],
    )


def test_a_server_that_turns_out_to_need_reasoning_gets_it(project, use):
    model = use(FakeOpenAI)
    refusal = "The `reasoning_content` in the thinking mode must be passed back to the API."

    turn = project.turn(shell("true"), http_error(400, refusal), shell("true"), say("Ok."))

    assert [reasoning_sent(r) for r in model.requests[1:]] == [[None], [""], ["", ""]]
    assert (turn.reason, turn.notices) == ("done", "")


def test_plain_reasoning_goes_back_under_its_own_key_unless_that_is_refused(project, use):
    model = use(FakeOpenAI)
    reply = deltas({"reasoning": "Hm."}, {"tool_calls": [{"id": "a", "function": GLOB}]})
    refusal = http_error(400, "'messages.2': property 'reasoning' is unsupported")

    assert project.turn(reply, refusal, say("Ok.")).reason == "done"

    assert [reasoning_sent(r, "reasoning") for r in model.requests[1:]] == [["Hm."], [None]]
    assert reasoning_sent(model.requests[1]) == [None]


def test_another_providers_calls_get_ids_that_mistral_takes(project, use):
    project.turn(call("glob", pattern="*"), say("Ok."))
    model = use(FakeOpenAI)
    project.start_server()

    project.turn(say("Ok."))

    assert re.fullmatch(r"[a-zA-Z0-9]{9}", model.requests[0].messages[3]["tool_call_id"])


def test_a_server_that_wants_other_keys_gets_them(project, use):
    model = use(FakeOpenAI)
    limit = {"llm_request": {"config": {"maxOutputTokens": 77}}}
    project.add_hook("BeforeModel", prints(hookSpecificOutput=limit))
    refusals = (
        http_error(
            400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        ),
        answer({"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}, 422),
    )

    assert project.turn(*refusals, say("Ok.")).text == "Ok."

    sent = model.requests[-1].body
    assert (sent["max_completion_tokens"], {"max_tokens", "stream_options"} & {*sent}) == (
        77,
        set(),
    )


def test_a_call_that_is_written_as_text_is_asked_for_again(project, use):
    model = use(FakeOpenAI)
    written = say('<tool_call>{"name": "run_shell_command", "arguments": {"command": "touch a"}}')

    turn = project.turn(written, shell("touch b"), say("Done."), mode="auto")

    assert (turn.reason, project.has("a"), project.has("b")) == ("done", False, True)
    assert "--tool-call-parser" in turn.only("notice")["message"]
    assert "did not run" in model.requests[1].messages[-1]["content"]


def test_a_model_that_only_writes_its_calls_does_not_end_as_done(project, use):
    model = use(FakeOpenAI)

    done, turn = project.run(*[say('{"name": "glob", "arguments": {"pattern": "*"}}')] * 3)

    assert (done.returncode, turn.reason, len(model.requests)) == (1, "error", 3)
    assert "--jinja" in turn.only("turnEnded")["message"]


def test_a_call_that_is_written_in_the_thinking_is_named_as_the_cause(project, use):
    use(FakeOpenAI)

    turn = project.turn(*[think(f"<tool_call>{json.dumps(GLOB)}")] * 3)

    message = turn.only("turnEnded")["message"]
    assert "wrote a tool call in its thinking" in message and "--jinja" in message
    assert "answered" not in turn.notices
