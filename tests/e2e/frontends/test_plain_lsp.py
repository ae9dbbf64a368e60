"""An editor that knows only standard LSP."""

import pytest

from tests.support.client import WAIT, RpcError, frame
from tests.support.efforts import efforts_sent
from tests.support.project import before_tool, eventually
from tests.support.replies import say, shell, stall

CAPABLE = {
    "window": {"workDoneProgress": True, "showDocument": {"support": True}, "showMessage": {}}
}


def start(project, capabilities=CAPABLE, name="Any"):
    client = project.start_server(None)
    about = {"processId": None, "rootUri": project.root.as_uri(), "clientInfo": {"name": name}}
    client.request("initialize", about | {"capabilities": capabilities})
    client.send({"method": "initialized", "params": {}})
    client.handlers |= {
        "window/showDocument": {"success": True},
        "window/workDoneProgress/create": lambda _: None,
    }
    return client


def execute(project, name, *arguments):
    return project.client.request(
        "workspace/executeCommand", {"command": f"agent-ls.{name}", "arguments": arguments}
    )


def chat(project, accepted, *awaited):
    path = project.home / "sessions" / accepted["sessionId"] / "agent-chat.md"
    eventually(lambda: path.exists() and all(text in path.read_text() for text in awaited))
    return path


@pytest.mark.quick
def test_prompts_form_a_chat_in_a_document_that_the_server_opens(project):
    client = start(project)
    project.add_hook(
        "PreToolUse", before_tool("ask", "Sure?", systemMessage="Look"), name="careful"
    )
    project.model.script(shell("echo hi"), say("First ", "answer."), say("Second."), say("Third."))
    client.answers = [lambda params: params["actions"][1]]

    first, second = execute(project, "prompt", "One"), execute(project, "prompt", "Two", "words")
    path = chat(project, first, "First answer.", "Two words", "Second.", "**Answer:** Allow")
    execute(project, "newChat")
    third = execute(project, "prompt", "New")
    chat(project, third, "Third.")

    assert first["sessionId"] == second["sessionId"] != third["sessionId"]
    assert client.params_of("window/showDocument")[0]["uri"] == path.as_uri()
    assert client.params_of("window/showMessageRequest")[0]["actions"][0] == {"title": "Deny"}
    assert "Message from careful" in client.params_of("window/showMessage")[0]["message"]
    with pytest.raises(RpcError, match="first argument"):
        execute(project, "prompt")


def test_commands_that_follow_a_first_prompt_at_once_find_its_chat(project):
    client = start(project)
    # While this file is being read, the first prompt has not been accepted yet.
    project.configure(mode="auto")
    project.model.script(stall("Half"))
    commands = [("prompt", "One"), ("prompt", "Two"), ("cancel",), ("newChat",), ("prompt", "New")]
    requests = (
        {
            "id": number,
            "method": "workspace/executeCommand",
            "params": {"command": f"agent-ls.{name}", "arguments": arguments},
        }
        for number, (name, *arguments) in enumerate(commands, 100)
    )

    client.stdin.write(b"".join(map(frame, requests)))
    client.stdin.flush()

    first, second, new = (client.result_of(number) for number in (100, 101, 104))
    assert first["sessionId"] == second["sessionId"] != new["sessionId"]
    chat(project, first, "Two", "Cancelled")


def test_a_turn_is_progress_that_can_be_cancelled(project):
    client = start(project)
    project.model.script(stall("Half"))
    accepted = execute(project, "prompt", "Go")
    chat(project, accepted, "Half")

    client.send(
        {"method": "window/workDoneProgress/cancel", "params": {"token": accepted["turnId"]}}
    )

    chat(project, accepted, "Cancelled.")
    eventually(lambda: len(client.params_of("$/progress")) > 1)
    assert [p["value"] for p in client.params_of("$/progress")] == [
        {"kind": "begin", "title": "agent-ls", "cancellable": True},
        {"kind": "end", "message": "cancelled"},
    ]


@pytest.mark.parametrize("is_silent", [False, True])
def test_an_editor_that_cannot_ask_gets_a_denial_and_skips_no_guard(project, is_silent):
    project.env["TEST_SILENCE_SECONDS"] = "1" if is_silent else "300"
    client = start(project, {})

    def refuse(_):
        if not is_silent:
            client.send(
                {"id": client.received[-1]["id"], "error": {"code": -32601, "message": "No"}}
            )
        return WAIT

    client.handlers["window/showMessageRequest"] = refuse
    project.model.script(shell("touch ran"), say("Denied, I see."))
    chat(project, execute(project, "prompt", "Go"), "cannot answer a question", "Denied, I see.")
    assert not project.has("ran")

    project.add_hook("PreToolUse", "exit 2", scope="project")
    chat(project, execute(project, "prompt", "Again"), "Run `agent-ls trust`")
    assert len(project.model.requests) == 2


