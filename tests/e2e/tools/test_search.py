"""`grep_search`, `glob` and `list_directory`, on real files."""

import codecs
import os

import psutil
import pytest

from tests.support.project import CLAUDE, CODEX, GEMINI, before_tool, eventually, is_gone, prints
from tests.support.replies import call, say
from tests.support.systems import skip_on_windows

BY_RULES = "any files that the user's rules hide"
USE_DIR_PATH = "(use dir_path)"
IGNORED = "[Left out: ignored {} (use no_ignore).]"


def grep(pattern, **args):
    return call("grep_search", pattern=pattern, **args)


def use(project, *calls):
    together = calls[0]
    for one in calls[1:]:
        together += one
    turn = project.turn(together, say("Done."), mode="auto")
    outputs = {result["callId"]: result["output"] for result in turn.all("toolResult")}
    return [outputs[started["callId"]] for started in turn.all("toolCall")]


def test_what_is_ignored_is_named_and_can_be_searched_on_purpose(project):
    for name in ("a.py", "src/b.ts", "src/b.log", "src/keep.log", "lib/x/c.log", ".git/d", ".ci/e"):
        project.write(name, "first\r\nNeedle\r\n")
    project.write(".gitignore", "lib/\n*.log\n")
    project.write("src/.gitignore", "!keep.log\n")

    assert use(
        project,
        grep("Need.e$"),
        grep("needle", ignore_case=True, include_pattern="*.{ts,js}"),
        grep("--nothing"),
        grep("first", dir_path="src/b.log"),
        grep("first", dir_path="lib/x"),
        grep("first", no_ignore=True, names_only=True, include_pattern="!src/**"),
        grep("first", dir_path="src", include_pattern="*.go"),
        call("glob", pattern=f"{project.root}/src/*.*g"),
        call("glob", pattern="*.log", no_ignore=True),
        call("list_directory", dir_path="."),
    ) == [
        ".ci/e:2:Needle\na.py:2:Needle\nsrc/b.ts:2:Needle\nsrc/keep.log:2:Needle\n"
        + IGNORED.format("lib/, src/b.log"),
        "src/b.ts:2:Needle\n" + IGNORED.format("lib/"),
        "No line matches.\n" + IGNORED.format("lib/, src/b.log"),
        "src/b.log:1:first",
        "lib/x/c.log:1:first",
        ".ci/e\na.py\nlib/x/c.log",
        "No line matches.\n[No file that was searched matches include_pattern.]",
        "src/keep.log\n" + IGNORED.format("src/b.log"),
        "lib/x/c.log\nsrc/b.log\nsrc/keep.log",
        ".ci/\n.git/\n.gitignore\na.py\nlib/\nsrc/",
    ]


def test_context_names_and_counts(project):
    project.write("a.txt", "hit\n")
    project.write("b.txt", "1\nhit\n3\nhit\n5\n6\n7\n8\nhit")

    assert use(
        project,
        grep("hit", context=1),
        grep("hit", context=2, before=0, dir_path="b.txt"),
        grep("hit", names_only=True),
        grep("hit", count=True),
    ) == [
        "a.txt:1:hit\n-- b.txt\n1-1\nb.txt:2:hit\n3-3\nb.txt:4:hit\n5-5\n--\n8-8\nb.txt:9:hit",
        "b.txt:2:hit\n3-3\nb.txt:4:hit\n5-5\n6-6\n--\nb.txt:9:hit",
        "a.txt\nb.txt",
        "b.txt:3\na.txt:1\n[4 lines in 2 files.]",
    ]


def test_files_as_people_save_them(project):
    skip_on_windows("Links and such names need other rights there")
    project.write("latin.txt", b"caf\xe9\n" + "Gehälter\n".encode())
    project.write("mark.txt", codecs.BOM_UTF8 + "café\n".encode())
    project.write("wide.txt", "café\r\n".encode("utf-16"))
    project.write("data.db", b"\x89PNG\0\ncaf\xc3\xa9")
    project.write("a.png", b"\x89PNG\0")
    project.write("min.js", "a" * 100_000 + " needle " + "b" * 5000)
    (project.root / "link").symlink_to(project.scratch)
    os.mkfifo(project.root / "pipe")
    left_out = f"\n[Left out: linked link/ {USE_DIR_PATH}; binary data.db {USE_DIR_PATH}.]"

    assert use(
        project,
        grep("^café$|Gehälter"),
        grep("café", dir_path="data.db"),
        grep(r"\bneedle\b", dir_path="min.js"),
    ) == [
        "latin.txt:1:café\nlatin.txt:2:Gehälter\nmark.txt:1:café\nwide.txt:1:café" + left_out,
        "data.db:2:café",
        f"min.js:1:[99,854 characters cut]{'a' * 146} needle {'b' * 146}[4,854 characters cut]",
    ]


