"""What must be the same on every back end."""

import json
import re

import pytest

from tests.support.client import TIMEOUT_SECONDS
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_gemini import FakeGemini
from tests.support.fake_openai import FakeOllama, FakeOpenAI
from tests.support.fake_responses import FakeResponses
from tests.support.fake_vertex import FakeVertex
from tests.support.project import prints
from tests.support.replies import Reply, call, cut, http_error, say, shell, stall, think

KINDS = [FakeGemini, FakeOpenAI, FakeAnthropic, FakeResponses, FakeVertex]


@pytest.fixture(params=KINDS)
def model(request, use):
    return use(request.param)


@pytest.mark.quick
def test_thoughts_calls_images_and_usage(project, model):
    project.write("a.txt", "Ünï 🙂")
    project.write("shot.png", b"\x89PNG\r\n\x1a\n\x00")
    calls = call("read_file", file_path="shot.png") + call("read_file", file_path="a.txt")
    pasted = {"type": "image", "mimeType": "image/webp", "data": "AAAA"}

    turn = project.turn(
        think("Hm.") + say("Looking. ") + calls + call("no such.tool"),
        say("All ", "seen."),
        prompt=[{"type": "text", "text": "Look."}, pasted],
    )

    assert (turn.only("thought")["text"], turn.text) == ("Hm.", "Looking. All seen.")
    assert turn.statuses == ["ok", "ok", "error"]
    assert model.requests[1].results[1] == "1\tÜnï 🙂"
    assert model.requests[1].images == ["AAAA", "iVBORw0KGgoA"]
    usage = turn.all("usage")[0]
    assert (usage["outputTokens"], usage["cachedTokens"]) == (10, 40)
    assert (usage["inputTokens"] >= 100, usage["contextTokens"]) == (True, model.window)
    assert usage["model"] == model.name
    assert ("costUsd" in usage) == (model.name != "openai/coder")
    assert turn.notices == ""


def test_a_chat_goes_on_when_a_value_in_its_thoughts_and_calls_is_masked(project, model):
    project.write(".env", "DB_PASSWORD=hunter2\n")
    read = call("read_file", file_path=".env")
    project.turn(think("First read.") + read, think("So hunter2.") + say("It is hunter2."))
    project.configure(secrets={"mask": True})

    turn = project.turn(
        think("Find hunter2.") + call("grep_search", pattern="hunter2", no_ignore=True),
        think("Fine.") + read,
        say("Done."),
    )

    assert (turn.reason, turn.statuses, len(model.requests)) == ("done", ["ok", "ok"], 5)
    assert "hunter2" not in json.dumps([request.body for request in model.requests[2:]])
    assert "[secret:DB_PASSWORD:1]" in model.requests[-1].results[1]


def test_the_effort_is_sent_only_if_one_is_chosen(project, model):
    for effort in ("default", "low", "max"):
        project.turn(say("Ok."), effort=effort)

    sent = (json.dumps(request.body) for request in model.requests)
    found = [re.findall(r'"(?:\w*effort|thinkingLevel)": "(\w+)"', body) for body in sent]
    assert found == [[], ["low"], ["xhigh" if isinstance(model, FakeGemini) else "max"]]


def test_an_option_that_is_refused_is_left_out_and_named(project, model):
    edit = {"llm_request": {"model": "unknown", "config": {"topP": 0.5}}}
    project.add_hook("BeforeModel", prints(hookSpecificOutput=edit))
    # This fake refuses the option of its own accord.
    refusals = [] if isinstance(model, FakeResponses) else [http_error(400, "top_p is not allowed")]

    turn = project.turn(*refusals, shell("true"), say("Ok."))

    model.refusals[:] = [reason for reason in model.refusals if "top_p" not in reason]
    sent = [re.search(r'"top_?[pP]"', json.dumps(request.body)) for request in model.requests]
    assert list(map(bool, sent)) == [True, False, False]
    assert turn.notices == "unknown does not take a hook's topP, so that is not in force."


def test_the_live_check_makes_a_call_and_sends_its_result(project, model):
    project.write("hello.txt", "Never read.")
    model.script(think("Hm.") + call("read_file", file_path="hello.txt"), say("Banana."))

    done = project.cli("doctor", "--live")

    assert re.search(rf"(?m)^ok +live +{model.name} called a tool", done.stdout), done.stdout
    assert (done.returncode, model.requests[1].results) == (0, ["The secret word is banana."])


def test_each_request_starts_with_the_last_one_so_that_caches_hit(project, model):
    project.turn(think("Hm.") + shell("echo one"), say("One."))
    project.turn(say("Two."))

    def chat(request):
        unmarked = re.sub(r', "cache_control": \{[^}]*\}', "", json.dumps(request.body))
        body = json.loads(unmarked)
        return body.pop(*body.keys() & {"contents", "messages", "input"}), body

    assert len(model.requests) == 3
    for before, after in zip(model.requests, model.requests[1:], strict=False):
        (old, old_rest), (new, new_rest) = chat(before), chat(after)
        assert (new[: len(old)], new_rest) == (old, old_rest)


def test_a_cut_reply_is_continued_and_its_call_never_runs(project, model):
    turn = project.turn(
        cut(say("One, ") + shell("touch ran")), cut(say()), say("two."), mode="auto"
    )

    assert (turn.text, len(turn.all("lengthContinued"))) == ("One, two.", 2)
    assert not project.has("ran")


def test_passing_faults_are_retried_and_show_no_text_twice(project, model):
    faults = (
        http_error(429, "Slow", retry_after="1"),
        say("Lo", finish=None),
        http_error(529, "Busy"),
    )

    turn = project.turn(*faults, Reply(body=b'data: {"bro'), say("Whole."))

    assert (turn.text, turn.reason) == ("Whole.", "done")
    assert "Trying again in 1 s (try 2)" in turn.notices


