"""`turnEnded.isUnsent` is true exactly when no request to a model holds the prompt."""

import json
import random

import pytest

from tests.support.project import eventually
from tests.support.replies import Reply, say, shell, stall

WAITS = shell("touch waiting; until [ -e go ]; do sleep 0.01; done")


def ending(project, turn_id):
    ended = project.finish(turn_id).only("turnEnded")
    return ended["reason"], ended.get("isUnsent", False)


def stored_endings(project):
    loaded = project.client.request("agent/loadSession", {"sessionId": project.session_id})
    return {e["turnId"]: e for e in loaded["events"] if e["type"] == "turnEnded"}


def crash(project):
    project.client.process.kill()
    project.client.exit_code()
    project.start_server()


def test_stop_marks_the_queued_and_the_steering_prompt(project):
    turn_ids = [project.begin(stall("One")), project.begin(), project.begin(steer=True)]
    project.client.wait_for_event(type="text")

    project.cancel()

    assert [ending(project, turn_id) for turn_id in turn_ids] == [
        ("cancelled", False),
        ("cancelled", True),
        ("cancelled", True),
    ]


@pytest.mark.parametrize("event", ["UserPromptSubmit", "BeforeModel"])
def test_a_blocked_prompt_and_a_blocked_steer(project, event):
    project.add_hook(event, "if grep -q hunter2; then exit 2; fi")
    blocked = project.begin(prompt="hunter2")
    running = project.begin(WAITS, say("Done."), mode="auto")
    eventually(lambda: project.has("waiting"))
    steering = project.begin(prompt="hunter2", steer=True)
    project.write("go", "")

    assert [ending(project, blocked), ending(project, steering)] == [("blocked", True)] * 2
    assert ending(project, running)[1] is False


def test_a_steer_that_the_step_limit_keeps_from_the_hooks_blocks_no_later_prompt(project):
    project.configure(limits={"steps": 1})
    project.add_hook("BeforeModel", "if grep -q hunter2; then exit 2; fi")
    running = project.begin(WAITS, mode="auto")
    eventually(lambda: project.has("waiting"))
    steering = project.begin(prompt="hunter2", steer=True)
    project.write("go", "")

    assert (ending(project, running), ending(project, steering)[1]) == (("stepLimit", False), True)
    assert ending(project, project.begin(say("On."), prompt="Continue.")) == ("done", False)


def test_a_prompt_that_the_provider_refuses(project):
    refusal = Reply(body=b'data: {"promptFeedback": {"blockReason": "SAFETY"}}\n\n')

    ended = project.turn(refusal).only("turnEnded")

    assert ended["message"].startswith("Gemini refused the request")
    assert (ended["isUnsent"], "_remedy" in ended) == (True, False)


def test_turns_that_fail_first_and_compact(project):
    assert ending(project, project.begin(prompt="/nonesuch")) == ("error", True)
    assert ending(project, project.begin(say("A long answer."))) == ("done", False)
    assert ending(project, project.begin(say("So", finish="SAFETY"), prompt="/compact")) == (
        "error",
        False,
    )
    assert ending(project, project.begin(prompt="/compact", model="anthropic/x")) == ("error", True)


def test_a_steer_that_is_stopped_before_the_model_hook_has_answered(project):
    project.add_hook("BeforeModel", "if grep -q French; then touch judging; sleep 300; fi")
    running = project.begin(WAITS, mode="auto")
    eventually(lambda: project.has("waiting"))
    steering = project.begin(prompt="Use French", steer=True)
    project.write("go", "")
    eventually(lambda: project.has("judging"))

    project.cancel()

    assert [ending(project, steering), ending(project, running)] == [
        ("cancelled", True),
        ("cancelled", False),
    ]
    assert project.turn(say("Hi.")).text == "Hi."


def test_a_crash_with_a_steer_in_the_history_and_a_prompt_in_the_queue(project):
    project.add_hook("BeforeModel", "if grep -q French; then echo $$ > judging; exec sleep 300; fi")
    running = project.begin(WAITS, mode="auto")
    eventually(lambda: project.has("waiting"))
    queued, steering = project.begin(), project.begin(prompt="Use French", steer=True)
    project.write("go", "")
    project.process_in("judging")

    crash(project)

    assert [
        (turn_id, ended["reason"], ended.get("isUnsent"), ended.get("_remedy"))
        for turn_id, ended in stored_endings(project).items()
    ] == [
        (steering, "done", None, None),
        (running, "error", None, {"action": "continue"}),
        (queued, "error", True, {"action": "retry"}),
    ]


def test_a_crash_in_the_prompt_hook(project):
    project.add_hook("SessionStart", "echo Context")
    project.add_hook("UserPromptSubmit", "echo $$ > judging; exec sleep 300")
    turn_id = project.begin()
    project.process_in("judging")

    crash(project)

    ended = stored_endings(project)[turn_id]
    assert (ended["isUnsent"], ended["_remedy"]) == (True, {"action": "retry"})


@pytest.mark.parametrize("seed", range(4))
def test_random_sends_steers_blocks_and_cancels(project, seed):
    chance, models_chance = random.Random(seed), random.Random(seed)
    project.add_hook("UserPromptSubmit", "if grep -q for-the-prompt-hook; then exit 2; fi")
    project.add_hook("BeforeModel", "if grep -q for-the-model-hook; then exit 2; fi")
    replies = [shell("true"), shell("true"), say("Done.")]
    project.model.script(*[lambda _: models_chance.choice(replies)] * 2000)
    prompts = {}

    def events():
        return project.client.params_of("agent/event")

    def is_idle():
        return {e["turnId"] for e in events() if e["type"] == "turnEnded"} >= prompts.keys()

    for number in range(30):
        bait = chance.choice(["", "", "", "for-the-prompt-hook", "for-the-model-hook"])
        text = f"Prompt {number}. {bait}".strip()
        prompts[project.begin(prompt=text, steer=chance.random() < 0.6, mode="auto")] = text
        count = len(events()) + chance.randrange(8)
        eventually(lambda count=count: len(events()) >= count or is_idle())
        if chance.random() < 0.3:
            project.cancel(**chance.choice([{}, {"turnId": chance.choice([*prompts][-3:])}]))
    unsent = {text for turn_id, text in prompts.items() if ending(project, turn_id)[1]}
    assert project.turn(prompt="The last.").reason == "done"

    sent = "\n".join(request.text for request in project.model.requests)
    assert unsent == {text for text in prompts.values() if text not in sent}
    assert 0 < len(unsent) < len(prompts)
    assert project.model.refusals == []


def test_the_terminal_says_so(project):
    project.add_hook("UserPromptSubmit", "echo 'No secrets.' >&2; exit 2")

    told = project.cli("run", "hunter2").stderr

    assert (told.count("No secrets."), told.count("The prompt was not sent.")) == (1, 1)


def test_a_crash_of_version_0_1_0_whose_log_does_not_say_what_was_sent(project):
    running, queued = project.begin(stall("Half")), project.begin()
    project.client.wait_for_event(type="text")
    crash(project)
    log = project.home / "sessions" / project.session_id / "log.jsonl"
    header, *records = map(json.loads, log.read_text().splitlines())
    old = [header | {"version": 1}, *(record for record in records if "sent" not in record)]
    log.write_text("".join(f"{json.dumps(record)}\n" for record in old))

    endings = stored_endings(project)

    assert [endings[turn_id].get("isUnsent") for turn_id in (running, queued)] == [None, True]
