"""Stdin as an attachment, and what the user hears of an attachment that failed or was cut."""

import json
import re
import subprocess

import pytest

from tests.support.client import TIMEOUT_SECONDS
from tests.support.project import AGENT_LS, prints
from tests.support.replies import call, say
from tests.support.systems import open_terminal

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def attach(project, data, *flags):
    return project.cli("run", "--attach", "-", *flags, "Review this", stdin=data)


def test_stdin_passes_the_hooks_and_the_masking_and_no_key_is_stored(project):
    password = "tr0ub4dor-and-3-horses"
    project.write(".env", f"DB_PASSWORD={password}\n")
    project.configure(secrets={"mask": True})
    project.add_hook("PreToolUse", project.recorder("before"), matcher="Read")
    project.add_hook("PostToolUse", project.recorder("after"), matcher="Read")
    project.model.script(say("Fine."))

    done = attach(project, f"+né = {password}\n+key = {project.model.key}\n".encode())

    sent = project.model.requests[0].text
    assert (done.returncode, done.stdout) == (0, "Fine.\n")
    assert ("+né = " in sent, password in sent, project.model.key in sent) == (True, False, False)
    assert "+né = " in project.payloads("after")[0]["tool_response"]["file"]["content"]
    stored = project.read(project.payloads("before")[0]["tool_input"]["file_path"])
    assert stored == f"+né = {password}\n+key = [GEMINI_API_KEY]\n"
    assert list(project.root.iterdir()) == [project.root / ".env"]


def test_long_input_is_cut_with_a_warning_and_stays_with_the_chat(project):
    project.model.script(say("One."))
    lines = "".join(f"row {number}\r\n" for number in range(1, 5001))

    first = attach(project, lines.encode("utf-16"), "--result")

    assert first.returncode == 0
    assert "stdin was cut: the model gets lines 1 to 2,000 of 5,000" in first.stderr
    path = re.search(r'<attached_file path="(.*?)">', project.model.requests[0].text)[1]
    project.model.script(call("read_file", file_path=path, start_line=-1), say("Two."))
    second = attach(project, PNG, "--resume", json.loads(first.stdout)["sessionId"])
    assert "was cut" not in second.stderr
    assert "image/png" in json.dumps(project.model.requests[1].body)
    assert "row 5000" in json.dumps(project.model.requests[2].body)


@pytest.mark.parametrize(
    ("data", "flags", "says"),
    [
        (b"\xef\xbb\xbf\r\n", [], "it is empty"),
        (b"y\n" * 10_000_001, [], "it is over 20 MB"),
        (b"text", ["--attach", "-"], "only once"),
        (b"text", ["--attach", "."] * 100, "100 attachments"),
    ],
    ids=["empty", "huge", "twice", "refused"],
)
def test_stdin_that_cannot_be_attached_is_a_usage_error(project, data, flags, says):
    done = attach(project, data, *flags)

    assert (done.returncode, done.stdout, list(project.home.glob("sessions/*"))) == (2, "", [])
    assert says in done.stderr


def test_stdin_is_not_both_the_prompt_and_an_attachment_and_is_no_terminal(project):
    both = project.cli("run", "--attach", "-", "-", stdin=b"text")
    assert (both.returncode, "only once" in both.stderr) == (2, True)

    ours, theirs = open_terminal()
    with open(ours), open(theirs) as terminal:
        done = subprocess.run(
            [*AGENT_LS, "run", "--attach", "-", "Hi"],
            cwd=project.root,
            env=project.env,
            stdin=terminal,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    assert (done.returncode, b"it is a terminal" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "says", "denials"),
    [
        (["--attach", "-", "Hi"], "stdin was not attached. .* is a binary file", 0),
        (["--attach", "private", "Hi"], "private was not attached. .*Not this one", 1),
        (["--deny", "Read(a.txt)", "/look"], "a.txt was not attached. The rule", 1),
    ],
)
def test_a_failed_attachment_is_a_warning_and_with_result_stops_the_run(
    project, arguments, says, denials
):
    project.write("private/a", "")
    project.write("a.txt", "text")
    project.write(project.home / "commands/look.md", "Look at @a.txt now.")
    project.add_hook("PreToolUse", "echo 'Not this one.' >&2; exit 2", matcher="LS")
    project.model.script(say("Fine."))

    strict = project.cli("run", "--result", *arguments, stdin=b"a\0b")

    result = json.loads(strict.stdout)
    assert (strict.returncode, result["reason"], project.model.requests) == (2, "error", [])
    assert len(result["denied"]) == denials
    lenient = project.cli("run", *arguments, stdin=b"a\0b")
    assert (lenient.returncode, "but it was withheld" in project.model.requests[0].text) == (
        0,
        True,
    )
    assert re.search(says, strict.stderr, re.S)
    assert re.search(says, lenient.stderr, re.S)


def test_an_editor_hears_of_each_kind_of_cut_and_of_no_whole_attachment(project):
    long = project.write("long.txt", "a\n" * 3000)
    wide = project.write("wide.txt", "word " * 20_000)
    for number in range(201):
        project.write(f"many/{number}", "")

    def lines(first, last):
        ends = {"start": {"line": first, "character": 0}, "end": {"line": last, "character": 0}}
        return {"type": "file", "uri": long.as_uri(), "range": ends}

    paths = (long, wide, project.root / "many", project.write("empty.txt", ""), project.root)
    files = [{"type": "file", "uri": path.as_uri()} for path in paths]
    turn = project.turn(say("Ok."), prompt=[*files, lines(10, 20), lines(10, 2500)])

    assert re.findall(r"(.*) was cut: the model gets (.*), and", turn.notices) == [
        ("long.txt", "lines 1 to 2,000 of 3,000"),
        ("wide.txt", "one of the 2 parts of line 1"),
        ("many", "the first 200 items"),
        ("long.txt", "lines 11 to 2,010 of 2,500"),
    ]

    rewrite = {"hookEventName": "PostToolUse", "updatedToolOutput": "Rewritten."}
    project.add_hook("PostToolUse", prints(hookSpecificOutput=rewrite), matcher="Read")
    again = project.turn(say("Ok."), prompt=files[:1])
    assert (again.outputs, "long.txt was cut" in again.notices) == (["Rewritten."], True)
