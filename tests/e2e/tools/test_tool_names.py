"""Repairing the name of a tool."""

from tests.support.replies import call, say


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
