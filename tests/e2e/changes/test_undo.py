"""`agent/undo`: files and chat as before a turn."""

import pytest

from tests.support.changes import PAUSE, edit, let_go, undo, wait_for_pause
from tests.support.client import RpcError
from tests.support.replies import call, say, shell, stall


@pytest.mark.quick
def test_undo_restores_bytes_and_chat_across_a_restart_and_a_compaction(project):
    script = project.write("run.sh", b"#!/bin/sh\r\necho caf\xe9 one\r\n")
    project.add_hook("PostToolUse", "echo '# formatted' >> run.sh", matcher="Edit")
    project.turn(say("Kept."), prompt="First", mode="auto")
    create = call("write_file", file_path="new.py", content="x")
    second = project.turn(
        edit("run.sh", "one", "two") + create + shell("touch made"), say("Gone."), prompt="Second"
    )
    project.turn(say("Gone summary."), prompt="/compact")
    project.turn(edit("run.sh", "two", "three"), say("Gone too."))
    project.start_server()

    assert undo(project, second) == {"restored": ["made", "new.py", "run.sh"], "conflicts": []}

    assert (script.read_bytes(), script.stat().st_mode & 0o777) == (
        b"#!/bin/sh\r\necho caf\xe9 one\r\n",
        0o755,
    )
    assert (project.has("new.py"), project.has("made")) == (False, False)
    notice = project.client.wait_for_event(type="notice")
    assert notice["message"] == "Undone. 1 file restored, 2 files deleted."
    for _ in range(2):
        project.turn(say("Hi."))
        assert (
            "Kept." in project.model.requests[-1].text,
            "Gone" in project.model.requests[-1].text,
        ) == (True, False)
        project.start_server()
    assert "Second" not in str(
        project.client.request("agent/loadSession", {"sessionId": project.session_id})
    )


def test_undo_never_overwrites_a_later_change(project):
    for name in ("after", "between", "unsaved", "ours"):
        project.write(name, "one")
    first = project.turn(
        *(edit(n, "one", "two") for n in ("after", "between", "unsaved", "ours")),
        say("Ok."),
        mode="edit",
    )
    project.write("between", "two, typed")
    project.turn(edit("between", "two", "three"), say("Ok."))
    project.write("after", "two, typed")
    document = {"uri": (project.root / "unsaved").as_uri(), "version": 1}
    opened = {"textDocument": document | {"languageId": "text", "text": "two"}}
    project.client.send({"method": "textDocument/didOpen", "params": opened})
    changed = {"textDocument": document, "contentChanges": [{"text": "two, typed"}]}
    project.client.send({"method": "textDocument/didChange", "params": changed})

    assert undo(project, first) == {
        "restored": ["between", "ours"],
        "conflicts": ["after", "between", "unsaved"],
    }
    assert [project.read(name) for name in ("after", "between", "ours")] == [
        "two, typed",
        "two, typed",
        "one",
    ]


def test_what_the_user_saves_while_a_hook_runs_is_theirs(project):
    path = project.write("a", "one")
    project.add_hook("PostToolUse", PAUSE)
    turn_id = project.begin(edit("a", "one", "two"), say("Ok."), mode="edit")
    wait_for_pause(project)
    project.write("a", "two, typed")
    project.client.send(
        {"method": "textDocument/didSave", "params": {"textDocument": {"uri": path.as_uri()}}}
    )
    let_go(project)

    assert undo(project, project.finish(turn_id))["conflicts"] == ["a"]
    assert project.read("a") == "two, typed"


def test_undo_is_refused_for_an_unknown_turn_and_during_a_turn(project):
    turn = project.turn(say("Hi."))
    undo(project, turn)
    with pytest.raises(RpcError, match="no turn"):
        undo(project, turn)

    project.begin(stall("Busy"))
    with pytest.raises(RpcError, match="Stop it first"):
        undo(project, turn)