def test_silence_is_retried_and_a_wait_can_be_cancelled(project, model):
    project.configure(limits={"modelIdleSeconds": 2})
    # There are spare replies, since a busy machine can make any of them look silent.
    turn_id = project.begin(stall("Half"), *[http_error(429, "Slow", retry_after="200")] * 3)
    project.client.wait_for(lambda message: "in 200 s" in str(message))

    project.cancel()

    assert project.finish(turn_id).reason == "cancelled"
    assert model.hung_up.wait(TIMEOUT_SECONDS)


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        (http_error(429, "Rate limit reached: free-models-per-day"), "no quota"),
        (http_error(404, "Not found"), '"model" setting'),
        (say("So", finish="SAFETY"), "other words"),
    ],
)
def test_a_lasting_fault_ends_the_turn_at_once_and_retry_goes_on(project, model, fault, says):
    assert says in project.turn(fault, prompt="Fix it.").only("turnEnded")["message"]
    assert len(model.requests) == 1

    assert project.turn(say("Fixed."), prompt="/retry").text == "Fixed."
    assert model.requests[-1].text.count("Fix it.") == 1


def test_a_bad_key_is_named_and_never_shown(project, model):
    variable = next((name for name in model.env if name.endswith("KEY")), "GOOGLE_API_KEY")
    project.env[variable] = "wrong-key-0123456789"

    turn = project.turn()

    assert f"Set {variable}" in turn.only("turnEnded")["message"]
    assert "wrong-key" not in json.dumps(turn.events)
    assert turn.notices == ""


def test_an_overflow_compacts_once(project, model):
    project.turn(say("An old answer."))

    turn = project.turn(model.too_long(), say("The summary."), say("Fits."), prompt="More.")
    again = project.turn(model.too_long(), say("Less."), model.too_long(), prompt="Huge.")

    assert turn.text == "Fits."
    assert turn.all("usage")[-1]["contextTokens"] < model.window
    assert "An old answer." not in model.requests[3].text
    assert "too long" in again.only("turnEnded")["message"]
    assert len(model.requests) == 7


def test_reads_and_output_are_sized_to_the_window(project, model):
    model.window = 40_000
    if isinstance(model, FakeVertex):  # It does not give a model's window.
        project.configure(limits={"contextTokens": model.window})
    project.write("big.txt", "A line of some length, and more of it.\n" * 1500)

    turn = project.turn(call("read_file", file_path="big.txt") + shell("cat big.txt"), say("Ok."))

    # The read leaves room for its line numbers.
    assert [len(output) // 1000 for output in turn.outputs] == [18, 10]


def test_a_refused_image_does_not_poison_the_chat(project, model):
    project.write("shot.png", b"\x89PNG\r\n\x1a\n\x00")
    refusal = http_error(400, "This model does not support image input")

    turn = project.turn(call("read_file", file_path="shot.png"), refusal, say("I cannot see."))

    assert (turn.reason, model.requests[-1].images) == ("done", [])
    assert "left out" in turn.notices


def test_a_hooks_options_and_added_messages_make_a_valid_request(project, model):
    messages = [{"role": "user", "content": "Hi"}, {"role": "model", "content": "Added"}]
    edit = {"messages": messages, "config": {"maxOutputTokens": 77, "temperature": 0}}
    project.add_hook("BeforeModel", prints(hookSpecificOutput={"llm_request": edit}))

    assert project.turn(say("Ok.")).reason == "done"
    assert re.search(
        r'"(maxOutputTokens|max_tokens|max_output_tokens)": 77', json.dumps(model.requests[0].body)
    )


def test_a_proxy_is_used_except_for_this_machine(project, model):
    project.env["HTTP_PROXY"] = model.url
    assert project.run(say("Direct."))[1].text == "Direct."
    assert model.proxied == set()

    project.env |= {k: v.replace(model.url, "http://model.invalid") for k, v in model.env.items()}

    assert project.run(say("Proxied."))[1].text == "Proxied."
    assert model.proxied == {"model.invalid"}


def test_a_task_moves_between_all_back_ends_and_each_signature_stays_with_its_own(project, use):
    models = [use(kind) for kind in (FakeOllama, FakeVertex, FakeAnthropic, FakeOpenAI)]
    names = [model.name for model in models]
    providers = {}
    for kind, api, route in (
        (FakeGemini, "gemini", ""),
        (FakeResponses, "openai-responses", "/v1"),
    ):
        environment = dict(project.env)
        models.append(model := use(kind))
        project.env = environment | {"WORK_KEY": model.key}
        providers[f"my-{api}"] = {
            "baseUrl": model.url + route,
            "api": api,
            "keyVariable": "WORK_KEY",
        }
        names.append(f"my-{api}/{model.name.partition('/')[2]}")
    # Each turn stops after a call, so the next model starts from that call's result.
    project.configure(providers=providers, limits={"steps": 1})

    for project.model, name in [*zip(models, names, strict=True)] * 2:
        turn = project.turn(think(f"Only for {name}") + shell("echo hi"), model=name)
        assert (turn.reason, turn.statuses) == ("stepLimit", ["ok"])

    for model, name in zip(models, names, strict=True):
        thoughts = set(re.findall(r"Only for ([\w./-]+)", json.dumps(model.requests[-1].body)))
        assert thoughts == (set() if isinstance(model, FakeGemini) else {name})
    assert models[-1].requests[-1].results == ["hi"] * 11
