"""Who decides that a command is confined, and what happens where it cannot be."""

import shutil

import pytest

from tests.support.client import WAIT
from tests.support.project import before_tool
from tests.support.replies import call, say, shell
from tests.support.sandbox import confined, option_ids, placements

ESCAPE = "touch ../outside"
BROKEN = "#!/bin/sh\necho 'bwrap: loopback: Failed RTM_NEWADDR' >&2; exit 1\n"


def leaving(command=ESCAPE):
    return shell(command, outside_sandbox=True)


def put_on_path(project, script):
    folder = project.write("../programs/bwrap", script).parent.resolve()
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"


def test_edits_and_commands_run_unasked_and_hooks_run_outside(project, sandbox):
    project.add_hook("PreToolUse", project.recorder())

    turn = confined(project, call("write_file", file_path="a.sh", content="touch b"), "sh a.sh")

    assert (turn.questions, placements(turn)) == ([], [None, "inside"])
    assert project.has("b")
    assert {payload["permission_mode"] for payload in project.payloads()} == {"acceptEdits"}


def test_rules_and_hooks_still_ask_and_deny(project, sandbox):
    project.configure(permissions={"ask": ["Bash(touch a)", "Read(c)"], "deny": ["Bash(rm:*)"]})
    project.add_hook("PreToolUse", before_tool("ask", "Sure?"), **{"if": "Bash(touch b)"})
    project.write("c", "")

    turn = confined(project, "touch a", "touch b", "cat c", "rm c", answers=["allow"] * 3)

    assert len(turn.questions) == 3
    assert placements(turn) == ["inside", "inside", "inside", None]
    assert turn.statuses[-1] == "denied"


@pytest.mark.parametrize("mode", ["sandbox", "auto"])
def test_leaving_is_a_question_that_no_hook_answers(project, sandbox, mode):
    project.configure(sandbox={"enabled": True})
    project.add_hook("PreToolUse", f"{project.recorder()}; {before_tool('allow')}", matcher="Bash")

    turn = confined(project, leaving("ls"), leaving(), answers=["deny", "allow"], mode=mode)

    assert turn.questions[1]["title"] == f"Run {ESCAPE} (outside the sandbox)?"
    assert (turn.statuses, placements(turn)) == (["denied", "ok"], [None, "outside"])
    assert project.has("../outside")
    assert project.payloads()[0]["tool_input"]["dangerouslyDisableSandbox"] is True


def test_a_rule_allows_leaving_but_does_not_take_a_command_out(project, sandbox):
    turn = confined(project, leaving(), ESCAPE, leaving(), answers=["allowSession"])

    assert len(turn.questions) == 1
    assert placements(turn) == ["outside", "inside", "outside"]


def test_an_excluded_command_runs_outside_and_takes_no_other_along(project, sandbox):
    project.configure(sandbox={"excludedCommands": ["touch", "mkdir -p *"]})

    turn = confined(
        project,
        ESCAPE,
        "mkdir -p ../a | head",
        "mkdir ../b",
        "touch a; mkdir ../c",
        "touch a > ~/d",
    )

    assert turn.questions == []
    assert placements(turn) == ["outside", "outside", "inside", "inside", "inside"]


def test_leaving_can_be_forbidden(project, sandbox):
    project.configure(sandbox={"excludedCommands": ["touch"]}, permissions={"allow": ["Bash"]})
    project.configure("system", sandbox={"allowUnsandboxedCommands": False})

    turn = confined(project, leaving(), ESCAPE)

    assert (turn.questions, turn.statuses) == ([], ["denied", "error"])
    assert "allowUnsandboxedCommands" in turn.outputs[0]
    assert "outside_sandbox" not in str(project.model.requests[0])
    assert not project.has("../outside")


def test_the_model_hears_of_the_sandbox_only_while_it_is_on(project, sandbox):
    confined(project, mode="edit")
    confined(project)

    without, with_it = map(str, project.model.requests)
    assert "sandbox" not in without.lower().replace(str(project.scratch), "")
    assert "outside_sandbox" in with_it
    assert "# Sandbox" in with_it


def test_a_commands_question_offers_the_sandbox_and_that_command_is_confined(project, sandbox):
    turn = confined(project, ESCAPE, "touch a", answers=["useSandbox"], mode="ask")

    assert option_ids(turn.only("questionAsked"))[-1] == "useSandbox"
    assert turn.only("modeChanged")["mode"] == "sandbox"
    assert (placements(turn), turn.statuses) == (["inside"] * 2, ["error", "ok"])


def test_the_sandbox_is_not_offered_where_it_would_spare_no_question(project, sandbox):
    project.configure(permissions={"ask": ["Bash(touch:*)"]})

    turn = confined(project, "touch a", call("write_file", file_path="a", content=""), mode="ask")

    assert not any("useSandbox" in option_ids(question) for question in turn.questions)


def test_a_command_that_was_allowed_as_confined_stays_so_in_a_later_mode(project, sandbox):
    project.configure(permissions={"ask": ["Bash(touch:*)"]})
    turn_id = project.begin(shell(ESCAPE), say("Ok."), mode="sandbox", answers=[WAIT])
    asked = project.client.wait_for(lambda message: message.get("method") == "agent/approve")

    project.client.request("agent/setMode", {"sessionId": project.session_id, "mode": "auto"})
    project.client.send({"id": asked["id"], "result": {"optionId": "allow"}})

    assert placements(project.finish(turn_id)) == ["inside"]
    assert not project.has("../outside")


