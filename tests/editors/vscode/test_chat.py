"""What the chat draws, and its history."""

import re
from functools import partial

from playwright.sync_api import expect

from tests.support.project import eventually
from tests.support.replies import call, cut, say, shell

HOSTILE = """\
<img src="http://127.0.0.1:1/a.png" onerror="document.title='hit'"> <b>bold</b>

![image](http://127.0.0.1:1/b.png) [run](command:workbench.action.files.newUntitledFile)
"""
DISTANCE_TO_END = "log => log.scrollHeight - log.scrollTop - log.clientHeight"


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


def test_a_reply_cut_at_the_output_limit_reads_as_one(editor):
    editor.model.script(cut(say("It was the **be")), say("st** of times."))

    editor.window.send("Write at length")

    expect(editor.window.chat.locator(".markdown")).to_have_text("It was the best of times.")
    expect(editor.window.event_row("lengthContinued")).to_be_visible()


def test_an_earlier_chat_is_found_renamed_exported_carried_on_and_deleted(editor):
    window = editor.window
    editor.model.script(say("It is teal."), say("Still teal."))
    window.send("Pick a colour")
    window.wait_until_idle()

    def find(title):
        window.wait_for_pick("Chats")
        window.pick.locator("input").fill(title)
        expect(window.pick.locator(".monaco-list-row")).to_have_count(1)
        return window.pick_row(title)

    window.run_command("agent-ls: New Chat")
    window.expect_focus(window.box)
    window.run_command("agent-ls: Switch Chat")
    find("Pick a colour").get_by_label("Rename").click()
    window.wait_for_pick("Rename Chat")
    expect(window.pick.locator("input")).to_have_value("Pick a colour")
    window.pick.locator("input").fill("Varnish")
    window.page.keyboard.press("Enter")
    find("Varnish").click()
    expect(window.chat.locator(".markdown")).to_have_text("It is teal.")
    window.send("And now?")
    window.wait_until_idle()
    assert "It is teal." in editor.model.requests[-1].text

    window.run_command("agent-ls: Switch Chat")
    find("Varnish").get_by_label("Export as Markdown").click()
    expect(window.lines).to_contain_text("Still teal.")

    window.run_command("agent-ls: Switch Chat")
    find("Varnish").get_by_label("Delete").click()
    window.confirm("Delete")
    expect(window.chat.locator(".welcome")).to_be_visible()
    window.wait_for_pick("Chats")
    expect(window.pick_row("Varnish")).to_be_hidden()


def test_code_is_highlighted_copied_and_inserted_and_a_reference_opens(editor):
    window = editor.window
    editor.write("lib/prices.py", "one = 1\ntwo = 2\n\nfour = 4\n")
    reply = say("Put this at `prices.py:3`:\n\n```python\nthree = len('abc')\n```")
    editor.model.script(call("list_directory", dir_path="lib"), reply)
    window.send("Where?")
    expect(window.chat.locator(".hljs-string")).to_have_text("'abc'")
    window.screenshot("code")

    window.chat.get_by_role("link", name="prices.py:3").click()
    expect(window.status).to_contain_text("Ln 3,")
    window.button("Insert at cursor").click()
    expect(window.lines.locator(".view-line", has_text="three")).to_be_visible()
    window.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    window.button("Copy").click()

    eventually(
        lambda: window.page.evaluate("navigator.clipboard.readText()") == "three = len('abc')"
    )


def test_the_chat_follows_the_stream_only_from_the_bottom(editor):
    window, log = editor.window, editor.window.chat.get_by_role("log")
    long = say("".join(f"Paragraph {number}.\n\n" for number in range(60)))
    editor.model.script(long + shell("until test -e read; do sleep 0.1; done"), say("The end."))
    window.send("Go on and on")
    expect(window.chat.locator(".tool")).to_be_in_viewport()

    log.press("Home")
    expect(window.chat.locator(".prompt")).to_be_in_viewport()
    editor.write("read", "")
    window.wait_until_idle()

    expect(window.chat.locator(".prompt")).to_be_in_viewport()
    window.button("Jump to the latest").click()
    expect(log.get_by_text("The end.")).to_be_in_viewport()


def test_any_move_upward_holds_against_a_command_that_keeps_printing(editor):
    window, log = editor.window, editor.window.chat.get_by_role("log")
    mouse, jump = window.page.mouse, window.button("Jump to the latest")
    long = say("".join(f"Paragraph {number}.\n\n" for number in range(60)))
    (editor.project / "enough").unlink(missing_ok=True)
    ticks = shell("until test -e enough; do echo tick $((n += 1)); sleep 0.02; done")
    editor.model.script(long + ticks, say("The end."))
    window.send("Keep printing")
    output = window.chat.locator(".output.live")

    def turn_the_wheel_a_little():
        log.get_by_text("Paragraph 59.").hover()
        mouse.wheel(0, -5)

    def drag_a_little():
        # A headless browser has no scroll bar, so this does what dragging one does.
        log.get_by_text("Paragraph 59.").hover()
        mouse.down()
        log.evaluate("log => { log.scrollTop -= 5 }")
        expect(jump).to_be_visible()
        mouse.up()

    def wait_for_more_output():
        expect(output).not_to_have_text(output.inner_text())

    expect(output).to_contain_text(re.compile(r"tick \d\d"))
    keys = (partial(log.press, key) for key in ("ArrowUp", "PageUp", "Home"))
    for move in (turn_the_wheel_a_little, drag_a_little, *keys):
        eventually(lambda: log.evaluate(DISTANCE_TO_END) < 1)
        move()
        expect(jump).to_be_visible()
        wait_for_more_output()
        eventually(lambda: log.evaluate(DISTANCE_TO_END) >= 4)
        jump.click()
        expect(jump).to_be_hidden()

    editor.write("enough", "")
    expect(log.get_by_text("The end.")).to_be_in_viewport()


def test_a_long_chat_opens_at_its_end_and_shows_the_rest_on_request(editor):
    window = editor.window
    listings = (call("list_directory", dir_path=".") for _ in range(70))
    editor.model.script(sum(listings, say("First words.")), say("Last words."))
    window.send("Look around")
    window.wait_until_idle()

    window.run_command("Developer: Reload Webviews")
    expect(window.button("Show earlier messages")).to_be_attached()
    expect(window.chat.locator(".markdown")).to_have_text(["Last words."])
    expect(window.chat.locator(".markdown")).to_be_in_viewport()
    window.button("Show earlier messages").click()

    expect(window.chat.locator(".markdown")).to_have_text(["First words.", "Last words."])
    expect(window.chat.locator(".tool").nth(12)).to_be_in_viewport()


def test_a_repaired_call_shows_what_the_model_wrote(editor):
    window = editor.window
    editor.model.script(call("Glob", pattern=404), say("Nothing."))

    window.send("Look around")
    expect(window.chat.locator(".markdown")).to_have_text("Nothing.")
    window.chat.locator(".tool > .heading").click()

    expect(window.chat.locator(".tool")).to_contain_text("wrote “Glob”, which was read as “glob”")
    expect(window.chat.locator(".tool")).to_contain_text('The model wrote {"pattern":404}')
