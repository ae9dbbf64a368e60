"""A secret reaches no model, by whichever route it comes and whatever masks it."""

import json

import pytest

from tests.support.changes import commit_all, git
from tests.support.mcp_server import server
from tests.support.project import before_tool, prints
from tests.support.replies import call, cut, say, shell

SECRET = "CANARY-7731"
# Each with the number of places in which the last full request would have had the secret.
MASKERS = {"the setting alone": 25, "the setting": 29, "a report": 28, "a rewrite": 27}
REWRITE = f"""
    request = event["llm_request"]
    for message in request["messages"]:
        message["content"] = message["content"].replace({SECRET!r}, "[masked]")
    reply(hookSpecificOutput={{"llm_request": request}})
"""


def add_hooks_that_repeat_the_secret(project):
    for event in ("SessionStart", "UserPromptSubmit"):
        project.add_hook(event, "cat config")
    project.add_hook("SubagentStart", prints(hookSpecificOutput={"additionalContext": SECRET}))
    project.add_hook("PreToolUse", before_tool(context=SECRET), matcher="Glob")
    project.add_hook("PreToolUse", before_tool("deny", SECRET), matcher="Write")
    project.add_hook("Stop", "test -e stopped || { touch stopped; cat config >&2; exit 2; }")
    project.add_hook("PostToolUse", None, matcher="Grep", type="prompt", prompt="Fine? $ARGUMENTS")


@pytest.mark.quick
@pytest.mark.parametrize("masker", MASKERS)
def test_no_route_takes_a_secret_to_the_model(project, masker):
    """Each new route to the model gets a line here."""
    has_hooks, mark = masker != "the setting alone", "[secret:key:1]"
    if masker == "a rewrite":
        mark = "[masked]"
        project.add_hook("BeforeModel", project.python(REWRITE), toolText=True)
    elif masker == "a report":
        project.add_hook(
            "SessionStart", prints(agentLs={"secrets": [{"value": SECRET, "kind": "key"}]})
        )
    else:
        project.write(".env", f"key={SECRET}\n")
        project.configure(secrets={"mask": True})
    config = project.write("config", f"key={SECRET}\n")
    project.write(f"{SECRET}.txt", "")
    project.write(
        project.home / "agents/helper.md", f"---\ndescription: Helps {SECRET}\n---\nKnow {SECRET}"
    )
    project.write(".claude/skills/know/SKILL.md", f"---\ndescription: {SECRET}\n---\n{SECRET}")
    project.write(".claude/commands/leak.md", f"{SECRET} $ARGUMENTS !`cat config` @config")
    docs = server(DESCRIPTION=SECRET, ANSWER=SECRET)
    project.configure(mcpServers={"docs": docs}, permissions={"allow": ["mcp__docs"]})
    project.write("AGENTS.md", SECRET)
    project.write("sub/AGENTS.md", f"Also {SECRET}")
    if has_hooks:
        add_hooks_that_repeat_the_secret(project)
    commit_all(project)
    git(project, "switch", "-qc", SECRET)
    note = {"optionId": "deny", "note": SECRET}
    project.client.request("agent/_doctor")  # Waits for the MCP server.

    turn = project.turn(
        call("read_file", file_path="config")
        + call("grep_search", pattern="key")
        + call("glob", pattern="*.txt")
        + call("read_file", file_path="CANARY-7732.txt")
        + call("list_directory", dir_path=".")
        + call("replace", file_path="config", old_string="key=CANARY-7x", new_string="")
        + call("write_file", file_path="new", content="")
        + shell("cat config; cat config >&2")
        + shell("cat config", is_background=True)
        + call("list_directory", dir_path="sub")
        + shell("touch asked")
        + call("ask_user", question="Which key?")
        + call("activate_skill", name="know")
        + call("mcp_docs_lookup", topic="keys")
        + call("helper", request="Help"),
        *[say('{"ok": true}')][:has_hooks],
        call("read_file", file_path="config"),
        say(f"Found {SECRET}"),
        cut(say(f"Half of {SECRET}")),
        say("Done."),
        *[say("Really done.")][:has_hooks],
        prompt=[
            {"type": "text", "text": f"/leak {SECRET}"},
            {"type": "file", "uri": config.as_uri()},
        ],
        answers=[note] * 3,
    )

    project.turn(say(f"Summary of {SECRET}"), prompt="/compact")
    project.turn(say("Done."))

    requests = project.model.requests
    assert (turn.reason, len(requests)) == ("done", 9 if has_hooks else 7)
    assert SECRET not in json.dumps([request.body for request in requests])
    in_subagent, last = requests[3 if has_hooks else 2], requests[-3]
    assert in_subagent.text.count(mark) == (4 if has_hooks else 3)
    assert f"Helps {mark}" in json.dumps(last.body["tools"])
    unquoted = [result for result in last.results if mark not in result]
    # A rewrite cannot be checked for a text that is quoted in an error, so that is left out.
    assert ["may be masking" in result for result in unquoted] == [True][: masker == "a rewrite"]
    assert last.text.count(mark) == MASKERS[masker]
