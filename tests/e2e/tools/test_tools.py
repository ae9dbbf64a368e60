"""The file, search and shell tools, on real files."""

import codecs
import os

import pytest

from tests.support.project import is_gone
from tests.support.replies import call, say, shell
from tests.support.systems import skip_on_windows
from tests.support.timing import TIME_LIMITS, ends


def use(project, *calls, **options):
    return project.turn(*calls, say("Done."), **{"mode": "auto", **options})


def edit(path, old, new, **args):
    return call("replace", file_path=path, old_string=old, new_string=new, **args)


def read(path, **args):
    return call("read_file", file_path=path, **args)


def write(path, content):
    return call("write_file", file_path=path, content=content)


def test_an_edit_changes_only_the_bytes_asked_for(project):
    def utf16(text):
        return codecs.BOM_UTF16_LE + text.encode("utf-16-le")

    files = {
        "crlf": (codecs.BOM_UTF8 + b"a\r\nb\r\nc", codecs.BOM_UTF8 + b"x\r\ny\r\nc"),
        "latin": (b"caf\xe9\na\nb\n", b"caf\xe9\nx\ny\n"),
        "utf16": (utf16("é\r\na\r\nb"), utf16("é\r\nx\r\ny")),
        "mixed": (b"1\r\n2\r\na\nb\r\n", b"1\r\n2\r\nx\ny\r\n"),
        "spaces": (b"a  \nb \n", b"x\ny \n"),
    }
    for name, (before, _) in files.items():
        project.write(name, before)

    use(project, *(edit(name, "a\nb", "x\ny") for name in files))

    assert {name: (project.root / name).read_bytes() for name in files} == {
        name: after for name, (_, after) in files.items()
    }


def test_an_edit_keeps_links_and_mode(project):
    script = project.write("real.sh", "#!/bin/sh\necho old\n")
    (project.root / "link.sh").symlink_to("real.sh")
    os.link(project.write("one", "old"), project.root / "twin")

    use(project, edit("link.sh", "old", "new"), edit("one", "old", "new"))

    assert (project.root / "link.sh").is_symlink()
    assert (project.read("real.sh"), script.stat().st_mode & 0o777) == (
        "#!/bin/sh\necho new\n",
        0o755,
    )
    assert project.read("twin") == "new"
    assert sorted(os.listdir(project.root)) == ["link.sh", "one", "real.sh", "twin"]


def test_an_edit_that_cannot_work_says_why_and_asks_nothing(project):
    text = "def total(prices):\n    return sum(prices)\nx = 1\nx = 1\n"
    project.write("app.py", text)
    project.write("latin", b"caf\xe9")

    turn = use(
        project,
        edit("app.py", "x = 1", "x = 2"),
        edit("app.py", "return sum(price)", "pass"),
        edit("missing.py", "a", "b"),
        edit("latin", "caf", "€"),
        call("replace", file_path="app.py", old="a"),
        mode="ask",
    )

    assert (turn.statuses, turn.questions) == (["error"] * 5, [])
    for output, says in zip(
        turn.outputs,
        ["lines 3, 4", "line 2:\n    return sum(prices)", "no file", "latin-1", "old_string"],
        strict=True,
    ):
        assert says in output
    assert project.read("app.py") == text


def test_allow_multiple_changes_every_place(project):
    project.write("a", "x x x")
    assert use(project, edit("a", "x", "y", allow_multiple=True)).outputs == [
        "Edited a in 3 places."
    ]
    assert project.read("a") == "y y y"


@pytest.mark.quick
def test_a_write_over_unseen_text_is_refused(project):
    project.write("notes", "mine\r\n")

    turn = use(
        project,
        write("notes", "one\n"),
        read("notes"),
        shell("printf 'typed\\r\\n' >> notes"),
        write("notes", "two\n"),
        read("notes"),
        write("notes", "three\n"),
        write("new/deep/file", "four"),
    )

    assert turn.statuses == ["error", "ok", "ok", "error", "ok", "ok", "ok"]
    assert (project.read("notes"), project.read("new/deep/file")) == ("three\r\n", "four")


def test_a_write_needs_every_page_to_have_been_read(project):
    project.write("notes", "1\n2\n3\n")
    pages = [read("notes", end_line=2), read("notes", start_line=3)]

    turn = use(
        project, pages[0], write("notes", "x"), pages[1], write("notes", "y"), write("new/", "")
    )

    assert turn.statuses == ["ok", "error", "ok", "ok", "error"]


