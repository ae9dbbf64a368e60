"""Who a call's result says has decided on it, and how long it says that the tool ran."""

import time
from datetime import datetime

from tests.support.client import WAIT
from tests.support.project import GEMINI, before_tool, prints
from tests.support.replies import call, say, shell
from tests.support.sandbox import confined

ALLOW = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}


def deciders(turn):
    return [
        (result["status"], *result.get("decidedBy", {}).values())
        for result in turn.all("toolResult")
    ]


def govern(project):
    """Rules and hooks that each decide on `touch` of the file with their name."""
    project.configure(
        permissions={
            "allow": ["Bash(touch allowed)", "Bash(mkdir:*)", "Bash(ls:*)", "Edit(notes/**)"],
            "ask": ["Bash(touch asked)"],
            "deny": ["Bash(rm:*)", "Read(secret)"],
        }
    )
    for name, event, command in (
        ("lets", "PreToolUse", before_tool("allow")),
        ("stops", "PreToolUse", before_tool("deny", "No.")),
        ("asks", "PreToolUse", before_tool("ask", "Sure?")),
        ("crashes", "PreToolUse", "exit 1"),
        ("answers", "PermissionRequest", prints(hookSpecificOutput=ALLOW)),
    ):
        project.add_hook(event, command, name=name, **{"if": f"Bash(touch {name})"})


def test_the_mode_rules_and_hooks_are_named(project):
    govern(project)
    project.write("secret", "")
    commands = ["ls", "touch allowed && mkdir d", "echo a > notes/a", "rm d", "cat secret"]
    commands += ["touch lets", "touch answers", "touch stops"]

    turn = project.turn(
        call("write_file", file_path="notes/b", content=""),
        *map(shell, commands),
        call("read_file"),
        say("Done."),
    )

    assert deciders(turn) == [
        ("ok", "rule", "Edit(notes/**)"),
        # It would have run without its rule.
        ("ok", "mode", "ask"),
        ("ok", "rule", "Bash(touch allowed), Bash(mkdir:*)"),
        ("ok", "rule", "Edit(notes/**)"),
        ("denied", "rule", "Bash(rm:*)"),
        ("denied", "rule", "Read(secret)"),
        ("ok", "hook", "lets"),
        ("ok", "hook", "answers"),
        ("denied", "hook", "stops"),
        ("error",),
    ]
    assert [r["durationMs"] for r in turn.all("toolResult") if r["status"] != "ok"] == [0] * 4
    for mode, status in (("auto", "ok"), ("plan", "denied")):
        turn = project.turn(shell("touch lets"), say("Done."), mode=mode)
        assert deciders(turn) == [(status, "mode", mode)]


def test_only_an_answer_is_the_users_decision(project):
    govern(project)
    calls = [shell(f"touch {name}") for name in ("other", "asked", "asks", "crashes")]
    calls.append(call("write_file", file_path=".git/config", content=""))

    _, unattended = project.run(*calls, say("Done."))

    assert deciders(unattended) == [
        ("denied", "mode", "ask"),
        ("denied", "rule", "Bash(touch asked)"),
        ("denied", "hook", "asks"),
        ("denied", "hook", "crashes"),
        ("denied", "rule"),
    ]
    assert deciders(project.turn(*calls, say("Done."))) == deciders(unattended)
    denied = project.turn(*calls, say("Done."), answers=["deny"] * 5)
    assert deciders(denied) == [("denied", "user")] * 5
    # In this mode, the only thing in the way of the fourth call is its failed guard.
    allowed = project.turn(*calls[1:], say("Done."), answers=["allow"] * 4, mode="auto")
    assert deciders(allowed) == [("ok", "user")] * 4

    turn_id = project.begin(calls[1], answers=[WAIT])
    project.client.wait_for_event(type="questionAsked", turnId=turn_id)
    project.cancel()
    assert deciders(project.finish(turn_id)) == [("cancelled",)]


def test_a_hook_that_withholds_a_result_or_a_tool_has_decided(project):
    project.add_hook("PostToolUse", "exit 1", name="redact", onFailure="block")
    only_glob = {"toolConfig": {"mode": "ANY", "allowedFunctionNames": ["glob"]}}
    project.add_foreign(GEMINI, "BeforeToolSelection", prints(hookSpecificOutput=only_glob))

    turn = project.turn(call("glob", pattern="*"), shell("ls"), say("Done."))

    assert deciders(turn) == [("denied", "hook", "redact"), ("denied", "hook")]


def test_a_sub_agents_calls_have_both_and_no_wait_for_the_user_is_counted(project):
    project.write("../home/.agent-ls/agents/helper.md", "---\ndescription: Helps.\n---\nHelp.")
    project.add_hook("PreToolUse", prints(**{"continue": False}), name="ends", matcher="Glob")

    def slowly(_):
        time.sleep(1)
        return "allow"

    turn = project.turn(
        call("ask_user", question="Which?"),
        call("helper", request="Go."),
        shell("sleep 0.3; touch a"),
        call("glob", pattern="*"),
        answers=[slowly, slowly],
    )

    assert deciders(turn) == [
        ("ok", "mode", "ask"),
        ("ok", "user"),
        ("denied", "hook", "ends"),
        ("denied", "hook", "ends"),
    ]
    asking, command, _, agent = turn.all("toolResult")
    assert 300 <= command["durationMs"] <= agent["durationMs"]
    called = {event["callId"]: event["time"] for event in turn.all("toolCall")}
    for result in (asking, command, agent):
        whole = datetime.fromisoformat(result["time"]) - datetime.fromisoformat(
            called[result["callId"]]
        )
        # Each has waited a second for one answer. Times are cut to milliseconds.
        assert result["durationMs"] <= whole.total_seconds() * 1000 - 1000 + 2


def test_the_sandbox_decides_on_what_it_confines_and_on_leaving_it(project, sandbox):
    project.configure(permissions={"allow": ["Bash(touch b)"]})
    leaving = (shell(command, outside_sandbox=True) for command in ("touch b", "touch c"))

    turn = confined(project, "touch a", *leaving, call("write_file", file_path="d", content=""))

    assert deciders(turn) == [
        ("ok", "sandbox"),
        ("ok", "rule", "Bash(touch b)"),
        ("denied", "sandbox"),
        ("ok", "mode", "sandbox"),
    ]
