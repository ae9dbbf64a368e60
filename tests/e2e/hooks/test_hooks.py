"""What a hook in Claude Code's dialect can do, with real hook processes."""

import json

import pytest

from tests.support.project import before_tool, prints
from tests.support.replies import call, say, shell


def context_on(event, text):
    return prints(hookSpecificOutput={"hookEventName": event, "additionalContext": text})


@pytest.mark.parametrize(
    "command",
    [
        "echo 'Release week.' >&2; exit 2",
        before_tool("deny", "Release week."),
        prints(decision="block", reason="Release week."),
        before_tool("deny", systemMessage="Release week."),
        before_tool("deny", "Release week.") + "; exit 2",
        before_tool("allow") + "; echo 'Release week.' >&2; exit 2",
    ],
)
def test_a_denied_call_changes_nothing_and_everyone_hears_why(project, command):
    project.write("old.py", "x")
    project.add_hook("PreToolUse", command, name="freeze", matcher="Write|Edit|Bash")

    turn = project.turn(
        call("write_file", file_path="new.py", content="x")
        + call("replace", file_path="old.py", old_string="x", new_string="y")
        + shell("touch ran"),
        say("I was stopped."),
        mode="auto",
    )

    assert (project.has("new.py"), project.read("old.py"), project.has("ran")) == (
        False,
        "x",
        False,
    )
    assert (turn.statuses, turn.reason) == (["denied"] * 3, "done")
    assert [(b["hook"], b["event"], b["reason"], b["callId"]) for b in turn.all("hookBlocked")] == [
        ("freeze", "PreToolUse", "Release week.", c["callId"]) for c in turn.all("toolCall")
    ]
    assert all("Release week." in result for result in project.model.requests[1].results)


@pytest.mark.parametrize(("answer", "runs"), [("allow", True), ("deny", False), (None, False)])
def test_an_ask_reaches_the_user_past_auto_mode_and_an_allow_rule(project, answer, runs):
    project.configure(permissions={"allow": ["Bash"]})
    project.add_hook("PreToolUse", before_tool("ask", "Really?"), name="careful")

    turn = project.turn(shell("echo once >> ran"), say("Done."), mode="auto", answers=[answer])

    (question,) = turn.questions
    assert (question["kind"], question["command"]) == ("hook", "echo once >> ran")
    assert "careful" in question["title"]
    assert "Really?" in question["message"]
    assert project.read("ran") == "once\n" if runs else not project.has("ran")
    assert runs or "Really?" in project.model.requests[1].results[0]


@pytest.mark.quick
def test_an_allow_skips_the_modes_question_and_no_other(project):
    project.configure(permissions={"ask": ["Bash(touch asked)"], "deny": ["Bash(touch denied)"]})
    project.add_hook("PreToolUse", before_tool("allow"))

    turn = project.turn(
        shell("touch free") + shell("touch asked") + shell("touch denied"), say("Done.")
    )
    in_plan_mode = project.turn(shell("touch planned"), say("Done."), mode="plan")

    assert turn.statuses + in_plan_mode.statuses == ["ok", "denied", "denied", "denied"]
    assert [question["command"] for question in turn.questions] == ["touch asked"]


@pytest.mark.quick
def test_context_from_every_event_is_shown_and_sent(project):
    project.add_hook("SessionStart", "echo from-start")
    project.add_hook("UserPromptSubmit", "echo from-prompt")
    project.add_hook("PreToolUse", context_on("PreToolUse", "from-before"))
    project.add_hook("PostToolUse", context_on("PostToolUse", "from-after"))
    project.add_hook("PostToolUse", "echo plain-text-is-dropped-here")

    turn = project.turn(shell("echo hi"), say("Done."))
    again = project.turn(say("Again."))

    texts = ["from-start", "from-prompt", "from-before", "from-after"]
    request = project.model.requests[1]
    assert [event["text"] for event in turn.all("contextInjected")] == texts
    assert [text for text in texts if text in request.text] == texts
    assert "from-after" in request.results[0]
    assert "dropped" not in request.text
    assert again.only("contextInjected")["text"] == "from-prompt"


