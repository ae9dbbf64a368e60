"""`agent-ls run`, with and without a terminal."""

import json
import os
import re
import select
import signal
import subprocess

import pytest

from tests.support.client import TIMEOUT_SECONDS
from tests.support.efforts import efforts_sent
from tests.support.project import AGENT_LS, before_tool
from tests.support.replies import call, http_error, say, shell
from tests.support.systems import open_terminal
from tests.support.timing import ends


@pytest.mark.quick
def test_the_answer_goes_to_stdout_and_the_rest_to_stderr(project):
    project.write("app.py", "x = 1")
    project.add_hook("PreToolUse", "echo 'Not today.' >&2; exit 2", matcher="Bash", name="guard")
    project.model.script(
        say("Looking.") + call("read_file", file_path="app.py") + shell("true"),
        call("write_file", file_path="new.py", content=""),
        say("It is ", "**one**."),
    )

    done = project.cli("run", "What is x?")

    assert (done.returncode, done.stdout) == (0, "Looking.\nIt is **one**.\n")
    assert (
        "> Read app.py\n> Run true\n  Blocked by guard (PreToolUse): Not today.\n>" in done.stderr
    )
    assert re.search(r"Denied:\n  Run true: .*\n  Write new.py: ", done.stderr)


def test_control_characters_stay_text(project):
    project.add_hook("UserPromptSubmit", r"printf '\033[2Jgone\rhidden'")
    project.model.script(say("\x1b]52;c;clipboard\x07"))

    done = project.cli("run", "Hi")

    assert done.stdout == "\\x1b]52;c;clipboard\\x07\n"
    assert r"\x1b[2Jgone\rhidden" in done.stderr


def test_a_piped_prompt_an_attachment_and_resume(project):
    project.write("notes.txt", "attached text")
    project.model.script(say("One."))

    first = project.cli("run", "--attach", "notes.txt", "-", stdin="Pipé".encode("utf-16"))
    session_id = re.search(r"--resume (\S+)", first.stderr)[1]
    project.run(say("Two."), flags=["--resume", session_id])

    assert all(text in project.model.requests[1].text for text in ("Pipé", "attached text", "One."))


def test_it_says_that_stdin_is_not_read_and_how_to_go_on_and_a_failure_once(project):
    project.add_hook("PreToolUse", "echo Broken. >&2; exit 1")
    project.model.script(shell("true"), say("Ok."))

    said = project.cli("run", "--trust", "Explain this", stdin=b"A log").stderr

    assert "Stdin is not read" in said
    assert "agent-ls run --trust --resume " in said
    assert said.count("Broken.") == 1


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], "PROMPT"),
        ([" "], "empty"),
        (["--mode", "yolo", "Hi"], "plan"),
        (["--effort", "extreme", "Hi"], "medium"),
        (["--model", "gpt", "Hi"], "PROVIDER/NAME"),
        (["--resume", "nope", "Hi"], "no chat"),
        (["--attach", "missing", "Hi"], "missing"),
        (["fix", "the", "bug"], "in quotes"),
        (["/retry"], "--resume"),
    ],
)
def test_bad_usage_exits_2(project, arguments, says):
    done = project.cli("run", *arguments)

    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr


def test_an_error_exits_1_and_a_block_exits_3(project):
    assert project.run(http_error(404, "Not found"))[0].returncode == 1
    project.add_hook("UserPromptSubmit", "exit 2")
    assert project.run()[0].returncode == 3


@pytest.mark.parametrize(
    ("script", "says"),
    [
        (None, "No such file"),
        ("{", "line 1"),
        ('{"replies": [{"txt": ""}]}', "txt"),
        ('{"replies": []}', "no more"),
    ],
)
def test_a_script_that_cannot_play_says_why(project, script, says):
    if script:
        project.write("s.json", script)

    done = project.cli("run", "--model", "script/s.json", "Hi")

    assert (done.returncode, project.model.requests) == (1, [])
    assert says in done.stderr


def test_ctrl_c_ends_the_turn_and_its_processes(project):
    project.model.script(shell("sleep 300 & echo $! > child; wait"))
    command = [*AGENT_LS, "run", "--json", "--mode", "auto", "Go"]
    with subprocess.Popen(
        command, cwd=project.root, env=project.env, stdout=subprocess.PIPE
    ) as run:
        child = project.process_in("child")
        run.send_signal(signal.SIGINT)
        last = run.communicate(timeout=TIMEOUT_SECONDS)[0].splitlines()[-1]

    assert (run.returncode, json.loads(last)["reason"]) == (130, "cancelled")
    assert ends(child.pid)


def run_on_terminal(project, *lines, flags=(), typed_before=b"", prompt=b"[1]: "):
    """Types each line at the next prompt. Returns the exit code, and the screen at each prompt."""
    ours, theirs = open_terminal()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    command, screens = [*AGENT_LS, "run", *flags, "Go"], []

    with subprocess.Popen(command, cwd=project.root, env=project.env, **streams) as run:
        try:
            os.write(ours, typed_before)
            for keys in lines:
                screen = b""
                while prompt not in screen:
                    assert select.select([ours], [], [], TIMEOUT_SECONDS)[0], screen
                    screen += os.read(ours, 4096)
                screens.append(screen.decode())
                os.write(ours, keys)
            return run.wait(TIMEOUT_SECONDS), screens
        finally:
            run.kill()
            os.close(ours)
            os.close(theirs)


