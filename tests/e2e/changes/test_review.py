"""The card of changed files, revert, redo, and undo where the files have moved on."""

import os

import pytest

from tests.support.changes import commit_all, edit, git, name_of, review, run, tree, undo
from tests.support.client import RpcError
from tests.support.replies import call, say, shell

LINES = "a\nb\nc\nd\ne\n"


def test_the_card_is_the_net_difference(project):
    project.write("twice", LINES)
    project.write("back", "one\n")

    turn = project.turn(
        edit("twice", "a", "x") + edit("back", "one", "two") + shell("touch scratch"),
        shell("sed -i s/x/y/ twice; echo one > back; rm scratch"),
        say("Ok."),
        mode="auto",
    )

    uri = (project.root / "twice").as_uri()
    assert turn.only("filesChanged")["files"] == [
        {"uri": uri, "kind": "modified", "added": 1, "removed": 1}
    ]


def test_marks_are_stored_with_the_chat(project):
    turn = run(project, "touch kept reverted")
    params = {"sessionId": project.session_id}
    uris = [(project.root / "kept").as_uri()]
    project.client.request(
        "agent/_keepFiles", params | {"turnId": turn.events[0]["turnId"], "uris": uris}
    )
    review(project, "revertFile", turn, "reverted")

    events = project.start_server().request("agent/loadSession", params)["events"]

    marks = [event for event in events if event["type"] == "filesReviewed"]
    assert [(name_of(project, *mark["uris"]), mark["verdict"]) for mark in marks] == [
        ("kept", "kept"),
        ("reverted", "reverted"),
    ]


def test_revert_takes_out_only_that_turns_change(project):
    project.write("f", LINES)
    first = run(project, "sed -i s/a/A/ f")
    run(project, "sed -i s/e/E/ f")

    assert review(project, "revertFile", first, "f") == (["f"], {})
    assert project.read("f") == "a\nb\nc\nd\nE\n"
    review(project, "reapplyFile", first, "f")
    assert project.read("f") == "A\nb\nc\nd\nE\n"

    run(project, "sed -i s/A/AA/ f")
    assert "The user reverted your changes to f" in project.model.requests[-1].text
    assert "cannot be merged" in review(project, "revertFile", first, "f")[1]["f"]
    assert project.read("f") == "AA\nb\nc\nd\nE\n"


def test_undo_works_after_a_revert_and_after_a_hunk_was_reverted_by_hand(project):
    project.write("f", LINES)
    project.write("g", LINES)
    turn = run(project, "sed -i 's/a/A/; s/e/E/' f g")
    project.write("f", "a\nb\nc\nd\nE\n")
    review(project, "revertFile", turn, "g")

    assert undo(project, turn) == {"restored": ["f"], "conflicts": []}
    assert (project.read("f"), project.read("g")) == (LINES, LINES)


@pytest.mark.quick
def test_undo_is_shown_beforehand_and_can_be_redone(project):
    for name in ("gone", "typed"):
        project.write(name, "one\n")
    turn = run(project, "rm gone; echo two > typed; mkdir -p a/b; touch a/b/new", prompt="Tidy up")
    project.write("typed", "three\n")
    before = tree(project.root)

    restored, skipped = review(project, "previewUndo", turn)
    assert (restored, list(skipped), tree(project.root)) == (["a/b/new", "gone"], ["typed"], before)
    assert undo(project, turn) == {"restored": restored, "conflicts": ["typed"]}
    assert sorted(tree(project.root)) == ["gone", "typed"]

    project.start_server()
    review(project, "redo")
    assert tree(project.root) == before
    project.turn(say("Hi."))
    assert "Tidy up" in project.model.requests[-1].text
    with pytest.raises(RpcError, match="no undo"):
        review(project, "redo")


def test_after_a_new_prompt_redo_brings_back_only_the_files(project):
    undo(project, run(project, "touch made", prompt="Tidy up"))
    project.turn(say("Hi."))

    assert review(project, "redo") == (["made"], {})

    project.turn(say("Hi."))
    heard = project.model.requests[-1].text
    assert ("Tidy up" in heard, "brought back undone changes to made" in heard) == (False, True)


def test_undo_removes_the_folders_that_the_turn_made_unless_they_are_in_use(project):
    (project.root / "old").mkdir()
    write = call("write_file", file_path="old/by/tool/a.py", content="")
    turn = project.turn(
        write + shell("mkdir empty used; touch used/a; python -m compileall -q old"),
        say("Ok."),
        mode="auto",
    )
    project.write("used/mine", "")

    assert undo(project, turn)["conflicts"] == ["used"]
    assert sorted(tree(project.root)) == ["old", "used", "used/mine"]


def test_after_a_switch_of_branch_undo_skips_what_git_changed_and_says_so(project):
    project.write("shared", LINES)
    commit_all(project)
    git(project, "switch", "-qc", "other")
    project.write("shared", "a\nb\nc\nd\nother\n")
    commit_all(project)
    git(project, "switch", "-q", "main")
    turn = run(project, "sed -i s/a/A/ shared; touch loose")
    git(project, "switch", "-qm", "other")

    assert undo(project, turn) == {"restored": ["loose"], "conflicts": ["shared"]}

    assert project.read("shared") == "A\nb\nc\nd\nother\n"
    assert "HEAD has moved" in project.client.wait_for_event(type="notice")["message"]
    project.turn(say("Hi."))
    assert "shared was left as it is: Git has changed it since" in project.model.requests[-1].text


