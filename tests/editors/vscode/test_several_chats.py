"""Chats that run side by side, in the sidebar and in a tab."""

import re

from playwright.sync_api import expect

from tests.editors.vscode.hook_commands import asks
from tests.editors.vscode.window import Window
from tests.support.replies import call, say, shell, stall

LONG = "".join(f"Paragraph {number}.\n\n" for number in range(60))


def until(editor, name):
    """Returns a command that runs until the test has written that file."""
    (editor.project / name).unlink(missing_ok=True)
    return shell(f"until test -e {name}; do sleep 0.1; done")


def expect_other(window, state, title):
    expect(window.other_chats(state)).to_have_attribute("title", re.compile(title))


def test_a_turn_goes_on_behind_a_new_chat_and_ends_unread(editor):
    window = editor.window
    editor.model.script(until(editor, "go-on"), say("Quick answer."))
    editor.model.script(call("write_file", file_path="slow.txt", content="Done"), say("Written."))
    expect(window.title).to_have_text("New chat")
    window.send("Slow work")
    expect(window.chat.locator('.tool[data-status="running"]')).to_be_visible()
    expect(window.title).to_have_text("Slow work")

    window.new_chat()
    window.send("A quick question")
    expect(window.chat.locator(".markdown")).to_have_text("Quick answer.")
    expect_other(window, "running", "Slow work")
    window.title.press("Enter")
    expect(window.pick_row("Slow work")).to_contain_text("Running")
    window.screenshot("switcher")
    window.press("Escape")
    window.expect_focus(window.box)
    editor.write("go-on", "")
    expect_other(window, "finished", "Slow work")
    expect(window.chat.locator(".turn")).to_have_count(1)
    window.screenshot("unread")

    window.switch_to("Slow work")
    expect(window.chat.locator(".markdown")).to_have_text("Written.")
    assert (editor.project / "slow.txt").read_text() == "Done"
    window.switch_to("A quick question")
    expect(window.chat.get_by_role("button", name=re.compile("unread.*Slow work"))).to_be_hidden()


def test_a_question_from_another_chat_names_it_and_takes_no_keyboard(editor):
    window = editor.window
    editor.set_hooks(PreToolUse={"careful": f"! grep -q touch || {asks('Sure?')}"})
    editor.model.script(until(editor, "ask-now"), shell("touch one"), shell("touch two"))
    editor.model.script(say("Both made."))
    window.send("Make two files")
    expect(window.chat.locator('.tool[data-status="running"]')).to_be_visible()
    window.new_chat()

    editor.write("ask-now", "")
    expect(window.question_toast).to_contain_text("In “Make two files”")
    expect_other(window, "waiting", "Make two files")
    window.expect_focus(window.box)
    window.screenshot("other-chat-asks")
    window.question_toast.get_by_role("link", name="Answer").click()
    window.wait_for_question("In “Make two files”")
    window.screenshot("other-chat-pick")
    window.pick_row("Allow").click()
    expect(window.pick).to_be_hidden()
    expect(window.question_toast).to_contain_text("touch two")
    expect(window.title).to_have_text("New chat")

    window.other_chats("waiting").press("Enter")
    expect(window.card).to_contain_text("touch two")
    window.button("Allow").click()
    expect(window.chat.locator(".markdown")).to_have_text("Both made.")


def test_each_chat_keeps_its_draft_and_its_place(editor):
    window, log = editor.window, editor.window.chat.get_by_role("log")
    editor.model.script(say(LONG), say("Short."))
    window.send("A long read")
    window.wait_until_idle()
    log.get_by_text("Paragraph 20.").evaluate("row => row.scrollIntoView()")
    expect(window.button("Jump to the latest")).to_be_visible()
    window.open_file(editor.write("aside.txt", ""))
    window.button("Remove aside.txt").click()
    window.box.fill("Half a question")
    window.hand_over_image("paste")
    expect(window.button("Remove image")).to_be_visible()

    window.new_chat()
    expect(window.box).to_have_value("")
    expect(window.button("Remove image")).to_be_hidden()
    window.send("A short one")
    window.wait_until_idle()
    window.box.fill("Another draft")
    window.switch_to("A long read")

    expect(window.box).to_have_value("Half a question")
    expect(window.chat.locator(".composer .chip")).to_have_text(["image"])
    expect(log.get_by_text("Paragraph 20.")).to_be_in_viewport()
    expect(log.get_by_text("Paragraph 18.")).not_to_be_in_viewport()
    window.button("Remove image").click()
    window.box.fill("")
    window.switch_to("A short one")
    expect(window.box).to_have_value("Another draft")


