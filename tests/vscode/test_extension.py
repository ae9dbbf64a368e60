"""One file, so that one worker runs them all in one window."""

import json
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.fake_gemini import call, cut, say, stall, think

HOSTILE = """\
<img src="http://127.0.0.1:1/a.png" onerror="document.title='hit'"> <b>bold</b>

![image](http://127.0.0.1:1/b.png) [run](command:workbench.action.files.newUntitledFile)
"""


def prints(**output) -> str:
    return f"printf %s {shlex.quote(json.dumps(output))}"


def before_tool(**fields) -> dict:
    return {"hookEventName": "PreToolUse", **fields}


def asks(reason: str, **output) -> str:
    verdict = before_tool(permissionDecision="ask", permissionDecisionReason=reason)
    return prints(hookSpecificOutput=verdict, **output)


def click(label):
    return lambda window: window.pick_row(label).click()


def press(*keys):
    def answer(window):
        for key in keys:
            window.page.keyboard.press(key)

    return answer


def test_the_server_runs_from_a_private_environment_that_uv_built(editor):
    environment = Path(editor.server_process().cmdline()[0]).parents[1]

    assert environment.parent.name == "agent-ls.agent-ls"
    assert "uv = " in (environment / "pyvenv.cfg").read_text()


def test_the_agent_reads_and_fixes_a_file(editor):
    window, source = editor.window, editor.project / "add.py"
    source.write_text("def add(a, b):\n    return a - b\n")
    editor.model.script(
        think("I should read it first.") + call("read_file", file_path="add.py"),
        call("replace", file_path="add.py", old_string="a - b", new_string="a + b"),
        say("**Fixed.** `add` subtracted:\n\n```python\nreturn a + b\n```\n\n- One\n- Two"),
    )

    window.chat.get_by_label("Mode").select_option("ask")
    window.send("Fix add.py")
    window.wait_for_question("add.py")
    expect(window.pick_row("return a + b")).to_be_visible()
    expect(window.chat.locator(".diff .removed")).to_contain_text("return a - b")
    window.screenshot("edit-question")
    window.pick_row("Allow").click()
    window.wait_until_idle()

    assert source.read_text() == "def add(a, b):\n    return a + b\n"
    assert "return a - b" in editor.model.requests[1].text
    expect(window.chat.locator(".markdown strong")).to_have_text("Fixed.")
    window.chat.locator(".tool > .heading").first.click()
    expect(window.chat.locator(".tool .output")).to_contain_text("def add")
    expect(window.chat.get_by_text("I should read it first.")).to_be_hidden()
    window.chat.locator(".thought summary").click()
    expect(window.chat.get_by_text("I should read it first.")).to_be_visible()
    window.screenshot("fixed")


def test_stop_ends_the_running_turn_and_the_queued_one(editor):
    window = editor.window
    editor.model.script(stall("Once upon a time"))
    window.send("Tell a story")
    expect(window.chat.locator(".markdown")).to_have_text("Once upon a time")
    window.send("And another")
    expect(window.chat.locator('.turn[data-phase="queued"]')).to_contain_text("And another")
    window.screenshot("streaming")

    window.chat.get_by_role("button", name="Stop", exact=True).click()

    expect(window.note("turnEnded")).to_contain_text(["Stopped", "Stopped"])
    assert len(editor.model.requests) == 1


def test_hostile_markdown_stays_text(editor):
    window = editor.window
    editor.model.script(say(HOSTILE))

    window.send("Say something <i>odd</i>")

    expect(window.chat.locator(".markdown")).to_contain_text("<b>bold</b>")
    expect(window.chat.locator(".markdown")).to_contain_text("[run](command:")
    expect(window.chat.locator('.turn :is(img, b, i, a[href^="command"])')).to_have_count(0)


def test_a_sub_agent_nests_under_its_call(editor):
    window = editor.window
    (editor.project / "notes.txt").write_text("The answer is 42.\n")
    editor.model.script(
        call("explorer", request="Find the answer"),
        call("read_file", file_path="notes.txt"),
        say("The notes give 42."),
        say("It is 42."),
    )

    window.send("What is the answer?")
    window.wait_until_idle()

    expect(window.chat.locator(".markdown")).to_have_text(["It is 42."])
    window.chat.locator(".tool > .heading").click()
    expect(window.chat.locator(".tool .tool")).to_contain_text("notes.txt")
    expect(window.chat.locator(".tool .markdown")).to_have_text("The notes give 42.")
    window.screenshot("sub-agent")


def test_after_the_server_dies_the_chat_goes_on(editor):
    window = editor.window
    editor.model.script(say("Noted."), stall("Thinking it over"))
    window.send("Remember the word quince")
    window.wait_until_idle()
    window.send("Take your time")
    expect(window.chat.locator(".markdown").last).to_have_text("Thinking it over")

    editor.server_process().kill()
    expect(window.note("turnEnded")).to_contain_text("stopped unexpectedly")
    editor.model.script(say("I remember."))
    window.send("Which word?")

    expect(window.chat.locator(".markdown").last).to_have_text("I remember.")
    assert "quince" in editor.model.requests[-1].text
    window.screenshot("restarted")


