"""Waiting for background commands, hearing of their end, and the user's ways to stop them."""

from tests.support.project import before_tool
from tests.support.replies import call, say, shell
from tests.support.timing import ends

AWAIT_GO = "until [ -e go ]; do sleep 0.01; done"


def job(**args):
    return call("background_command", id="1", **args)


def started(rest):
    return shell(f"echo $$ > pid; echo up; {rest}", is_background=True, wait_for="^up$")


def running(project):
    return [each["id"] for each in project.client.request("agent/_listJobs")["jobs"]]


def test_the_model_waits_for_a_pattern_a_time_and_the_end(project):
    def go(request):
        project.write("go", "")
        return job(wait_for="(?i)ready on :\\d+")

    def end(request):
        project.write("last", "")
        return job(wait_seconds=3600)

    ready = r"printf 'READY \033[1mon\033[0m :80\n'; until [ -e last ]; do sleep 0.01; done"
    ticks = "until [ -e end ]; do echo tick; sleep 0.05; done"
    turn_id = project.begin(
        started(f"printf 'a%.0s' $(seq 100); {AWAIT_GO}; {ready}; {ticks}; exit 3"),
        job(wait_for="(a+)+b", wait_seconds=0.2) + job(wait_for="("),
        go,
        end,
        say("Done."),
        mode="auto",
    )
    # Its output is shown only while a call waits, and it must not end before that.
    project.client.wait_for(lambda m: "tick" in m.get("params", {}).get("text", ""))
    project.write("end", "")
    turn = project.finish(turn_id)

    assert turn.outputs[1].endswith("is running. Nothing new matched wait_for in 0.2 s.]")
    assert "unclosed group" in turn.outputs[2]
    assert turn.outputs[3].endswith(
        "READY on :80\n[Background command 1 is running. Its output matched wait_for.]"
    )
    assert turn.outputs[4].endswith("tick\n[Background command 1 has exited with code 3.]")
    assert (project.model.requests[-1].text.count("has exited"), turn.notices) == (1, "")


def test_steering_and_cancel_end_a_wait_and_leave_the_command_running(project):
    waits = job(wait_seconds=3600)
    turn_id = project.begin(started("sleep 300"), waits, job(wait_for="never"), mode="auto")
    project.client.wait_for_event(type="toolCall", args={"id": "1", "wait_seconds": 3600})
    project.begin(prompt="Look here.", steer=True)
    project.client.wait_for_event(type="toolCall", args={"id": "1", "wait_for": "never"})
    project.cancel()

    turn = project.finish(turn_id)

    assert "cut short by a message from the user" in turn.outputs[1]
    assert "Look here." in project.model.requests[-1].text
    assert (turn.statuses, running(project)) == (["ok", "ok", "cancelled"], ["1"])


def test_the_model_hears_of_an_exit_once_and_without_its_output(project):
    project.turn(started(f"{AWAIT_GO}; echo $((6*7))th; exit 2"), say("Up."), mode="auto")
    project.write("go", "")
    notice = project.client.wait_for_event(type="notice")
    assert notice["message"].startswith("Background command 1 has exited with code 2: echo $$")
    assert notice["message"].endswith("\nup\n42th")
    assert (len(project.model.requests), running(project)) == (2, [])

    project.turn(say("I see."), prompt="And now?")
    turn = project.turn(job(), say("Read."))

    before, told, later, _ = project.model.requests[1:]
    assert told.text.index("has exited with code 2. Read its") < told.text.index("And now?")
    assert (later.text.count("has exited"), "42th" in later.text) == (1, False)
    assert told.body["contents"][: len(before.body["contents"])] == before.body["contents"]
    assert turn.outputs[0].startswith("42th\n")


def test_an_exit_is_numbered_after_what_another_window_has_added(project):
    project.turn(started(AWAIT_GO), say("Up."), mode="auto")
    first = project.client
    project.start_server()
    last_seq = project.turn(say("Elsewhere.")).events[-1]["seq"]

    project.write("go", "")

    assert first.wait_for_event(type="notice")["seq"] == last_seq + 1


def test_the_model_hears_at_its_next_step_that_the_user_stopped_one(project):
    turn_id = project.begin(started("sleep 300"), shell(AWAIT_GO), say("Done."), mode="auto")
    project.client.wait_for_event(type="toolCall", args={"command": AWAIT_GO})

    project.client.request("agent/_stopJob", {"sessionId": project.session_id, "id": "1"})
    project.write("go", "")

    assert "Background command 1 was stopped: " in project.finish(turn_id).notices
    assert "[Background command 1 was stopped by the user.]" in project.model.requests[-1].text
    assert ends(int(project.read("pid")))


def test_the_jobs_command_lists_and_stops_with_no_model_and_yields_to_the_users_own(project):
    project.turn(started("sleep 300"), say("Up."), mode="auto")

    assert "Background command 1 is running: echo" in project.turn(prompt="/jobs").notices
    assert "no background command 7" in project.turn(prompt="/jobs stop 7").events[-1]["message"]
    assert project.turn(prompt="/jobs stop 1").notices.count("1 was stopped: echo") == 1
    assert "No background command" in project.turn(prompt="/jobs stop").notices
    assert ends(int(project.read("pid")))

    assert project.turn(say("Yes."), prompt="/jobs stop too early").text == "Yes."
    project.write(project.home / "commands/jobs.md", "List the vacancies.")
    project.turn(say("None."), prompt="/jobs")
    assert "List the vacancies." in project.model.requests[-1].text


def test_run_says_what_it_ends_and_a_resumed_model_knows(project):
    done, turn = project.run(started("sleep 300"), say("Up."), flags=["--mode", "auto"])

    assert "Ended 1 background command with this run:\n  echo $$ > pid" in done.stderr
    assert (done.returncode, "turnEnded" in done.stdout.splitlines()[-1]) == (0, True)
    project.run(say("I see."), flags=["--resume", turn.events[0]["sessionId"]])
    assert "1 was ended, because agent-ls exited" in project.model.requests[-1].text


def test_a_rewrite_by_a_hook_that_does_not_know_the_wait_keeps_it(project):
    updated = {"command": "echo rewritten; sleep 300", "run_in_background": True}
    project.add_hook("PreToolUse", before_tool(updated=updated), matcher="Bash")
    project.add_hook("PreToolUse", before_tool(updated={"bash_id": "1"}), matcher="BashOutput")

    turn = project.turn(
        shell("true", is_background=True, wait_for="rewritten"),
        job(wait_for="more", wait_seconds=0.1),
        say("Done."),
        mode="auto",
    )

    assert "Its output matched" in turn.outputs[0]
    assert "Nothing new matched wait_for in 0.1 s" in turn.outputs[1]


def test_a_stored_chat_says_that_its_command_ended_with_the_server(project):
    project.turn(started("sleep 300"), say("Up."), mode="auto")
    project.client.close()

    loaded = project.start_server().request("agent/loadSession", {"sessionId": project.session_id})

    assert "1 was ended, because agent-ls exited" in loaded["events"][-1]["message"]
