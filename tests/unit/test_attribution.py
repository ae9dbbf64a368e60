"""However a command's two looks at the files fall among another chat's writes, it gets none."""

import pytest

from agent_ls.editor import NoBuffers
from agent_ls.workspace.changes.entry import Change, Entry, digest_of
from agent_ls.workspace.changes.scope import Scope
from agent_ls.workspace.changes.tracker import ChangeTracker, Watch
from agent_ls.workspace.git.repositories import Repositories


@pytest.fixture
def file(tmp_path):
    path = tmp_path.resolve() / "project/shared"
    path.parent.mkdir()
    path.write_text("0")
    return path


@pytest.fixture
def tracker(tmp_path, file):
    tracker = ChangeTracker(tmp_path / "snapshot", Repositories(file.parent, {}), NoBuffers())
    yield tracker
    tracker.delete_store()


def new_watch(file, command):
    return Watch(Scope((file.parent,), (), (), ()), command=command)


def claim(tracker, file, old, new):
    entries = (Entry("file", digest_of(text.encode())) for text in (old, new))
    tracker.claim([Change(str(file), *entries)], lambda _: None)


def test_an_edit_that_is_claimed_and_not_yet_written(tracker, file):
    tracker.begin(watch := new_watch(file, "make"))
    claim(tracker, file, "0", "1")
    file.write_text("1")
    claim(tracker, file, "1", "2")

    assert tracker.end(watch, None).changes == []


def test_an_edit_that_was_written_before_the_command_and_is_claimed_during_it(tracker, file):
    file.write_text("1")
    tracker.begin(watch := new_watch(file, "make"))
    claim(tracker, file, "0", "1")
    claim(tracker, file, "1", "2")
    file.write_text("2")

    assert tracker.end(watch, None).changes == []


def test_a_file_that_another_command_has_half_written_when_this_one_begins(tracker, file):
    late = new_watch(file, "make")
    tracker.begin(writer := new_watch(file, "echo whole > shared"))
    file.write_text("")
    tracker.begin(late)
    file.write_text("whole")

    assert [change.path for change in tracker.end(writer, None).changes] == [str(file)]
    assert tracker.end(late, None).changes == []
