"""How a hook's own choices are shown."""

import pytest

from tests.e2e.frontends.test_run import run_on_terminal
from tests.support.acp_client import connected, typed
from tests.support.project import eventually, prints
from tests.support.replies import say, shell

CHOICES = [
    {"label": "Dry run", "decision": "allow", "updatedInput": {"command": "touch dry"}},
    {"label": "Allow", "decision": "deny"},
    {"label": "Dry run", "decision": "allow", "updatedInput": {"command": "touch second"}},
    {"label": "Deny for today", "decision": "deny"},
]
LABELS = [
    "Deny",
    "Allow: Dry run",
    "Deny: Allow",
    "Allow: Dry run (2)",
    "Deny for today",
    "Allow as it is",
]


def add_chooser(project, event="PreToolUse"):
    project.add_hook(event, prints(agentLs={"choices": CHOICES}), name="chooser", matcher="Bash")


@pytest.mark.parametrize("event", ["PreToolUse", "UserPromptSubmit"])
def test_each_says_what_it_does_and_a_plain_allow_still_works(project, event):
    add_chooser(project, event)
    project.start_server({"experimental": {"agentLs": {"version": 1, "summaries": {}}}})

    turn = project.turn(shell("touch ran"), say("Ok."), mode="auto", answers=["allow"])

    options = turn.only("questionAsked")["options"]
    assert options == project.client.params_of("agent/approve")[0]["options"]
    assert [option["label"] for option in options] == LABELS
    assert [o.get("_decision") for o in options] == [None, "allow", "deny", "allow", "deny", None]
    assert project.has("ran")


def test_the_terminal(project):
    add_chooser(project)
    project.model.script(shell("touch ran"), say("Ok."))

    _, screens = run_on_terminal(project, b"2\n", flags=["--mode", "auto"])

    assert all(f"{number}. {label}" in screens[0] for number, label in enumerate(LABELS, 1))
    assert (project.has("dry"), project.has("ran")) == (True, False)


def test_a_plain_editor_gets_the_choice_that_was_picked(project):
    add_chooser(project)
    project.model.script(shell("touch ran"), say("Ok."))
    project.configure(mode="auto")
    client = project.start_server({"window": {"showMessage": {}}})
    client.handlers["window/showMessageRequest"] = lambda params: params["actions"][3]

    client.request("workspace/executeCommand", {"command": "agent-ls.prompt", "arguments": ["Go"]})

    eventually(lambda: len(project.model.requests) == 2)
    assert [
        a["title"] for a in client.params_of("window/showMessageRequest")[0]["actions"]
    ] == LABELS
    assert [name for name in ("ran", "dry", "second") if project.has(name)] == ["second"]


async def test_acp_gets_each_ones_kind(project):
    add_chooser(project)
    project.model.script(shell("touch ran"), say("Ok."))

    async with connected(project) as (editor, agent):
        editor.option_id = "choice2"
        session = await agent.new_session(cwd=str(project.root), mcp_servers=[])
        await agent.prompt(session_id=session.session_id, prompt=typed("Go"))

    ((_, options),) = editor.questions
    assert [option.kind for option in options] == ["reject_once", "allow_once"] * 3
    assert not project.has("ran")
