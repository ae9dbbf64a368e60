"""The quick pick and the card."""

import re

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.hook_commands import asks, prints
from tests.support.replies import call, say, shell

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


def click_as_the_pick_opens(window):
    """The pick takes the keyboard between the button's press and its release."""
    expect(window.button("Allow")).to_be_enabled()
    window.button("Allow").dispatch_event("click")


def click(label):
    return lambda window: window.pick_row(label).click()


def press(*keys):
    return lambda window: window.press(*keys)


@pytest.mark.parametrize(
    ("answer", "runs"),
    [
        pytest.param(lambda window: window.button("Allow").click(), True, id="allow-by-card"),
        pytest.param(click_as_the_pick_opens, True, id="allow-by-card-as-the-pick-opens"),
        pytest.param(press("ArrowDown", "Enter"), True, id="allow-by-keyboard"),
        pytest.param(click("Deny"), False, id="deny"),
        pytest.param(press("Enter"), False, id="deny-by-keyboard"),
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

    window.press("ArrowDown", "ArrowDown", "ArrowDown")
    expect(window.pick.locator(".monaco-list-row.focused")).to_contain_text("Review in the")
    keyboard.press("Enter")
    window.expect_focus(window.card)
    expect(window.pick).to_be_hidden()
    window.press_in_chat("Enter")
    window.screenshot("review-in-chat")
    window.run_command("agent-ls: Focus Chat")
    window.expect_focus(window.card)
    expect(window.button("Allow")).to_be_enabled()
    keyboard.press("Tab")
    window.expect_focus(window.button("Deny"))
    window.press("Tab", "Enter")
    window.wait_until_idle()

    assert (editor.project / "reviewed").exists()
    window.expect_focus(window.box)
    window.status.focus()
    keyboard.press(window.CHAT_KEY)
    window.expect_focus(window.box)


def test_a_double_click_answers_one_question(editor):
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
    window.pick_row("Deny").click()
    window.wait_until_idle()

    expect(window.chat.locator(".tool .answer")).to_have_text(["Answer: Allow", "Answer: Deny"])
    assert not (editor.project / "second").exists()


def test_away_from_the_chat_a_notification_says_who_asks_and_opens_the_pick(editor):
    window = editor.window
    waits = f"until [ -e away ]; do sleep 0.1; done; {asks('Sure?', systemMessage='Mind it.')}"
    editor.set_hooks(PreToolUse={"careful": waits})
    editor.model.script(shell("touch told # [x](command:agent-ls.stop)"), say("Over."))
    window.send("Run it")
    window.open_file(editor.write("notes.txt", "Notes"))
    window.lines.click()
    editor.write("away", "")

    expect(window.question_toast).to_contain_text("careful asks: Run touch told")
    expect(window.question_toast.get_by_role("link")).to_have_text(["Answer"])
    expect(window.status).to_contain_text("agent-ls: careful asks")
    expect(window.card).to_contain_text("[careful] Mind it.")
    expect(window.card).to_contain_text("careful asks: Sure?")
    window.screenshot("notification")
    window.question_toast.get_by_role("link").click()
    window.wait_for_question("careful")
    window.press("ArrowDown", "Enter")
    window.wait_until_idle()

    assert (editor.project / "told").exists()
    expect(window.question_toast).to_be_hidden()
    expect(window.page.locator(".editor-instance .monaco-editor.focused")).to_be_visible()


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
    expect(window.badge).to_have_text("1")
    expect(window.status).to_contain_text("agent-ls: careful asks")
    window.screenshot("two-hooks")
    window.button("Stop").click()
    expect(window.pick).to_be_hidden()
    expect(window.event_row("turnEnded")).to_contain_text("Stopped")
    expect(window.chat.locator(".tool .answer")).to_have_text("Not answered")
    expect(window.badge).to_be_hidden()


def test_a_denial_takes_a_note_and_the_wider_answers_are_in_one_menu(editor):
    window = editor.window
    editor.set_hooks(mode="ask")
    commands = ("touch no", "python3 -m unittest --help", "python3 -m unittest -h")
    editor.model.script(*map(shell, commands), say("Over."))
    window.send("Run them")

    window.wait_for_question("touch no")
    expect(window.pick_row("Always allow: Bash(touch no)")).to_be_visible()
    expect(window.status).to_contain_text("agent-ls: waits for you")
    window.screenshot("rule")
    window.pick_row("tell the agent why").click()
    window.wait_for_pick("instead")
    window.page.keyboard.type("Run the tests\n")
    window.wait_for_question("python3")
    expect(window.card.locator(".answers button")).to_have_text(["Deny", "Allow", ""])
    expect(window.card.get_by_role("button", name="Allow similar")).to_have_count(0)
    window.button("More ways to allow").click()
    expect(window.pick).to_be_hidden()
    window.screenshot("menu")
    with window.narrow_sidebar():
        window.screenshot("menu-narrow")
        assert window.chat.locator(".log").evaluate("log => log.scrollWidth <= log.clientWidth")
    window.button("Allow similar in this chat: Bash(python3 -m unittest:*)").click()
    window.wait_until_idle()

    assert "Run the tests" in editor.model.requests[1].text
    expect(window.chat.locator(".tool[data-status=ok]")).to_have_count(2)
    expect(window.chat.locator(".tool .answer")).to_have_count(2)