def fail(client):
    client.send({"id": client.received[-1]["id"], "error": {"code": -32603, "message": "^C"}})
    return WAIT


def pickers(client):
    return client.params_of("window/showMessageRequest")


def offered_actions(project):
    start = {"line": 0, "character": 0}
    params = {
        "textDocument": project.open("app.py", "x = 1"),
        "range": {"start": start, "end": start},
        "context": {"diagnostics": []},
    }
    return {
        a["title"]: a["command"] for a in project.client.request("textDocument/codeAction", params)
    }


@pytest.mark.parametrize("name", ["Neovim", "Eglot", "helix"])
def test_a_picker_that_takes_the_keyboard_opens_only_on_request(project, name):
    # Eglot can ask, but does not announce that.
    client = start(project, {} if name == "Eglot" else CAPABLE, name)
    client.handlers["workspace/applyEdit"] = {"applied": True}
    client.handlers["window/showMessageRequest"] = lambda params: params["actions"][1]
    project.model.script(shell("touch ran"), say("Done."))
    assert "Agent: answer" not in offered_actions(project)

    accepted = execute(project, "prompt", "Go")
    chat(project, accepted, "**Question:**", "Agent: answer")

    assert (pickers(client), project.has("ran")) == ([], False)
    assert "Run touch ran?" in client.params_of("window/showMessage")[-1]["message"]
    client.request("workspace/executeCommand", offered_actions(project)["Agent: answer"])
    chat(project, accepted, "**Answer:** Allow", "Done.")
    assert project.has("ran")


def test_the_user_is_reminded_of_a_question_that_waits(project):
    project.env["TEST_SILENCE_SECONDS"] = "1"
    client = start(project, name="Eglot")
    project.model.script(shell("touch ran"))

    execute(project, "prompt", "Go")

    eventually(lambda: str(client.params_of("window/showMessage")).count("Run touch ran?") > 1)
    assert pickers(client) == []


def test_a_dismissed_picker_leaves_the_question_waiting(project):
    client = start(project, name="Eglot")
    project.model.script(shell("touch ran"), say("Done."))
    accepted = execute(project, "prompt", "Go")
    chat(project, accepted, "Agent: answer")
    assert "Run touch ran?" in client.params_of("$/progress")[-1]["value"]["message"]

    client.answers = [None, lambda _: fail(client), {"title": "No such option"}, WAIT]
    for count in (1, 2, 3):
        execute(project, "answer")
        eventually(lambda count=count: str(client.received).count("still waiting") == count)
    execute(project, "answer")
    eventually(lambda: len(pickers(client)) == 4)
    client.answers = [{"title": "Allow"}]
    execute(project, "answer")

    assert chat(project, accepted, "Done.").read_text().count("**Answer:**") == 1
    assert project.has("ran")


def test_a_choice_in_a_picker_that_outlasted_its_question_answers_no_other(project):
    client = start(project, name="Eglot")
    client.answers = [WAIT, {"title": "Deny"}]
    project.model.script(shell("touch first"), shell("touch second"), say("Done."))
    chat(project, execute(project, "prompt", "One"), "Agent: answer")
    execute(project, "answer")
    stale = client.wait_for(lambda m: m.get("method") == "window/showMessageRequest")
    execute(project, "cancel")
    accepted = execute(project, "prompt", "Two")
    path = chat(project, accepted, "Not answered")
    eventually(lambda: path.read_text().count("Agent: answer") == 2)

    client.send({"id": stale["id"], "result": {"title": "Allow"}})
    execute(project, "answer")

    chat(project, accepted, "**Answer:** Deny", "Done.")
    assert (project.has("first"), project.has("second")) == (False, False)


def test_the_details_of_trust_are_in_a_file_that_the_chat_names(project):
    client = start(project)
    project.write("check.sh", "#!/bin/sh\n" + "# A detail\n" * 7000)
    project.add_hook("UserPromptSubmit", "./check.sh", scope="project")
    project.model.script(say("Done."))
    client.answers = [lambda params: params["actions"][1]]

    path = chat(project, execute(project, "prompt", "Go"), "Done.")

    details = path.with_name("trust.diff")
    assert (str(details) in path.read_text(), "A detail" in details.read_text()) == (True, True)
    assert "A detail" not in path.read_text() + pickers(client)[0]["message"]


