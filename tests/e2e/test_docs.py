"""The recipes in the docs, taken from the pages themselves."""

import json
import re
import shlex

import pytest

from agent_ls.workbench.recipes import RECIPES
from tests.support.project import REPOSITORY, snippet
from tests.support.replies import call, say, shell


def page(name):
    return (REPOSITORY / "docs" / name).read_text()


def follow(project, heading):
    """Saves the files of a recipe, and returns its text."""
    (recipe,) = [
        section for section in page("guides/hooks.md").split("\n## ") if section.startswith(heading)
    ]
    for name, content in re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)^```", recipe, re.M | re.S):
        project.write(name, content)
    return recipe


def test_the_first_guard(project):
    recipe = follow(project, "A first guard")
    commands, shown = (
        re.search(rf"```{kind}\n(.*?)```", recipe, re.S)[1] for kind in ("sh", "text")
    )

    def run_commands():
        return [project.cli(*shlex.split(line)[1:]) for line in commands.splitlines()][-1].stderr

    assert shown in run_commands()
    asked = project.turn(shell("echo git push"), say("Done."), mode="auto")
    assert "publishes" in asked.questions[0]["message"]

    project.write(".agent-ls/hooks/guard.py", "improt json")
    after_typo = run_commands()
    assert "SyntaxError" in after_typo
    assert "Denied:\n  Run rm -rf" in after_typo


def test_redacting_personal_data(project):
    follow(project, "Redact")
    project.write("users.csv", "1,first.last@example.com\n")

    project.run(
        call("read_file", file_path="users.csv"),
        say("Ok."),
        prompt="I am a@example.org",
        flags=["--trust"],
    )

    assert "I am [secret:email:1]" in project.model.requests[1].text
    assert project.model.requests[1].results == ["1\t1,[secret:email:2]\n"]


def test_formatting_after_an_edit(project):
    follow(project, "Format")

    project.run(
        call("write_file", file_path="app.py", content="x=[ 1 ]"),
        call("replace", file_path="app.py", old_string="[1]", new_string="[1,2]"),
        call("write_file", file_path="bad.py", content="def"),
        say("Done."),
        flags=["--trust", "--mode", "edit"],
    )

    assert project.read("app.py") == "x = [1, 2]\n"
    assert "Failed to parse" in project.model.requests[-1].results[-1]


def test_going_on_until_the_tests_pass(project):
    follow(project, "Keep going")
    project.write("app.py", "x = 1\n")
    test = "import unittest, app\nclass T(unittest.TestCase):\n"
    test += "  def test(self): self.assertEqual(app.x, 2)"
    project.write("test_app.py", test)
    fix = call("replace", file_path="app.py", old_string="1", new_string="2")

    turn = project.turn(say("Done."), fix, say("Now it is."), mode="edit", answers=["allow"])

    assert "1 != 2" in turn.only("stopContinued")["reason"]
    assert turn.reason == "done"


@pytest.mark.parametrize("heading", ["A first guard", "Redact", "Format", "Keep going"])
def test_each_recipe_passes_the_check_and_is_what_new_hook_writes(project, heading):
    follow(project, heading)

    assert project.cli("hooks", "check").stdout == "0 errors, 0 warnings in 1 file.\n"
    (script,) = project.root.glob(".agent-ls/hooks/*")
    assert {recipe.id: recipe.script for recipe in RECIPES}[script.stem] == script.read_text()


def test_the_cases_for_the_first_guard(project):
    follow(project, "A first guard")
    project.write(
        ".agent-ls/hook-tests.json",
        re.search(r"```json\n(.*?)```", page("guides/workbench.md"), re.S)[1],
    )

    done = project.cli("hooks", "test", "--trust", "--json")

    assert done.returncode == 0
    assert {case["passed"] for case in json.loads(done.stdout)["cases"]} == {True}


def test_the_settings_for_masking(project):
    rows = re.findall(r"(?m)^\| `(\w+=.*)` \| `(.*)` \|$", page("guides/secrets.md"))
    project.write(".env", "".join(f"{real}\n" for real, _ in rows))
    project.write(project.files["user"], snippet("guides/secrets.md", "Turn it on"))
    project.write(
        project.files["project"], snippet("guides/secrets.md", "More files, and personal data")
    )
    project.write("deploy/prod.tfvars", 'db_password = "tf-pass-77"\n')

    project.run(
        call("read_file", file_path=".env"),
        say("Ok."),
        prompt="Customer no. 471100, ann@example.org, tf-pass-77",
    )

    request = project.model.requests[1]
    assert [line.partition("\t")[2] for line in request.results[0].splitlines()] == [
        shown for _, shown in rows
    ]
    assert "no. [secret:customer:1], [secret:email:1], [secret:db_password:1]" in request.text
