"""Mangled calls, which are judged and run as what they mean."""

import json

from tests.support.fake_openai import FakeOpenAI
from tests.support.mcp_server import server
from tests.support.project import before_tool
from tests.support.replies import Reply, call, say, shell

TODOS = [{"content": "Mend the parser", "status": "pending"}]


def wrapped_shell(command):
    return call("functions.run_shell_command:0", arguments=json.dumps({"command": command}))


def test_the_user_sees_both_forms_and_the_model_gets_its_own_back(project):
    name, args = "write_todos<|channel|>commentary", {"todos": json.dumps(TODOS)}

    turn = project.turn(call(name, **args), call("write_todos", todos=TODOS), say("Done."))

    repaired, valid = turn.all("toolCall")
    assert turn.statuses == ["ok", "ok"]
    assert (repaired["originalName"], repaired["originalArgs"]) == (name, args)
    assert all(repaired[key] == valid[key] for key in ("name", "args", "title"))
    assert "originalArgs" not in valid
    sent_back = project.model.requests[1].contents[1]["parts"][0]["functionCall"]
    assert (sent_back["name"], sent_back["args"]) == (name, args)


def test_the_error_names_the_fault_that_is_left(project):
    turn = project.turn(call("write_todos", todos='[{"content": "Go"}]'), say("Done."))

    assert turn.statuses == ["error"]
    assert "status" in turn.outputs[0]


def test_a_rule_a_guard_and_the_user_judge_what_then_runs(project):
    project.configure(permissions={"deny": ["Bash(touch by-rule)"]})
    guard = project.python("sys.exit(2 * (event['tool_input']['command'] == 'touch by-guard'))")
    project.add_hook("PreToolUse", guard, matcher="^Bash$")
    names = ["by-rule", "by-guard", "approved"]

    turn = project.turn(
        *(wrapped_shell(f"touch {name}") for name in names), say("Done."), answers=["allow"]
    )

    assert turn.statuses == ["denied", "denied", "ok"]
    assert [question["command"] for question in turn.questions] == ["touch approved"]
    assert list(filter(project.has, names)) == ["approved"]


def test_the_transcript_has_the_repaired_call_when_a_guard_starts(project):
    copy = "open('seen', 'w').write(open(event['transcript_path']).readlines()[-1])"
    project.add_hook("PreToolUse", project.python(copy))

    project.turn(wrapped_shell("echo hi"), say("Done."))

    (block,) = json.loads((project.root / "seen").read_text())["message"]["content"]
    assert (block["name"], block["input"]) == ("Bash", {"command": "echo hi"})


def test_a_hooks_bad_rewrite_is_not_repaired(project):
    project.add_hook("PreToolUse", before_tool(updated={"command": 7}))

    turn = project.turn(shell("echo hi"), say("Done."), mode="auto")

    assert turn.statuses == ["denied"]


def test_repaired_reads_are_grouped(project):
    reads = call("functions.glob", input={"pattern": "*"}) + wrapped_shell("ls")

    turn = project.turn(reads + wrapped_shell("touch made"), say("Done."), mode="auto")

    order = [event["type"] for event in turn.events if event["type"] in ("toolCall", "toolResult")]
    assert order == ["toolCall", "toolCall", "toolResult", "toolResult", "toolCall", "toolResult"]


def test_compaction_keeps_a_repaired_list_after_a_restart(project):
    project.turn(call("functions.write_todos", todos=json.dumps(TODOS)), say("Noted."))
    project.start_server()

    project.turn(say("A summary."), prompt="/compact")
    project.turn(say("Ok."))

    assert "Your to-do list:\\n[ ] Mend the parser" in json.dumps(
        project.model.requests[-1].contents
    )


def test_an_mcp_call_is_repaired_by_its_schema_and_rules_see_inside_it(project):
    fields = {"paths": {"type": "array"}, "note": {"type": "string"}, "limit": {"type": "integer"}}
    tools = [{"name": "open", "inputSchema": {"type": "object", "properties": fields}}]
    project.write(".env", "SECRET")
    project.configure(
        permissions={"allow": ["mcp__docs"], "deny": ["Read(.env)"]},
        mcpServers={"docs": server(TOOLS=json.dumps(tools))},
    )
    project.client.request("agent/_doctor")

    turn = project.turn(
        call("mcp_docs_open", paths='["\\u002eenv"]'),
        call("functions.mcp_docs_open", paths='["a"]', note="[1]", limit=None),
        call("functions.mcp_docs_opem"),
        say("Done."),
        answers=["deny"],
    )

    assert turn.statuses == ["denied", "ok", "denied"]
    assert ["mcp_docs_opem" in question["message"] for question in turn.questions] == [True]
    assert (project.root / "mcp-calls").read_text() == 'open {"paths": ["a"], "note": "[1]"}\n'


def test_fenced_arguments_run_and_a_name_that_the_api_refuses_goes_back_repaired(project, use):
    model = use(FakeOpenAI)
    function = {"name": "functions.glob:0", "arguments": '```json\n{"pattern": "*"}\n```<|call|>'}
    delta = {"tool_calls": [{"index": 0, "id": "a", "function": function}]}
    chunk = {"choices": [{"delta": delta, "finish_reason": "tool_calls"}]}

    turn = project.turn(Reply(body=f"data: {json.dumps(chunk)}\n\n".encode()), say("Done."))

    assert turn.statuses == ["ok"]
    assert model.requests[1].messages[2]["tool_calls"][0]["function"]["name"] == "glob"