@pytest.mark.parametrize(
    "event", ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
)
def test_a_message_is_for_the_user_alone(project, event):
    project.add_hook(event, prints(systemMessage="Psst", agentLs={"severity": "warning"}), name="n")

    turn = project.turn(shell("true"), say("Done."))
    project.turn(say("Again."))

    message = turn.only("hookMessage")
    assert (message["event"], message["message"], message["severity"]) == (event, "Psst", "warning")
    assert message["hooks"][0]["name"] == "n"
    assert "Psst" not in project.model.requests[-1].text


def test_a_block_after_a_tool_is_added_to_the_result(project):
    project.add_hook("PostToolUse", "cat app.py >&2; exit 2", name="lint")

    turn = project.turn(
        call("write_file", file_path="app.py", content="on disk"), say("Ok."), mode="edit"
    )

    assert turn.statuses == ["ok"]
    assert project.model.requests[1].results == [
        "Created app.py.\n\nBlocked by the hook lint: on disk"
    ]


def test_a_failed_call_fires_only_the_failure_event(project):
    project.add_hook("PostToolUse", project.recorder())
    project.add_hook("PostToolUseFailure", project.recorder())

    project.turn(shell("echo oops >&2; exit 3"), say("Done."), mode="auto")

    (payload,) = project.payloads()
    assert (payload["hook_event_name"], payload["error"]) == (
        "PostToolUseFailure",
        "Exit code 3\noops",
    )


@pytest.mark.parametrize(
    ("event", "requests", "runs"),
    [
        ("UserPromptSubmit", 0, False),
        ("PreToolUse", 1, False),
        ("PostToolUse", 1, True),
        ("Stop", 2, True),
    ],
)
def test_continue_false_ends_the_turn(project, event, requests, runs):
    project.add_hook(event, prints(**{"continue": False, "stopReason": "Enough."}), name="halt")

    turn = project.turn(shell("touch ran") + shell("true"), say("Done."), mode="auto")

    assert (turn.reason, turn.only("hookBlocked")["reason"]) == ("blocked", "Enough.")
    assert (len(project.model.requests), project.has("ran")) == (requests, runs)


def test_matchers_are_lists_of_names_or_regular_expressions(project):
    project.write("a", "x")
    matchers = ["", "*", "Edit", "Read, Bash", "Rea", "Rea.", "^Bash$", "read", "Edit|Write"]
    for matcher in matchers:
        project.add_hook("PreToolUse", f"true '{matcher}'", matcher=matcher, name=f"<{matcher}>")

    turn = project.turn(call("read_file", file_path="a"), say("Done."))

    assert sorted(run["hook"] for run in turn.all("hookRun")) == [
        "<*>",
        "<>",
        "<Rea.>",
        "<Read, Bash>",
    ]


def test_a_hook_starts_in_the_root_with_its_payload_environment_and_transcript(project):
    project.write("sub/a.py", "x = 1\n")
    project.add_hook("PreToolUse", project.recorder(), matcher="Edit")
    seen = 'echo "$PWD|$CLAUDE_PROJECT_DIR|$AGENT_LS|${GEMINI_API_KEY:-withheld}" > seen'
    project.add_hook("PreToolUse", seen, matcher="Edit")
    project.add_hook(
        "PreToolUse",
        project.python("print(open(event['transcript_path']).read(), file=open('told', 'w'))"),
    )

    turn = project.turn(
        shell("cd sub"),
        call("replace", file_path="sub/a.py", old_string="1", new_string="2"),
        say("Done."),
        mode="edit",
    )

    (payload,) = project.payloads()
    assert payload["tool_name"] == "Edit"
    assert payload["tool_input"] == {
        "file_path": str(project.root / "sub/a.py"),
        "old_string": "1",
        "new_string": "2",
        "replace_all": False,
    }
    assert (payload["session_id"], payload["turn_id"]) == (
        project.session_id,
        turn.events[0]["turnId"],
    )
    assert (payload["model"], payload["permission_mode"]) == ("gemini-4-hydrogen", "acceptEdits")
    assert project.read("seen") == f"{project.root}|{project.root}|1|withheld\n"
    last = json.loads(project.read("told").split("\n")[-3])
    assert last["message"]["content"][0]["id"] == payload["tool_use_id"]


def test_hooks_of_one_event_run_side_by_side(project):
    for mine, other in (("a", "b"), ("b", "a")):
        project.add_hook("Stop", f"touch {mine}; until [ -e {other} ]; do sleep 0.01; done")

    assert [run["outcome"] for run in project.turn(say("Done.")).all("hookRun")] == ["ok", "ok"]