def test_only_ascii_is_added_to_damaged_utf_8(project):
    project.write("a", "naïve x y".encode() + b"\xff")

    turn = use(project, read("a"), edit("a", "x", "é"), edit("a", "y", "z"))

    assert "not valid UTF-8" in turn.outputs[0]
    assert (project.root / "a").read_bytes() == "naïve x z".encode() + b"\xff"


def test_a_file_that_changed_while_the_question_was_open_is_left_alone(project):
    project.write("app.py", "x = 1\n")

    def type_then_allow(question):
        project.write("app.py", "x = 1\ntyped = True\n")
        return "allow"

    turn = use(project, edit("app.py", "1", "2"), mode="ask", answers=[type_then_allow])

    assert turn.questions[0]["diff"] == "--- app.py\n+++ app.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
    assert turn.statuses == ["error"]
    assert project.read("app.py") == "x = 1\ntyped = True\n"


def test_reads_are_paged_and_refuse_what_is_not_text(project):
    skip_on_windows("a folder there cannot hold a named pipe")
    project.write("long", "".join(f"line {n}\n" for n in range(1, 2501)))
    project.write("binary", b"\x00\x01")
    project.write("huge", bytes(20_000_001))
    os.mkfifo(project.root / "pipe")

    turn = use(
        project,
        read("long"),
        read("long", start_line=2499),
        *map(read, ["huge", "binary", "pipe", ".", "missing", "a\x00b"]),
    )

    assert turn.outputs[0].endswith(
        "line 2000\n\n[Lines 1 to 2000 of 2500. Set start_line to read others.]"
    )
    assert turn.outputs[1].startswith("line 2499\nline 2500\n")
    assert turn.statuses[2:] == ["error"] * 6
    assert "binary" in turn.outputs[2]


def test_a_command_reports_its_output_and_exit_code(project):
    turn = use(
        project,
        shell("pwd; echo $AGENT_LS $GIT_PAGER ${GEMINI_API_KEY:-withheld}"),
        shell("echo oops >&2; printf '\\xff'; exit 3"),
        shell("seq 1000000"),
    )

    assert turn.statuses == ["ok", "error", "ok"]
    assert turn.outputs[:2] == [f"{project.root}\n1 cat withheld", "oops\n\ufffd\nExit code: 3"]
    assert turn.outputs[2].startswith("1\n2\n")
    assert turn.outputs[2].rpartition("\n[All of the output")[0].endswith("\n1000000")
    assert len(turn.outputs[2]) < 31_000


def test_no_command_can_hang_the_call(project):
    hangs = "echo so far; sleep 300 & echo $! > child; touch ready; wait"

    for seconds in TIME_LIMITS:
        turn = use(
            project,
            shell("cat; read line < /dev/tty; echo no input"),
            shell("sleep 300 & echo $! > background"),
            shell(hangs, timeout_seconds=seconds),
            shell("yes"),
        )
        if project.has("ready"):
            break

    assert turn.statuses == ["ok", "ok", "error", "error"]
    assert turn.outputs[2] == f"so far\nThe command timed out after {seconds} s and was ended."
    assert ends(int(project.read("child")))
    assert not is_gone(project.process_in("background"))
    assert turn.outputs[3].endswith("256 MB of output.")


def test_an_attached_file_is_read_through_the_tool_path(project):
    lines = project.write("../outside file.txt", "one\ntwo\nthree\n")
    secret = project.write(".env", "TOKEN=hunter2")
    project.configure(permissions={"deny": ["Read(.env)"]})
    second_line = {"start": {"line": 1, "character": 0}, "end": {"line": 2, "character": 0}}
    prompt = [
        {"type": "text", "text": "Look"},
        {"type": "file", "uri": lines.as_uri(), "range": second_line},
        {"type": "file", "uri": secret.as_uri()},
    ]

    turn = project.turn(say("Seen."), prompt=prompt)

    sent = project.model.requests[0].text
    assert turn.statuses == ["ok", "denied"]
    assert ">\n2\ttwo\n\n[Lines 2 to 2" in sent
    assert "hunter2" not in sent
    assert ".env was not attached" in turn.notices


def test_a_control_character_in_place_of_its_escape_is_named(project):
    project.write("colour.py", 'RED = "\\033[31m"\n')
    missing = call("replace", file_path="colour.py", old_string="\x1b[31m", new_string="x")
    adding = call("replace", file_path="colour.py", old_string="31m", new_string="\x1b[0m")

    turn = project.turn(missing, adding, say("Done."), mode="edit")

    assert turn.statuses == ["error", "ok"]
    assert all("control character U+001B" in output for output in turn.outputs)
