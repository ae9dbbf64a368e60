"""What the model is given over a long chat: compaction, steering and to-dos."""

import pytest

from tests.support.project import CODEX, GEMINI, eventually, prints
from tests.support.replies import call, cut, http_error, say, shell, stall, think

WAITS = shell("touch waiting; until [ -e go ]; do sleep 0.01; done")


def read(name):
    return call("read_file", file_path=name)


def read_big(times):
    return sum((read("big") for _ in range(times)), say())


def fill(project):
    """Six reads of `big` fill the window."""
    project.configure(limits={"contextTokens": 12_000})
    project.write("big", "word " * 1190)


@pytest.mark.quick
def test_compaction_in_mid_turn_keeps_the_task_and_the_list_and_fires_its_hooks(project):
    fill(project)
    for event in ("PreCompact", "PostCompact"):
        project.add_hook(event, project.recorder(), matcher="auto")
        project.add_foreign(CODEX, event, project.recorder("codex"))
    project.add_foreign(GEMINI, "PreCompress", project.recorder("gemini"))
    project.add_hook("SessionStart", "echo Remember this.", matcher="compact")
    todos = call("write_todos", todos=[{"content": "Count words", "status": "in_progress"}])

    turn = project.turn(
        think("Private.") + todos + read_big(3),
        read_big(3),
        say("Both were read."),
        say("Done."),
        prompt="The task",
    )

    *_, summarising, after = project.model.requests
    assert (summarising.tools, "Private" in summarising.text, turn.text) == ([], False, "Done.")
    assert all(
        text in after.text
        for text in ("Both were read.", "The task", "[~] Count words", "Remember this.")
    )
    assert "word word" not in after.text
    assert [p.get("compact_summary") for p in project.payloads()] == [None, "Both were read."]
    assert [p["trigger"] for p in project.payloads("codex") + project.payloads("gemini")] == [
        "auto"
    ] * 3
    assert turn.all("toolCall")[0]["title"] == "To do, 0 of 1 done: Count words"
    project.start_server()
    project.turn(say("Resumed."))
    assert project.model.requests[-1].contents[0] == after.contents[0]


def test_compaction_keeps_recent_calls_with_their_results_and_forgets_what_was_read(project):
    fill(project)
    project.write("small", "recent " * 800)
    write = call("write_file", file_path="big", content="")

    turn = project.turn(
        read_big(5), read("small"), say("Summary."), write, say("Done."), mode="edit"
    )

    assert project.model.requests[3].results == ["1\t" + "recent " * 800]
    assert turn.statuses[-1] == "error"


@pytest.mark.parametrize("fault", [http_error(404, "Gone"), cut(say("Half a")), None])
def test_a_failed_or_blocked_compaction_leaves_the_history_whole(project, fault):
    fill(project)
    if not fault:
        project.add_hook("PreCompact", prints(decision="block", reason="Not now."))

    turn = project.turn(
        read_big(3), read_big(3), *[fault] * bool(fault), shell("true"), say("Done.")
    )

    assert (turn.reason, len(project.model.requests[-1].results)) == ("done", 7)
    assert "Compaction failed" in turn.notices if fault else turn.only("hookBlocked")


def test_compaction_on_request_and_a_cancel_during_it(project):
    assert "nothing to compact" in project.turn(prompt="/compact").notices
    project.turn(say("Long answer."), prompt="Long question")
    turn_id = project.begin(stall("Summ"), prompt="/compact")
    eventually(lambda: len(project.model.requests) == 2)
    project.cancel()
    project.finish(turn_id)

    project.turn(say("Short."), prompt="/compact Keep the dates.")
    project.turn(say("Hi."))

    *_, summarising, after = project.model.requests
    assert all(text in summarising.text for text in ("Long question", "Keep the dates."))
    assert ("Short." in after.text, "Long" in after.text) == (True, False)


def test_a_history_over_the_window_is_compacted_and_the_list_survives_twice(project):
    fill(project)
    todos = call("write_todos", todos=[{"content": "Count", "status": "pending"}])
    too_long = http_error(400, "It exceeds the maximum number of tokens allowed")

    project.turn(todos + read_big(8), too_long, say("One."), say("Done."))
    project.turn(say("Two."), prompt="/compact")
    project.turn(say("Hi."))

    left_out = [r.results.count("[Left out for its size.]") for r in project.model.requests[1:3]]
    assert left_out == [1, 9]
    assert "[ ] Count" in project.model.requests[-1].text


def test_a_long_prompt_alone_does_not_compact_at_every_step(project):
    fill(project)

    turn = project.turn(shell("true"), shell("true"), say("Done."), prompt="word " * 9000)

    assert (turn.text, len(project.model.requests)) == ("Done.", 3)


def test_compact_gets_around_no_hook(project):
    project.turn(say("Kept."))
    project.add_hook("UserPromptSubmit", "if grep -q hunter2; then exit 2; fi")
    assert project.turn(prompt="/compact keep hunter2").reason == "blocked"

    stand_in = {"llm_response": {"text": "Quota used up."}}
    project.add_hook("BeforeModel", prints(decision="deny", hookSpecificOutput=stand_in))
    assert project.turn(prompt="/compact").reason == "error"
    project.configure(hooks={})
    project.turn(say("Hi."))
    assert "Kept." in project.model.requests[-1].text


def test_a_steer_that_a_model_hook_blocks_is_taken_back_and_a_new_mode_waits(project):
    project.add_hook("BeforeModel", "if grep -q hunter2; then exit 2; fi")
    running = project.begin(WAITS, say("The plan."), mode="auto")
    eventually(lambda: project.has("waiting"))
    project.begin(prompt="hunter2", steer=True)
    planning = project.begin(prompt="Only plan", steer=True, mode="plan")
    project.write("go", "")

    assert (project.finish(running).reason, project.finish(planning).text) == (
        "blocked",
        "The plan.",
    )
    assert "# Plan mode" in project.model.requests[-1].system


def test_a_prompt_steers_the_running_turn_unless_a_hook_blocks_it(project):
    project.add_hook("UserPromptSubmit", "if grep -q hunter2; then exit 2; fi")
    running = project.begin(WAITS, say("In French."), mode="auto")
    eventually(lambda: project.has("waiting"))
    steering = [project.begin(prompt=text, steer=True) for text in ("hunter2", "Use French")]
    project.write("go", "")

    assert [project.finish(turn_id).reason for turn_id in (*steering, running)] == [
        "blocked",
        "done",
        "done",
    ]
    assert project.model.requests[1].parts[-1] == {"text": "Use French"}
    assert ("hunter2" in project.model.requests[1].text, len(project.model.requests)) == (False, 2)


def test_a_steer_that_comes_too_late_is_the_next_turn(project):
    project.add_hook("Stop", WAITS.parts[0]["functionCall"]["args"]["command"])
    project.begin(say("One."), say("Two."))
    eventually(lambda: project.has("waiting"))
    late = project.begin(steer=True)
    project.write("go", "")

    assert project.finish(late).text == "Two."


def test_the_same_failing_call_is_warned_of_and_then_stopped(project):
    failing = [shell("false") for _ in range(9)]

    turn = project.turn(*failing[:4], shell("true"), *failing[4:])

    assert (turn.reason, len(turn.statuses)) == ("error", 10)
    assert "5 times" in turn.only("turnEnded")["message"]
    assert "has failed 3 times" in project.model.requests[3].text
