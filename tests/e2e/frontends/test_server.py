"""The protocol, and the server's life."""

import json
import os
import signal
import sys

import psutil
import pytest
from inline_snapshot import snapshot
from jsonschema import Draft202012Validator

from tests.support.client import WAIT, RpcError
from tests.support.project import REPOSITORY, before_tool, eventually, is_gone
from tests.support.replies import call, say, shell, stall, think

HELLO = [{"type": "text", "text": "Hello"}]
VARYING = {
    "_runId",
    "sessionId",
    "turnId",
    "time",
    "changes",
    "files",
    "messageId",
    "callId",
    "questionId",
    "durationMs",
    "_durationMs",
    "source",
    "uri",
    # The price list changes.
    "costUsd",
    "_chatCost",
}


@pytest.mark.quick
def test_a_whole_turn_on_the_wire(project):
    project.write("app.py", "x = 1\n")
    project.add_hook("PreToolUse", before_tool("ask", "Edits need a look."), name="careful")

    turn = project.turn(
        think("Hm.") + call("replace", file_path="app.py", old_string="1", new_string="2"),
        say("All ", "done."),
        answers=["allow"],
    )

    assert project.read("app.py") == "x = 2\n"
    assert [{k: v for k, v in e.items() if k not in VARYING} for e in turn.events] == snapshot(
        [
            {"seq": 1, "type": "turnStarted", "content": [{"type": "text", "text": "Go ahead."}]},
            {"seq": 2, "text": "Hm.", "isContinuation": False, "type": "thought"},
            {
                "seq": 3,
                "type": "usage",
                "model": "gemini/gemini-4-hydrogen",
                "inputTokens": 100,
                "outputTokens": 10,
                "cachedTokens": 40,
                "contextTokens": 1048576,
                "isContinuation": False,
            },
            {
                "seq": 4,
                "type": "toolCall",
                "name": "replace",
                "args": {"file_path": "app.py", "old_string": "1", "new_string": "2"},
                "title": "Edit app.py",
            },
            {
                "seq": 5,
                "hook": "careful",
                "displayName": "careful",
                "hookId": "a80b1eb294fa",
                "event": "PreToolUse",
                "type": "hookRun",
                "outcome": "ask",
            },
            {
                "seq": 6,
                "kind": "hook",
                "title": "careful asks: Edit app.py?",
                "message": "careful asks: Edits need a look.",
                "options": [{"id": "deny", "label": "Deny"}, {"id": "allow", "label": "Allow"}],
                "diff": """\
--- app.py
+++ app.py
@@ -1 +1 @@
-x = 1
+x = 2
""",
                "hooks": [
                    {
                        "hookId": "a80b1eb294fa",
                        "name": "careful",
                        "displayName": "careful",
                        "decision": "ask",
                        "message": "",
                        "reason": "Edits need a look.",
                    }
                ],
                "type": "questionAsked",
            },
            {"seq": 7, "optionId": "allow", "type": "questionAnswered"},
            {
                "seq": 8,
                "type": "toolResult",
                "status": "ok",
                "output": "Edited app.py.",
                "decidedBy": {"kind": "user"},
                "diff": "--- app.py\n+++ app.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n",
            },
            {"seq": 9, "text": "All ", "isContinuation": False, "type": "text"},
            {"seq": 10, "text": "done.", "isContinuation": False, "type": "text"},
            {
                "seq": 11,
                "type": "usage",
                "model": "gemini/gemini-4-hydrogen",
                "inputTokens": 100,
                "outputTokens": 10,
                "cachedTokens": 40,
                "contextTokens": 1048576,
                "isContinuation": False,
            },
            {"seq": 12, "type": "filesChanged"},
            {"seq": 13, "type": "turnEnded", "reason": "done"},
        ]
    )


@pytest.mark.quick
def test_what_is_sent_fits_the_published_schema(project):
    project.add_hook("PreToolUse", before_tool("ask", context="c", systemMessage="m"))
    turn = project.turn(think("Hm.") + shell("true"), say("Done."), answers=["deny"])
    schema = json.loads((REPOSITORY / "docs/protocol.schema.json").read_text())

    def fits(name, value):
        definition = {"$defs": schema["$defs"], "$ref": f"#/$defs/{name}"}
        return Draft202012Validator(definition).is_valid(value)

    assert [event["type"] for event in turn.events if not fits("AgentEvent", event)] == []
    assert fits("ApproveParams", project.client.params_of("agent/approve")[0])
    assert not fits("AgentEvent", {k: v for k, v in turn.events[0].items() if k != "seq"})


