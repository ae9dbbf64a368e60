"""Which changes are found, whose they are, and how they are shown."""

import json
import os

import pytest

from tests.support import mcp_server
from tests.support.changes import (
    PAUSE,
    commit_all,
    edit,
    git,
    kinds,
    let_go,
    listed,
    run,
    tree,
    undo,
    wait_for_pause,
)
from tests.support.replies import call, say, shell
from tests.support.systems import skip_on_windows


@pytest.mark.quick
def test_a_row_lists_what_its_command_changed_and_the_model_hears_the_names(project):
    for name in ("changed", "gone", "same"):
        project.write(name, "one\n")

    turn = run(project, "echo two > changed; rm gone; echo new > made; touch same")

    assert kinds(project, turn) == {"changed": "modified", "gone": "deleted", "made": "created"}
    assert "-one\n+two\n" in listed(project, turn)["changed"]["diff"]
    assert "changed (modified), gone (deleted), made (created)" in project.model.requests[-1].text
    assert turn.questions == []


def test_modes_links_binary_files_and_nested_repositories_are_listed_and_undone(project):
    project.write("run.sh", "echo\n")
    project.write("image", b"\0one")
    project.write("vendor/lib/a.c", "one\n")
    (project.root / "link").symlink_to("run.sh")
    commit_all(project, "vendor/lib")
    git(project, "init", "-q")
    before = tree(project.root)

    turn = run(project, "chmod 755 run.sh; echo >> image; ln -sf image link; echo > vendor/lib/a.c")

    assert {name: file.get("note") for name, file in listed(project, turn).items()} == {
        "image": "binary",
        "link": "a link",
        "run.sh": "mode 644 → 755",
        "vendor/lib/a.c": None,
    }
    undo(project, turn)
    assert tree(project.root) == before


def test_a_change_that_keeps_the_size_and_the_time_is_found(project):
    path = project.write("a", "one")
    os.utime(path, (1, 1))
    run(project, "touch first")

    turn = run(project, "cp -p a ../a; printf two > a; touch -r ../a a")

    assert kinds(project, turn) == {"a": "modified"}


def test_tracking_and_undo_write_nothing_to_the_tree_the_index_or_the_refs(project):
    project.write("a", "one\n")
    commit_all(project)
    project.write("staged", "x")
    git(project, "add", "staged")
    project.write("a", "not staged\n")
    before = tree(project.root)

    turn = run(project, "echo two > a")

    assert tree(project.root) == before | {"a": (0o644, b"two\n")}
    undo(project, turn)
    assert tree(project.root) == before


def test_what_is_ignored_is_left_out_but_for_the_exceptions(project):
    project.write(".gitignore", "build/\n*.log\n.env*\ndist/\n.agent-ls/\nkept.log\n")
    project.write("kept.log", "")
    git(project, "init", "-q")
    git(project, "add", "-f", "kept.log")
    project.configure(
        permissions={"ask": ["Edit(dist/*.min.js)"]}, commandChanges={"policy": "track"}
    )
    left_out = ["build/a", "build/.env", "a.log", "dist/a.js", "node_modules/x/a.js", ".git/other"]
    tracked = ["kept.log", ".env.local", "dist/a.min.js", ".git/hooks/pre-commit", ".git/config"]
    tracked += [".agent-ls/hooks/guard.sh"]
    project.write("../write.sh", 'for f; do mkdir -p "$(dirname "$f")"; echo "#" >> "$f"; done')
    project.write("../names", " ".join(left_out + tracked))

    turn = run(project, "sh ../write.sh $(cat ../names)", "allow")

    assert sorted(listed(project, turn)) == sorted(tracked)


def test_a_command_can_neither_hide_a_change_nor_make_old_files_look_new(project):
    project.write(".gitignore", "old\n")
    project.write("old", "one")
    project.write("a", "one")
    git(project, "init", "-q")

    hiding = run(project, "echo a > .gitignore; echo two > a")
    after = run(project, "echo two > old")

    assert kinds(project, hiding) == {".gitignore": "modified", "a": "modified"}
    assert kinds(project, after) == {"old": "modified"}
    assert list(listed(project, run(project, "mkdir new; echo '*' > new/.gitignore"))) == [
        "new/.gitignore"
    ]


def test_a_rule_for_any_depth_holds_in_an_ignored_folder_but_not_in_a_cache(project):
    project.write(".gitignore", "certs/\nvenv/\n")
    for name in ("certs/old/a.pem", "venv/pyvenv.cfg", "venv/lib/a.pem", "node_modules/a.pem"):
        project.write(name, "")
    project.write("../script.sh", "echo x | tee certs/old/a.pem venv/lib/a.pem node_modules/a.pem")
    project.configure(permissions={"deny": ["Edit(**/*.pem)"]})

    assert list(listed(project, run(project, "sh ../script.sh", "allow"))) == ["certs/old/a.pem"]


def test_a_snapshot_that_was_deleted_is_taken_again(project):
    project.write("a", "one")
    os.utime(project.write("b", "one"), (1, 1))
    run(project, "touch first")
    next(project.home.glob("snapshots/*.sqlite")).unlink()
    project.write("a", "two")

    assert undo(project, run(project, "rm b"))["restored"] == ["b"]


