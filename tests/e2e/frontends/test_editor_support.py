"""What the server does for a rich editor: review, completion, diagnostics and export."""

import pytest

from tests.support.client import RpcError
from tests.support.project import before_tool
from tests.support.replies import call, say, shell

EDIT = call("replace", file_path="app.py", old_string="1", new_string="2")


def test_a_change_can_be_seen_before_and_reverted_after(project):
    uri = project.write("app.py", "x = 1\n").as_uri()
    new = call("write_file", file_path="new.py", content="y\n")

    turn = project.turn(EDIT, new, say("Done."), answers=["allow", "allow"])

    asked = project.client.params_of("agent/approve")[0]
    assert asked["change"] == {"uri": uri, "oldText": "x = 1\n", "newText": "x = 2\n"}
    assert "change" not in turn.questions[0]
    edited, created = turn.all("toolResult")
    assert (edited["uri"], edited["diff"].endswith("-x = 1\n+x = 2\n")) == (uri, True)
    file = {"sessionId": project.session_id, "turnId": edited["turnId"], "uri": uri}
    assert project.client.request("agent/_original", file) == {"text": "x = 1\n"}
    assert project.client.request("agent/_original", file | {"uri": created["uri"]}) == {}
    with pytest.raises(RpcError, match="has not changed"):
        project.client.request("agent/_revertFile", file | {"uri": f"{uri}x"})

    project.client.request("agent/_revertFile", file)

    assert (project.read("app.py"), project.has("new.py")) == ("x = 1\n", True)
    project.turn(say("I see."))
    assert "The user reverted your changes" in project.model.requests[-1].text


def test_the_model_hears_of_new_errors_and_reads_only_what_rules_allow(project):
    app, secret = project.write("app.py", "x = 1\n"), project.write(".env", "")
    project.configure(permissions={"deny": ["Read(.env)"]})
    client = project.start_server({"experimental": {"agentLs": {"version": 1, "diagnostics": {}}}})

    def diagnostics(params):
        errors = [(app, "Old fault"), *[(app, "New fault")] * ("2" in app.read_text())]
        errors += [] if "uri" in params else [(secret, "SECRET")]
        return {
            "diagnostics": [
                {"uri": p.as_uri(), "line": 1, "severity": "error", "message": m} for p, m in errors
            ]
        }

    client.handlers["agent/_diagnostics"] = diagnostics
    turn = project.turn(EDIT, say("Oh."), prompt=[{"type": "problems"}], mode="edit")

    assert turn.outputs == [
        "app.py:1: error: Old fault",
        "Edited app.py.\nThe editor reports new errors:\napp.py:1: error: New fault",
    ]


def test_files_and_folders_are_found_by_a_few_letters(project):
    for name in (
        "src/user_controller.py",
        "src/deep/user.py",
        "build/user.py",
        "user.env",
        "a[1].py",
    ):
        project.write(name, "")
    project.write(".gitignore", "build/")
    project.configure(permissions={"deny": ["Read(*.env)"]})

    def find(query):
        files = project.client.request("agent/_findFiles", {"query": query})["files"]
        return [file["label"] + "/" * file["isFolder"] for file in files]

    assert find("user") == ["src/deep/user.py", "src/user_controller.py"]
    assert find("UsrCtl") == ["src/user_controller.py"]
    assert find("dee")[0] == "src/deep/"
    assert find("[1]") == ["a[1].py"]
    project.write("src/brand_new.py", "")
    assert find("brandnew") == ["src/brand_new.py"]
    project.turn(say("Ok."), prompt=[{"type": "file", "uri": (project.root / "src").as_uri()}])
    assert "user_controller.py" in project.model.requests[0].text


def test_an_export_keeps_hook_and_tool_text_as_text(project):
    project.add_hook("PreToolUse", before_tool(systemMessage="![x](http://a/b) <b>"), name="note")
    project.turn(
        shell("echo '```'"), say("See ![y](http://a/c) and `vec![1]`"), prompt="Hi", mode="auto"
    )

    exported = project.client.request("agent/_exportSession", {"sessionId": project.session_id})

    assert exported["text"].split("\n\n") == [
        *("# Hi", "## You", "Hi", "## Agent", r"**Run echo '\`\`\`'**"),
        r"> Message from note (PreToolUse): !\[x\](http://a/b) \<b>",
        "````text\n```\n````",
        "See !\\[y](http://a/c) and `vec![1]`",
        *("---", "Cost of this chat: $0.00034.\n"),
    ]


def test_trust_can_be_given_and_taken_outside_a_chat(project):
    project.add_hook("UserPromptSubmit", "echo Hello", scope="project")

    for answer, state in ((None, "undecided"), ("allow", "trusted"), ("goOnWithout", "declined")):
        project.client.answers = [answer]
        project.client.request("agent/_reviewTrust")
        assert project.client.request("agent/_status")["trust"] == state
        if answer:
            assert len(project.turn(say("Ok.")).all("hookRun")) == (answer == "allow")
