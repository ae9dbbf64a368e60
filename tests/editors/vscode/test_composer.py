"""Writing, attaching, recalling and steering."""

import re

from playwright.sync_api import expect

from tests.support.project import eventually
from tests.support.replies import call, say, shell


def test_mentions_a_selection_and_an_image_go_with_the_prompt(editor):
    window = editor.window
    editor.write("shop/basket_total.py", "TOTAL = 'from the mention'\n")
    window.open_file(editor.write("poem.txt", "first line\nsecond line\nthird line\n"))
    chips = window.chat.locator(".composer .chip")
    expect(chips).to_have_text(["poem.txt"])
    window.button("Remove poem.txt").click()
    expect(chips).to_have_count(0)
    window.lines.get_by_text("second").dblclick()
    expect(chips).to_have_text(["poem.txt:2"])

    window.box.press_sequentially("Look at @bsktot")
    expect(window.chat.get_by_role("option").first).to_contain_text("basket_total.py")
    window.screenshot("mention")
    # Tab does nothing until the list is the one for the whole word.
    eventually(lambda: window.box.press("Tab") or "shop/" in window.box.input_value())
    window.hand_over_image("drop")
    window.button("Remove image").click()
    window.hand_over_image("paste")
    expect(chips).to_have_text(["basket_total.py", "image", "poem.txt:2"])
    window.screenshot("chips")
    editor.model.script(say("Seen."))
    window.box.press("Enter")
    expect(window.chat.locator(".markdown")).to_have_text("Seen.")

    request = editor.model.requests[0]
    assert "from the mention" in request.text
    assert "second line" in request.text
    assert "third line" not in request.text
    assert len(request.images) == 1
    expect(chips).to_have_count(0)
    expect(window.chat.get_by_role("meter")).to_have_attribute("title", re.compile("110 of 1M"))
    expect(window.chat.get_by_role("meter")).to_have_text("0%")

    window.box.press("ArrowUp")
    expect(chips).to_have_text(["basket_total.py", "image", "poem.txt:2"])
    window.box.press("ArrowDown")
    expect(chips).to_have_count(0)
    editor.write("shop/basket_total.py", "TOTAL = 'typed by hand'\n")
    editor.model.script(say("Seen again."))
    window.send("Compare @shop/basket_total.py, and @shop, please")
    window.wait_until_idle()

    assert "typed by hand" in editor.model.requests[-1].text
    sent = window.chat.locator(".prompt").last.locator(".chip")
    expect(sent).to_have_text(["basket_total.py", "shop"])
    expect(sent.last.locator(".codicon-folder")).to_be_visible()
    window.screenshot("typed-mentions")


def test_a_slash_command_is_completed_run_on_a_chosen_model_and_recalled(editor):
    window, command = editor.window, editor.agent_home / "commands/haiku.md"
    command.parent.mkdir()
    command.write_text("---\ndescription: Write a haiku\n---\nWrite a haiku on $ARGUMENTS.\n")
    editor.model.script(say("Leaves fall."))
    window.chat.get_by_role("button", name="Model: ").click()
    window.pick_row(editor.model.name).click()
    window.expect_focus(window.box)

    window.box.fill("/")
    option = window.chat.get_by_role("option", name="haiku")
    expect(option).to_contain_text("Write a haiku")
    window.screenshot("commands")
    option.click()
    window.page.keyboard.type("autumn\n")
    expect(window.chat.locator(".markdown")).to_have_text("Leaves fall.")

    assert "Write a haiku on autumn." in editor.model.requests[0].text
    window.box.press("ArrowUp")
    expect(window.box).to_have_value("/haiku autumn")


def test_a_blocked_prompt_returns_to_the_box(editor):
    window = editor.window
    editor.set_hooks(
        UserPromptSubmit={"secrets": "! grep -q hunter2 || { echo A password. >&2; exit 2; }"}
    )
    window.send("Log in with hunter2")
    expect(window.event_row("hookBlocked")).to_contain_text("A password.")
    expect(window.box).to_have_value("Log in with hunter2")
    expect(window.event_row("turnEnded")).to_have_text("The turn was blocked")
    expect(window.chat.locator(".prompt")).to_contain_text("Not sent")
    window.screenshot("blocked")

    editor.model.script(say("Logged in."))
    window.send("Log in by key")

    expect(window.chat.locator(".markdown")).to_have_text("Logged in.")
    assert "hunter2" not in editor.model.requests[-1].text


def test_a_turn_with_a_to_do_list_is_steered(editor):
    window = editor.window
    steps = {"Read the code": "completed", "Paint the shed": "in_progress", "Tidy up": "pending"}
    editor.model.script(
        call("write_todos", todos=[{"content": c, "status": s} for c, s in steps.items()]),
        shell("until test -e steered; do sleep 0.1; done"),
        say("Blue it is."),
    )
    window.send("Paint it")
    expect(window.chat.locator('.tool[data-status="running"]')).to_contain_text("until")
    window.chat.locator(".todos summary", has_text="1/3").click()
    expect(window.chat.locator(".todos li")).to_contain_text(list(steps))

    window.box.fill("Make it blue")
    window.screenshot("todos")
    window.box.press("Control+Enter")
    expect(window.chat.locator('.turn[data-phase="queued"]')).to_contain_text("Steering")
    editor.write("steered", "")
    window.wait_until_idle()

    assert "Make it blue" in editor.model.requests[2].text
    expect(window.chat.locator(".turn")).to_have_text(
        [re.compile("SteeredMake it blue.*Blue it is")]
    )


def test_a_selection_is_explained_or_added_to_the_chat(editor):
    window = editor.window
    window.open_file(editor.write("riddle.txt", "alpha\nomega\n"))
    editor.model.script(say("It is the last letter."))

    window.lines.get_by_text("omega").dblclick()
    window.choose_code_action("Explain with agent-ls")
    expect(window.chat.locator(".markdown")).to_have_text("It is the last letter.")
    assert "omega" in editor.model.requests[0].text

    window.lines.get_by_text("alpha").dblclick()
    window.run_command("agent-ls: Add to Chat")
    window.expect_focus(window.box)
    window.run_command("View: Close Editor")
    expect(window.chat.locator(".composer .chip")).to_have_text(["riddle.txt:1"])
    window.button("Remove riddle.txt:1").click()
