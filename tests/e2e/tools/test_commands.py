"""Live output, long output, background commands, and calls that run side by side."""

import re

from tests.support.project import eventually, is_gone, prints
from tests.support.replies import call, say, shell, stall
from tests.support.timing import ends


def job(job_id="1", **args):
    return call("background_command", id=job_id, **args)


def test_output_reaches_the_chat_while_the_command_runs(project):
    command = "echo early; until [ -e go ]; do sleep 0.01; done; echo late"
    turn_id = project.begin(shell(command), say("Done."), mode="auto")

    assert project.client.wait_for_event(type="toolOutput")["text"] == "early\n"
    project.write("go", "")

    turn = project.finish(turn_id)
    assert turn.outputs == ["early\nlate"]
    assert "".join(event["text"] for event in turn.all("toolOutput")) == "early\nlate\n"


def test_the_rest_of_long_output_is_in_a_file_that_can_be_read_unasked(project):
    def read_the_middle(request):
        path = re.search(r"All of the output is in (.*)\]", request.results[0])[1]
        return call("read_file", file_path=path, start_line=50_000, end_line=50_000)

    turn = project.turn(shell("seq 100000"), read_the_middle, say("Done."))

    assert "\n50000\n" not in turn.outputs[0]
    assert (turn.outputs[1].startswith("50000\n"), turn.questions) == (True, [])


def test_git_with_a_pager_or_an_editor_does_not_hang(project):
    project.env |= {"PAGER": "sleep 300", "GIT_PAGER": "sleep 300", "EDITOR": "sleep 300"}
    git = "git -c user.name=t -c user.email=t@example.invalid"
    command = (
        f"git init -q; {git} commit -q --allow-empty -m One; git -p log; {git} commit --allow-empty"
    )

    # With no terminal, git starts no pager, so it is also asked which one it would start.
    turn = project.turn(shell(command), shell("git var GIT_PAGER"), say("Done."), mode="auto")

    assert "One" in turn.outputs[0]
    assert turn.outputs[1] == "cat"


def test_a_server_runs_in_the_background_across_turns_and_is_read_and_stopped(project):
    server = "sleep 300 & echo $! > child; echo up; until [ -e go ]; do sleep 0.01; done; "
    started = project.turn(
        shell(f"{server}echo hit; touch logged; wait", is_background=True), say("Up."), mode="auto"
    )
    child = project.process_in("child")
    turn_id = project.begin(stall("Thinking"), mode="ask")
    project.client.wait_for_event(type="text", turnId=turn_id)
    project.cancel()
    project.write("go", "")
    eventually(lambda: project.has("logged"))
    assert not is_gone(child)

    turn = project.turn(job(), job(1, stop=True), job("7"), say("Stopped."))

    assert re.findall(r"(?m)^\w+$", started.outputs[0] + "\n" + turn.outputs[0]) == ["up", "hit"]
    assert turn.outputs[1] == "[Background command 1 was stopped.]"
    assert (turn.statuses, turn.questions, ends(child.pid)) == (["ok", "ok", "error"], [], True)


def test_a_background_command_is_judged_and_ends_with_the_run(project):
    project.add_hook("PreToolUse", project.recorder(), matcher="Bash|BashOutput")

    def read_once_it_runs(request):
        project.process_in("child")
        return job()

    project.run(
        shell("echo $$ > child; sleep 300", is_background=True),
        read_once_it_runs,
        say("Up."),
        flags=["--mode", "auto"],
    )

    assert [p["tool_name"] for p in project.payloads()] == ["Bash", "BashOutput"]
    assert project.payloads()[0]["tool_input"]["run_in_background"] is True
    assert ends(int(project.read("child")))


def test_reads_run_side_by_side_and_a_write_waits_its_turn(project):
    project.write("a", "old")
    meet = 'touch "../met.$$"; until [ "$(ls ../met.* | wc -l)" -ge 3 ]; do sleep 0.01; done'
    project.add_hook("PreToolUse", meet)
    read = call("read_file", file_path="a")

    turn = project.turn(
        read + shell("cat a") + call("glob", pattern="*") + shell("printf new > a") + read,
        say("Done."),
        mode="auto",
    )

    assert turn.outputs == ["old", "old", "a", "[No output.]", "new"]
    assert turn.questions == []


def test_reads_side_by_side_all_get_results_when_one_ends_the_turn(project):
    project.add_hook("PreToolUse", "sleep 300", matcher="Glob")
    project.add_hook("PreToolUse", prints(**{"continue": False}), matcher="LS")

    turn = project.turn(call("glob", pattern="*") + call("list_directory", dir_path="."))

    assert (turn.reason, turn.statuses) == ("blocked", ["cancelled", "denied"])
    assert project.turn(say("Back.")).reason == "done"