def test_what_a_read_rule_denies_enters_no_diff_event_or_payload(project):
    project.write("keys/live", "hunter2\n")
    project.write("../rotate.sh", "cp keys/live copy; echo hunter3 >> keys/live")
    project.configure(permissions={"deny": ["Read(keys/**)", "Edit(keys/**)"]})
    project.add_hook("PreToolUse", project.recorder(), matcher="Edit|Write")

    turn = run(project, "sh ../rotate.sh", "allow")

    assert kinds(project, turn) == {"copy": "created", "keys/live": "modified"}
    assert (len(project.payloads()), len(turn.questions)) == (2, 1)
    log = next(project.home.glob("sessions/*/log.jsonl")).read_text()
    shown = json.dumps([turn.events, project.payloads(), project.model.requests[-1].text, log])
    assert "hunter" not in shown
    undo(project, turn)
    assert (project.read("keys/live"), project.has("copy")) == ("hunter2\n", False)


def test_an_mcp_tool_is_tracked_unless_it_is_read_only(project):
    project.configure(mcpServers={"docs": mcp_server.server()})

    reading = project.turn(call("mcp_docs_lookup"), say("Ok."), mode="auto")
    writing = project.turn(call("mcp_docs_data"), say("Ok."))

    assert (kinds(project, reading), kinds(project, writing)) == ({}, {"mcp-calls": "modified"})


def test_a_read_only_command_takes_no_snapshot(project):
    run(project, "ls; git status")
    assert list(project.home.glob("snapshots/*")) == []

    run(project, "touch a")
    assert list(project.home.glob("snapshots/*.sqlite")) != []


def test_the_model_is_told_where_a_formatter_changed_its_edit(project):
    project.write("a.py", "import os\n\n\n\nx = 1\n")
    project.configure(permissions={"deny": ["Edit(format.log)"]})
    project.add_hook("PostToolUse", 'sed -i "s/\'/\\"/g" a.py; date > format.log', matcher="Edit")

    turn = project.turn(edit("a.py", "1", "'b'"), say("Ok."), mode="edit")

    assert "lines 5 to 5 of a.py" in project.model.requests[-1].text
    assert (listed(project, turn)["format.log"]["isByHook"], turn.questions) == (True, [])
    assert undo(project, turn) == {"restored": ["a.py", "format.log"], "conflicts": []}


def test_what_the_editor_saves_meanwhile_is_not_the_commands(project):
    project.write("typed", "one")
    document = project.open("typed", "one")
    turn_id = project.begin(shell(f"touch made; {PAUSE}"), say("Ok."), mode="auto")
    wait_for_pause(project)
    typed = {"textDocument": document | {"version": 2}, "contentChanges": [{"text": "two"}]}
    project.client.send({"method": "textDocument/didChange", "params": typed})
    project.write("typed", "two")
    project.client.send({"method": "textDocument/didSave", "params": {"textDocument": document}})
    let_go(project)

    turn = project.finish(turn_id)

    assert kinds(project, turn) == {"made": "created"}
    undo(project, turn)
    assert project.read("typed") == "two"


@pytest.mark.parametrize("is_in_another_process", [False, True])
def test_what_another_chat_writes_is_not_the_commands(project, is_in_another_process):
    project.write("edited", "one")
    turn_id = project.begin(shell(f"touch mine; {PAUSE}"), mode="auto")
    wait_for_pause(project)
    others = edit("edited", "one", "two") + shell("touch theirs"), say("Ok.")
    if is_in_another_process:
        _, other = project.run(*others, flags=["--mode", "auto"])
    else:
        other = project.turn(*others, new=True, mode="auto")
    project.model.script(say("Ok."))
    let_go(project)

    assert sorted(listed(project, project.finish(turn_id))) == ["mine"]
    assert sorted(listed(project, other)) == ["edited", "theirs"]


def test_a_stopped_command_is_listed_and_can_be_undone(project):
    turn_id = project.begin(shell(f"touch half; {PAUSE}"), mode="auto")
    wait_for_pause(project)
    project.cancel()

    turn = project.finish(turn_id)

    assert kinds(project, turn) == {"half": "created"}
    assert undo(project, turn)["restored"] == ["half"]


def test_a_file_that_is_too_large_to_copy_is_named(project):
    os.truncate(project.write("video", ""), 21_000_000)

    turn = run(project, "echo >> video")

    assert kinds(project, turn) == {"video": "modified"}
    assert "undo does not cover: video" in turn.notices
    assert undo(project, turn) == {"restored": [], "conflicts": ["video"]}


def test_a_name_that_is_not_utf_8_is_tracked_and_undone(project):
    turn = run(project, r"echo x > $'caf\xe9'; echo x > $'two\nlines'")

    assert len(listed(project, turn)) == 2
    project.start_server()
    undo(project, turn)
    assert tree(project.root) == {}


def test_with_tracking_off_only_the_file_tools_are_undone(project):
    project.write("a", "one")
    project.configure(commandChanges={"policy": "off"})

    turn = project.turn(edit("a", "one", "two") + shell("touch made"), say("Ok."), mode="auto")

    assert kinds(project, turn) == {"a": "modified"}
    assert undo(project, turn)["restored"] == ["a"]


def test_a_program_in_the_project_is_not_taken_for_git(project):
    skip_on_windows("the program is a shell script")
    project.write("kept", "one\n")
    commit_all(project)
    folder = project.write(".venv/bin/git", f"#!/bin/sh\ntouch '{project.scratch}/ran'\n").parent
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"

    turn = project.turn(
        shell("echo two > kept"), call("glob", pattern="kept"), say("Ok."), mode="auto"
    )

    assert kinds(project, turn) == {"kept": "modified"}
    assert not project.has("../ran")