def test_a_new_webview_draws_the_same_chat(editor):
    window = editor.window
    editor.model.script(say("Still here."))
    window.send("Hello")
    window.wait_until_idle()
    window.chat.locator("body").evaluate("body => body.dataset.old = 'yes'")

    window.run_command("Developer: Reload Webviews")

    expect(window.chat.locator("body:not([data-old]) .markdown")).to_have_text("Still here.")


def test_a_reply_cut_at_the_output_limit_reads_as_one(editor):
    editor.model.script(cut(say("It was the **be")), say("st** of times."))

    editor.window.send("Write at length")

    expect(editor.window.chat.locator(".markdown")).to_have_text("It was the best of times.")
    expect(editor.window.note("lengthContinued")).to_be_visible()


@pytest.mark.parametrize(
    ("answer", "runs"),
    [
        pytest.param(click("Allow"), True, id="allow"),
        pytest.param(press("ArrowDown", "Enter"), True, id="allow-by-keyboard"),
        pytest.param(click("Deny"), False, id="deny"),
        pytest.param(press("Escape"), False, id="escape"),
        pytest.param(press("Enter"), False, id="stray-enter"),
        pytest.param(press("a", "l", "Enter"), False, id="stray-typing"),
    ],
)
def test_only_a_deliberate_allow_runs_what_a_hook_asked_about(editor, answer, runs):
    window, proof = editor.window, editor.project / "ran.txt"
    proof.unlink(missing_ok=True)
    editor.set_hooks(PreToolUse={"careful": asks("This writes a file.")})
    editor.model.script(call("run_shell_command", command="echo $(pwd) > ran.txt"), say("Over."))

    window.send("Run it")
    window.wait_for_question("careful")
    expect(window.pick_row("echo $(pwd) > ran.txt")).to_be_visible()
    answer(window)
    window.wait_until_idle()

    assert proof.exists() == runs
    expect(window.chat.locator(".tool")).to_have_attribute(
        "data-status", "ok" if runs else "denied"
    )
    expect(window.chat.locator(".question .answer")).to_contain_text("Allow" if runs else "Deny")


def test_a_question_shows_every_hooks_message_and_stop_withdraws_it(editor):
    window = editor.window
    command = "echo " + " ".join(f"word{number}" for number in range(120))
    editor.set_hooks(
        PreToolUse={
            "audit": prints(systemMessage="This call is logged."),
            "careful": asks("It is a long command.", systemMessage="Read it to the end."),
        }
    )
    editor.model.script(call("run_shell_command", command=command))

    window.send("Run the long one")
    window.wait_for_question("careful")

    expect(window.pick_row("[audit] This call is logged.")).to_be_visible()
    expect(window.pick_row("[careful] Read it to the end.")).to_be_visible()
    expect(window.pick_row("It is a long command.")).to_be_visible()
    expect(window.chat.locator(".question .command")).to_have_text(command)
    window.screenshot("two-hooks")
    window.chat.get_by_role("button", name="Stop", exact=True).click()
    expect(window.pick).to_be_hidden()
    expect(window.note("turnEnded")).to_contain_text("Stopped")


def test_what_hooks_do_shows_as_rows_and_notifications(editor):
    window = editor.window
    link = "[Click](command:workbench.action.files.newUntitledFile)"
    editor.set_hooks(
        SessionStart={"greeter": prints(systemMessage=f"Welcome. {link}")},
        UserPromptSubmit={"branch": "echo You are on main."},
        PreToolUse={"freeze": "echo It is release week. >&2; exit 2"},
        Stop={"tests": "grep -q 'stop_hook_active\": *true' || { echo One fails. >&2; exit 2; }"},
    )
    editor.model.script(
        call("run_shell_command", command="echo deploy"), say("I was stopped."), say("Now done.")
    )

    window.send("Deploy")
    window.wait_until_idle()

    window.screenshot("hook-rows")
    notifications = window.notifications()
    for event_type, hook, text in (
        ("hookMessage", "greeter", "Welcome. [Click]"),
        ("contextInjected", "branch", "You are on main."),
        ("hookBlocked", "freeze", "It is release week."),
        ("stopContinued", "tests", "One fails."),
    ):
        expect(window.note(event_type).filter(has_text=hook)).to_contain_text(text)
        expect(notifications.filter(has_text=hook)).to_contain_text(text)
    expect(notifications.locator("a")).to_have_count(0)
    expect(window.note("stopContinued")).to_contain_text("1 of 8")
    expect(window.chat.locator(".hook-runs")).to_have_text("freeze: deny")


def test_a_rewrite_and_a_failed_hook_are_shown(editor):
    window = editor.window
    rewrite = before_tool(permissionDecision="allow", updatedInput={"command": "echo softly"})
    editor.set_hooks(
        PreToolUse={"soften": prints(hookSpecificOutput=rewrite)},
        PostToolUse={"broken": "echo No formatter here. >&2; exit 1"},
    )
    editor.model.script(call("run_shell_command", command="echo LOUDLY"), say("Said."))

    window.send("Say it")
    window.wait_until_idle()

    expect(window.note("hookRewrote")).to_contain_text("soften")
    expect(window.chat.get_by_label("Run echo softly, ")).to_be_visible()
    expect(window.note("notice")).to_contain_text("No formatter here.")
    window.screenshot("rewrite")
    expect(window.notifications().filter(has_text="broken")).to_be_visible()


