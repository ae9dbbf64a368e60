"""What several hooks say together: messages, verdicts and rewrites."""

import pytest

from tests.support.project import before_tool, prints
from tests.support.replies import call, say, shell

IN_ANY_ORDER = pytest.mark.parametrize("order", [1, -1], ids=["first", "last"])
IN_ANY_WAY = pytest.mark.parametrize("sequential", [False, True], ids=["parallel", "sequence"])


def rewrites_to(command, decision=None):
    return before_tool(decision, updated={"command": command})


def judges(project, word, decision):
    """A guard that gives its decision on commands with this word."""
    verdict = {"hookEventName": "PreToolUse", "permissionDecision": decision}
    return project.python(f"""
        if {word!r} in event["tool_input"]["command"]:
            reply(hookSpecificOutput={verdict!r})
    """)


@IN_ANY_WAY
def test_messages_keep_the_order_of_the_settings_and_ask_beats_allow(project, sequential):
    project.write("checks/audit log.sh", f"#!/bin/sh\n{prints(systemMessage='Logged')}")
    slow = "until [ -e go ]; do sleep 0.01; done; " + before_tool(
        "ask", "It is Friday.", systemMessage="Careful"
    )
    project.add_hook("PreToolUse", slow, name="slow", sequential=sequential)
    project.add_hook("PreToolUse", prints(systemMessage=" "), name="empty")
    project.add_hook("PreToolUse", '"$CLAUDE_PROJECT_DIR"/"checks/audit log.sh" --all')
    project.add_hook("PreToolUse", before_tool("allow", systemMessage="Fine by me"), name="easy")
    others = ["empty", "audit log.sh", "easy"]

    turn_id = project.begin(shell("touch ran"), say("Done."), mode="auto", answers=["deny"])
    if not sequential:
        for name in others:
            project.client.wait_for_event(type="hookRun", hook=name)
    project.write("go", "")
    turn = project.finish(turn_id)

    assert turn.all("hookRun")[0 if sequential else -1]["hook"] == "slow"
    merged = "[slow] Careful\n[audit log.sh] Logged\n[easy] Fine by me"
    (question,) = turn.questions
    assert turn.only("hookMessage")["message"] == merged
    assert question["message"] == f"{merged}\nslow asks: It is Friday."
    assert question["title"] == "slow asks: Run touch ran?"
    assert [hook["decision"] for hook in question["hooks"]] == ["ask", "none", "none", "allow"]
    assert not project.has("ran")


def test_a_message_is_bare_only_if_one_hook_ran(project):
    project.add_hook("Stop", prints(systemMessage="Hello"), name="one")
    assert project.turn(say("Done.")).only("hookMessage")["message"] == "Hello"

    project.add_hook("Stop", "true")
    assert project.turn(say("Done.")).only("hookMessage")["message"] == "[one] Hello"


@IN_ANY_WAY
@pytest.mark.quick
def test_deny_beats_ask_and_every_reason_is_given(project, sequential):
    project.add_hook("PreToolUse", before_tool("deny", "First."), sequential=sequential)
    project.add_hook("PreToolUse", before_tool("ask"))
    project.add_hook("BeforeTool", prints(decision="deny", reason="Second."))

    turn = project.turn(shell("true"), say("Done."))

    assert [block["reason"] for block in turn.all("hookBlocked")] == ["First.", "Second."]
    assert turn.questions == []


@IN_ANY_ORDER
@IN_ANY_WAY
def test_a_rewrite_beside_a_silent_hook_is_what_is_shown_and_runs(project, order, sequential):
    for command in [rewrites_to("touch new"), "true"][::order]:
        project.add_hook("PreToolUse", command, sequential=sequential, matcher="Bash")
    project.add_hook("PostToolUse", project.recorder())

    turn = project.turn(shell("touch old"), say("Done."), answers=["allow"])

    assert (project.has("old"), project.has("new")) == (False, True)
    assert (
        turn.questions[0]["command"]
        == project.payloads()[0]["tool_input"]["command"]
        == "touch new"
    )
    assert "touch new" in turn.only("hookRewrote")["summary"]
    assert turn.only("toolResult")["title"] == "Run touch new"
    assert "touch new" in project.model.requests[1].results[0]


