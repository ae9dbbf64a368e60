"""Programs written against any release still work, and what it stored still opens."""

import json
import re
from pathlib import Path

import pytest

from tests.releases.change_plays import GRANTED, SECRET
from tests.releases.hook_plays import PIXEL, shapes_of_all_payloads
from tests.releases.promises import SCRATCH, Recording, public, schema_breaks
from tests.releases.recording import outcome_of, payloads_of, put_in_place
from tests.support.client import WAIT
from tests.support.fake_gemini import decoded
from tests.support.project import REPOSITORY
from tests.support.replies import say, shell


def for_each(pattern):
    """Runs a test on each release's files of that name."""
    folder = Path(__file__).parent
    paths = sorted(folder.glob(f"[0-9]*/{pattern}"))
    assert paths, pattern
    ids = [path.relative_to(folder).as_posix() for path in paths]
    return pytest.mark.parametrize("path", paths, ids=ids)


def restore(project, path):
    recording, recorded = Recording(project.scratch), json.loads(path.read_text())
    put_in_place(project, recording.today(recorded["files"]))
    signatures = re.findall(r'"signature":"(.*?)"', "".join(recorded["files"].values()))
    project.model.signatures.update(map(decoded, signatures))
    return recording, recorded


@for_each("*.schema.json")
def test_the_schemas_only_grow(path):
    old, new = (json.loads(each.read_text()) for each in (path, REPOSITORY / "docs" / path.name))
    assert list(schema_breaks(old, new, is_input=path.name.startswith("settings"))) == []


def test_only_an_input_may_require_less_and_none_more():
    one, two = {"required": ["a"]}, {"required": ["a", "b"]}

    assert list(schema_breaks(two, one, is_input=True)) == []
    assert list(schema_breaks(two, one)) == ["/required"]
    assert list(schema_breaks(one, two, is_input=True)) == ["/required"]


@for_each("conversation*.json")
def test_an_editors_conversation_and_its_hooks_payloads(project, path):
    recording, recorded = restore(project, path)
    client = project.start_server(None)
    client.handlers["agent/approve"] = lambda _: WAIT
    # Only messages of one method keep their order.
    passed = {}

    def comes(expected):
        method = expected.get("method")
        stream = [m for m in client.received if m.get("method") == method]
        for index in range(passed.get(method, 0) if method else 0, len(stream)):
            if recording.is_kept_by(expected, stream[index]):
                passed[method] = index + 1
                return True
        return False

    for entry in recorded["messages"]:
        if "client" in entry:
            client.send(recording.today(entry["client"]))
            continue
        expected = entry["server"]
        try:
            client.wait_for(lambda _, expected=expected: comes(expected))
        except AssertionError as error:
            raise AssertionError(f"{recording.today(expected)}: {error}") from None
    project.close()

    payloads = payloads_of(project)
    for event, sent in recorded["payloads"].items():
        assert recording.is_kept_by(sent, payloads[event]), (sent, payloads[event])


@for_each("payloads.json")
def test_every_payload_keeps_its_fields(project, path):
    _, recorded = restore(project, path)

    now = shapes_of_all_payloads(project)

    for event, fields in recorded["payloads"].items():
        assert set(fields) - set(now.get(event, ())) == set(), event


@for_each("commands*.json")
def test_commands_their_exit_codes_and_their_json(project, path):
    recording, recorded = restore(project, path)
    for run in recorded["runs"]:
        now = outcome_of(project, run["arguments"])
        assert recording.is_kept_by(run, now), (run, now)


@for_each("stored.json")
def test_a_stored_chat_is_listed_drawn_and_carried_on_under_its_trust(project, path):
    recording, recorded = restore(project, path)
    project.session_id, client = recorded["undo"]["sessionId"], project.client

    (listed,) = client.request("agent/listSessions")["sessions"]
    loaded = client.request("agent/loadSession", {"sessionId": project.session_id})
    turn = project.turn(
        shell("rm no-such-file"), say("Hm."), say("Ok."), prompt="/retry", model=project.model.name
    )

    assert listed["title"] == "The first prompt"
    assert public(recording.today(recorded["loaded"])["events"]) == public(loaded["events"])
    assert (turn.questions, turn.only("hookBlocked")["hook"]) == ([], "no-rm")
    sent = json.dumps(project.model.requests[0].body)
    for kept in ("The summary.", "The editing prompt", PIXEL, "No rm.", "An unsent prompt"):
        assert kept in sent
    assert "An undone prompt" not in sent


@for_each("stored.json")
def test_a_stored_turn_is_undone_and_a_stored_event_replayed(project, path):
    _, recorded = restore(project, path)
    assert (project.read("app.py"), project.has("new.txt")) == ("x = 2\n", True)

    assert project.client.request("agent/undo", recorded["undo"])["conflicts"] == []

    assert (project.read("app.py"), project.has("new.txt")) == ("x = 1\n", False)
    assert "rm no-such-file" in project.cli("hooks", "test", "--replay", "no-rm").stdout


@for_each("stored-changes.json")
def test_a_stored_chat_keeps_its_grants_and_placeholders(project, path):
    recording, recorded = restore(project, path)
    project.session_id = recorded["undo"]["sessionId"]
    (project.root / ".env").unlink()

    loaded = project.client.request("agent/loadSession", {"sessionId": project.session_id})
    turn = project.turn(shell(GRANTED), say("Ok."))

    assert recording.is_kept_by(recorded["loaded"], loaded)
    assert (turn.questions, turn.statuses) == ([], ["ok"])
    sent = json.dumps(project.model.requests[0].body)
    assert SECRET not in sent
    for kept in ("API_TOKEN=[secret:", "It has one token.", "The changing prompt"):
        assert kept in sent


@for_each("stored-changes.json")
def test_a_commands_stored_changes_are_undone_and_redone(project, path):
    _, recorded = restore(project, path)

    def state():
        return project.read("app.py"), project.has("old.txt"), project.has("made")

    assert project.client.request("agent/undo", recorded["undo"])["conflicts"] == []
    assert state() == ("x = 1\n", True, False)
    assert project.cli("undo", "--redo").returncode == 0
    assert (state(), project.read("made/new.txt")) == (("x = 2\n", False, True), "Grüße\n")


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        ({"path": "/real/a", "title": "Reworded", "list": [0, 1, 2], "new": 1}, True),
        ({"path": "/real/b", "title": "A", "list": [1, 2]}, False),
        ({"path": "/real/a", "list": [1, 2]}, False),
        ({"path": "/real/a", "title": "A", "list": [2, 1]}, False),
    ],
)
def test_a_break_of_a_recording_is_noticed(now, is_kept):
    recorded = {"path": f"{SCRATCH}/a", "title": "A", "list": [1, 2]}
    assert Recording("/real").is_kept_by(recorded, now) == is_kept


@pytest.mark.parametrize(
    ("change", "breaks"),
    [
        ({"description": "New", "properties": {"title": {"enum": [1, 2, 3]}, "b": {}}}, []),
        ({"properties": {}}, ["/properties/title"]),
        ({"properties": {"title": {"enum": [1]}}}, ["/properties/title/enum"]),
        ({"required": ["title", "b"]}, ["/required"]),
        ({"maxProperties": 1}, ["/maxProperties"]),
    ],
)
def test_a_break_of_a_schema_is_noticed(change, breaks):
    old = {"properties": {"title": {"enum": [1, 2]}}, "required": ["title"]}
    assert list(schema_breaks(old, old | change)) == breaks
