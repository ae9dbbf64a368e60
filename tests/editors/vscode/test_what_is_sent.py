"""The model gets what the chat shows, and the chat says what the model did not get."""

import json
import re

from playwright.sync_api import expect

from tests.support.replies import call, say, shell, stall


def test_prompts_that_stop_kept_from_the_model_are_marked_and_sent_again(editor):
    window = editor.window
    editor.model.script(stall("Once upon a time"), say("A second story."))
    window.send("Tell a story")
    expect(window.chat.locator(".markdown")).to_have_text("Once upon a time")
    window.send("And another")
    window.box.fill("Make it funny")
    window.box.press("Control+Enter")
    expect(window.chat.locator('.turn[data-phase="queued"]')).to_have_count(2)
    window.screenshot("streaming")

    window.button("Stop").click()

    unsent = window.chat.locator(".turn[data-unsent] .prompt")
    expect(unsent).to_have_text(["Not sentAnd another", "Not sentMake it funny"])
    expect(window.event_row("turnEnded")).to_have_text(["Stopped"])
    window.expect_focus(window.box)
    window.screenshot("unsent")
    assert len(editor.model.requests) == 1
    window.button("Send Again").first.click()
    expect(window.chat.locator(".markdown").last).to_have_text("A second story.")
    expect(window.button("Send Again")).to_have_count(1)
    assert editor.model.requests[-1].text.count("And another") == 1
    assert "funny" not in editor.model.requests[-1].text


def test_a_queued_selection_is_sent_as_it_was_selected(editor):
    window = editor.window
    (editor.project / "queued").unlink(missing_ok=True)
    editor.model.script(
        shell("until test -e queued; do sleep 0.1; done; printf 'x\\ny\\nz\\n' > moving.txt"),
        *(say("Rewritten."), say("Explained.")),
    )
    window.send("Rewrite it")
    window.open_file(editor.write("moving.txt", "above\nchosen words\nbelow\n"))
    window.lines.get_by_text("chosen").dblclick()
    expect(window.chat.locator(".composer .chip")).to_have_text(["moving.txt:2"])
    window.send("Explain that")

    editor.write("queued", "")

    expect(window.chat.locator(".markdown").last).to_have_text("Explained.")
    assert "chosen words" in editor.model.requests[-1].text


def test_fix_sends_the_chosen_problem_among_hundreds(editor):
    window = editor.window
    lines = [f'  "key{number}" {number},' for number in range(250)]
    window.open_file(editor.write("many.json", "\n".join(["{", *lines, '  "last": nope', "}"])))
    # The count is the whole window's, and TypeScript can keep a few errors from another test.
    expect(
        window.status.get_by_role("button", name=re.compile(r"Errors: 2[5-9]\d"))
    ).to_be_attached()
    editor.model.script(say("Quote it."))

    window.lines.click()
    window.press("Control+End", "ArrowUp", "End")
    window.run_command("agent-ls: Fix This Problem")

    expect(window.chat.locator(".markdown")).to_have_text("Quote it.")
    assert "Value expected" in editor.model.requests[0].text
    assert "Colon expected" not in editor.model.requests[0].text


def test_edits_from_before_the_server_started_count_as_unsaved(editor):
    window = editor.window
    window.open_file(editor.write("early.txt", "saved"))
    window.lines.click()
    window.page.keyboard.type(" and typed early")
    expect(window.page.locator(".tab.dirty")).to_be_visible()
    editor.crash_server_and_wait_for_restart()
    editor.model.script(call("read_file", file_path="early.txt"), say("Read."))

    window.send("Read it")

    expect(window.chat.locator(".markdown")).to_have_text("Read.")
    assert "typed early" in json.dumps(editor.model.requests[-1].body)


def test_an_ignored_file_is_attached_only_by_choice(editor):
    window = editor.window
    editor.write("app/.gitignore", ".env\n")
    window.open_file(editor.write("app/.env", "TOKEN=not-for-models\n"))
    editor.model.script(say("Hello."), say("Seen."))
    expect(window.button("Attach .env")).to_contain_text("ignored")
    window.screenshot("ignored")

    window.send("Hello")
    expect(window.chat.locator(".markdown")).to_have_text("Hello.")
    assert "not-for-models" not in editor.model.requests[-1].text
    window.button("Attach .env").click()
    window.send("Now look")

    expect(window.chat.locator(".markdown").last).to_have_text("Seen.")
    assert "not-for-models" in editor.model.requests[-1].text


def test_the_prompt_box_attaches_what_it_is_given_or_says_why_not(editor):
    window = editor.window
    for folder in ("north", "south"):
        editor.write(f"{folder}/twin.py", "")
    window.run_command("File: New Untitled Text File")
    expect(window.tab("Untitled-1")).to_be_visible()
    window.lines.click()
    window.page.keyboard.type("scribbled idea")
    window.press("Control+a")
    expect(window.chat.locator(".composer .chip")).to_have_text(["Untitled-1:1"])
    editor.model.script(say("Got it."))

    window.hand_over_image("paste", text="Compare @twin.py with @nowhere.py please")
    expect(window.button("Remove image")).to_be_visible()
    window.hand_over_image("drop", "image/tiff")
    expect(window.chat.get_by_role("alert")).to_contain_text("shot.tiff was not attached")
    window.screenshot("not-an-image")
    window.box.press("Enter")

    expect(window.chat.locator(".markdown")).to_have_text("Got it.")
    reasons = window.chat.locator(".turn .not-attached")
    expect(reasons).to_contain_text("it could be north/twin.py or south/twin.py")
    expect(reasons).to_contain_text("@nowhere.py was not attached")
    window.screenshot("not-attached")
    request = editor.model.requests[0]
    assert "Compare @twin.py" in request.text
    assert "scribbled idea" in request.text
    assert len(request.images) == 1


def test_a_quick_reload_brings_back_the_chat_and_not_the_prompt(editor):
    window = editor.window
    editor.model.script(say("Once only."))
    window.box.fill("Say it once")
    # VS Code stores its own state, with any draft in it, as the window loses the focus.
    window.page.evaluate("() => window.dispatchEvent(new Event('blur'))")
    window.box.press("Enter")
    expect(window.chat.locator(".markdown")).to_have_text("Once only.")

    window.page.reload()
    window.wait_for_server()

    expect(window.chat.locator(".markdown")).to_have_text("Once only.")
    expect(window.box).to_have_value("")
