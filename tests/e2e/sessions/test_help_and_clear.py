"""`/help` and `/clear` need no model, and yield to the user's own commands."""

import pytest

from tests.support.replies import call, say


def listed(project):
    return [
        (c["name"], c["kind"]) for c in project.client.request("agent/listCommands")["commands"]
    ]


def test_help_lists_the_commands_without_a_key_or_trust(project):
    del project.env["GEMINI_API_KEY"]
    project.add_hook("UserPromptSubmit", "true", scope="project")
    project.write(".claude/commands/review.md", "---\nargument-hint: FILE\n---\nReview it.")

    turn, done = project.turn(prompt="/help"), project.cli("run", "/help")

    assert [e["type"] for e in turn.events] == ["turnStarted", "notice", "turnEnded"]
    assert (turn.reason, "isUnsent" in turn.only("turnEnded"), done.returncode) == (
        "done",
        False,
        0,
    )
    for line in ("/clear: ", "/compact: ", "/help: ", "/retry: ", "/review FILE: Review it."):
        assert (line in turn.notices, line in done.stderr) == (True, True)
    assert project.turn(prompt="/clear").reason == "done"


def test_clear_forgets_the_chat_and_runs_the_start_hooks_again(project):
    project.add_hook("SessionStart", f"{project.recorder()}; echo House rules")
    project.turn(call("write_file", file_path="a", content="a"), say("Old."), mode="edit")

    cleared = project.turn(prompt="/clear")
    project.turn(say("New."), prompt="Next")

    assert (cleared.reason, project.has("a"), len(project.model.requests)) == ("done", True, 3)
    sent = project.model.requests[-1].text
    assert ("Old." in sent, sent.count("House rules")) == (False, 1)
    assert [payload["source"] for payload in project.payloads()] == ["startup", "clear"]


def test_clear_survives_a_resume_and_can_be_undone(project):
    project.turn(say("Old."))
    clearing = project.turn(prompt="/clear").events[0]["turnId"]

    project.start_server()
    project.turn(say("New."))
    project.client.request("agent/undo", {"sessionId": project.session_id, "turnId": clearing})
    project.turn(say("Back."))

    assert ["Old." in request.text for request in project.model.requests[1:]] == [False, True]


@pytest.mark.parametrize(
    ("name", "path", "entry"),
    [
        ("help", "commands/help.md", ("help", "command")),
        ("clear", "skills/clear/SKILL.md", ("clear", "skill")),
        ("clear", "commands/cache/clear.md", ("cache:clear", "command")),
    ],
)
def test_the_users_own_command_wins(project, name, path, entry):
    assert (name, "builtIn") in listed(project)
    project.write(f".claude/{path}", "My own words.")

    assert project.turn(say("Yours."), prompt=f"/{name}").text == "Yours."
    assert "My own words." in project.model.requests[0].text
    assert (entry in listed(project), (name, "builtIn") in listed(project)) == (True, False)


@pytest.mark.parametrize("prompt", ["/clear the cache", "/help me", "/clean up"])
def test_with_more_words_it_is_a_prompt(project, prompt):
    project.turn(say("Ok."), prompt=prompt)

    assert project.model.requests[0].parts == [{"text": prompt}]