def test_a_chat_moves_to_a_tab_outlasts_a_reload_there_and_goes_on_once_it_is_closed(editor):
    window, tab = editor.window, Window(editor.window.page, is_chat_in_tab=True)
    editor.set_hooks(mode="ask")
    editor.model.script(say("Plenty."), call("write_file", file_path="roomy.txt", content="x\n"))
    editor.model.script(say("Made."))
    window.send("Give me room")
    window.wait_until_idle()
    window.box.fill("Make a file")

    window.run_command("agent-ls: Open Chat in a Tab")
    expect(window.tab("Give me room")).to_be_visible()
    expect(window.chat.locator(".welcome")).to_be_visible()
    expect(tab.box).to_have_value("Make a file")
    tab.expect_focus(tab.box)
    window.press("Enter")
    expect(window.page.locator(".tab", has_text="roomy.txt (Proposed)")).to_be_visible()
    expect(tab.button("Allow")).to_be_in_viewport()
    window.screenshot("tab-question")
    tab.button("Allow").click()
    expect(tab.chat.locator(".markdown")).to_have_text(["Plenty.", "Made."])

    window.reload()
    expect(tab.chat.locator(".markdown")).to_have_text(["Plenty.", "Made."])
    window.screenshot("tab")
    editor.set_hooks()
    editor.model.script(until(editor, "closed"), say("Still here."))
    tab.send("Wait a little")
    expect(tab.chat.locator('.tool[data-status="running"]')).to_be_visible()
    window.run_command("View: Close All Editors")
    expect_other(window, "running", "Give me room")
    editor.write("closed", "")
    expect_other(window, "finished", "Give me room")
    window.switch_to("Give me room")
    expect(window.chat.locator(".markdown").last).to_have_text("Still here.")


def test_turns_that_a_reload_cut_short_say_so_and_continue(editor):
    window = editor.window
    editor.model.script(stall("Behind"), stall("In front"))
    window.send("First of two")
    expect(window.chat.locator(".markdown")).to_have_text("Behind")
    window.new_chat()
    window.send("Second of two")
    expect(window.chat.locator(".markdown")).to_have_text("In front")
    window.send("Queued behind it")

    window.reload()

    expect(window.event_row("turnEnded").first).to_contain_text(re.compile("reloaded|unexpectedly"))
    expect(window.chat.locator(".turn[data-unsent]")).to_contain_text("Queued behind it")
    expect(window.box).to_have_value("")
    expect_other(window, "interrupted", "First of two")
    window.screenshot("cut-short")
    editor.model.script(say("And on."))
    window.button("Continue").click()
    expect(window.chat.locator(".markdown").last).to_have_text("And on.")
    assert "Second of two" in editor.model.requests[-1].text
    assert "The user stopped" not in editor.model.requests[-1].text
    window.switch_to("First of two")
    expect(window.button("Continue")).to_be_visible()


def test_search_finds_words_in_any_order_in_titles_and_text(editor):
    window = editor.window
    editor.model.script(say("The mar", "malade is in the pantry."))
    window.send("Where is breakfast kept")
    window.wait_until_idle()
    window.new_chat()

    window.page.keyboard.press(f"{window.MODIFIERS}+j")
    window.wait_for_pick("Chats")
    rows = window.pick.locator(".monaco-list-row")
    window.pick.locator("input").fill("breakfast nowhere")
    expect(rows).to_have_count(0)
    window.pick.locator("input").fill("PANTRY breakfast marmalade")
    expect(rows).to_have_text([re.compile("Where is breakfast kept.*marmalade is in the pantry")])
    window.screenshot("search")
    window.press("Enter")

    expect(window.title).to_have_text("Where is breakfast kept")
    window.expect_focus(window.box)
