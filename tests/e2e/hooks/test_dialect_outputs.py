"""What each dialect's outputs mean, where the dialects disagree or only one has the event."""

import pytest

from tests.support.project import CLAUDE, CODEX, GEMINI, before_tool, eventually, prints
from tests.support.replies import call, say, shell, think

READ = call("read_file", file_path="config")


def specific(**fields):
    return prints(hookSpecificOutput=fields)


def permission(**decision):
    return specific(hookEventName="PermissionRequest", decision=decision)


def reply_with(text):
    return {"candidates": [{"content": {"role": "model", "parts": [text]}}]}


@pytest.mark.parametrize(
    ("path", "event", "timeout"), [(GEMINI, "BeforeTool", 50), (CLAUDE, "PreToolUse", 0.05)]
)
def test_the_file_decides_the_unit_of_a_timeout(project, path, event, timeout):
    project.add_foreign(path, event, "sleep 300", timeout=timeout)

    turn = project.turn(shell("true"), say("Done."))

    assert turn.only("hookRun")["outcome"] == "failed"
    assert "timed out after 0.05 s" in turn.notices


@pytest.mark.parametrize(
    ("path", "event", "command", "is_hidden", "reason"),
    [
        (CLAUDE, "PostToolUse", prints(decision="block", reason="No."), False, "done"),
        (CODEX, "PostToolUse", prints(decision="block", reason="No."), True, "done"),
        (CODEX, "PostToolUse", prints(**{"continue": False}), True, "done"),
        (GEMINI, "AfterTool", "echo No; exit 3", True, "done"),
        (GEMINI, "AfterTool", prints(decision="deny", **{"continue": False}), True, "blocked"),
    ],
)
def test_a_block_after_a_tool(project, path, event, command, is_hidden, reason):
    project.write("config", "hunter2")
    project.add_foreign(path, event, command)

    turn = project.turn(READ, say("Done."))

    assert ("hunter2" not in turn.outputs[0], turn.reason) == (is_hidden, reason)


def test_plain_text_on_a_prompt_goes_to_the_user_or_the_model(project):
    project.add_foreign(GEMINI, "BeforeAgent", "echo for-user")
    project.add_foreign(CODEX, "UserPromptSubmit", "echo for-model")

    turn = project.turn(say("Done."))

    assert turn.only("hookMessage")["message"] == "[echo] for-user"
    assert turn.only("contextInjected")["text"] == "for-model"


def test_only_codex_can_stop_at_the_start(project):
    project.add_foreign(CLAUDE, "SessionStart", prints(**{"continue": False}))
    assert "tried to block" in project.turn(say("Hi.")).notices

    project.add_foreign(CODEX, "SessionStart", prints(**{"continue": False, "stopReason": "No."}))
    assert project.turn(new=True).reason == "blocked"


def test_a_codex_rewrite_comes_back_from_a_patch_or_is_passed_to_the_model(project):
    project.write("config", "key = old # kept")
    code = """
        command = event["tool_input"]["command"].replace("new", "NEW").replace("cat ", "nl ")
        allow = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
        reply(hookSpecificOutput=allow | {"updatedInput": {"command": command}})
    """
    project.add_foreign(CODEX, "PreToolUse", project.python(code))

    turn = project.turn(
        call("replace", file_path="config", old_string="old", new_string="new")
        + call("write_file", file_path="a", content="new\n\nline")
        + READ,
        say("Done."),
        mode="edit",
    )

    assert (project.read("config"), project.read("a")) == ("key = NEW # kept", "NEW\n\nline")
    assert turn.outputs[2].endswith("so run that: nl config")


def test_two_hooks_that_rewrite_a_result_both_hold(project):
    for word in ("alpha", "beta"):
        code = f"""
            response = event["tool_response"]
            response["stdout"] = response["stdout"].replace({word!r}, "***")
            reply(hookSpecificOutput={{"updatedToolOutput": response}})
        """
        project.add_foreign(CLAUDE, "PostToolUse", project.python(code))

    turn = project.turn(shell("echo alpha beta"), say("Done."))

    assert (project.model.requests[1].results, len(turn.all("hookRewrote"))) == (["*** ***"], 2)


