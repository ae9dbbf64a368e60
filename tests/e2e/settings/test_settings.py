"""Settings files: how they merge, and what happens when they are wrong."""

import codecs

import pytest

from tests.support.replies import say, shell

AS_TYPED = """// My settings: see http://example.invalid/ and "quotes"
{
  "hooks": { /* one
  guard */ "PreToolUse": [{"hooks": [{"command": "echo 'né // /* */ ,]' >&2; exit 2",},],},], },
}
"""


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + AS_TYPED.replace("\n", "\r\n").encode(),
        AS_TYPED.encode("utf-16"),
        AS_TYPED.encode("cp1252"),
    ],
    ids=["bom-crlf", "utf-16", "ansi"],
)
def test_a_file_as_people_save_it_works_like_a_clean_one(project, saved):
    project.write(project.files["user"], saved)

    turn = project.turn(shell("true"), say("Done."))

    assert turn.only("hookBlocked")["reason"] == "né // /* */ ,]"
    assert [notice["message"].split(", so ")[0] for notice in turn.all("notice")] == (
        [f"{project.files['user']}: line 4 is not valid UTF-8"]
        if saved == AS_TYPED.encode("cp1252")
        else []
    )


def test_later_files_win_and_lists_add_up(project):
    project.configure("user", model="gemini/user", mode="plan", limits={"steps": 5})
    project.configure("project", model="gemini/project", limits={"stopContinuations": 1})
    project.configure("local", model="gemini/local", mode="auto")
    project.configure("system", limits={"steps": 1})
    for scope in ("system", "local", "project", "user"):
        project.add_hook("UserPromptSubmit", f"echo {scope}", scope=scope)

    _, turn = project.run(shell("touch ran"), flags=["--trust"])

    assert [c["text"] for c in turn.all("contextInjected")] == [
        "user",
        "project",
        "local",
        "system",
    ]
    assert (project.model.requests[0].model, turn.reason) == ("local", "stepLimit")
    assert project.has("ran")


def test_a_saved_change_applies_to_the_next_prompt(project):
    project.turn(say("One."))
    project.add_hook("UserPromptSubmit", "exit 2")

    assert project.turn().reason == "blocked"


def test_typos_are_pointed_out_once(project):
    hooks = {"Sesionstart": [], "Stop": [{"hooks": [{"command": "true", "onfailure": "block"}]}]}
    project.configure(permission={"deny": ["Bash"]}, limits={"step": 1}, hooks=hooks)

    first, second = project.turn(say("One.")), project.turn(say("Two."))

    for right in ("SessionStart", "onFailure", "permissions", "steps"):
        assert f'Did you mean "{right}"?' in first.notices
    assert second.notices == ""


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('{\n  "hooks": {]\n}', "line 2, column 13"),
        ('{"mode": "ask"} /* "hooks": {}', "line 1"),
        ("[]", "one object"),
        ("[" * 100_000, "nested"),
        (" " * 5_000_001, "5 MB"),
        ('{"hooks": []}', "hooks"),
        ('{"mode": "plann"}', "'plan'"),
        ('{"model": "gpt"}', "PROVIDER/NAME"),
        ('{"limits": {"steps": "many"}}', "limits.steps"),
        ('{"permissions": {"deny": "Bash"}}', "permissions.deny"),
        ('{"permissions": {"deny": ["Bash(rm"]}}', "Bash(rm"),
        ('{"permissions": {"deny": ["bash(rm)"]}}', 'Did you mean "Bash"'),
    ],
    ids=lambda value: value[:20],
)
def test_run_refuses_settings_that_it_cannot_read(project, text, says):
    project.write(project.files["user"], text)

    done, _ = project.run()

    assert (done.returncode, project.model.requests) == (2, [])
    assert str(project.files["user"]) in done.stderr
    assert says in done.stderr


def test_the_editor_asks_before_going_on_without_a_broken_file(project):
    project.write(project.files["project"], "{oops")

    refused = project.turn(answers=["deny"])
    once = project.turn(say("One."), answers=["allow"])
    for_the_chat = project.turn(say("Two."), answers=["allowSession"])
    later = project.turn(say("Three."))

    assert (refused.reason, len(project.model.requests)) == ("blocked", 3)
    assert str(project.files["project"]) in refused.questions[0]["message"]
    assert [len(turn.questions) for turn in (once, for_the_chat, later)] == [1, 1, 0]


def test_a_bad_value_costs_only_itself(project):
    project.configure(mode=3, permissions={"deny": [1, "Bash(touch:*)", 2]})

    turn = project.turn(shell("touch ran"), say("Done."), answers=["allow"], mode="auto")

    assert turn.statuses == ["denied"]


def test_a_broken_system_file_cannot_be_waved_through(project):
    project.write(project.files["system"], "{oops")

    turn = project.turn(answers=["allow"])

    assert (turn.reason, turn.questions) == ("blocked", [])
