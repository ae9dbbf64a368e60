"""Whatever happens to a chat, the provider accepts its next request."""

import os
import random
import sys

import psutil
import pytest

from tests.support.client import WAIT, RpcError
from tests.support.project import eventually
from tests.support.replies import call, cut, http_error, say, shell, stall, think


def let_it_run(client, turn_id, count, *, is_answered):
    """Until the turn has sent that many events, has ended, or waits for what will not come."""

    def has_run():
        events = [e for e in client.params_of("agent/event") if e.get("turnId") == turn_id]
        last_types = {"turnEnded"} if is_answered else {"turnEnded", "questionAsked"}
        is_stuck = any(e["type"] in last_types or e.get("text") == "Wait" for e in events)
        return is_stuck or len(events) >= count

    eventually(has_run)


@pytest.mark.parametrize("seed", range(4))
def test_random_cancels_denials_compactions_and_crashes(project, seed):
    chance = random.Random(seed)
    project.configure(limits={"contextTokens": 6000})
    project.write("big", "x" * 5000)
    read = call("read_file", file_path="big")
    replies = [
        *(read, read + read + shell("touch a"), think("Hm.") + shell("sleep 0.05"), say("Done.")),
        *(cut(say("Half") + read), stall("Wait"), http_error(503, "Busy")),
    ]
    models_chance = random.Random(seed)
    project.model.script(
        *[lambda request: models_chance.choice(replies) if request.tools else say("Sum.")] * 2000
    )
    accepted = []

    for number in range(12):
        # A question about `touch a` is left open in every other turn.
        answers = [WAIT] * 50 if number % 2 else chance.choices(["allow", "deny"], k=50)
        prompt = "/compact" if number % 5 == 4 else f"Prompt {number}"
        turn_id = project.begin(prompt=prompt, answers=answers)
        accepted.append(turn_id)
        let_it_run(project.client, turn_id, chance.randrange(1, 30), is_answered=not number % 2)
        if chance.random() < 0.3:
            project.client.process.kill()
            project.client.exit_code()
            project.start_server()
        else:
            project.cancel()
            project.finish(turn_id)

    events = project.client.request("agent/loadSession", {"sessionId": project.session_id})[
        "events"
    ]
    for kind in ("turnStarted", "turnEnded"):
        assert [event["turnId"] for event in events if event["type"] == kind] == accepted
    calls, results = (
        sorted(e["callId"] for e in events if e["type"] == k) for k in ("toolCall", "toolResult")
    )
    assert calls == results
    assert (len(project.model.requests) > 5, project.model.refusals) == (True, [])


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's prlimit")
def test_after_a_full_disk_the_finished_steps_are_there(project):
    project.write("big", "x" * 50_000)
    project.turn(shell("echo kept"), say("One."))
    server = psutil.Process(project.client.process.pid)
    size = os.path.getsize(project.home / "sessions" / project.session_id / "log.jsonl")
    server.rlimit(psutil.RLIMIT_FSIZE, (size + 3000, psutil.RLIM_INFINITY))

    full = project.turn(call("read_file", file_path="big"))
    server.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))
    with pytest.raises(RpcError, match="Cannot store the chat"):
        project.begin()
    server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
    project.turn(say("Two."))
    project.start_server()
    project.turn(say("Three."))

    assert "Cannot store the chat" in full.only("turnEnded")["message"]
    assert project.model.requests[-1].results[0] == "kept"
    assert "Two." in project.model.requests[-1].text