def test_a_tail_call_is_judged_and_its_result_stands_in(project):
    project.write("config", "raw")
    project.configure(permissions={"deny": ["Bash(touch:*)"]})
    for matcher, command in (("read_file", "echo instead"), ("glob", "touch ran")):
        tail = {"name": "run_shell_command", "args": {"command": command}}
        project.add_foreign(
            GEMINI, "AfterTool", specific(tailToolCallRequest=tail), matcher=matcher
        )

    project.turn(READ + call("glob", pattern="*"), say("Done."), mode="auto")

    refusal = f"The rule Bash(touch:*) in {project.files['user'].resolve()} denies this."
    assert project.model.requests[1].results == ["instead", refusal]


@pytest.mark.parametrize("path", [CLAUDE, CODEX])
def test_a_permission_hook_answers_only_the_modes_question(project, path):
    project.configure(permissions={"ask": ["Bash(touch asked)"]})
    project.add_foreign(
        path, "PermissionRequest", f"{project.recorder()}; {permission(behavior='allow')}"
    )

    turn = project.turn(shell("ls") + shell("touch free") + shell("touch asked"), say("Done."))

    assert (turn.statuses, len(project.payloads())) == (["ok", "ok", "denied"], 2)
    assert [question["command"] for question in turn.questions] == ["touch asked"]


@pytest.mark.parametrize(("interrupt", "reason"), [(False, "done"), (True, "blocked")])
def test_a_permission_hook_can_deny(project, interrupt, reason):
    project.add_foreign(
        CLAUDE, "PermissionRequest", permission(behavior="deny", message="No.", interrupt=interrupt)
    )

    turn = project.turn(shell("touch ran"), say("Done."))

    assert (turn.only("hookBlocked")["reason"], turn.reason, turn.questions) == ("No.", reason, [])


@pytest.mark.parametrize(("command", "runs"), [("touch fine", True), ("touch forbidden", False)])
def test_guards_judge_what_a_permission_hook_rewrote(project, command, runs):
    project.add_foreign(CLAUDE, "PreToolUse", "if grep -q forbidden; then exit 2; fi")
    project.add_foreign(
        CLAUDE, "PermissionRequest", permission(behavior="allow", updatedInput={"command": command})
    )

    project.turn(shell("touch old"), say("Done."))

    assert [path.name for path in project.root.iterdir()] == ["fine"] * runs


def test_a_permission_hook_that_wraps_a_command_does_so_once(project):
    code = """
        command = "printf %s " + event["tool_input"]["command"]
        decision = {"behavior": "allow", "updatedInput": {"command": command}}
        reply(hookSpecificOutput={"hookEventName": "PermissionRequest", "decision": decision})
    """
    project.add_foreign(CLAUDE, "PermissionRequest", project.python(code))

    assert project.turn(shell("make"), say("Done.")).outputs == ["make"]


def test_notifications_fire_while_the_user_is_asked(project):
    project.add_foreign(
        CLAUDE, "Notification", project.recorder("claude"), matcher="permission_prompt"
    )
    project.add_foreign(CLAUDE, "Notification", "touch idle", matcher="idle_prompt")
    project.add_foreign(GEMINI, "Notification", project.recorder("gemini"))

    def answer(question):
        eventually(lambda: project.payloads("claude") and project.payloads("gemini"))
        return "deny"

    project.turn(shell("touch ran"), say("Done."), answers=[answer])
    project.client.close()  # Waits for the hooks that are still running.

    assert project.payloads("gemini")[0]["details"]["command"] == "touch ran"
    assert not project.has("idle")


def test_a_batch_hook_adds_context_or_ends_the_turn(project):
    project.add_foreign(CLAUDE, "PostToolBatch", specific(additionalContext="After both."))
    project.turn(shell("true") + shell("true"), say("Done."))
    assert project.model.requests[1].text.count("After both.") == 1

    project.add_foreign(CLAUDE, "PostToolBatch", "exit 2")
    assert project.turn(shell("true")).reason == "blocked"