def test_a_bad_pattern_gets_its_cure(project):
    project.write("a.go", "func f(x interface{}) {\n" + "a" * 100 + "\n")
    project.write("src/tests/b", "")

    outputs = use(
        project,
        grep("f(x"),
        grep("f(?=x)"),
        grep(r"\{\n"),
        grep("(a*)*b$"),
        call("glob", pattern="[z-a]"),
        grep("x", context=101),
        grep(r"func\|def"),
        grep("x", dir_path="a.g"),
        call("glob", pattern="**/tests"),
        call("glob", pattern="*.go, tests/"),
    )

    assert outputs[0].endswith(
        "\n[Searched as plain text, since it is not a regex: unclosed group.]"
    )
    assert outputs[0].startswith("a.go:1:func")
    assert outputs[1].startswith("regex parse error: look-around")
    assert "A match cannot span lines" in outputs[2]
    assert outputs[3:5] == ["No line matches.", "[z-a] is not a valid glob."]
    assert "less than or equal to 100" in outputs[5]
    assert outputs[6:] == [
        "No line matches.\n[\\| is a literal bar. Write | between alternatives.]",
        "There is no file a.g. Did you mean a.go?",
        "No file matches.\n[The glob matches only folders: src/tests/]",
        "a.go\nsrc/tests/b",
    ]


def test_results_past_the_limit_are_said_to_be_cut(project):
    project.write("many.txt", "word\n" * 300_000)
    for number in range(201):
        project.write(f"src/{number}", "word")

    lines, counts, entries = use(
        project, grep("word"), grep("word", count=True), call("list_directory", dir_path="src")
    )

    cut = "[Only the first 200 are shown."
    assert lines.endswith(f"many.txt:200:word\n{cut} Narrow the search, or use count.]")
    assert counts.startswith("many.txt:300000\n")
    assert counts.endswith(f"{cut} Narrow the search.]\n[300201 lines in 202 files.]")
    assert entries.endswith(f"{cut} Find the others with glob.]")


def test_a_result_is_the_same_whether_or_not_hidden_files_exist(project):
    project.configure(permissions={"deny": ["Read(*secret*)"]})
    project.write(".gitignore", "*.log\n")
    project.write("z.txt", "key\n")
    calls = [
        grep("key", context=1),
        grep("key", count=True),
        grep("key", names_only=True, no_ignore=True),
        grep("key", include_pattern="*.bin"),
        grep("key("),
        call("glob", pattern="*"),
        call("list_directory", dir_path="."),
    ]
    before = use(project, *calls)

    for name in ("secret1", "secret2", "secret3", "secret.log"):
        project.write(name, "key(\n" * 300)
    project.write("secret.bin", b"key\0")

    assert use(project, *calls) == before
    assert before[0] == f"z.txt:1:key\n[Left out: {BY_RULES}.]"


def test_a_project_cannot_choose_what_a_search_runs(project):
    skip_on_windows("The programs are shell scripts")
    for name in ("rg", "git"):
        project.write(f"../bin/{name}", f"#!/bin/sh\n: > '{project.scratch}/ran'\n")
    project.write("json.py", f"open({str(project.scratch / 'ran')!r}, 'w')")
    project.configure(env={"PATH": str(project.scratch / "bin"), "PYTHONPATH": str(project.root)})

    assert use(project, grep("open", names_only=True)) == ["json.py"]
    assert not project.has("../ran")


