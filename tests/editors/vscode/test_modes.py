"""The mode under the prompt box, and the offer to carry out a plan."""

from playwright.sync_api import expect

from tests.support.replies import call, say, shell, stall

WAITS = "echo building; until test -e built; do sleep 0.1; done"


def write(name):
    return call("write_file", file_path=name, content="text\n")


def test_a_mode_that_is_chosen_in_a_turn_holds_from_the_next_call(editor):
    window = editor.window
    editor.model.script(shell(WAITS), write("unplanned.txt"), stall("Then I will plan"))
    window.send("Build it")
    expect(window.chat.locator(".live")).to_have_text("building")
    window.screenshot("live-output")

    window.run_command("agent-ls: Choose Mode")
    window.wait_for_pick("Mode")
    window.pick.locator(".label-name", has_text="Plan").click()
    expect(window.button("Mode: Plan")).to_be_visible()
    editor.write("built", "")

    expect(window.chat.locator(".tool").nth(1)).to_have_attribute("data-status", "denied")
    assert not (editor.project / "unplanned.txt").exists()
    window.choose_mode("Edit")
    expect(window.button("Stop")).to_be_visible()


def test_the_label_has_the_turns_mode_when_the_settings_have_changed(editor):
    window = editor.window
    editor.set_hooks(mode="plan")
    window.run_command("agent-ls: New Chat")
    expect(window.button("Mode: Plan")).to_be_visible()
    editor.set_hooks(mode="auto")
    editor.model.script(write("unasked.txt"), stall("Written"))

    window.send("Write it")

    expect(window.chat.locator(".tool")).to_have_attribute("data-status", "ok")
    expect(window.button("Mode: Auto")).to_be_visible()


def test_a_plan_takes_a_note_in_the_pick_and_on_the_card(editor):
    window = editor.window
    editor.model.script(say("## Plan\n\nPaint it."), say("## Plan\n\nPaint it red."), say("Done."))
    window.choose_mode("Plan")
    window.send("Plan it")

    window.wait_for_question("Carry out")
    window.pick_row("Add a note").click()
    window.wait_for_pick("A note")
    window.page.keyboard.type("Name the colour\n")
    window.wait_for_question("Carry out")
    expect(window.pick_row("Name the colour")).to_be_visible()
    window.screenshot("plan")
    window.pick_row("No, stay in plan mode").click()
    expect(window.chat.locator(".markdown").last).to_contain_text("Paint it red.")
    note = window.card.get_by_role("textbox")
    note.fill("Use two coats")
    note.press("Enter")
    window.button("Yes, and edit files without asking").click()
    window.wait_until_idle()

    assert "Name the colour" in editor.model.requests[1].text
    assert "Use two coats" in editor.model.requests[2].text
    expect(window.button("Mode: Edit")).to_be_visible()


def test_a_new_prompt_withdraws_the_offer_to_carry_out_a_plan(editor):
    window = editor.window
    editor.model.script(say("## Plan\n\nPaint it."), say("Because it rusts."))
    window.choose_mode("Plan")
    window.send("Plan it")
    window.wait_for_question("Carry out")
    window.press("Escape")
    window.expect_focus(window.box)

    window.send("Why?")
    window.wait_until_idle()

    expect(window.chat.locator(".question .answer")).to_have_text(["Not answered"])
    expect(window.button("Mode: Plan")).to_be_visible()
