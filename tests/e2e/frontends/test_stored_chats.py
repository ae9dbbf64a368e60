"""`agent-ls sessions`, `agent-ls undo`, and going on with a chat without its whole id."""

import json
import shutil

from tests.support.replies import call, say, shell


def chat_of(project, *replies, prompt, flags=()):
    _, turn = project.run(*replies, say("Done."), prompt=prompt, flags=["--mode", "auto", *flags])
    return turn.only("turnEnded")["sessionId"]


def test_chats_are_listed_and_continued_by_a_prefix_or_as_the_last(project):
    assert "no chat" in project.cli("sessions").stderr
    assert project.cli("run", "--continue", "Hi").returncode == 2
    first = chat_of(project, prompt="First \x1b[2J task")
    second = chat_of(project, prompt="Second task")

    assert chat_of(project, prompt="More", flags=["--continue"]) == second
    assert chat_of(project, prompt="More", flags=["--resume", first[:8].upper()]) == first

    rows = [row.split("  ") for row in project.cli("sessions").stdout.splitlines()]
    assert [(row[0], row[2]) for row in rows] == [
        (first[:8], "First \\x1b[2J task"),
        (second[:8], "Second task"),
    ]
    listed = json.loads(project.cli("sessions", "--json").stdout)["sessions"]
    assert [each["sessionId"] for each in listed] == [first, second]
    assert set(listed[0]) == {"sessionId", "title", "updatedAt"}


def test_a_run_that_stopped_at_trust_is_not_listed_but_can_be_resumed(project):
    earlier = chat_of(project, prompt="Earlier")
    project.add_hook("Stop", "true", scope="project")
    done, turn = project.run(prompt="Stopped")
    stopped = turn.only("turnEnded")["sessionId"]

    def listed():
        printed = json.loads(project.cli("sessions", "--json").stdout)
        return [each["sessionId"] for each in printed["sessions"]]

    assert (done.returncode, listed()) == (3, [earlier])
    assert len(project.client.request("agent/listSessions")["sessions"]) == 2
    assert chat_of(project, prompt="/retry", flags=["--trust", "--continue"]) == stopped
    assert listed() == [stopped, earlier]


def test_every_chat_is_listed_and_a_prefix_of_several_is_refused(project):
    stored = project.home / "sessions" / chat_of(project, prompt="Task")
    for number in range(120):
        shutil.copytree(stored, stored.with_name(f"copy-{number}"))

    done = project.cli("run", "--resume", "copy-", "Hi")

    assert len(project.cli("sessions").stdout.splitlines()) == 121
    assert done.returncode == 2
    assert "Several ids start with copy-" in done.stderr
    # A whole id counts, although longer ones start with it.
    assert chat_of(project, prompt="More", flags=["--resume", "copy-1"]) == "copy-1"


def test_only_a_long_prefix_moves_the_chat_of_a_renamed_folder(project):
    chat = chat_of(project, prompt="Task")
    project.root = project.root.rename(project.scratch / "renamed")

    assert project.cli("run", "--resume", chat[:2], "Hi").returncode == 2
    assert chat_of(project, prompt="More", flags=["--resume", chat[:8]]) == chat


def test_undo_goes_back_a_turn_at_a_time_and_can_be_taken_back(project):
    chat = chat_of(project, call("write_file", file_path="a.py", content="a\n"), prompt="Add a")
    chat_of(project, shell("echo b > b.py"), prompt="Add b", flags=["--continue"])
    project.cli("run", "--continue", "/context")

    done = project.cli("undo")

    assert (done.returncode, project.has("a.py"), project.has("b.py")) == (0, True, False)
    assert 'Undone. 1 file deleted.\n  The turn was "Add b"\n  Deleted: b.py\n' in done.stderr
    assert project.cli("undo", chat[:6]).returncode == 0
    assert not project.has("a.py")
    nothing = project.cli("undo")
    assert (nothing.returncode, "no turn to undo" in nothing.stderr) == (2, True)

    assert [project.cli("undo", "--redo").returncode for _ in range(3)] == [0, 0, 2]
    assert (project.read("a.py"), project.read("b.py")) == ("a\n", "b\n")


def test_undo_keeps_the_users_own_edit_and_exits_1(project):
    chat_of(project, call("write_file", file_path="a.py", content="a\n"), prompt="Add a")
    project.write("a.py", "mine\n")

    done = project.cli("undo")

    assert (done.returncode, project.read("a.py")) == (1, "mine\n")
    assert "a.py was left as it is" in done.stderr


def test_undo_after_clear_brings_back_only_the_memory(project):
    chat_of(project, call("write_file", file_path="a.py", content="a\n"), prompt="Add a")
    project.cli("run", "--continue", "/clear")

    assert 'The turn was "/clear"' in project.cli("undo").stderr
    assert project.has("a.py")


def test_undo_and_continue_pass_over_a_chat_that_the_list_leaves_out(project):
    write = call("write_file", file_path="new.txt", content="New.")
    working = chat_of(project, write, prompt="Write", flags=["--mode", "edit"])
    project.add_hook("UserPromptSubmit", "! grep -q Blocked || exit 2")
    project.run(prompt="Blocked")
    assert chat_of(project, prompt="/context", flags=["--continue"]) == working
    project.run(prompt="Blocked")

    assert (project.cli("undo").returncode, project.has("new.txt")) == (0, False)
