"""The effect of the modes and rules. Tables of what they decide are in unit/test_policy.py."""

import pytest

from tests.support.replies import call, say, shell


@pytest.mark.parametrize(
    ("mode", "statuses", "questions"),
    [
        ("plan", "ok ok denied denied denied denied", 2),
        ("ask", "ok ok denied denied denied denied", 4),
        ("edit", "ok ok denied ok denied denied", 3),
        ("auto", "ok ok ok ok ok ok", 0),
    ],
)
def test_the_four_modes(project, mode, statuses, questions):
    project.write("app.py", "x")
    project.write("../outside", "x")

    turn = project.turn(
        call("read_file", file_path="app.py")
        + shell("ls | wc -l")
        + call("read_file", file_path="../outside")
        + call("write_file", file_path="inside", content="x")
        + call("write_file", file_path="../new", content="x")
        + shell("touch ran"),
        say("Done."),
        mode=mode,
    )

    assert turn.statuses == statuses.split()
    assert len(turn.questions) == questions
    assert [project.has(name) for name in ("inside", "../new", "ran")] == [
        status == "ok" for status in turn.statuses[3:]
    ]


@pytest.mark.quick
def test_a_question_shows_the_command_and_a_denial_carries_its_note(project):
    answers = [{"optionId": "deny", "note": "Use make instead."}, "allow"]

    turn = project.turn(shell("touch a\ntouch b"), shell("touch c"), say("Done."), answers=answers)

    question = turn.questions[0]
    assert (question["kind"], question["command"]) == ("tool", "touch a\ntouch b")
    assert [option["id"] for option in question["options"]][:2] == ["deny", "allow"]
    assert not {"isUnanswered", "isWithdrawn"} & turn.all("questionAnswered")[0].keys()
    assert "Use make instead." in project.model.requests[1].results[0]
    assert (project.has("a"), project.has("c")) == (False, True)


def test_a_read_rule_hides_a_file_from_searches(project):
    project.write(".env", "TOKEN=hunter2")
    project.write("app.py", "TOKEN = None")
    project.configure(permissions={"deny": ["Read(.env)"]})

    turn = project.turn(call("grep_search", pattern="TOKEN"), say("Done."), mode="auto")

    assert turn.outputs == [
        "app.py:1:TOKEN = None\n[Left out: any files that the user's rules hide.]"
    ]


def test_commands_are_judged_with_the_variables_that_they_will_get(project):
    project.write("a/.env", "TOKEN=hunter2")
    project.configure(permissions={"deny": ["Read(a/.env)"]})
    project.add_hook("SessionStart", 'echo "export LANG=a" > "$CLAUDE_ENV_FILE"')
    settings = project.read(project.files["user"])

    turn = project.turn(
        shell("echo '{}' > $HOME/.agent-ls/settings.json"),
        shell("cat $LANG/.env"),
        shell("grep -r TOKEN ."),
        shell("grep -r TOKEN . --exclude=.env || true"),
        say("Done."),
        mode="auto",
    )

    assert (turn.statuses, len(turn.questions)) == (["denied", "denied", "denied", "ok"], 2)
    assert turn.outputs[2].startswith("This command could read a/.env. The rule Read(a/.env)")
    assert project.read(project.files["user"]) == settings


def test_a_project_that_is_the_home_folder_is_pointed_out(project):
    assert project.run(say("Hi."))[1].notices == ""
    project.root = project.user_home
    assert "is your home folder" in project.run(say("Hi."))[1].notices
