"""Where the editor, the disk and the model disagree; and workspaces of several folders."""

import codecs

import pytest

from tests.support.client import SPEAKS_OURS
from tests.support.project import eventually
from tests.support.replies import call, say, shell

READ = call("read_file", file_path="app.py")
EDIT = call("replace", file_path="app.py", old_string="x = 1", new_string="x = 2")


def tell(project, method, text=None, version=1):
    document = {"uri": (project.root / "app.py").as_uri(), "version": version}
    params = {
        "didOpen": {"textDocument": document | {"languageId": "python", "text": text}},
        "didChange": {"textDocument": document, "contentChanges": [{"text": text}]},
    }.get(method, {"textDocument": {"uri": document["uri"]}})
    project.client.send({"method": f"textDocument/{method}", "params": params})


def type_into(project, saved, typed):
    project.write("app.py", saved)
    tell(project, "didOpen", "")
    tell(project, "didChange", typed, version=2)


@pytest.mark.parametrize("ending", ["didSave", "didClose"])
def test_an_unsaved_buffer_wins_over_the_disk_until_it_is_saved_or_closed(project, ending):
    type_into(project, "saved", "typed")
    assert project.turn(READ, say("Ok.")).outputs == ["typed"]

    tell(project, ending)
    assert project.turn(READ, say("Ok.")).outputs == ["saved"]


def test_the_disk_wins_over_a_clean_buffer_even_one_that_was_reloaded(project):
    type_into(project, b"caf\xe9\r\nreloaded\n", "caf\ufffd\nreloaded\n")

    turn = project.turn(shell("printf rewritten > app.py"), READ, say("Ok."), mode="auto")

    assert turn.outputs[1] == "rewritten"


def test_edits_from_before_the_server_started_are_read_and_kept(project):
    project.write("app.py", "x = 1\n# größe\n")
    tell(project, "didOpen", "x = 1\n# größer\n")

    turn = project.turn(READ, EDIT, say("Ok."), mode="edit", answers=[{"applied": True}])

    assert turn.outputs[0] == "x = 1\n# größer\n"
    assert len(project.client.params_of("workspace/applyEdit")) == 1
    assert project.read("app.py") == "x = 2\n# größer\n"


@pytest.mark.parametrize("method", ["didOpen", "didChange"])
def test_a_late_report_of_the_text_before_an_edit_is_no_unsaved_edit(project, method):
    project.write("app.py", "x = 1\n")
    if method == "didChange":
        tell(project, "didOpen", "x = 1\n")
    project.turn(READ, EDIT, say("Ok."), mode="edit")

    tell(project, method, "x = 1\n", version=2)
    assert project.turn(READ, say("Ok.")).outputs == ["x = 2\n"]

    # The editor reloads the file, and the user undoes that.
    tell(project, "didChange", "x = 2\n", version=3)
    tell(project, "didChange", "x = 1\n", version=4)
    assert project.turn(READ, say("Ok.")).outputs == ["x = 1\n"]


def test_an_opened_file_is_unsaved_only_if_no_way_of_reading_it_explains_its_text(project):
    words = "a\nЖди дождь\n"
    clean = {
        "bom": (codecs.BOM_UTF8 + b"a\n", "a\n"),
        "bom-kept": (codecs.BOM_UTF8 + b"a\n", "\ufeffa\n"),
        "endings": (b"a\r\nb\nc\r", "a\r\nb\r\nc\r\n"),
        "final-newline": (b"a", "a\n"),
        "utf-16": (words.encode("utf-16"), words),
        "utf-16-unmarked": (words.encode("utf-16-le"), words),
        "shift-jis": ("a\n表示\n".encode("shift-jis"), "a\n表示\n"),
        "misread": (words.encode(), words.encode().decode("cp1251")),
        "large": (b"a\n" * 1_100_000, "a\n" * 1_100_000),
        "new-and-empty": (None, "\n"),
        "changed-later": (b"a\n", "a\n"),
    }
    edited = {
        "edited": (words.encode(), words.replace("Жди", "Иди")),
        "edited-cp1251": (words.encode("cp1251"), f"b{words}"),
        "emptied": (b"a\n", ""),
        "new": (None, "a\n"),
    }
    project.add_hook("UserPromptSubmit", project.recorder(), editor=True)
    for name, (data, text) in (clean | edited).items():
        if data is not None:
            project.write(name, data)
        project.open(name, text)

    project.turn(say("Ok."))
    project.write("changed-later", "b\n")
    project.turn(say("Ok."))

    for payload in project.payloads():
        assert {path.rpartition("/")[2] for path in payload["editor"]["unsaved_files"]} == {*edited}


