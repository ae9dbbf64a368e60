"""Finding earlier chats by their titles and text."""

import base64

from tests.support.changes import review, undo
from tests.support.replies import call, cut, say, think


def search(project, query):
    found = project.client.request("agent/_searchSessions", {"query": query})["sessions"]
    return [(session["title"], session.get("excerpt")) for session in found]


def titles(project, query):
    return [title for title, _ in search(project, query)]


def test_words_are_found_in_any_order_and_case_and_titles_come_first(project):
    project.turn(say("Ok."), prompt="Mend the parser cache")
    project.turn(say("First.\nThe CA", "CHE of the par", "ser is stale."), prompt="Why?", new=True)
    project.turn(say("Ok."), prompt="Look at the Straße of Ωμέγα")
    project.turn(cut(say("Some over")), say("flow."), prompt="Other", new=True)

    assert search(project, " cache  PARSER") == [
        ("Mend the parser cache", None),
        ("Why?", "The CACHE of the parser is stale."),
    ]
    assert search(project, "why STRASSE ΩΜΈΓΑ") == [("Why?", "Look at the Straße of Ωμέγα")]
    assert titles(project, "overflow") == ["Other"]
    assert titles(project, "cache overflow") == []
    assert titles(project, "") == ["Other", "Why?", "Mend the parser cache"]


def test_the_excerpt_of_a_long_line_has_the_word(project):
    project.turn(say("Maße " * 500 + "needle " + "hay " * 500))

    ((_, excerpt),) = search(project, "needle")

    assert "Maße needle hay" in excerpt
    assert (excerpt[0], excerpt[-1], len(excerpt)) == ("…", "…", 120)


def test_only_what_the_chat_says_now_is_searched(project):
    project.write("a.txt", "filetext")
    data = base64.b64encode(b"picture").decode()
    prompt = [
        {"type": "text", "text": "Hi"},
        {"type": "image", "mimeType": "image/png", "data": data},
    ]
    project.turn(call("read_file", file_path="a.txt"), think("musing") + say("Ok."), prompt=prompt)
    last = project.turn(say("Regret."))

    for word in ("filetext", "musing", data, "sessionId", "turnStarted"):
        assert titles(project, word) == []
    assert titles(project, "regret") == ["Hi"]
    undo(project, last)
    assert titles(project, "regret") == []
    review(project, "redo")
    assert titles(project, "regret") == ["Hi"]
    project.client.request("agent/_deleteSession", {"sessionId": project.session_id})
    assert titles(project, "regret") == []


def test_damaged_logs_and_other_projects_chats_do_not_disturb_a_search(project):
    project.turn(say("Needle."), prompt="Whole")
    (log,) = project.home.glob("sessions/*/log.jsonl")
    whole = log.read_bytes()
    junk = (
        b'\xff\n{"undo":"x"}\n{"event":{"type":"turnStarted","seq":1,"turnId":"t","content":[1]}}'
    )
    project.write(log, whole + junk + b'\n{"event":{"type":"text"')
    project.write(project.home / "sessions/junk/log.jsonl", b"\0" * 100)
    project.write(project.home / "sessions/other/log.jsonl", whole.replace(b"my project", b"other"))

    assert titles(project, "needle") == ["Whole"]


def test_the_status_has_the_title_of_the_chat_on_screen(project):
    def title(session_id):
        return project.client.request("agent/_status", {"sessionId": session_id}).get("title")

    project.turn(say("Ok."), prompt="First words")
    assert title(project.session_id) == "First words"

    project.client.request(
        "agent/_renameSession", {"sessionId": project.session_id, "title": "New"}
    )
    project.start_server()
    assert [title(each) for each in (project.session_id, None, "gone", "../x")] == [
        "New",
        *[None] * 3,
    ]