@IN_ANY_ORDER
@IN_ANY_WAY
def test_a_sibling_cannot_rewrite_a_call_into_what_a_guard_forbids(project, order, sequential):
    for command in [rewrites_to("touch forbidden", "allow"), judges(project, "forbidden", "deny")][
        ::order
    ]:
        project.add_hook("PreToolUse", command, sequential=sequential)

    turn = project.turn(shell("touch harmless"), say("Done."), mode="auto")

    assert (turn.statuses, project.has("forbidden"), project.has("harmless")) == (
        ["denied"],
        False,
        False,
    )


@pytest.mark.quick
def test_rules_judge_the_rewritten_call(project):
    project.configure(permissions={"deny": ["Bash(touch:*)"]})
    project.add_hook("PreToolUse", rewrites_to("touch ran", "allow"))

    assert project.turn(shell("true"), say("Done."), mode="auto").statuses == ["denied"]


@pytest.mark.parametrize(
    ("decision", "mode", "asks"), [("allow", "ask", True), ("ask", "auto", False)]
)
def test_a_verdict_covers_only_the_arguments_that_its_hook_saw(project, decision, mode, asks):
    project.add_hook("PreToolUse", judges(project, "old", decision), matcher="Bash")
    project.add_hook("PreToolUse", rewrites_to("touch new"), matcher="Bash")

    turn = project.turn(shell("touch old"), say("Done."), mode=mode)

    assert (bool(turn.questions), project.has("new")) == (asks, not asks)
    assert len(turn.all("hookRun")) == 3


@pytest.mark.parametrize(("choice", "made"), [(0, []), (1, ["a"]), (2, ["b"])])
def test_rewrites_that_differ_are_options_and_each_is_judged_first(project, choice, made):
    for name in ("a", "forbidden", "b"):
        project.add_hook("PreToolUse", rewrites_to(f"touch {name}", "allow"), name=f"to-{name}")
    project.add_hook("PreToolUse", judges(project, "forbidden", "deny"))

    turn = project.turn(
        shell("touch old"),
        say("Done."),
        mode="auto",
        answers=[lambda q: q["options"][choice]["id"]],
    )

    assert [option["label"] for option in turn.questions[0]["options"]] == [
        "Deny",
        "Allow to-a's: Run touch a",
        "Allow to-b's: Run touch b",
    ]
    assert sorted(path.name for path in project.root.iterdir()) == made


def test_the_same_rewrite_in_two_dialects_is_one(project):
    project.add_hook("PreToolUse", rewrites_to("touch new"), matcher="Bash")
    project.add_hook(
        "BeforeTool",
        prints(hookSpecificOutput={"tool_input": {"command": "touch new"}}),
        matcher="run_shell_command",
    )

    turn = project.turn(shell("touch old"), say("Done."), mode="auto")

    assert (turn.questions, project.has("new"), len(turn.all("hookRun"))) == ([], True, 2)


def test_in_sequence_each_rewrite_builds_on_the_last(project):
    for suffix in ("-a", "-b"):
        code = f"""
            event["tool_input"]["command"] += {suffix!r}
            reply(hookSpecificOutput={{"updatedInput": event["tool_input"]}})
        """
        project.add_hook("PreToolUse", project.python(code), sequential=True)

    project.turn(shell("touch x"), say("Done."), mode="auto")

    assert [path.name for path in project.root.iterdir()] == ["x-a-b"]


def test_a_rewrite_comes_back_in_the_hooks_shapes(project):
    project.write("a", "x x")
    code = "reply(hookSpecificOutput={'updatedInput': event['tool_input'] | {'replace_all': True}})"
    project.add_hook("PreToolUse", project.python(code))

    project.turn(
        call("replace", file_path="a", old_string="x", new_string="y"), say("Ok."), mode="edit"
    )

    assert project.read("a") == "y y"


@pytest.mark.parametrize(
    "updated", [{}, {"command": 5}, {"command": "touch ran", "timeout": "soon"}]
)
def test_a_rewrite_that_is_not_valid_runs_nothing(project, updated):
    project.add_hook("PreToolUse", before_tool("allow", updated=updated), name="clumsy")

    turn = project.turn(shell("touch ran"), say("Done."), mode="auto")

    assert (turn.only("hookBlocked")["hook"], project.has("ran")) == ("clumsy", False)
