"""Answers that last: for this chat, for good, and the yes to a plan."""

import json

import pytest

from tests.support.project import before_tool
from tests.support.replies import call, say, shell

TOUCH = shell("touch a")


def options(turn):
    return {option["id"]: option["label"] for option in turn.questions[-1]["options"]}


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


@pytest.mark.parametrize(("answers", "mode"), [(["allow", "allow"], "ask"), (["edit"], "edit")])
def test_a_yes_to_a_plan_carries_it_out_in_the_chosen_mode(project, answers, mode):
    write = call("write_file", file_path="a", content="")

    turn = project.turn(write, say("The plan."), write, say("Done."), mode="plan", answers=answers)

    assert (turn.statuses, turn.only("modeChanged")["mode"]) == (["denied", "ok"], mode)
    assert len(turn.questions) == len(answers)
    assert ["# Plan mode" in r.system for r in project.model.requests] == [True, True, False, False]
    assert project.turn(say("Hi.")).questions == []


def test_a_no_to_a_plan_stays_in_plan_mode_and_run_says_how_to_go_on(project):
    assert project.turn(say("The plan."), mode="plan", answers=["deny"]).reason == "done"
    assert project.turn(TOUCH, say("The plan.")).statuses == ["denied"]

    done, turn = project.run(say("The plan."), flags=["--mode", "plan"])
    assert (done.returncode, "--mode edit" in turn.notices) == (0, True)