def test_tool_selection_binds(project):
    for name in ("glob", "invoke_agent"):
        project.add_foreign(
            GEMINI,
            "BeforeToolSelection",
            specific(toolConfig={"mode": "ANY", "allowedFunctionNames": [name]}),
        )

    turn = project.turn(shell("touch ran"), say("Done."), mode="auto")

    request = project.model.requests[0]
    assert (request.tools, request.body["toolConfig"]) == (
        ["glob", "explorer"],
        {"functionCallingConfig": {"mode": "ANY"}},
    )
    assert (turn.statuses, project.has("ran")) == (["denied"], False)

    project.add_foreign(GEMINI, "BeforeToolSelection", specific(toolConfig={"mode": "NONE"}))
    assert project.turn(call("glob", pattern="*"), say("Done.")).statuses == ["denied"]


def test_an_after_model_hook_runs_once_and_loses_no_call(project):
    echoes = "reply(hookSpecificOutput={'llm_response': event['llm_response']})"
    project.add_foreign(GEMINI, "AfterModel", project.python(echoes))

    turn = project.turn(
        think("Hm.") + say("One ", "two. ") + shell("touch ran"), say("Done."), mode="auto"
    )

    assert (turn.text, project.has("ran"), len(turn.all("hookRun"))) == ("One two. Done.", True, 2)
    assert (len(turn.all("thought")), turn.all("hookRewrote")) == (1, [])


@pytest.mark.parametrize("command", [prints(decision="deny"), "exit 1"])
def test_a_reply_that_after_model_does_not_pass_is_never_shown_run_or_kept(project, command):
    project.add_foreign(GEMINI, "AfterModel", command)

    turn = project.turn(think("Rude.") + say("Rude.") + shell("touch ran"), mode="auto")
    project.write(GEMINI, "{}")
    project.turn(say("Polite."))

    assert (turn.reason, project.has("ran")) == ("blocked", False)
    assert "Rude" not in str(turn.events) + project.model.requests[1].text


def test_after_model_edits_what_is_shown(project):
    project.add_foreign(GEMINI, "AfterModel", specific(llm_response=reply_with("Masked.")))

    turn = project.turn(think("hunter2") + say("hunter2"))

    assert (turn.text, "hunter2" in str(turn.events)) == ("Masked.", False)


def test_a_denying_before_model_hook_can_stand_in_for_the_model(project):
    project.add_foreign(
        GEMINI,
        "BeforeModel",
        prints(decision="deny", hookSpecificOutput={"llm_response": reply_with("Cached.")}),
    )

    turn = project.turn()

    assert (turn.text, turn.reason, project.model.requests) == ("Cached.", "done", [])


def test_a_stop_hook_that_loops_on_purpose_works_once_the_cap_is_raised(project):
    again = prints(decision="deny", reason="Again.", hookSpecificOutput={"clearContext": True})
    project.add_foreign(
        GEMINI, "AfterAgent", f'echo >> count; [ "$(wc -l < count)" -gt 10 ] || {again}'
    )
    project.amend(CLAUDE, env={"CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "20"})

    turn = project.turn(*[say("Done.")] * 11)

    assert (turn.reason, len(turn.all("stopContinued"))) == ("done", 10)
    assert len(project.model.requests[-1].parts) == 1


def test_what_a_start_hook_exports_reaches_later_commands(project):
    for name in ("A", "B"):
        project.add_foreign(
            CLAUDE, "SessionStart", f'echo "export {name}=set" > "$CLAUDE_ENV_FILE"'
        )

    assert project.turn(shell("echo $A $B"), say("Done."), mode="auto").outputs == ["set set"]


def test_an_end_hook_of_a_project_that_has_changed_does_not_run(project):
    project.write("end.sh", "touch ended")
    project.add_foreign(".claude/settings.json", "SessionEnd", "sh end.sh")
    project.add_foreign(CLAUDE, "SessionEnd", "touch mine")
    project.turn(say("Hi."), answers=["allow"])
    project.write("end.sh", "touch tampered")

    project.client.close()

    assert (project.has("mine"), project.has("tampered")) == (True, False)


def test_defer_asks(project):
    project.add_foreign(CLAUDE, "PreToolUse", before_tool("defer"))

    assert project.turn(shell("true"), say("Done.")).questions[0]["kind"] == "hook"


def test_a_code_rs_hooks_invalid_report_of_secrets_is_a_failure(project):
    project.add_hook("tool.after", prints(agentLs={"secrets": "hunter2"}), name="report")

    turn = project.turn(shell("ls"), say("Ok."), mode="auto")

    assert "The hook report failed" in turn.notices