def test_on_a_terminal_the_models_question_takes_a_letter_words_or_a_skip(project):
    args = {"question": "How many\x1b[2J\nworkers?", "options": ["4", "1"]}
    project.model.script(*(call("ask_user", **args) for _ in range(4)), say("Done."))
    lines = (b"\n", b"B\n", b"1\n", b"skip\n", b"\x04")

    code, screens = run_on_terminal(project, *lines, typed_before=b"a\n", prompt=b'"skip": ')

    assert code == 0
    assert [result.split(".")[0] for result in project.model.requests[-1].results] == [
        "The user answered: 1",
        "The user answered: 1",
        "The user skipped the question",
        "Nobody answered the question",
    ]
    assert "The model asks: How many [2J workers?" in screens[0]
    assert "A. 4" in screens[0]


@pytest.mark.quick
def test_on_a_terminal_it_asks_and_ignores_what_was_typed_before(project):
    project.add_hook("PreToolUse", before_tool("ask", "Sure?"), name="careful")
    project.model.script(shell("touch first"), shell("touch second"), say("Done."))

    code, screens = run_on_terminal(project, b"\n", b"2\n", typed_before=b"2\n")

    assert (code, project.has("first"), project.has("second")) == (0, False, True)
    assert "careful asks: Run touch first?" in screens[0]


@pytest.mark.parametrize(
    ("keys", "told"),
    [(b"\n", "The user denied it"), (b"\x04", "Nobody gave it"), (b"2\x04", "Nobody gave it")],
    ids=["enter", "end of input", "end of input after a number"],
)
def test_enter_is_the_first_option_and_the_end_of_input_is_no_answer(project, keys, told):
    project.model.script(shell("touch ran"), say("Done."))

    run_on_terminal(project, keys)

    assert (told in project.model.requests[1].text, project.has("ran")) == (True, False)


def test_a_number_that_is_not_on_the_list_is_asked_for_again(project):
    project.model.script(shell("touch ran"), say("Done."))

    _, screens = run_on_terminal(project, b"22\n", b"2\n")

    assert ("Type a number" in screens[1], project.has("ran")) == (True, True)


@pytest.mark.parametrize(
    ("typed", "is_kept", "requests"),
    [
        ([b"y\n"], False, 2),
        ([b"use a migration\n"], False, 2),
        ([b"Keep\n"], True, 2),
        ([b"stop\n"], True, 1),
        ([b"n\n", b"no thanks\n", b"keep it all\n", b"\n"], True, 1),
    ],
)
def test_words_at_a_question_about_a_commands_changes(project, typed, is_kept, requests):
    project.configure(permissions={"deny": ["Edit(schema)"]})
    project.write("make.sh", "echo new > schema")
    project.model.script(shell("sh make.sh"), say("Done."))

    run_on_terminal(project, *typed, flags=["--mode", "auto"])

    assert (project.has("schema"), len(project.model.requests)) == (is_kept, requests)


def test_words_at_the_plan_offer_have_the_plan_revised(project):
    project.model.script(say("## Plan\n\nRename x."), say("## Plan\n\nRename x and y."))

    run_on_terminal(project, b"2 names must change\n", b"\n", flags=["--mode", "plan"])

    revision = project.model.requests[1].text
    assert ("2 names must change" in revision, "Plan mode is over" in revision) == (True, False)


def test_the_details_of_trust_are_printed_only_on_request(project):
    project.write("check.sh", "#!/bin/sh\n# A detail\ntouch ran\n")
    project.add_hook("UserPromptSubmit", "./check.sh", scope="project")
    project.model.script(say("Done."))

    _, screens = run_on_terminal(project, b"what?\n", b"d\n", b"y\n")

    assert ["A detail" in screen for screen in screens] == [False, False, True]
    assert project.has("ran")


def test_a_run_ends_with_its_cost_and_a_resumed_one_with_the_chats_too(project):
    project.model.script(call("glob", pattern="*"), say("One."), say("Two."), say("Three."))

    first = project.cli("run", "Hi").stderr
    resume = ["--resume", re.search(r"--resume (\S+)", first)[1]]
    second = project.cli("run", *resume, "--model", "gemini/unlisted", "More").stderr
    as_json = project.cli("run", *resume, "--json", "More").stderr

    why = "(no price or token count for 1 model call)"
    assert "Cost of this turn: $0.00034." in first.splitlines()
    assert (
        f"Cost of this turn: unknown {why}. Cost of this chat: at least $0.00034 {why}."
        in second.splitlines()
    )
    assert "Cost" not in as_json


def test_no_cost_is_shown_for_a_script_or_without_a_call(project):
    project.write("script.json", json.dumps({"version": 1, "replies": [{"text": "Ok."}]}))

    scripted = project.cli("run", "--model", "script/script.json", "Hi")
    no_call = project.cli("run", "/help")

    assert (scripted.returncode, no_call.returncode) == (0, 0)
    assert "Cost" not in scripted.stderr + no_call.stderr


def test_the_effort_flag_wins_over_the_setting_and_stays_with_its_chat(project):
    project.configure(effort="high")

    _, turn = project.run(say("One."), flags=["--effort", "low"])
    project.run(say("Two."), flags=["--resume", turn.events[0]["sessionId"]])
    project.run(say("Three."))

    assert efforts_sent(project.model) == ["low", "low", "high"]


def test_a_built_in_answer_is_whole_and_a_hooks_flood_is_clipped(project):
    for number in range(80):
        text = f"---\nname: skill-{number}\ndescription: {'Does a thing. ' * 8}\n---\nText."
        project.write(project.home / f"skills/skill-{number}/SKILL.md", text)
    project.add_hook("UserPromptSubmit", "printf '%09000d' 0 >&2; exit 2")

    for command in ("/help", "/context"):
        shown = project.cli("run", command).stderr
        assert [n for n in range(80) if f"skill-{n}" not in shown] == []
    assert "characters left out" in project.cli("run", "Go.").stderr