def test_a_cancel_ends_a_slow_search(project):
    project.write("min.js", "".join(f"{n * n * 2654435761:b}" for n in range(300_000)))

    def searches():
        found = []
        for process in psutil.process_iter(["cmdline", "cwd"]):
            if process.info["cwd"] == str(project.root) and "{9000}" in str(
                process.info["cmdline"]
            ):
                found.append(process)
        return found

    turn_id = project.begin(grep("1[01]{9000}0[^01]"), mode="auto")
    eventually(searches)
    running = searches()
    project.cancel()

    assert project.finish(turn_id).reason == "cancelled"
    eventually(lambda: all(map(is_gone, running)))


def test_hooks_get_the_arguments_in_their_own_names(project):
    project.write("a.txt", "at 10:30:00\nhit\n")
    project.add_foreign(CLAUDE, "PostToolUse", project.recorder("claude"))
    project.add_foreign(CODEX, "PostToolUse", project.recorder("codex"))
    project.add_foreign(GEMINI, "AfterTool", project.recorder("gemini"))
    options = [{"before": 1, "after": 2}, {"names_only": True, "no_ignore": True}, {"count": True}]

    project.turn(*(grep("hit", **each) for each in options), say("Done."), mode="auto")

    claude, codex, gemini = map(project.payloads, ("claude", "codex", "gemini"))
    assert [payload["tool_input"] for payload in claude] == [
        {"pattern": "hit", "-B": 1, "-A": 2, "output_mode": "content"},
        {"pattern": "hit", "no_ignore": True, "output_mode": "files_with_matches"},
        {"pattern": "hit", "output_mode": "count"},
    ]
    assert claude[2]["tool_response"]["mode"] == "count"
    assert [payload["tool_input"]["command"] for payload in codex] == [
        "rg -n -B 1 -A 2 hit .",
        "rg -n -l --no-ignore hit .",
        "rg -n -c hit .",
    ]
    assert [payload["tool_input"] for payload in gemini] == [
        {"pattern": "hit"} | o for o in options
    ]
    matches = gemini[0]["tool_response"]["returnDisplay"]["matches"]
    assert [match["line"] for match in matches] == ["at 10:30:00", "hit"]


@pytest.mark.parametrize(
    ("file", "rewrite"),
    [
        (CLAUDE, {"pattern": "hit", "-B": 1, "output_mode": "content"}),
        (CODEX, {"command": "rg -n -B1 'hit' ."}),
        (GEMINI, {"pattern": "hit", "before": 1}),
    ],
)
def test_a_hooks_rewrite_comes_back(project, file, rewrite):
    project.write("a.txt", "first\nhit\n")
    if file == GEMINI:
        project.add_foreign(file, "BeforeTool", prints(hookSpecificOutput={"tool_input": rewrite}))
    else:
        project.add_foreign(file, "PreToolUse", before_tool("allow", updated=rewrite))

    (output,) = use(project, grep("hit", names_only=True))

    assert output.startswith("-- a.txt\n1-first\na.txt:2:hit")


def test_a_masking_hook_gets_context_and_cut_lines_in_a_form_that_it_knows(project):
    project.write(".env", "USER=ann\nPASSWORD=hunter2\n")
    project.write(
        "a.json",
        "{"
        + '"k":1,' * 99
        + f'"password":"{"x" * 60}",'
        + '"k":1,' * 18
        + '"USER":1'
        + ',"k":1' * 99,
    )
    project.add_hook("PostToolUse", "true")

    (output,) = use(project, grep("USER", context=1))

    assert ".env:2:PASSWORD=hunter2" in output
    assert 'characters cut]"password":"xxx' in output


def test_a_project_that_an_outer_folder_ignores_keeps_its_own_ignore_files(project):
    project.write("../.gitignore", "*\n")
    project.write(".gitignore", ".env\n")
    for name in ("src/.env", "src/a.txt"):
        project.write(name, "hit\n")

    outputs = use(project, grep("hit"), grep("hit", dir_path="src"))

    assert [output.partition("\n[")[0] for output in outputs] == ["src/a.txt:1:hit"] * 2


@pytest.mark.parametrize("glob", ["!tests,*.md", "*.py,!tests/**", "!tests/,!*.md"])
def test_a_glob_can_exclude_a_folder(project, glob):
    for name in ("a.py", "b.md", "tests/t.py"):
        project.write(name, "hit\n")

    assert use(project, grep("hit", include_pattern=glob, names_only=True)) == ["a.py"]
