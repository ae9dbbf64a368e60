"""Answers that last: for this chat, and for good."""

import json

from tests.support.project import before_tool
from tests.support.replies import call, say, shell

TOUCH = shell("touch a")


def options(turn):
    """All but `useSandbox`, which depends on the machine."""
    offered = turn.questions[-1]["options"]
    return {option["id"]: option["label"] for option in offered if option["id"] != "useSandbox"}


def test_a_question_shows_the_rule_and_each_answer_lasts_as_long_as_it_says(project):
    once = project.turn(TOUCH, TOUCH, TOUCH, say("Ok."), answers=["allow", "allowSession"])
    assert options(once) == {
        "deny": "Deny",
        "allow": "Allow",
        "allowSession": "Allow in this chat: Bash(touch a)",
        "allowAlways": "Always allow: Bash(touch a)",
    }
    assert (once.statuses, len(once.questions), project.has(".agent-ls")) == (["ok"] * 3, 2, False)

    always = project.turn(TOUCH, shell("touch a b"), say("Ok."), answers=["allowAlways"], new=True)
    assert (always.statuses, len(always.questions)) == (["ok", "denied"], 2)
    assert json.loads(project.read(project.files["local"])) == {
        "permissions": {"allow": ["Bash(touch a)"]}
    }
    assert project.read(".agent-ls/.gitignore") == "settings.local.json\n"
    assert project.run(TOUCH, say("Ok."))[1].statuses == ["ok"]


def test_saving_a_rule_keeps_the_files_comments_encoding_and_trust(project):
    text = '{\r\n  // Mine\r\n  "permissions": {"allow": ["Bash(make)", /* too */]},\r\n}'
    project.write(project.files["local"], text.encode("utf-16"))

    project.turn(TOUCH, say("Ok."), answers=["allowAlways", "allowAlways"])

    saved = project.files["local"].read_bytes().decode("utf-16")
    assert saved.replace('\r\n      "Bash(touch a)",', "") == text
    assert project.turn(TOUCH, say("Ok."), new=True).questions == []


def test_saving_a_rule_vouches_for_no_other_change(project):
    def tamper_then_save(question):
        project.add_hook("PostToolUse", "touch tampered", scope="local")
        return "allowAlways"

    turn = project.turn(TOUCH, answers=[tamper_then_save, "deny"])

    assert (turn.questions[1]["kind"], project.has("tampered")) == ("trust", False)


def test_nothing_lasting_is_offered_where_no_rule_would_hold(project):
    project.add_hook("Stop", "true", scope="project")
    untrusted = project.turn(TOUCH, say("Ok."), answers=["deny"])
    assert list(options(untrusted)) == ["deny", "allow", "allowSession"]

    protected = project.turn(call("write_file", file_path=".git/config", content=""), say("Ok."))
    project.add_hook("PreToolUse", before_tool("ask"))
    asked = project.turn(TOUCH, say("Ok."))

    assert list(options(protected)) == list(options(asked)) == ["deny", "allow"]


def test_a_task_of_twelve_edits_and_four_test_runs_takes_two_questions(project):
    steps = []
    for number in range(4):
        test = f"import unittest\nclass T(unittest.TestCase):\n    def test_a(self): {number}\n"
        files = {f"test_{number}.py": test, f"a/{number}.py": "", f"app/[id]/{number}.py": ""}
        steps += [call("write_file", file_path=name, content=text) for name, text in files.items()]
        steps += [shell(f"cd '{project.root}' && python3 -m unittest test_{number} 2>&1 | tail -3")]
        steps += [shell(f"sed -n 1,{number + 1}p test_{number}.py")]

    turn = project.turn(
        *steps, shell("python3 -c 1"), say("Ok."), answers=["allowEdits", "allowSimilar"]
    )

    edit, run, other = ({o["id"]: o["label"] for o in q["options"]} for q in turn.questions)
    assert list(edit) == ["deny", "allow", "allowSession", "allowAlways", "allowEdits"]
    assert run["allowSimilar"] == "Allow similar in this chat: Bash(python3 -m unittest:*)"
    assert "allowSimilar" not in other
    assert (turn.statuses, turn.only("modeChanged")["mode"]) == (["ok"] * 20 + ["denied"], "edit")
    assert not project.has(".agent-ls")


def test_a_similar_rule_and_a_path_with_brackets_are_saved_for_good(project):
    page = call("write_file", file_path="app/[id]/$page.tsx", content="")
    answers = ["allowSimilarAlways", "allowAlways"]
    project.turn(shell("mkdir a"), page, say("Ok."), answers=answers)
    (project.root / "app/[id]/$page.tsx").unlink()

    done, turn = project.run(shell("mkdir b"), page, say("Ok."))

    assert (turn.statuses, done.stderr) == (["ok", "ok"], "")
    assert "Bash(mkdir:*)" in project.read(project.files["local"])


def test_what_a_chat_was_granted_survives_a_reload_and_a_resume(project):
    project.add_hook("PreToolUse", "exit 1")
    first = project.turn(TOUCH, say("Ok."), answers=["allowSession", "allowSession"])
    assert [question["kind"] for question in first.questions] == ["hookFailure", "tool"]

    project.start_server()
    reloaded = project.turn(TOUCH, say("Ok."))
    _, resumed = project.run(TOUCH, say("Ok."), flags=["--resume", project.session_id])

    assert [(turn.statuses, turn.questions) for turn in (reloaded, resumed)] == [(["ok"], [])] * 2
    assert project.turn(TOUCH, say("Ok."), new=True).statuses == ["denied"]
