"""A write that finds no room loses nothing, and breaks nothing later."""

import contextlib
import os
import sys

import psutil
import pytest

from tests.support.changes import (
    PAUSE,
    edit,
    let_go,
    listed,
    review,
    run,
    tree,
    undo,
    wait_for_pause,
)
from tests.support.client import RpcError
from tests.support.replies import say, shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Needs the limits of Linux")

# Random, so that a compressed copy is about as large.
LARGE = os.urandom(200_000).hex()


@contextlib.contextmanager
def room_for(project, size):
    """No file that the server writes can grow past this size, as on a full disk."""
    server = psutil.Process(project.client.process.pid)
    server.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))
    try:
        yield
    finally:
        server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)


def test_an_edit_does_not_truncate_a_hard_linked_file(project):
    text = "one\n" + "x" * 100_000
    os.link(project.write("a", text), project.root / "b")

    with room_for(project, 101_000):
        turn = project.turn(edit("a", "one", "y" * 5000), say("Ok."), mode="edit")

    assert (turn.statuses, project.read("a"), project.read("b")) == (["error"], text, text)
    project.turn(edit("a", "one", "two"), say("Ok."))
    assert project.read("b").startswith("two")


@pytest.mark.parametrize("full", ["the project's disk", "the log's disk"])
def test_an_undo_that_finds_no_room_changes_nothing_and_works_later(project, full):
    project.write("large", LARGE if full == "the project's disk" else "one")
    project.write("small", "one")
    before = tree(project.root)
    turn = run(project, "echo two | tee large small")
    after, log = tree(project.root), next(project.home.glob("sessions/*/log.jsonl"))

    room = 100_000 if full == "the project's disk" else log.stat().st_size + 10
    with room_for(project, room), pytest.raises(RpcError, match="No file was changed"):
        undo(project, turn)

    assert tree(project.root) == after
    assert undo(project, turn)["conflicts"] == []
    assert tree(project.root) == before
    project.start_server()
    review(project, "redo")
    assert tree(project.root) == after


def test_with_no_room_for_copies_the_rules_still_judge_and_later_turns_are_undone(project):
    project.write("large", LARGE)
    project.write("../script.sh", "echo two > large")
    project.configure(permissions={"deny": ["Edit(large)"]})

    with room_for(project, 100_000):
        turn = run(project, "sh ../script.sh", "allow")

    assert (len(turn.questions), "Make room on the disk" in turn.notices) == (1, True)
    assert undo(project, run(project, "touch made"))["restored"] == ["made"]


def test_changes_that_found_no_room_in_the_log_are_listed_and_undone_later(project):
    project.write("a", "one")
    turn_id = project.begin(shell(f"echo two > a; {PAUSE}"), mode="auto")
    wait_for_pause(project)

    with room_for(project, next(project.home.glob("sessions/*/log.jsonl")).stat().st_size):
        let_go(project)
        turn = project.finish(turn_id)

    assert (turn.reason, list(listed(project, turn))) == ("error", ["a"])
    undo(project, turn)
    assert project.read("a") == "one"
