"""Programs written against any release still work, and what it stored still opens."""

import hashlib
import json
import re
from pathlib import Path

import pytest

from tests.releases.promises import SCRATCH, Recording, schema_breaks
from tests.releases.record import PIXEL, outcome_of, payloads_of, shapes_of_all_payloads
from tests.support.client import WAIT
from tests.support.fake_gemini import decoded
from tests.support.project import REPOSITORY
from tests.support.replies import say, shell

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def restore(project, release):
    def put_in_place(name):
        recording, recorded = Recording(project.scratch), json.loads((release / name).read_text())
        key = hashlib.sha256(str(project.root).encode()).hexdigest()[:32]
        for path, text in recording.today(recorded["files"]).items():
            moved = re.sub(r"(?<=/)[0-9a-f]{32}(?=/|\.json)", key, path)
            project.write(project.scratch / moved, text)
        return recording, recorded

    return put_in_place


@pytest.mark.parametrize("name", ["protocol.schema.json", "settings.schema.json"])
def test_the_schemas_only_grow(release, name):
    old, new = (json.loads((f / name).read_text()) for f in (release, REPOSITORY / "docs"))
    assert list(schema_breaks(old, new, is_input=name.startswith("settings"))) == []


def test_only_an_input_may_require_less_and_none_more():
    one, two = {"required": ["a"]}, {"required": ["a", "b"]}

    assert list(schema_breaks(two, one, is_input=True)) == []
    assert list(schema_breaks(two, one)) == ["/required"]
    assert list(schema_breaks(one, two, is_input=True)) == ["/required"]


def test_an_editors_conversation_and_its_hooks_payloads(project, restore):
    recording, recorded = restore("conversation.json")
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


def test_every_payload_keeps_its_fields(project, restore):
    _, recorded = restore("payloads.json")

    now = shapes_of_all_payloads(project)

    for event, fields in recorded["payloads"].items():
        assert set(fields) - set(now.get(event, ())) == set(), event


def test_commands_their_exit_codes_and_their_json(project, restore):
    recording, recorded = restore("commands.json")
    for run in recorded["runs"]:
        now = outcome_of(project, run["arguments"])
        assert recording.is_kept_by(run, now), (run, now)


def test_a_stored_chat_is_listed_drawn_and_carried_on_under_its_trust(project, restore):
    recording, recorded = restore("stored.json")
    project.session_id, client = recorded["undo"]["sessionId"], project.client

    (listed,) = client.request("agent/listSessions")["sessions"]
    loaded = client.request("agent/loadSession", {"sessionId": project.session_id})
    signatures = re.findall(r'"signature":"(.*?)"', "".join(recorded["files"].values()))
    project.model.signatures.update(map(decoded, signatures))
    turn = project.turn(
        shell("rm no-such-file"), say("Hm."), say("Ok."), prompt="/retry", model=project.model.name
    )

    assert listed["title"] == "The first prompt"
    assert recording.today(recorded["loaded"])["events"] == loaded["events"]
    assert (turn.questions, turn.only("hookBlocked")["hook"]) == ([], "no-rm")
    sent = json.dumps(project.model.requests[0].body)
    for kept in ("The summary.", "The editing prompt", PIXEL, "No rm.", "An unsent prompt"):
        assert kept in sent
    assert "An undone prompt" not in sent


def test_a_stored_turn_is_undone_and_a_stored_event_replayed(project, restore):
    _, recorded = restore("stored.json")
    assert (project.read("app.py"), project.has("new.txt")) == ("x = 2\n", True)

    assert project.client.request("agent/undo", recorded["undo"])["conflicts"] == []

    assert (project.read("app.py"), project.has("new.txt")) == ("x = 1\n", False)
    assert "rm no-such-file" in project.cli("hooks", "test", "--replay", "no-rm").stdout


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
