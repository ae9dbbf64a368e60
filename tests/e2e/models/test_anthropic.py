"""What is peculiar to Anthropic's Messages API, also behind a gateway."""

import pytest

from tests.support.fake_anthropic import FakeAnthropic
from tests.support.project import prints
from tests.support.replies import http_error, say, shell, stream, think


class Gateway(FakeAnthropic):
    """It describes no model."""

    def route(self, path, headers, body):
        return super().route(path, headers, body) if body else None


def thoughts(request):
    return [block["thinking"] for block in request.blocks("thinking")]


def test_recorded_call_after_a_server_tool(project, use, recorded):
    model = use(FakeAnthropic)

    turn = project.turn(recorded("anthropic-tool-call.sse"), say("Ok."))

    assert turn.only("toolCall")["args"] == {"from_currency": "USD", "to_currency": "EUR"}
    assert turn.text.startswith("Let me search for a tool")
    assert [turn.all("usage")[0][key] for key in ("inputTokens", "outputTokens")] == [1591, 175]
    assert [b["id"] for b in model.requests[1].blocks("tool_use")] == [
        "toolu_01EFn5wTNBYA8Reni8rbmnHT"
    ]


def test_recorded_thinking_goes_back_with_its_signature(project, use, recorded):
    model = use(FakeAnthropic)

    turn = project.turn(recorded("anthropic-thinking.sse"))
    project.turn(say("Ok."))

    thought = "".join(delta["text"] for delta in turn.all("thought"))
    assert thought.startswith("This is a straightforward question")
    assert turn.text.startswith("Here are the basic steps for safely crossing the street")
    assert thoughts(model.requests[1]) == [thought]


def test_it_thinks_caches_and_drops_thoughts_that_are_refused(project, use):
    model = use(FakeAnthropic)
    overloaded = stream({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}})
    stale = http_error(400, "messages.1: Invalid `signature` in `thinking` block")

    turn = project.turn(
        overloaded, think("Old") + shell("true"), stale, think("New") + shell("true"), say("Ok.")
    )

    assert (turn.reason, "Anthropic is overloaded" in turn.notices) == ("done", True)
    assert list(map(thoughts, model.requests[2:])) == [["Old"], [], ["New"]]
    body = model.requests[-1].body
    assert body["thinking"]["type"] == "adaptive"
    assert "cache_control" in body["system"][0].keys() & body["messages"][-1]["content"][-1].keys()


def test_a_resumed_chat_sends_back_exactly_the_thoughts_that_still_hold(project, use):
    model = use(FakeAnthropic)
    project.turn(think("One") + shell("true"), say("Ok."))
    resume = ["--resume", project.session_id]

    project.start_server()
    project.turn(think("Two") + say("Ok."))
    project.write("AGENTS.md", "Be brief.")
    project.run(think("Three") + say("Ok."), flags=resume)
    project.run(think("Four") + say("Ok."), flags=resume)
    project.run(say("Ok."), flags=[*resume, "--mode", "plan"])

    assert list(map(thoughts, model.requests[2:])) == [["One"], [], ["Three"], []]


@pytest.mark.parametrize(
    ("kind", "name", "limit", "thinking"),
    [
        (FakeAnthropic, "claude-sonnet-5-6", 128_000, "adaptive"),
        (Gateway, "claude-sonnet-5-6", 128_000, "adaptive"),
        (Gateway, "us.anthropic.claude-haiku-4-5-20251001-v1:0", 64_000, "enabled"),
        (Gateway, "claude-sonnet-4-20250514", 32_000, "enabled"),
        (Gateway, "claude-3-5-haiku-latest", 8192, None),
        (Gateway, "house-model", 32_000, None),
    ],
)
def test_the_output_limit_and_the_thinking_fit_the_model(project, use, kind, name, limit, thinking):
    model = use(kind)

    project.turn(say("Ok."), model=f"anthropic/{name}", effort="high")

    body = model.requests[0].body
    assert (body["max_tokens"], body.get("thinking", {}).get("type")) == (limit, thinking)


def test_a_lower_output_limit_is_learnt(project, use):
    model = use(Gateway)
    refusal = "max_tokens: 128000 > 16384, which is the maximum allowed for claude-20250514"

    turn = project.turn(http_error(400, refusal), shell("true"), say("Ok."))

    assert (turn.reason, turn.all("usage")[0]["contextTokens"]) == ("done", 1_000_000)
    assert [request.body["max_tokens"] for request in model.requests] == [128_000, 16_384, 16_384]


@pytest.mark.parametrize(("name", "is_taken"), [("sonnet-5-6", False), ("sonnet-4-6", True)])
def test_a_hooks_options_go_only_to_a_model_that_takes_them(project, use, name, is_taken):
    model = use(Gateway)
    edit = {"llm_request": {"config": {"temperature": 0}}}
    project.add_hook("BeforeModel", prints(hookSpecificOutput=edit))
    choice = {"toolConfig": {"mode": "ANY"}}
    project.add_hook("BeforeToolSelection", prints(hookSpecificOutput=choice))

    turn = project.turn(shell("true"), say("Ok."), model=f"anthropic/claude-{name}")

    body = model.requests[0].body
    assert [key in body for key in ("temperature", "tool_choice")] == [is_taken] * 2
    assert ("thinking" in body) != is_taken
    for wish in ("a hook's temperature", "a hook's demand for a call"):
        assert turn.notices.count(f"does not take {wish}, so that is not in force") != is_taken


def test_a_gateway_that_sends_whole_blocks_and_no_stop_reason(project, use):
    use(Gateway)
    block = {"type": "text", "text": "Whole."}
    start = {"type": "content_block_start", "index": 0, "content_block": block}

    turn = project.turn(stream(start, {"type": "message_stop"}))

    assert (turn.text, turn.notices) == ("Whole.", "")
