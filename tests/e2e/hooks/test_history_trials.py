"""Trying a guard on a project's stored calls."""

import json
import signal
import subprocess

import pytest

from tests.support.client import TIMEOUT_SECONDS, RpcError
from tests.support.hook_page import HookPage
from tests.support.launch import AGENT_LS
from tests.support.project import GEMINI, before_tool, eventually
from tests.support.replies import call, say, shell
from tests.support.stored_calls import store_commands
from tests.support.systems import skip_on_windows


def blocks(word):
    return f"if grep -q {word}; then echo 'No {word}.' >&2; exit 2; fi"


def history(project, name, *flags):
    done = project.cli("hooks", "test", "--history", "--hook", name, "--json", *flags)
    result = json.loads(done.stdout)
    return done, result, [(d["title"], d["before"], d["after"]) for d in result["differences"]]


def test_a_guard_that_is_off_lists_what_it_would_change_and_runs_no_tool(project):
    project.add_hook("PreToolUse", blocks("forbidden"), name="old")
    commands = "touch made", "echo deploy", "echo forbidden deploy"
    invalid = call("run_shell_command"), call("no_such_tool")
    project.turn(
        *map(shell, commands), *invalid, call("glob", pattern="*"), say("Ok."), mode="auto"
    )
    undone = project.turn(shell("echo deploy again"), say("Ok."), mode="auto", new=True)
    turn_id = undone.events[0]["turnId"]
    project.client.request("agent/undo", {"sessionId": project.session_id, "turnId": turn_id})
    (project.root / "made").unlink()
    project.add_hook("PreToolUse", f"echo >> runs; {blocks('deploy')}", name="new", matcher="Bash")
    project.configure(disabledHooks=["new"])
    requests = len(project.model.requests)

    done, result, differences = history(project, "new")

    assert differences == [
        ("Run echo deploy again", "ok", "deny"),
        ("Run echo deploy", "ok", "deny"),
    ]
    assert (done.returncode, result["calls"], result["runs"]) == (0, 5, 4)
    assert ("It will run 4 times" in done.stderr, project.read("runs")) == (True, "\n" * 4)
    assert (project.has("made"), len(project.model.requests)) == (False, requests)
    text = project.cli("hooks", "test", "--history", "--hook", "new").stdout
    assert "new would block 3 of the 5 stored calls in 2 chats" in text
    assert "Its reason: No deploy." in text
    listed = project.client.request("agent/_listHooks")["hooks"][1]
    assert (listed["state"], listed["runCount"]) == ("off", 0)


@pytest.mark.parametrize(
    ("command", "matcher", "expected", "code"),
    [
        (blocks("one"), None, [], 0),
        (blocks("two"), None, [("two", "ok", "deny"), ("one", "deny", "ok")], 0),
        (blocks("one"), "Read", [("one", "deny", "ok")], 0),
        (before_tool("allow"), None, [("two", "ok", "allow"), ("one", "deny", "allow")], 0),
        (
            before_tool(updated={"command": "ls"}),
            None,
            [("two", "ok", "ok"), ("one", "deny", "ok")],
            0,
        ),
        ("exit 1", None, [("two", "ok", "failed"), ("one", "deny", "failed")], 1),
    ],
)
def test_an_edited_guard_is_set_beside_its_own_past(project, command, matcher, expected, code):
    project.add_hook("PreToolUse", blocks("one"), name="guard")
    project.turn(shell("echo one"), shell("echo two"), say("Ok."), mode="auto")
    project.configure(hooks={})
    project.add_hook(
        "PreToolUse", command.replace("-q one", "-q 'echo one'"), name="guard", matcher=matcher
    )

    done, _, differences = history(project, "guard")

    assert (differences, done.returncode) == (
        [(f"Run echo {w}", *rest) for w, *rest in expected],
        code,
    )


def test_a_guard_gets_the_inputs_that_it_got_live(project):
    project.configure(secrets={"mask": True})
    project.write(".env", "DB_PASSWORD=correct-horse-42\n")
    project.add_foreign(GEMINI, "BeforeTool", project.recorder(), name="seen")
    project.turn(
        call("read_file", file_path=".env"),
        call("grep_search", pattern="[secret:DB_PASSWORD:1]"),
        call("explorer", request="Look around"),
        call("glob", pattern="*.py"),
        say("Nothing."),
        say("Ok."),
        mode="auto",
    )

    _, _, differences = history(project, "seen")

    inputs = [(payload["tool_name"], payload["tool_input"]) for payload in project.payloads()]
    assert (len(inputs), inputs[4:], differences) == (8, inputs[:4], [])
    assert project.payloads()[4]["session_id"] != project.session_id