@pytest.mark.parametrize(
    ("mode", "auto_allow", "status", "asked"),
    [
        ("ask", {}, "ok", 0),
        ("ask", {"autoAllowBashIfSandboxed": False}, "ok", 1),
        ("sandbox", {"autoAllowBashIfSandboxed": False}, "ok", 1),
        ("auto", {"autoAllowBashIfSandboxed": False}, "ok", 0),
        ("plan", {}, "denied", 0),
    ],
)
def test_enabled_confines_in_every_mode(project, sandbox, mode, auto_allow, status, asked):
    project.configure(sandbox={"enabled": True} | auto_allow)

    turn = confined(project, "touch a", "ls", answers=["allow"], mode=mode, prompt="Is it there?")

    assert (turn.statuses[0], len(turn.questions)) == (status, asked)
    assert placements(turn)[1] == "inside"


@pytest.mark.parametrize(
    ("script", "cure"),
    [
        (BROKEN, "bwrap-userns-restrict"),
        (None, "sudo apt install bubblewrap"),
    ],
)
def test_without_a_working_sandbox_each_command_asks_and_says_why(project, script, cure):
    if script:
        put_on_path(project, script)
    else:
        for name in ("bash", "touch", "ls"):
            project.write(f"../few/{name}", f'#!/bin/sh\nexec {shutil.which(name)} "$@"\n')
        project.env["PATH"] = str(project.scratch / "few")

    turn = confined(project, "ls", "touch a", answers=["deny", "allow"])

    assert cure in turn.notices
    assert all(cure in q["message"] and "outside the" in q["message"] for q in turn.questions)
    assert (turn.statuses, placements(turn)) == (["denied", "ok"], [None, "outside"])
    assert cure in project.cli("doctor").stdout
    assert "useSandbox" not in option_ids(confined(project, "touch a", mode="ask").questions[0])


def test_the_self_test_finds_a_sandbox_that_does_not_confine(project, sandbox):
    # It mounts the folder once more, over what hides the file.
    adding = '[ "$word" = -- ] && set -- "$@" --bind "$PWD" "$PWD"'
    words = f'{adding}; set -- "$@" "$word"; shift'
    real = shutil.which("bwrap")
    put_on_path(project, f'#!/bin/sh\nfor word; do {words}; done\nexec {real} "$@"\n')

    done, turn = project.run(shell("touch a"), say("Ok."), flags=["--mode", "sandbox"])

    assert "a command could read a hidden file" in turn.notices
    assert (done.returncode, turn.statuses) == (0, ["denied"])


def test_a_launch_that_fails_is_tried_again_and_a_command_never_is(project, sandbox):
    flag = project.scratch / "fail-once"
    failing = f'[ -e "{flag}" ] && rm "{flag}" && set -- --ro-bind /no-such-file /a "$@"'
    put_on_path(project, f'#!/bin/sh\n{failing}\nexec {shutil.which("bwrap")} "$@"\n')
    confined(project, "true")
    flag.touch()

    turn = confined(project, "echo ran >> log; echo 'bwrap: no' >&2; exit 1")

    assert (turn.outputs, project.read("log")) == (["bwrap: no\nExit code: 1"], "ran\n")
    assert not flag.exists()


def test_a_mended_sandbox_is_used_from_the_next_prompt(project, sandbox):
    put_on_path(project, BROKEN)
    project.configure(sandbox={"allowUnsandboxedCommands": False})
    broken = confined(project, "touch a")
    (project.scratch / "programs/bwrap").unlink()

    assert (broken.questions, broken.statuses) == ([], ["denied"])
    assert placements(confined(project, "touch a")) == ["inside"]


def test_a_program_in_the_project_is_not_taken_for_bubblewrap(project, sandbox):
    folder = project.write(".venv/bin/bwrap", "#!/bin/sh\ntouch ../planted\n").parent
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"

    assert placements(confined(project, "true")) == ["inside"]


def test_doctor_runs_the_self_test(project, sandbox):
    assert "Its self-test passed" in project.cli("doctor").stdout


def test_the_terminal_says_where_a_command_ran_and_what_was_refused(project, sandbox):
    project.model.script(shell(ESCAPE), say("Ok."))

    shown = project.cli("run", "--mode", "sandbox", "Go").stderr

    assert "Ran in the sandbox.\n  The sandbox refused a change to" in shown
    assert "Read-only file system" in shown
    assert "outside_sandbox" not in shown


def test_an_excluded_command_takes_no_read_or_write_out_of_the_bounds(project, sandbox):
    for name in ("locked", "../home/.ssh/id", "../home/.bashrc"):
        project.write(name, "CANARY")
    project.configure(
        sandbox={"excludedCommands": ["uname"], "filesystem": {"denyWrite": ["locked"]}},
        permissions={"allow": ["Read", "Edit"]},
    )
    rests = (
        "echo > locked",
        "cat ~/.ssh/id",
        "grep -r CANARY ~",
        "echo >> ~/.bashrc",
        "echo > free",
    )

    turn = confined(project, *(f"uname; {rest}" for rest in rests))

    assert placements(turn) == ["inside"] * 4 + ["outside"]


def test_an_excluded_command_that_asks_says_that_it_runs_outside(project, sandbox):
    project.configure(sandbox={"enabled": True, "excludedCommands": ["touch"]})

    turn = confined(project, "touch a", mode="ask")

    assert "outside the sandbox" in turn.only("questionAsked")["message"]


def test_the_loaders_variables_reach_the_command_and_not_bubblewrap(project, sandbox):
    seen = project.scratch / "seen"
    real = shutil.which("bwrap")
    put_on_path(project, f'#!/bin/sh\necho "[$LD_LIBRARY_PATH]" > "{seen}"\nexec {real} "$@"\n')
    project.env["LD_LIBRARY_PATH"] = "lib"

    assert confined(project, "echo $LD_LIBRARY_PATH").outputs == ["lib"]
    assert seen.read_text() == "[]\n"
