"""A reply that is cut at the output limit."""

from tests.support.replies import cut, say, shell


def test_a_cut_reply_is_continued_and_reads_as_one_answer(project):
    project.add_hook("Stop", project.recorder())

    turn = project.turn(cut(say("One, tw")), cut(say("o, thr")), say("ee."))

    assert (turn.text, turn.reason) == ("One, two, three.", "done")
    assert len({delta["messageId"] for delta in turn.all("text")}) == 1
    for kind in ("text", "usage"):
        assert [event["isContinuation"] for event in turn.all(kind)] == [False, True, True]
    assert [event["count"] for event in turn.all("lengthContinued")] == [1, 2]
    assert [payload["last_assistant_message"] for payload in project.payloads()] == [turn.text]
    assert project.model.requests[1].contents[1]["parts"][0] == {"text": "One, tw"}


def test_the_terminal_prints_it_as_one_answer(project):
    project.model.script(cut(say("One, tw")), say("o."))
    assert project.cli("run", "Count").stdout == "One, two.\n"


def test_a_cut_call_never_runs(project):
    turn = project.turn(
        cut(say("Now ") + shell("touch cut")), shell("touch whole"), say("Done."), mode="auto"
    )

    assert (project.has("cut"), project.has("whole")) == (False, True)
    assert [event["isContinuation"] for event in turn.all("usage")] == [False, True, False]


def test_a_retry_in_a_continuation_keeps_what_came_before(project):
    turn = project.turn(cut(say("One, ")), say("lost", finish=None), say("two."))
    assert turn.text == "One, two."


def test_the_cap_counts_across_the_turn_and_is_told(project):
    project.add_hook("Stop", project.recorder())
    piece = cut(say("x"))

    done, turn = project.run(piece, piece, shell("true"), piece, piece)

    assert (done.returncode, turn.reason, turn.text) == (1, "lengthLimit", "xxxx")
    assert "output limit" in turn.only("turnEnded")["message"]
    assert (len(turn.all("lengthContinued")), project.payloads()) == (3, [])


def test_the_next_turn_has_its_own_count(project):
    project.configure(limits={"lengthContinuations": 1})

    assert project.turn(cut(say("a")), cut(say("b"))).reason == "lengthLimit"
    assert project.turn(cut(say("c")), say("d")).text == "cd"
