"""What calls cost, and the limit on a turn's cost."""

import pytest

from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_openai import FakeOllama, FakeOpenAI
from tests.support.project import prints
from tests.support.replies import call, deltas, say, shell, stream

# The fake Gemini counts 100 tokens in, 40 of them cached, and 10 out. This makes that $0.50.
PRICE = {"input": 5000, "cachedInput": 2500, "output": 10_000}


@pytest.fixture
def priced(project):
    project.configure(providers={"gemini": {"prices": {"gemini-4-hydrogen": PRICE}}})


def costs(turn):
    return [usage.get("costUsd") for usage in turn.all("usage")]


def test_the_price_list_tells_cached_input_and_the_writing_of_a_cache_apart(project, use):
    use(FakeAnthropic)

    (cost,) = costs(project.turn(say("Ok.")))

    assert cost == pytest.approx((50 * 2 + 10 * 2.5 + 40 * 0.1 + 10 * 10) / 1e6)


def test_a_model_that_a_hook_chose_is_named_and_priced(project, priced):
    edit = {"llm_request": {"model": "gemini-3.5-flash-lite"}}
    project.add_hook("BeforeModel", prints(hookSpecificOutput=edit))

    usage = project.turn(say("Ok.")).only("usage")

    assert (usage["model"], 0 < usage["costUsd"] < 0.001) == ("gemini/gemini-3.5-flash-lite", True)


def test_an_unknown_price_is_absent_and_a_local_model_is_free(project, use):
    use(FakeOllama)
    assert costs(project.turn(say("Ok."))) == [0]
    use(FakeOpenAI)
    project.start_server()

    usage = project.turn(say("Ok."), model="openai/gpt-oss-120b").only("usage")

    assert "costUsd" not in usage


@pytest.mark.parametrize(
    "name", ["anthropic.claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"]
)
def test_claude_has_a_price_under_bedrocks_names(project, use, name):
    use(FakeAnthropic)

    (cost,) = costs(project.turn(say("Ok."), model=f"anthropic/{name}"))

    assert cost == pytest.approx((50 * 3 + 10 * 3.75 + 40 * 0.3 + 10 * 15) / 1e6)


def test_a_local_model_under_an_old_models_name_keeps_the_usual_window(project, use):
    use(FakeOpenAI).window = None

    assert project.turn(say("Ok."), model="openai/gpt-4").only("usage")["contextTokens"] == 128_000


def test_what_a_router_says_that_it_charged_counts(project, use):
    use(FakeOpenAI)
    choice = {"delta": {"content": "Ok."}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 9000, "completion_tokens": 1, "cost": 0.25}

    assert costs(project.turn(stream({"choices": [choice], "usage": usage}))) == [0.25]


def test_the_limit_ends_a_turn_after_the_call_that_passes_it(project, priced):
    project.configure(limits={"costUsd": 0.75})

    done, turn = project.run(shell("touch a"), shell("touch b"), flags=["--mode", "auto"])

    ended = turn.only("turnEnded")
    assert (done.returncode, ended["reason"], costs(turn)) == (1, "costLimit", [0.5, 0.5])
    assert ended["message"].startswith("The turn has cost $1.00, and its limit is $0.75.")
    assert (project.has("b"), len(project.model.requests)) == (True, 2)
    again = project.run(shell("true"), say("Ok."), flags=["--resume", ended["sessionId"]])[1]
    assert again.reason == "done"


def test_sub_agents_and_prompt_hooks_count_toward_the_limit(project, priced):
    project.configure(limits={"costUsd": 1.25})
    judge = {"type": "prompt", "prompt": "Is it safe?"}
    project.configure(hooks={"PreToolUse": [{"matcher": "Glob", "hooks": [judge]}]})

    turn = project.turn(
        call("explorer", request="Look."), call("glob", pattern="*"), say('{"ok": true}')
    )

    assert (turn.reason, costs(turn)) == ("costLimit", [0.5] * 3)


def test_tries_that_fail_count_toward_the_limit(project, priced):
    project.configure(limits={"costUsd": 0.25})

    turn = project.turn(say(), say("Too late."))

    assert (turn.reason, costs(turn)) == ("costLimit", [0.5])


def test_a_chats_cost_outlasts_an_undo_and_a_restart(project, priced):
    project.turn(say("One."))
    second = project.turn(say("Two.")).events[0]
    project.client.request("agent/undo", {key: second[key] for key in ("sessionId", "turnId")})
    project.start_server()

    assert project.turn(say("Three.")).only("usage")["_chatCost"]["usd"] == 1.5


@pytest.mark.parametrize(
    ("name", "reply", "why"),
    [
        ("coder", shell("true"), 'its price is unknown. Give it in "providers.openai.prices"'),
        ("gpt-6.2-sol", deltas({"content": "Ok."}), "its server does not count the tokens"),
    ],
)
def test_a_limit_that_cannot_be_enforced_says_so_once(project, use, name, reply, why):
    use(FakeOpenAI)
    project.configure(limits={"costUsd": 1})

    turn = project.turn(reply, say("Ok."), model=f"openai/{name}")

    assert turn.notices == f'"limits.costUsd" cannot be enforced for openai/{name}, because {why}.'
    assert turn.reason == "done"


def test_doctor_says_that_a_limit_cannot_be_enforced(project, use):
    use(FakeOpenAI)
    project.configure(limits={"costUsd": 1})

    assert "Its price is unknown" in project.cli("doctor").stdout
