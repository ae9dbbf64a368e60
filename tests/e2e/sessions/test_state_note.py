"""What the model is told of Git and of who can answer, and that cached bytes stay as they are."""

from pathlib import Path

from tests.support.changes import commit_all, git
from tests.support.replies import call, say


def test_a_change_adds_a_note_and_leaves_every_earlier_byte(project):
    project.write("a.txt", "")
    commit_all(project)

    project.turn(say("One."))
    project.write("b.txt", "")
    project.start_server()
    project.turn(say("Two."))
    git(project, "switch", "-qc", "topic")
    project.turn(say("Three."))
    session_id = project.session_id
    project.turn(say("Another chat."), new=True)
    project.close()
    project.run(say("Four."), flags=["--resume", session_id])

    first, same, switched, other, unattended = requests = project.model.requests
    assert [len(request.state_notes) for request in requests] == [1, 1, 2, 1, 3]
    for earlier, later in ((first, same), (same, switched), (switched, unattended)):
        assert later.contents[: len(earlier.contents)] == earlier.contents
    assert len({request.system for request in requests}) == 1
    assert first.body["tools"] == other.body["tools"]
    assert 'The user can answer questions.\nGit: branch "main"' in first.state_notes[0]
    assert 'branch "topic"' in switched.state_notes[-1]
    assert "Nobody can answer" in unattended.state_notes[-1]


def test_the_note_returns_after_a_compaction_and_a_clear(project):
    project.configure(limits={"contextTokens": 12_000})

    project.turn(say("long " * 9000))
    project.turn(say("Summary."), call("glob", pattern="*"), say("Done."))
    project.turn(say("Summary."), prompt="/compact")
    project.turn(say("Done."))
    project.turn(prompt="/clear")
    project.turn(say("Done."))

    notes = [request.state_notes for request in project.model.requests]
    assert list(map(len, notes)) == [1, 0, 1, 1, 0, 1, 1]
    assert "Git: not a repository." in notes[-1][0]


def test_only_hooks_with_tool_text_see_the_note_and_a_block_takes_it_back(project):
    git(project, "init", "-q", "-b", "hunter2")
    project.add_hook("BeforeModel", project.recorder())
    project.add_hook("Stop", project.recorder("stop"))
    project.add_hook("BeforeModel", "! grep -q hunter2 || { echo No >&2; exit 2; }", toolText=True)

    blocked = project.turn(prompt="Hello")
    git(project, "switch", "-qc", "topic")
    project.turn(say("Done."), prompt="Hello")

    (request,) = project.model.requests
    assert (blocked.reason, len(request.state_notes)) == ("blocked", 1)
    assert project.payloads()[-1]["llm_request"]["messages"] == [
        {"role": "user", "content": "Hello"}
    ]
    transcript = Path(project.payloads("stop")[0]["transcript_path"]).read_text()
    assert ("Hello" in transcript, "topic" in transcript) == (True, False)