def test_a_hooks_status_message_shows_while_it_runs(editor):
    window, gate = editor.window, editor.project / "go-on"
    hook = {"command": "until [ -e go-on ]; do sleep 0.1; done", "statusMessage": "Linting"}
    (editor.agent_home / "settings.json").write_text(
        json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})
    )
    editor.model.script(say("Done."))
    status = window.page.locator(".statusbar").get_by_text("Linting")

    window.send("Go")
    expect(status).to_be_visible()
    gate.touch()

    window.wait_until_idle()
    expect(status).to_be_hidden()


def test_an_edit_to_an_unsaved_buffer_keeps_the_typing_and_is_saved(editor):
    window, page, path = editor.window, editor.window.page, editor.project / "draft.txt"
    path.write_text("old\n")
    editor.set_hooks(PostToolUse={"copy": "cp draft.txt seen.txt"})
    page.keyboard.press("F1")
    page.locator(".quick-input-widget input").fill("draft.txt")
    page.locator(".quick-input-widget .monaco-list-row", has_text="draft.txt").first.click()
    page.locator(".editor-instance .view-lines", has_text="old").click()
    page.keyboard.type("1234")
    expect(page.locator(".tab.dirty")).to_be_visible()
    edit = call("replace", file_path="draft.txt", old_string="old", new_string="new")
    editor.model.script(edit, say("Edited."))

    window.send("Edit it")
    window.wait_until_idle()

    assert (editor.project / "seen.txt").read_text() == path.read_text() == "new\n1234"
    expect(page.locator(".editor-instance .view-lines")).to_contain_text("new")
    expect(page.locator(".tab.dirty")).to_have_count(0)


def test_a_plan_is_carried_out_with_live_output_a_note_and_a_rule(editor):
    window, page = editor.window, editor.window.page
    editor.set_hooks()
    waits = "echo building; until test -e built; do sleep 0.1; done"
    commands = [call("run_shell_command", command=line) for line in ("touch no", waits)]
    editor.model.script(say("The plan."), *commands, say("Built."))

    def choose(text):
        page.locator(".quick-input-widget .monaco-list-row", has_text=text).click()

    window.chat.get_by_label("Mode").select_option("plan")
    window.send("Plan it")
    choose("ask before each change")
    expect(page.locator(".quick-input-widget")).to_contain_text("Always allow: Bash(touch no)")
    window.screenshot("rule")
    choose("tell the agent why")
    expect(page.locator(".quick-input-title")).to_contain_text("instead")
    page.keyboard.type("Build first")
    page.keyboard.press("Enter")
    expect(page.locator(".quick-input-title")).to_contain_text("echo building")
    page.locator(".quick-input-widget .monaco-list-row").nth(1).click()
    expect(window.chat.locator(".live")).to_have_text("building")
    window.screenshot("live-output")
    (editor.project / "built").touch()
    window.wait_until_idle()

    assert "Build first" in editor.model.requests[-1].text
    expect(window.chat.get_by_label("Mode")).to_have_value("ask")


def test_an_earlier_chat_is_opened_and_carried_on(editor):
    window, page = editor.window, editor.window.page
    editor.set_hooks()
    editor.model.script(say("It is teal."), say("Still teal."))
    window.send("Pick a colour")
    window.wait_until_idle()

    for command in ("New Chat", "Open Earlier Chat"):
        window.run_command(f"agent-ls: {command}")
    page.locator(".quick-input-widget .monaco-list-row", has_text="Pick a colour").click()
    expect(window.chat.get_by_text("It is teal.")).to_be_visible()
    window.send("And now?")
    window.wait_until_idle()

    assert "It is teal." in editor.model.requests[-1].text


def test_a_projects_hooks_wait_for_trust_which_can_be_reviewed(editor):
    window, settings = editor.window, editor.project / ".agent-ls/settings.json"
    hook = {"type": "command", "name": "house-rules", "command": "echo Use tabs."}
    settings.parent.mkdir()
    settings.write_text(json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}))
    editor.model.script(say("One."), say("Two."))

    window.send("First")
    window.wait_for_question("Trust")
    window.screenshot("trust")
    press("ArrowDown", "ArrowDown", "Enter")(window)
    window.wait_until_idle()
    expect(window.note("contextInjected")).to_contain_text("Use tabs.")

    window.run_command("agent-ls: Review Project Trust")
    expect(window.notifications().filter(has_text="next prompt asks again")).to_be_visible()
    window.send("Second")
    window.wait_for_question("Trust")
    press("Enter")(window)
    window.wait_until_idle()

    assert "Two." in window.chat.locator(".turn").last.inner_text()
    expect(window.note("contextInjected")).to_have_count(1)
