"""The session's log, and going on from it."""

import json
import os
import time

import pytest

from tests.support.client import WAIT, RpcError
from tests.support.project import Turn
from tests.support.replies import say, shell, stall


def log_of(project):
    return project.home / "sessions" / project.session_id / "log.jsonl"


def records(project):
    return [json.loads(line) for line in log_of(project).read_bytes().splitlines()]


def test_the_log_is_versioned_private_and_written_as_things_happen(project):
    project.begin(stall("Half"), prompt="Remember me")
    project.client.wait_for_event(type="text")

    header, *rest = records(project)
    assert (header["version"], header["project"]) == (2, str(project.root))
    assert [r["event"] for r in rest if "event" in r] == project.client.params_of("agent/event")
    note, prompt = (record["message"] for record in rest if "message" in record)
    assert (note["is_state_note"], prompt["parts"][0]["text"]) == (True, "Remember me")
    assert log_of(project).stat().st_mode & 0o077 == 0
    assert project.model.key not in log_of(project).read_text()


@pytest.mark.quick
def test_a_session_goes_on_after_a_kill_in_a_command_and_a_torn_line(project):
    project.add_hook("SessionStart", project.recorder())
    project.begin(shell("echo $$ > running; exec sleep 300"), mode="auto", model="gemini/kept")
    project.process_in("running")
    last_seq = project.client.wait_for_event(type="toolCall")["seq"]
    project.client.process.kill()
    project.client.exit_code()
    with log_of(project).open("ab") as log:
        log.write(b'{"message": {"role": "us')

    project.start_server()
    turn = project.turn(shell("touch ran"), say("Back."))
    project.start_server()
    project.turn(say("And again."))

    assert turn.events[0]["seq"] > last_seq
    assert (turn.statuses, project.model.requests[-1].model) == (["ok"], "kept")
    assert "may or may not have run" in project.model.requests[-1].results[0]
    assert [payload["source"] for payload in project.payloads()] == ["startup", "resume", "resume"]


def test_a_log_from_a_newer_version_is_refused_and_kept(project):
    project.turn(say("Hi."))
    newer = log_of(project).read_text().replace('"version":2', '"version":3')
    log_of(project).write_text(newer)
    project.start_server()

    with pytest.raises(RpcError, match="Upgrade"):
        project.begin()

    assert log_of(project).read_text() == newer


def load(project):
    return project.client.request("agent/loadSession", {"sessionId": project.session_id})["events"]


def titles(project, **params):
    return [s["title"] for s in project.client.request("agent/listSessions", params)["sessions"]]


def test_sessions_are_listed_renamed_and_deleted(project):
    project.turn(say("Hi."), prompt="Fix the\nbuild")
    first = project.session_id
    project.turn(say("Hi."), prompt="Other", new=True)
    project.write(
        project.home / "sessions/theirs/log.jsonl", '{"version": 1, "project": "/other"}\n'
    )
    project.start_server()
    assert (titles(project), len(project.model.requests)) == (["Other", "Fix the build"], 2)

    project.client.request("agent/_renameSession", {"sessionId": first, "title": "Build"})
    project.client.request("agent/_deleteSession", {"sessionId": project.session_id})

    assert (titles(project), log_of(project).parent.exists()) == (["Build"], False)
    with pytest.raises(RpcError, match="no chat"):
        project.begin()


def test_the_list_comes_in_pages_and_holds_damaged_sessions(project):
    for number in range(130):
        project.write(project.home / f"sessions/s{number}/log.jsonl", '{"vers')

    first = project.client.request("agent/listSessions")
    second = project.client.request("agent/listSessions", {"cursor": first["nextCursor"]})

    assert len({s["sessionId"] for s in first["sessions"] + second["sessions"]}) == 130
    assert (len(second["sessions"]), "nextCursor" in second) == (30, False)


def test_loading_draws_the_same_chat(project):
    turn = project.turn(say("A ", "b. ") + shell("true"), say("lost", finish=None), say("C ", "d."))
    project.start_server()

    loaded = Turn(load(project)).check_invariants()

    assert (loaded.text, len(loaded.all("text"))) == (turn.text, 2)
    assert [e for e in loaded.events if e["type"] != "text"] == [
        e for e in turn.events if e["type"] != "text"
    ]


def test_after_a_kill_every_accepted_prompt_is_there(project):
    project.begin(shell("touch a"), prompt="Running", answers=[WAIT])
    project.client.wait_for(lambda m: m.get("method") == "agent/approve")
    project.begin(prompt="Queued")
    project.client.process.kill()
    project.client.exit_code()
    project.start_server()

    events = load(project)

    assert [e["content"][0]["text"] for e in events if e["type"] == "turnStarted"] == [
        "Running",
        "Queued",
    ]
    assert [e["type"] for e in events[-5:-2]] == ["questionAnswered", "toolResult", "turnEnded"]
    assert events[-5]["isWithdrawn"] and events[-5]["isUnanswered"]


def test_two_windows_take_turns_and_each_sees_what_the_other_did(project):
    turn_id = project.begin(stall("Busy"), prompt="From one")
    one = project.client
    one.wait_for_event(type="text")
    project.start_server()
    with pytest.raises(RpcError, match="another window"):
        project.begin()
    assert load(project)[-1]["text"] == "Busy"
    one.request("agent/cancel", {"sessionId": project.session_id})
    one.wait_for_event(type="turnEnded", turnId=turn_id)
    one.request("agent/_status")

    project.turn(say("Hi."), prompt="From two")
    project.client.request("agent/_status")
    project.model.script(say("Hi."))
    again = one.request(
        "agent/prompt",
        {"sessionId": project.session_id, "content": [{"type": "text", "text": "More"}]},
    )
    one.wait_for_event(type="turnEnded", turnId=again["turnId"])

    assert all(text in project.model.requests[-1].text for text in ("From one", "From two"))
    sequence = [record["event"]["seq"] for record in records(project) if "event" in record]
    assert sequence == sorted(set(sequence))


def test_only_the_user_can_limit_how_long_sessions_are_kept(project):
    project.configure("project", keepSessionsDays=1)
    project.cli("trust", "--yes")
    for days in (3, 40):
        project.turn(say("Hi."), prompt=f"{days} days", new=True)
        os.utime(log_of(project), (time.time() - days * 86_400,) * 2)
    project.start_server()

    assert titles(project) == ["3 days", "40 days"]
    project.configure(keepSessionsDays=30)
    assert titles(project) == ["3 days"]
