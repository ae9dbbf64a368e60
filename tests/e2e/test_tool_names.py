"""Repairing the name of a tool."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.agent.tool_call.names import repair
from tests.support.replies import call, say

OFFERED = ["read_file", "replace", "glob", "run_shell_command", "code-reviewer", "lint_a", "lint_b"]


@pytest.mark.parametrize(
    ("name", "meanings"),
    [
        *((name, ["read_file"]) for name in ("read-file", "ReadFile", "READ_FILE", "readFile")),
        *((name, ["read_file"]) for name in ("readfile", "raed_file", "Read-Files", "rEaD_fIlE")),
        ("code_reviewer", ["code-reviewer"]),
        ("lint_a", ["lint_a"]),
        ("Lint-A", ["lint_a"]),
        ("lint_c", ["lint_a", "lint_b"]),
        ("read_f", []),
        ("", []),
        ("x" * 100_000, []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_a_name_means(name, meanings):
    assert repair(name, OFFERED, []) == meanings


@given(st.sets(st.text("abAB_-", min_size=1, max_size=4), min_size=1).map(sorted))
def test_a_withheld_tool_is_never_repaired_into_another(names):
    withheld, *offered = names
    assert repair(withheld, offered, [withheld]) == [withheld]


def test_hooks_and_rules_see_the_repaired_name(project):
    project.configure(permissions={"deny": ["Bash(touch:*)"]})
    project.add_hook("BeforeTool", project.recorder(), matcher="^run_shell_command$")

    turn = project.turn(
        call("Run-Shell-Comand", command="echo hi") + call("RunShellCommand", command="touch ran"),
        say("Done."),
        mode="auto",
    )

    first = turn.all("toolCall")[0]
    assert (first["name"], first["originalName"]) == ("run_shell_command", "Run-Shell-Comand")
    assert [payload["tool_name"] for payload in project.payloads()] == ["run_shell_command"] * 2
    assert (turn.statuses, turn.reason) == (["ok", "denied"], "done")


def test_a_tie_or_an_unknown_name_gives_the_model_its_choices(project):
    for name in ("lint_a", "lint_b"):
        project.write(project.home / f"agents/{name}.md", "---\ndescription: Lints\n---\n")

    turn = project.turn(call("lint_c", request="Go") + call("teleport"), say("Done."))

    assert turn.statuses == ["error", "error"]
    assert turn.outputs[0].endswith("Call one of these: lint_a, lint_b.")
    assert "read_file" in turn.outputs[1]
    assert "originalName" not in turn.all("toolCall")[0]


def test_a_withheld_tool_is_refused(project):
    project.write(project.home / "agents/glow.md", "---\ndescription: Glows\n---\n")
    project.write(project.home / "agents/narrow.md", "---\ndescription: d\ntools: [glob]\n---\n")

    turn = project.turn(
        call("narrow", request="Go"),
        call("glow", pattern="*") + call("Glow", pattern="*") + call("glox", pattern="*"),
        say("Refused."),
        say("Done."),
    )

    assert turn.statuses == ["denied", "denied", "error", "ok"]
