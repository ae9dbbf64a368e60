"""`agent-ls run`, with and without a terminal."""

import json
import os
import pty
import re
import select
import signal
import subprocess

import pytest

from tests.support.client import TIMEOUT_SECONDS
from tests.support.project import AGENT_LS, before_tool
from tests.support.replies import call, http_error, say, shell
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
        (["--model", "gpt", "Hi"], "PROVIDER/NAME"),
        (["--resume", "nope", "Hi"], "no session"),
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


@pytest.mark.quick
def test_on_a_terminal_it_asks_and_ignores_what_was_typed_before(project):
    project.add_hook("PreToolUse", before_tool("ask", "Sure?"), name="careful")
    project.model.script(shell("touch first"), shell("touch second"), say("Done."))
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    screen = b""

    with subprocess.Popen(
        [*AGENT_LS, "run", "Go"], cwd=project.root, env=project.env, **streams
    ) as run:
        os.write(ours, b"2\n")
        for count, keys in enumerate([b"\n", b"2\n"], 1):
            while screen.count(b"Your choice") < count:
                assert select.select([ours], [], [], TIMEOUT_SECONDS)[0], screen
                screen += os.read(ours, 4096)
            os.write(ours, keys)
    os.close(ours)
    os.close(theirs)

    assert (run.returncode, project.has("first"), project.has("second")) == (0, False, True)
    assert b"careful asks: Run touch first?" in screen