def test_the_server_announces_its_version(project):
    ours = project.client.initialized["capabilities"]["experimental"]["agentLs"]
    assert ours["version"] == 1
    assert ours["features"]["prompt"] == {}


def test_the_reply_to_a_prompt_comes_before_its_events(project):
    project.turn(say("One."))
    project.turn(say("Two."))

    seen = set()
    for message in project.client.received:
        seen.add(message.get("result", {}).get("turnId"))
        assert "params" not in message or message["params"]["turnId"] in seen


def test_bad_requests_get_errors_and_the_server_goes_on(project):
    image = {"type": "image", "mimeType": "image/png"}
    for method, params, code, says in [
        ("agent/prompt", None, -32602, "content"),
        ("agent/prompt", [1], -32602, "object"),
        ("agent/prompt", {"content": "Hello"}, -32602, "list"),
        ("agent/prompt", {"content": []}, -32602, "empty"),
        ("agent/prompt", {"content": [{"type": "video"}]}, -32602, "video"),
        ("agent/prompt", {"content": [image | {"data": "no base64!"}]}, -32602, "base64"),
        ("agent/prompt", {"content": [{"type": "text", "text": "x" * 4_000_001}]}, -32602, "4,000"),
        ("agent/prompt", {"content": HELLO, "sessionId": "nope"}, -32602, "no chat"),
        ("agent/prompt", {"content": HELLO, "sessionId": "../trust"}, -32602, "not a chat"),
        ("agent/prompt", {"content": HELLO, "mode": "yolo"}, -32602, "plan"),
        ("agent/prompt", {"content": HELLO, "model": "gpt"}, -32602, "PROVIDER/NAME"),
        ("agent/cancel", {"sessionId": "nope"}, -32602, "no chat"),
        ("agent/prompt", {"content": [{"type": "file", "uri": "file://[x/y"}]}, -32602, "uri"),
        ("agent/prompt", {"content": [image | {"data": "AAAA"}] * 101}, -32602, "100 attachments"),
        ("agent/prompt", {"content": [image | {"data": "A" * 20_000_004}]}, -32602, "15 MB"),
        ("initialized", {}, -32600, "notification"),
        ("agent/nothing", {}, -32601, "agent/nothing"),
        ("initialize", {"capabilities": 5}, -32602, ""),
    ]:
        with pytest.raises(RpcError, match=says or None) as refusal:
            project.client.request(method, params)
        assert refusal.value.code == code, (method, says)

    project.client.send(b"{not json")
    project.client.send(b"[1]")
    project.client.send(b'{"id": 900, "method": "agent/prompt"}')
    project.client.send({"id": 901, "method": "agent/prompt", "params": {"x": "x" * 64_000_000}})
    for request_id, says in ((None, "JSON"), (900, "2.0"), (901, "64 MB")):
        with pytest.raises(RpcError, match=says):
            project.client.result_of(request_id)

    odd = {"jsonrpc": "2.0", "type_name": "a b"}
    assert project.turn(say("Still here."), prompt="Broken \ud83d", extra=odd).text == "Still here."


def test_a_request_before_initialize_or_after_shutdown_is_refused(project):
    client = project.start_server(capabilities=None)
    with pytest.raises(RpcError, match="initialize"):
        client.request("agent/prompt", {"content": HELLO})
    client.initialize(project.root).request("shutdown")
    with pytest.raises(RpcError, match="shut down"):
        client.request("agent/prompt", {"content": HELLO})


@pytest.mark.parametrize(
    "answer",
    [
        {"result": None},
        {"result": {"optionId": "sure"}},
        {"result": "allow"},
        {},
        {"error": {"code": -32603, "message": "The picker broke"}},
        {"error": "no shape"},
    ],
)
def test_anything_but_a_clear_yes_is_a_no(project, answer):
    turn_id = project.begin(shell("touch ran"), say("Fine."), answers=[WAIT])
    question = project.client.wait_for(lambda m: m.get("method") == "agent/approve")
    assert question["id"] == question["params"]["questionId"]
    project.client.send({"id": question["id"], **answer})

    turn = project.finish(turn_id)

    assert not project.has("ran")
    assert turn.statuses == ["denied"]
    closed = turn.only("questionAnswered")
    assert (closed["optionId"], "isWithdrawn" in closed) == ("deny", False)
    assert closed["isUnanswered"]


