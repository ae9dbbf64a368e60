"""What the chat says when something goes wrong, and the buttons that it offers."""

import re

from playwright.sync_api import expect

from tests.editors.vscode.hook_commands import prints
from tests.support.replies import http_error, say, shell, stall


def test_a_refused_key_offers_a_new_one_and_only_then_a_retry(editor):
    window = editor.window
    window.run_command("Notifications: Clear All Notifications")
    window.run_command("agent-ls: Set API Key")
    window.enter_key("AIza-an-old-key-0123456789")
    expect(window.page.locator(".notification-toast", has_text="key is saved")).to_be_visible()
    window.send("Are you there?")

    expect(window.event_row("turnEnded").locator(".headline")).to_contain_text("key")
    expect(window.chat.locator(".remedies button")).to_have_text(["Set API Key"])
    window.screenshot("refused-key")
    window.button("Set API Key").click()
    window.wait_for_pick("Gemini API Key")
    window.page.keyboard.type(f"{editor.model.key}\n")
    editor.model.script(say("I am."))
    window.button("Retry").click()

    expect(window.chat.locator(".markdown")).to_have_text("I am.")


def test_retries_are_one_row_and_silence_shows_its_length(editor):
    window = editor.window
    busy = http_error(503, "Too busy.", retry_after="0")
    editor.model.script(busy, busy, stall())

    window.send("Try hard")

    expect(window.chat.locator(".activity")).to_contain_text(re.compile(r"silent for \d+ s"))
    assert len(editor.model.requests) == 3
    expect(window.event_row("notice")).to_have_count(1)
    window.screenshot("retrying")


def test_retry_is_offered_after_an_outage_and_not_after_a_request_that_is_wrong(editor):
    window = editor.window
    editor.model.script(http_error(400, "Bad request."))
    window.send("Something odd")
    expect(window.event_row("turnEnded")).to_contain_text("Bad request.")
    expect(window.chat.locator(".remedies")).to_have_count(0)

    editor.model.script(*[http_error(503, "Too busy.", retry_after="0")] * 5, say("Back again."))
    window.send("Something usual")
    expect(window.button("Retry")).to_be_visible()
    window.screenshot("outage")
    window.button("Retry").click()

    expect(window.chat.locator(".markdown")).to_have_text("Back again.")


def test_a_crashed_hook_leads_with_its_exception_and_a_notification_names_each_hook(editor):
    window = editor.window
    editor.set_hooks(
        UserPromptSubmit={
            name: prints(systemMessage=f"Hello. {name[0]}") for name in ("ada", "bea")
        },
        PreToolUse={"brittle": "python3 -c '{}[\"tool\"]'"},
    )
    editor.model.script(shell("true"), say("Stopped."))

    window.send("Run it")

    expect(window.card).to_contain_text("brittle")
    reason = window.event_row("notice").inner_text()
    assert "KeyError" in reason.splitlines()[0]
    assert "passEnv" not in reason
    window.wait_for_question("brittle")
    window.screenshot("crashed-hook")
    window.press("Enter")
    window.wait_until_idle()
    expect(window.notifications().filter(has_text="Hello.").first).to_contain_text(
        re.compile("ada.*bea")
    )


def test_help_and_clear_work_during_a_turn_and_call_no_model(editor):
    window = editor.window
    editor.model.script(stall("Busy"))
    window.choose_mode("Plan")
    window.send("Keep busy")
    expect(window.chat.locator(".markdown")).to_have_text("Busy")

    window.box.fill("/help")
    window.box.press("Enter")
    expect(window.chat.get_by_role("status", name="Help")).to_contain_text("/compact")
    window.screenshot("help")
    window.box.fill("/clear")
    window.box.press("Enter")

    expect(window.chat.locator(".welcome")).to_be_visible()
    window.expect_focus(window.box)
    expect(window.button("Mode: Plan")).to_be_visible()
    window.other_chats("running").press("Enter")
    expect(window.chat.locator(".turn")).to_have_count(1)
    assert len(editor.model.requests) == 1