@pytest.mark.parametrize(("encoding", "width"), [("utf-8", 4), ("utf-16", 2), ("utf-32", 1)])
def test_ranges_are_applied_in_the_agreed_encoding(project, encoding, width):
    def change(line, start, end, text):
        span = {
            "start": {"line": line, "character": start},
            "end": {"line": line, "character": end},
        }
        return {"range": span, "text": text}

    project.start_server(SPEAKS_OURS | {"general": {"positionEncodings": [encoding]}})
    saved = "a\f\u2028b\r\n😀 = 1\r\n"
    project.write("app.py", saved)
    document = project.open("app.py", saved) | {"version": 2}
    changes = [change(1, 0, 0, "new\r\n"), change(2, width + 3, width + 4, "2")]
    params = {"textDocument": document, "contentChanges": changes}
    project.client.send({"method": "textDocument/didChange", "params": params})

    assert project.turn(READ, say("Ok.")).outputs == ["a\f\u2028b\nnew\n😀 = 2\n"]


@pytest.mark.quick
def test_typing_in_a_file_on_a_slow_disk_holds_up_nothing_else(project):
    project.env["TEST_SLOW_FILE"] = str(project.root / "app.py")
    type_into(project, "saved", "typed")
    eventually(lambda: project.has("app.py.waiting"))
    for version in range(3, 50):
        tell(project, "didChange", f"typed {version}", version)

    assert project.turn(say("Still here.")).text == "Still here."

    project.write("app.py.go", "")
    assert project.turn(READ, say("Ok.")).outputs == ["typed 49"]


def test_an_edit_goes_through_the_editor_and_is_on_disk_for_the_hooks(project):
    project.start_server(SPEAKS_OURS | {"workspace": {"workspaceEdit": {"documentChanges": True}}})
    type_into(project, codecs.BOM_UTF8 + b"x = 1\r\n", "typed\f\r\nx = 1 # 😀")
    project.add_hook("PostToolUse", "cp app.py seen", matcher="Edit")

    turn = project.turn(EDIT, READ, say("Ok."), mode="edit", answers=[{"applied": True}])

    (change,) = project.client.params_of("workspace/applyEdit")[0]["edit"]["documentChanges"]
    assert change["textDocument"]["version"] == 2
    span = {"start": {"line": 1, "character": 0}, "end": {"line": 1, "character": 10}}
    assert change["edits"] == [{"range": span, "newText": "x = 2 # 😀"}]
    assert project.read("seen") == "\ufefftyped\f\r\nx = 2 # 😀"
    assert turn.outputs[1] == "typed\f\nx = 2 # 😀"


def test_an_edit_that_the_editor_refuses_changes_nothing(project):
    type_into(project, "x = 1\n", "x = 1\ntyped\n")

    turn = project.turn(EDIT, say("Ok."), mode="edit", answers=[{"applied": False}])

    assert (turn.statuses, project.read("app.py")) == (["error"], "x = 1\n")


def test_typing_after_the_read_or_during_the_question_is_never_overwritten(project):
    type_into(project, "x = 1\n", "x = 1\n")
    project.turn(READ, say("Ok."))
    tell(project, "didChange", "x = 1\nfirst\n", version=3)

    def type_then_allow(question):
        tell(project, "didChange", "x = 1\nfirst\nsecond\n", version=4)
        return "allow"

    write = call("write_file", file_path="app.py", content="new")
    turn = project.turn(write, EDIT, say("Ok."), answers=[type_then_allow])

    assert (turn.statuses, project.read("app.py")) == (["error", "error"], "x = 1\n")
    assert project.client.params_of("workspace/applyEdit") == []


def test_every_workspace_folder_is_inside_and_searched(project):
    project.write("app.py", "needle")
    other = project.write("../lib/src/util.py", "needle").resolve().parents[1]
    project.write("../lib/.claude/settings.json", "{}")
    project.write("../outside/src/secret.py", "needle")

    def change(**event):
        params = {"event": {"added": [], "removed": []} | event}
        project.client.send({"method": "workspace/didChangeWorkspaceFolders", "params": params})

    folder = [{"uri": other.as_uri(), "name": "lib"}]
    change(added=folder)
    turn = project.turn(
        call("grep_search", pattern="needle") + call("glob", pattern="src/*.py"),
        call("write_file", file_path=f"{other}/new.py", content=""),
        call("write_file", file_path=f"{other}/.agent-ls/settings.json", content=""),
        say("Ok."),
        mode="edit",
    )

    assert turn.outputs[:2] == [
        f"app.py:1:needle\n{other}/src/util.py:1:needle",
        f"{other}/src/util.py",
    ]
    assert turn.statuses[2:] == ["ok", "denied"]
    assert str(other) in project.model.requests[0].system
    assert "settings.json is not in use" in turn.notices
    change(removed=folder)
    assert project.turn(call("read_file", file_path=f"{other}/new.py"), say("Ok.")).statuses == [
        "denied"
    ]
