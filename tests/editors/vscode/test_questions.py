"""The quick pick and the card."""

import re
import sys

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.hook_commands import asks, prints
from tests.support.project import eventually
from tests.support.replies import call, say, shell

FOCUS_CHAT = "Control+Meta+h" if sys.platform == "darwin" else "Control+Alt+h"
ALLOW_THE_SECOND_AT_ONCE = """(body) => {
    const watcher = new MutationObserver(() => {
        const allow = body.querySelector('.question[aria-label*="second"] .primary');
        if (!allow) return;
        watcher.disconnect();
        allow.click();
        body.dataset.clicked = "yes";
    });
    watcher.observe(body, { childList: true, subtree: true });
}"""


def click(label):
    return lambda window: window.pick_row(label).click()


def press(*keys):
    def answer(window):
        for key in keys:
            window.page.keyboard.press(key)

    return answer


@pytest.mark.parametrize(
    ("answer", "runs"),
    [
        pytest.param(lambda window: window.button("Allow").click(), True, id="allow-by-card"),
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
    expect(window.pick).to_be_hidden()
    expect(window.chat.locator(".tool")).to_have_attribute(
        "data-status", "ok" if runs else "denied"
    )
    expect(window.chat.locator(".tool .answer")).to_contain_text("Allow" if runs else "Deny")
    window.expect_focus(window.box)
    denial = [] if runs else [re.compile("^Denied: Run echo")]
    expect(window.chat.locator(".announcer p")).to_have_text(
        ["Working", re.compile("^Run echo"), re.compile("^Question: "), *denial, "Done. Over."]
    )


def test_a_question_is_read_and_answered_in_the_chat_by_keyboard(editor):
    window, keyboard = editor.window, editor.window.page.keyboard
    editor.set_hooks(PreToolUse={"care\u202eful": asks("Sure?")})
    editor.model.script(shell("touch reviewed"), say("Over."))
    window.send("Run it")
    window.wait_for_question("care\\u{202e}ful")
    expect(window.chat.locator(".hook-runs")).to_contain_text("care\\u{202e}ful")

    press("ArrowDown", "ArrowDown", "ArrowDown")(window)
    expect(window.pick.locator(".monaco-list-row.focused")).to_contain_text("Review in the")
    keyboard.press("Enter")
    window.expect_focus(window.card)
    expect(window.pick).to_be_hidden()
    keyboard.press("Enter")
    window.screenshot("review-in-chat")
    window.status.focus()
    keyboard.press(FOCUS_CHAT)
    window.expect_focus(window.card)
    expect(window.button("Allow")).to_be_enabled()
    keyboard.press("Tab")
    window.expect_focus(window.button("Deny"))
    press("Tab", "Enter")(window)
    window.wait_until_idle()

    assert (editor.project / "reviewed").exists()
    window.expect_focus(window.box)
    window.status.focus()
    keyboard.press(FOCUS_CHAT)
    window.expect_focus(window.box)


def test_a_double_click_answers_one_question_and_f1_keeps_its_palette(editor):
    window = editor.window
    editor.set_hooks(PreToolUse={"careful": asks("Sure?")})
    editor.model.script(shell("touch first") + shell("touch second"), say("Over."))
    window.send("Run both")
    window.wait_for_question("touch first")

    window.chat.locator("body").evaluate(ALLOW_THE_SECOND_AT_ONCE)
    window.button("Allow").click()
    window.wait_for_question("touch second")
    expect(window.chat.locator("body")).to_have_attribute("data-clicked", "yes")
    expect(window.button("Allow")).to_be_enabled()
    window.button("Allow").dispatch_event("click", {"detail": 2})
    window.page.keyboard.press("F1")
    window.wait_until_idle()

    expect(window.chat.locator(".tool .answer")).to_have_text(["Answer: Allow", "Answer: Deny"])
    assert not (editor.project / "second").exists()
    expect(window.pick.locator("input")).to_be_focused()
    expect(window.pick.locator("input")).to_have_value(">")


def test_a_question_that_comes_amid_typing_is_not_approved_by_it(editor):
    window, keyboard = editor.window, editor.window.page.keyboard
    editor.set_hooks(
        PreToolUse={"careful": f"until [ -e typing ]; do sleep 0.1; done; {asks('Sure?')}"}
    )
    editor.model.script(shell("touch approved"), say("Over."))
    window.open_file(editor.write("letter.txt", "Dear"))
    window.button("Remove letter.txt").click()
    window.send("Run it")

    window.lines.click()
    keyboard.type(" all")
    editor.write("typing", "")
    # If the typing stalls for long enough, the quick pick comes and takes it for a no.
    asked = window.chat.locator(".question, .answer")
    eventually(lambda: keyboard.type("al\n", delay=50) or asked.count())
    keyboard.type("al\n", delay=50)
    eventually(lambda: keyboard.press("Escape") or window.chat.locator(".answer").count())
    window.wait_until_idle()

    assert not (editor.project / "approved").exists()
    expect(window.chat.locator(".tool")).to_have_attribute("data-status", "denied")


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
    expect(window.page.locator(".activitybar .badge-content", has_text="1")).to_be_visible()
    expect(window.status).to_contain_text("agent-ls: waits for you")
    window.screenshot("two-hooks")
    window.button("Stop").click()
    expect(window.pick).to_be_hidden()
    expect(window.event_row("turnEnded")).to_contain_text("Stopped")
    expect(window.chat.locator(".tool .answer")).to_have_text("Not answered")
    expect(window.page.locator(".activitybar .badge-content", has_text="1")).to_be_hidden()


def test_a_plan_is_carried_out_with_live_output_a_note_and_a_rule(editor):
    window, page = editor.window, editor.window.page
    editor.set_hooks()
    waits = "echo building; until test -e built; do sleep 0.1; done"
    commands = [call("run_shell_command", command=line) for line in ("touch no", waits)]
    editor.model.script(say("The plan."), *commands, say("Built."))

    def choose(text):
        page.locator(".quick-input-widget .monaco-list-row", has_text=text).click()

    window.choose_mode("Plan")
    window.send("Plan it")
    choose("ask before each change")
    expect(page.locator(".quick-input-widget")).to_contain_text("Always allow: Bash(touch no)")
    window.screenshot("rule")
    choose("tell the agent why")
    window.wait_for_pick("instead")
    page.keyboard.type("Build first")
    page.keyboard.press("Enter")
    window.wait_for_question("echo building")
    page.locator(".quick-input-widget .monaco-list-row").nth(1).click()
    expect(window.chat.locator(".live")).to_have_text("building")
    window.screenshot("live-output")
    (editor.project / "built").touch()
    window.wait_until_idle()

    assert "Build first" in editor.model.requests[-1].text
    expect(window.button("Mode: Ask")).to_be_visible()