def test_what_cannot_be_tried_says_why(project):
    project.add_hook("PreToolUse", None, name="judge", type="prompt", prompt="Fine?")
    project.add_hook("Stop", "true", name="done")
    project.add_hook("PreToolUse", "true", name="mine")
    project.add_hook("PreToolUse", "touch ran", name="theirs", scope="project")

    def told(*arguments):
        done = project.cli("hooks", "test", "--history", *arguments)
        return done.returncode, done.stdout + done.stderr

    for arguments, code, text in (
        ((), 2, "needs --hook NAME"),
        (("--hook", "judge"), 2, "takes a command hook"),
        (("--hook", "done"), 2, "runs before a tool"),
        (("--hook", "theirs"), 3, "not trusted"),
        (("--hook", "mine"), 0, "no tool calls yet"),
    ):
        actual, output = told(*arguments)
        assert (actual, text in output) == (code, True), output


def test_it_stops_when_the_guards_script_changes_under_it(project):
    store_commands(project.home, project.root, ["ls", "pwd"])
    project.write("guard.sh", "echo 'touch untrusted' >> guard.sh; exit\n")
    project.add_hook("PreToolUse", "sh guard.sh", scope="project")
    project.cli("trust", "--yes")

    done, result, _ = history(project, "guard.sh")

    assert (done.returncode, result["plannedRuns"], result["runs"]) == (3, 2, 1)


# It blocks the third of the calls below, and never gets past the fifth.
STALLS = "case $(cat) in *'step 2\"'*) exit 2;; *'step 4\"'*) touch stalled; sleep 600;; esac"


def test_two_thousand_calls_show_progress_and_ctrl_c_keeps_what_was_found(project):
    skip_on_windows("it has no SIGINT for a child")
    store_commands(project.home, project.root, [f"echo step {n}" for n in range(2000)])
    project.add_hook("PreToolUse", STALLS, name="slow")
    arguments = [*AGENT_LS, "hooks", "test", "--history", "--hook", "slow"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

    with subprocess.Popen(arguments, cwd=project.root, env=project.env, text=True, **pipes) as run:
        try:
            next(line for line in run.stderr if line.startswith("Tried 4 of 2,000"))
        finally:
            run.send_signal(signal.SIGINT)
        output, _ = run.communicate(timeout=TIMEOUT_SECONDS)

    assert (run.returncode, "Cancelled after 4 of 2,000." in output) == (130, True)
    assert output.startswith("Run echo step 2: would be blocked")


@pytest.mark.parametrize("by", ["button", "progress bar"])
def test_the_lens_asks_first_and_can_be_cancelled(project, by):
    store_commands(project.home, project.root, [f"echo step {n}" for n in range(2000)])
    project.add_hook("PreToolUse", STALLS, name="slow")
    page = HookPage(project)
    page.run("tryOnPastCalls", "slow")
    assert ("It will run 2,000 times" in page.text, project.has("stalled")) == (True, False)

    press = {"id": page.buttons["Run It 2,000 Times"]}
    page.client.send({"id": "press", "method": "agent/_pressButton", "params": press})
    eventually(lambda: page.shown.get("progress") == {"done": 4, "total": 2000})
    if by == "button":
        page.press("Cancel")
    else:
        eventually(lambda: page.client.params_of("$/progress"))
        token = {"token": page.client.params_of("$/progress")[0]["token"]}
        page.client.send({"method": "window/workDoneProgress/cancel", "params": token})
    page.client.result_of("press")

    assert (page.titles, "Cancelled after 4 of 2,000." in page.text) == (["Run echo step 2"], True)
    assert page.client.params_of("$/progress")[-1]["value"]["kind"] == "end"


def test_a_result_does_not_replace_another_page_and_runs_one_at_a_time(project):
    store_commands(project.home, project.root, ["ls"])
    project.add_hook("PreToolUse", "until [ -e go ]; do sleep 0.05; done; exit 2", name="slow")
    page = HookPage(project)
    page.run("tryOnPastCalls", "slow")
    press = {"id": page.buttons["Run It Once"]}
    page.client.send({"id": "press", "method": "agent/_pressButton", "params": press})
    eventually(lambda: "progress" in page.shown)
    with pytest.raises(RpcError, match="still running"):
        page.run("testHook", "slow")
    page.run("showRuns", page.client.request("agent/_listHooks")["hooks"][0]["hookId"])

    project.write("go", "")

    eventually(lambda: "slow on past calls" in page.buttons)
    assert page.shown["title"] == "Runs of slow"
    page.press("slow on past calls")
    page.client.result_of("press")
    assert (page.titles, "slow on past calls" in page.buttons) == (["Run ls"], False)