def test_undo_leaves_the_turns_own_switch_of_branch(project):
    project.write("f", "main\n")
    commit_all(project)
    git(project, "switch", "-qc", "other")
    project.write("f", "other\n")
    commit_all(project)

    assert undo(project, run(project, "git switch main"))["conflicts"] == ["f"]
    assert git(project, "status", "--porcelain") == ""


def test_undo_takes_back_what_the_turn_committed_and_leaves_the_commit(project):
    project.write("f", "one\n")
    commit_all(project)

    turn = run(project, "echo two > f; git commit -qam Two")

    assert undo(project, turn)["restored"] == ["f"]
    assert (project.read("f"), git(project, "show", "HEAD:f")) == ("one\n", "two\n")


def test_undo_never_writes_through_a_link_that_took_a_folders_place(project):
    project.write("src/a", "one")
    outside = project.write("../outside/a", "two")
    turn = run(project, "printf two > src/a")
    (project.root / "src").rename(project.root / "moved")
    (project.root / "src").symlink_to(outside.parent)

    assert undo(project, turn)["conflicts"] == ["src/a"]
    assert outside.read_text() == "two"


@pytest.mark.parametrize(
    "command",
    [
        "mv src lib; ln -s lib src",
        "ln -f src/a b",
        "chmod 700 src",
        "cp -p src/a copy; mv b moved",
        "rm -r src; mv b src",
    ],
)
def test_undo_gives_back_the_tree_after_moves_and_links(project, command):
    for name in ("src/a", "b"):
        os.utime(project.write(name, name), (1, 1))
    before = tree(project.root)

    assert undo(project, run(project, command))["conflicts"] == []
    assert tree(project.root) == before


def test_undo_keeps_hard_links(project):
    os.link(project.write("a", "one"), project.scratch / "outside")

    undo(
        project, project.turn(edit("a", "one", "two") + shell("echo >> a"), say("Ok."), mode="auto")
    )

    assert (project.read("a"), project.read("../outside")) == ("one", "one")


def test_undo_leaves_what_may_be_the_only_copy(project):
    project.write(".gitignore", "/app/data/\n")
    for name in ("app/main.py", "app/data/dev.db", "../report.pdf"):
        os.utime(project.write(name, name), (1, 1))
    turn = run(project, "mv app web; mv ../report.pdf .")

    assert "only copy" in review(project, "previewUndo", turn)[1]["report.pdf"]
    assert undo(project, turn)["restored"] == ["app/main.py", "web/main.py"]
    assert (project.has("web/data/dev.db"), project.has("report.pdf")) == (True, True)


def test_undo_does_not_break_a_repository_that_was_moved(project):
    project.write("sub/a", "one")
    commit_all(project, "sub")
    git(project, "config", "user.name", "Own", folder="sub")
    os.utime(project.root / "sub/.git/config", (1, 1))

    undo(project, run(project, "mv sub moved", "allow"))

    assert git(project, "config", "user.name", folder="moved") == "Own\n"
    assert (project.read("sub/a"), project.has("sub/.git")) == ("one", False)


def test_a_chat_goes_on_in_its_renamed_folder(project):
    project.write("f", "one")
    turn = run(project, "printf two > f")
    old, project.root = project.root, project.root.rename(project.scratch / "renamed")

    stopped = project.turn(prompt="Go on.")
    assert "If it was renamed" in stopped.only("turnEnded")["message"]
    assert not old.exists()

    project.client.close()
    done, _ = project.run(say("Hi."), flags=["--resume", project.session_id])
    assert done.returncode == 0, done.stderr
    project.start_server()
    assert undo(project, turn) == {"restored": ["f"], "conflicts": []}
    assert (project.read("f"), old.exists()) == ("one", False)


@pytest.mark.parametrize("later", ["mv new/f g", "rm new/f", "rm -r new", "mv new old"])
def test_undo_of_two_turns_keeps_an_edit_that_was_made_between_them(project, later):
    first = run(project, "mkdir new; echo agent > new/f")
    project.write("new/f", "agent\nmine\n")
    as_edited = tree(project.root)
    run(project, later)

    assert undo(project, first)["conflicts"] == ["new/f"]

    assert tree(project.root) == as_edited
    params = {"sessionId": project.session_id}
    notice = project.client.request("agent/loadSession", params)["events"][-1]
    assert notice["severity"] == "warning"
    assert "new/f was restored only in part" in notice["message"]


def test_an_edited_file_that_a_later_turn_moved_goes_back_to_its_path(project):
    project.write("app", "old\n")
    first = run(project, "echo agent > app")
    project.write("app", "mine\n")
    run(project, "mv app main")

    assert undo(project, first)["conflicts"] == ["app"]

    assert (project.read("app"), project.has("main")) == ("mine\n", False)


def test_a_moved_file_stays_if_its_old_path_is_taken(project):
    project.write("app", "only copy\n")
    turn = run(project, "mkdir src; mv app src/main")
    project.write("app", "another file\n")

    assert undo(project, turn) == {"restored": [], "conflicts": ["app", "src/main"]}

    assert project.read("src/main") == "only copy\n"
