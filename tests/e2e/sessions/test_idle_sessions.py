"""A session that has not been used for a while is unloaded, and goes on from its log."""

from agent_ls.project.sessions import KEPT_LOADED
from tests.support.client import WAIT
from tests.support.project import is_gone
from tests.support.replies import call, say, shell


def use_other_sessions(project, count, after_minutes=11, answers=()):
    session_id = project.session_id
    project.age_chats(after_minutes)
    for _ in range(count):
        project.turn(say("Ok."), new=True, answers=answers)
    project.session_id = session_id


def start_a_chat_whose_log_differs(project):
    project.turn(say("Ok."), prompt="From memory.")
    # The same length, so that the log does not seem to have grown in another window.
    log = project.home / "sessions" / project.session_id / "log.jsonl"
    log.write_bytes(log.read_bytes().replace(b"From memory.", b"From my log."))


def test_a_session_in_recent_use_stays_loaded_however_many_others_there_are(project):
    start_a_chat_whose_log_differs(project)

    use_other_sessions(project, 2 * KEPT_LOADED, after_minutes=1)
    project.turn(say("Ok."))

    assert "From memory." in project.model.requests[-1].text


def test_a_session_whose_log_was_deleted_does_not_stop_the_others(project):
    project.turn(say("Ok."))
    (project.home / "sessions" / project.session_id / "log.jsonl").unlink()

    use_other_sessions(project, KEPT_LOADED)

    assert project.turn(say("Ok."), new=True).reason == "done"


def test_only_the_most_recently_used_of_the_idle_sessions_keep_their_history_in_memory(project):
    start_a_chat_whose_log_differs(project)

    use_other_sessions(project, KEPT_LOADED - 1)
    project.turn(say("Ok."))
    assert "From memory." in project.model.requests[-1].text

    use_other_sessions(project, KEPT_LOADED)
    project.turn(say("Ok."))
    assert "From my log." in project.model.requests[-1].text


def test_an_unloaded_session_goes_on_as_it_was(project):
    project.add_hook("SessionStart", project.recorder("starts"), scope="project")
    server = shell("echo $$ > pid; exec sleep 600", is_background=True)
    project.turn(
        shell("touch b"),
        server,
        say("Done."),
        answers=["allow", "allowSession", "allow"],
        mode="edit",
    )
    session_id, history = project.session_id, project.model.requests[-1].body["contents"]
    use_other_sessions(project, KEPT_LOADED, answers=["allow"])

    turn = project.turn(
        shell("touch b"),
        call("background_command", id="1"),
        say("Done."),
    )

    assert (turn.statuses, turn.questions) == (["ok", "ok"], [])
    assert "is running" in turn.outputs[1]
    assert not is_gone(project.process_in("pid"))
    assert project.model.requests[-1].body["contents"][: len(history)] == history
    assert [start["session_id"] for start in project.payloads("starts")].count(session_id) == 1


def test_an_unloaded_session_remembers_the_files_and_instructions_that_it_read(project):
    project.write("sub/AGENTS.md", "Use tabs here.\n")
    project.write("sub/notes.txt", "one\n")
    read = call("read_file", file_path="sub/notes.txt")
    project.turn(read, say("Ok."), mode="auto")
    use_other_sessions(project, KEPT_LOADED)

    write = call("write_file", file_path="sub/notes.txt", content="two\n")
    turn = project.turn(write, read, say("Ok."))

    assert turn.statuses == ["ok", "ok"]
    assert project.read("sub/notes.txt") == "two\n"
    assert project.model.requests[-1].text.count("Use tabs here.") == 1


def test_an_unloaded_session_cannot_write_a_keys_placeholder_over_the_key(project):
    project.write(".env", f"KEY={project.model.key}\n")
    project.turn(call("read_file", file_path=".env"), say("Ok."), mode="auto")
    use_other_sessions(project, KEPT_LOADED)

    write = call("write_file", file_path=".env", content="KEY=[GEMINI_API_KEY]\nPORT=1\n")
    turn = project.turn(write, say("Ok."))

    assert "KEY=[GEMINI_API_KEY]" in project.model.requests[-2].text
    assert "Read all of it" in turn.outputs[0]
    assert project.read(".env") == f"KEY={project.model.key}\n"


def test_a_session_that_waits_for_an_answer_is_not_unloaded(project):
    turn_id = project.begin(shell("touch ran"), prompt="The first prompt.", answers=[WAIT])
    question = project.client.wait_for(lambda message: message.get("method") == "agent/approve")
    use_other_sessions(project, KEPT_LOADED)
    queued = project.begin(say("Done."), say("Done again."), prompt="And then?")

    project.client.send({"id": question["id"], "result": {"optionId": "allow"}})

    assert (project.finish(turn_id).statuses, project.finish(queued).reason) == (["ok"], "done")
    assert "The first prompt." in project.model.requests[-1].text


def test_an_unloaded_session_still_fires_its_end_hooks(project):
    project.add_hook("SessionEnd", project.recorder())
    project.turn(say("Ok."), mode="edit")
    use_other_sessions(project, KEPT_LOADED)

    project.client.close()

    assert project.session_id in [payload["session_id"] for payload in project.payloads()]
