"""A turn that a reload or a crash cut short says so, and "Continue." takes it up."""

import pytest

from tests.support.replies import say, shell, stall

LEAVING = {
    "shutdown": lambda client: (client.request("shutdown"), client.send({"method": "exit"})),
    "end of input": lambda client: client.stdin.close(),
    "signal": lambda client: client.process.terminate(),
    "crash": lambda client: client.process.kill(),
}


@pytest.mark.parametrize("way", LEAVING)
def test_it_says_so_and_can_be_continued(project, way):
    running = project.begin(shell("echo one"), stall("Half"), prompt="Count.")
    queued = project.begin(prompt="Queued.")
    project.client.wait_for_event(type="text")

    LEAVING[way](project.client)
    project.client.exit_code()
    loaded = project.start_server().request("agent/loadSession", {"sessionId": project.session_id})
    turn = project.turn(say("Two."), prompt="Continue.")

    endings = {e["turnId"]: e for e in loaded["events"] if e["type"] == "turnEnded"}
    cut, waiting = endings[running], endings[queued]
    assert cut["reason"] == ("error" if way == "crash" else "cancelled")
    assert cut["message"].endswith("during this turn.")
    assert (cut["_remedy"], "isUnsent" in cut) == ({"action": "continue"}, False)
    assert ("_remedy" in waiting, waiting["isUnsent"]) == (way == "crash", True)
    request = project.model.requests[-1]
    assert (turn.text, request.results, request.parts[-1]) == (
        "Two.",
        ["one"],
        {"text": "Continue."},
    )
    assert ("Count." in request.text, "Queued." in request.text) == (True, False)
    assert "user stopped" not in request.text
    assert (request.text.count("Half"), request.text.count("cut short, because")) == (1, 1)


def test_the_users_stop_has_no_message_and_no_remedy(project):
    turn_id = project.begin(stall("Half"))
    project.client.wait_for_event(type="text")

    project.cancel()

    assert project.finish(turn_id).only("turnEnded").keys().isdisjoint({"message", "_remedy"})
