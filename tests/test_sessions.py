"""The session's log, and going on from it."""

import json

import pytest

from tests.support.client import RpcError
from tests.support.fake_gemini import say, shell, stall


def log_of(project):
    return project.home / "sessions" / project.session_id / "log.jsonl"


def records(project):
    return [json.loads(line) for line in log_of(project).read_bytes().splitlines()]


def test_the_log_is_versioned_private_and_written_as_things_happen(project):
    project.begin(stall("Half"), prompt="Remember me")
    project.client.wait_for_event(type="text")

    header, *rest = records(project)
    assert (header["version"], header["project"]) == (1, str(project.root))
    assert [r["event"] for r in rest if "event" in r] == project.client.params_of("agent/event")
    assert [r["message"]["parts"][0]["text"] for r in rest if "message" in r] == ["Remember me"]
    assert log_of(project).stat().st_mode & 0o077 == 0
    assert project.model.key not in log_of(project).read_text()


def test_a_session_goes_on_after_a_kill_in_a_command_and_a_torn_line(project):
    project.add_hook("SessionStart", project.recorder())
    project.begin(shell("echo $$ > running; exec sleep 300"), mode="auto", model="gemini/kept")
    project.process_in("running")
    last_seq = project.client.wait_for_event(type="toolCall")["seq"]
    project.client.process.kill()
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
    newer = log_of(project).read_text().replace('"version":1', '"version":2')
    log_of(project).write_text(newer)
    project.start_server()

    with pytest.raises(RpcError, match="Upgrade"):
        project.begin()

    assert log_of(project).read_text() == newer


def test_a_chat_that_cannot_be_stored_is_not_sent(project):
    project.turn(say("Hi."))
    log_of(project).unlink()
    log_of(project).mkdir()

    turn = project.turn()

    assert "Cannot store the chat" in turn.only("turnEnded")["message"]
    assert len(project.model.requests) == 1
