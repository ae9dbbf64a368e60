"""Cancel works at any moment. The fake refuses a history that the provider would."""

import sys

import pytest

from tests.support.client import TIMEOUT_SECONDS, WAIT, frame
from tests.support.project import eventually
from tests.support.replies import call, http_error, say, shell, stall
from tests.support.timing import ends

HANGS = "sleep 300 & echo $! > child; wait"


def cancel_and_go_on(project, turn_id):
    assert project.cancel() == {}
    turn = project.finish(turn_id)
    assert turn.reason == "cancelled"
    project.configure(hooks={})
    assert project.turn(say("Back."), prompt="Again").text == "Back."
    return turn


def test_while_streaming(project):
    turn_id = project.begin(stall("Half a "))
    project.client.wait_for_event(type="text")

    cancel_and_go_on(project, turn_id)

    assert project.model.hung_up.wait(TIMEOUT_SECONDS)
    assert "Half a \n[The user stopped that turn." in project.model.requests[-1].text


def test_while_waiting_to_retry(project):
    turn_id = project.begin(http_error(429, "Please retry in 200s."))
    assert "200 s" in project.client.wait_for_event(type="notice")["message"]

    cancel_and_go_on(project, turn_id)


def test_before_the_turn_has_begun(project):
    project.turn(say("Hi."))
    session = {"sessionId": project.session_id}
    project.add_hook("UserPromptSubmit", "sleep 300")
    content = [{"type": "text", "text": "Never mind"}]
    prompt = {"id": "p", "method": "agent/prompt", "params": session | {"content": content}}
    cancel = {"id": "c", "method": "agent/cancel", "params": session}

    # In one write, so that the cancel is there before the prompt has been answered.
    project.client.stdin.write(frame(prompt) + frame(cancel))
    project.client.stdin.flush()

    turn_id = project.client.result_of("p")["turnId"]
    assert project.finish(turn_id).reason == "cancelled"
    cancel_and_go_on(project, turn_id)
    assert "Never mind" not in project.model.requests[-1].text


@pytest.mark.quick
def test_in_a_command_with_more_calls_waiting(project):
    detach = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(300)"
    command = f"echo so far; ({sys.executable} -c '{detach}' > detached &); trap '' TERM; {HANGS}"
    turn_id = project.begin(shell(command) + shell("touch second"), mode="auto")
    children = [project.process_in("child"), project.process_in("detached")]

    turn = cancel_and_go_on(project, turn_id)

    assert all(ends(child.pid) for child in children)
    assert turn.statuses == ["cancelled", "cancelled"]
    assert not project.has("second")
    running, waiting = project.model.requests[-1].results
    assert "so far" in running
    assert "before this call ran" in waiting


@pytest.mark.parametrize(
    ("event", "replies", "result"),
    [
        ("SessionStart", [], None),
        ("UserPromptSubmit", [], None),
        ("PreToolUse", [shell("echo secret")], "before this call ran"),
        ("PostToolUse", [shell("echo secret")], "It ran"),
        ("Stop", [say("Done.")], None),
    ],
)
def test_in_a_hook(project, event, replies, result):
    project.add_hook(event, HANGS)
    turn_id = project.begin(*replies)
    child = project.process_in("child")

    turn = cancel_and_go_on(project, turn_id)

    assert ends(child.pid)
    assert turn.only("hookRun")["outcome"] == "failed"
    assert turn.questions == []
    if result:
        (given,) = project.model.requests[-1].results
        assert result in given
        assert "secret" not in given


def test_output_that_an_after_tool_hook_has_not_seen_stays_out(project):
    project.add_hook("PostToolUse", "true")
    turn_id = project.begin(shell(f"printf 'hunter%s' 2; {HANGS}"), mode="auto")
    project.process_in("child")

    cancel_and_go_on(project, turn_id)

    assert "hunter2" not in project.model.requests[-1].text


def test_at_an_open_question(project):
    turn_id = project.begin(call("write_file", file_path="a", content="a"), answers=[WAIT])
    question = project.client.wait_for(lambda m: m.get("method") == "agent/approve")

    project.cancel()
    eventually(lambda: project.client.params_of("$/cancelRequest") == [{"id": question["id"]}])
    project.client.send({"id": question["id"], "result": {"optionId": "allow"}})

    assert cancel_and_go_on(project, turn_id).statuses == ["cancelled"]
    assert not project.has("a")


def test_queued_turns_end_too(project):
    turn_ids = [project.begin(stall("One")), project.begin(), project.begin()]
    project.client.wait_for_event(type="text")

    project.cancel()

    assert [project.finish(turn_id).reason for turn_id in turn_ids] == ["cancelled"] * 3
    assert len(project.model.requests) == 1