def test_sessions_run_side_by_side_and_keep_their_own_mode_and_model(project):
    slow = project.begin(stall("Thinking"), mode="auto", model="gemini/big")
    project.client.wait_for_event(type="text")
    first_session = project.session_id

    other = project.turn(shell("touch other"), say("No."), prompt="Other", new=True)

    assert other.statuses == ["denied"]
    assert project.model.requests[-1].model == "gemini-4-hydrogen"
    assert "Go ahead" not in project.model.requests[-1].text
    project.session_id = first_session
    project.cancel()
    assert project.finish(slow).reason == "cancelled"
    assert project.turn(shell("touch first"), say("Yes.")).statuses == ["ok"]
    assert project.model.requests[-1].model == "big"


@pytest.mark.quick
def test_a_prompt_on_a_busy_session_waits_its_turn(project):
    first = project.begin(stall("One"), say("Three"))
    second, third = (
        project.begin(prompt="Second", model="gemini/kept"),
        project.begin(prompt="Third"),
    )
    project.client.wait_for_event(type="text")

    project.cancel(turnId=second)
    assert project.finish(second).reason == "cancelled"
    assert len(project.model.requests) == 1
    project.cancel(turnId=first)

    assert project.finish(third).text == "Three"
    assert "Second" not in project.model.requests[-1].text
    assert [request.model for request in project.model.requests] == ["gemini-4-hydrogen", "kept"]


@pytest.mark.parametrize("ending", ["eof", "exit", "SIGTERM", "SIGINT", "SIGHUP"])
def test_when_the_editor_goes_all_children_end(project, ending):
    detach = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(300)"
    project.begin(
        shell(f"{sys.executable} -c '{detach}' > left 2>&1 &"),
        shell("echo $$ > running; sleep 300"),
        mode="auto",
    )
    children = [project.process_in("left"), project.process_in("running")]

    if ending == "eof":
        project.client.stdin.close()
    elif ending == "exit":
        project.client.send({"method": "exit"})
    else:
        os.kill(project.client.process.pid, getattr(signal, ending))

    assert project.client.exit_code() == 0
    eventually(lambda: all(map(is_gone, children)))


def test_children_end_even_if_the_server_is_killed(project):
    project.begin(shell("sleep 300 & echo $! > child; wait"), mode="auto")
    child = project.process_in("child")

    project.client.process.kill()

    eventually(lambda: is_gone(child))


def test_children_cannot_read_or_write_the_protocol(project):
    turn = project.turn(shell("cat; echo out > /dev/stdout"), say("Done."), mode="auto")

    assert turn.outputs == ["out"]
    assert psutil.Process(project.client.process.pid).children() == []


def test_a_plain_lsp_client_is_asked_and_told_in_standard_messages(project):
    project.add_hook("PreToolUse", before_tool("ask", "Sure?", systemMessage="Hi"), name="careful")
    client = project.start_server(capabilities={})

    project.begin(shell("touch ran"), say("Done."), answers=[{"title": "Allow"}])
    eventually(lambda: len(project.model.requests) == 2)

    (question,) = client.params_of("window/showMessageRequest")
    assert [action["title"] for action in question["actions"]][:2] == ["Deny", "Allow"]
    assert "careful" in question["message"]
    assert "touch ran" in question["message"]
    assert any("careful" in told["message"] for told in client.params_of("window/showMessage"))
    assert client.params_of("agent/event") == []
    assert project.has("ran")


def test_a_key_from_the_editor_works_without_a_restart(project):
    del project.env["GEMINI_API_KEY"]
    assert project.client.request("agent/_status") == {
        "isScripted": False,
        "needsKey": True,
        "mode": "ask",
        "trust": "trusted",
    }
    assert "GEMINI_API_KEY" in project.turn().only("turnEnded")["message"]

    project.client.request("agent/_setKey", {"provider": "gemini", "key": project.model.key})

    assert project.client.request("agent/_status")["needsKey"] is False
    turn = project.turn(shell("env"), say("Hello."), mode="auto")
    assert turn.text == "Hello."
    assert project.model.key not in turn.outputs[0]
    # A key in a command's output is masked, so only the variable's name shows a leak.
    assert ("HOME=" in turn.outputs[0], "GEMINI_API_KEY" in turn.outputs[0]) == (True, False)