@pytest.mark.parametrize("name", ["Neovim", "Eglot", "helix", "Any"])
def test_a_question_outside_a_chat_is_asked_at_once_and_names_its_details(project, name):
    client = start(project, name=name)
    project.write("check.sh", "#!/bin/sh\n# A detail\n")
    project.add_hook("UserPromptSubmit", "./check.sh", scope="project", name="check")
    client.answers = [{"title": "Trust until they change"}]

    execute(project, "_testHook", "check")

    (result,) = project.home.glob("hook-runs/*/hook-result.md")
    details = result.with_name("trust.diff")
    assert ("1 passed" in result.read_text(), "A detail" in details.read_text()) == (True, True)
    assert [str(details) in picker["message"] for picker in pickers(client)] == [True]


@pytest.mark.parametrize("is_error", [False, True])
def test_any_other_client_that_dismisses_a_question_has_not_denied_it(project, is_error):
    client = start(project)
    client.answers = [lambda _: fail(client) if is_error else None, {"title": "Allow"}]
    project.model.script(shell("touch first"), shell("touch second"), say("Done."))

    path = chat(project, execute(project, "prompt", "Go"), "Done.")

    assert (project.has("first"), project.has("second")) == (False, True)
    assert ("Not answered" in path.read_text(), "Deny" in path.read_text()) == (True, False)
    assert "cannot answer" not in path.read_text()


@pytest.mark.parametrize("is_meant", [False, True])
@pytest.mark.parametrize("is_trust", [False, True])
def test_a_lasting_answer_is_asked_about_twice(project, is_trust, is_meant):
    client = start(project)
    if is_trust:
        project.add_hook("UserPromptSubmit", "touch ran", scope="project")
    project.model.script(*[shell("touch ran")] * (not is_trust), say("Done."))

    def lasting(question):
        return [action for action in question["actions"] if "sandbox" not in action["title"]][-1]

    client.answers = [lasting, lambda p: p["actions"][is_meant]]

    chat(project, execute(project, "prompt", "Go"), "Done.")

    first, second = client.params_of("window/showMessageRequest")
    assert lasting(first)["title"] in second["message"]
    assert (second["actions"][0], project.has("ran")) == ({"title": "No"}, is_meant)


@pytest.mark.parametrize(("name", "method"), [("helix", "showDocument"), ("Any", "showMessage")])
def test_only_helix_is_sent_a_document_without_announcing_that_it_shows_them(project, name, method):
    client = start(project, {}, name=name)
    project.model.script(say("Done."))

    execute(project, "prompt", "Go")

    shown = client.wait_for(lambda message: "agent-chat.md" in str(message))
    assert shown["method"] == f"window/{method}"


def test_code_actions_explain_fix_and_follow_a_comment(project):
    client, text = start(project), "x = 1\n# Rename x to count\ny = z\n"
    project.write("app.py", text)
    document = project.open("app.py", text)

    def actions(first, last, diagnostics=()):
        lines = {"start": {"line": first, "character": 0}, "end": {"line": last, "character": 0}}
        context = {"diagnostics": [{"range": lines, "message": message} for message in diagnostics]}
        offered = client.request(
            "textDocument/codeAction",
            {"textDocument": document, "range": lines, "context": context},
        )
        return {action["title"].removeprefix("Agent: "): action["command"] for action in offered}

    assert [*actions(0, 0)] == ["explain"]
    commands = (
        actions(0, 1)["explain"],
        actions(1, 1)["do what this comment says"],
        actions(2, 2, ["No z"])["fix No z"],
    )
    project.model.script(say("A."), say("B."), say("Mended."))
    for command in commands:
        accepted = client.request("workspace/executeCommand", command)

    chat(project, accepted, "Mended.")
    explained, followed, fixed = (request.text for request in project.model.requests)
    assert ("x = 1" in explained, "Rename" in explained) == (True, False)
    assert (
        "comment on line 2" in followed,
        "Rename" in followed,
        "line 3 of app.py: No z" in fixed,
    ) == (True,) * 3


def test_a_chat_takes_a_typed_model_and_an_effort_and_ends_with_its_cost(project):
    start(project)
    project.model.script(say("First."), say("Second."), say("Third."))

    with pytest.raises(RpcError, match='no provider "nobody"'):
        execute(project, "chooseModel", "nobody/nothing")
    with pytest.raises(RpcError, match="low, medium, high, max or default"):
        execute(project, "chooseEffort", "extreme")
    execute(project, "chooseModel", "gemini/unlisted")
    execute(project, "chooseEffort", "low")
    execute(project, "prompt", "One")
    first = execute(project, "prompt", "Two")
    chat(project, first, "Second.", "unknown (no price or token count for 2 model calls).")
    execute(project, "newChat")
    second = execute(project, "prompt", "Three")
    chat(project, second, "Third.", "Cost of this chat: $0.00017.")

    models = [request.model for request in project.model.requests]
    assert models == ["unlisted", "unlisted", "gemini-4-hydrogen"]
    assert efforts_sent(project.model) == ["low", "low", None]
