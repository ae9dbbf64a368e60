"""Secret masking: its offer, its mark, the last request, and the question about a new place."""

import re
import secrets

import pytest
from playwright.sync_api import expect

from tests.support.replies import call, say, shell

KEY = "[secret:API_KEY:1]"


@pytest.fixture
def key(editor):
    """The value of API_KEY in a .env file. Afterwards, masking is off again."""
    value = secrets.token_hex(12)
    path = editor.write(".env", f"API_KEY={value}\nDB_PASSWORD={secrets.token_hex(8)}\nPORT=3000\n")
    yield value
    path.unlink()
    editor.set_hooks()


def test_from_the_offer_to_the_question_about_a_new_place(editor, key):
    window = editor.window
    mark = window.button("2 masked. Show the last request to the model")
    window.run_command("agent-ls: Show Last Request to the Model")
    expect(window.notifications().filter(has_text="no request to show")).to_be_visible()
    window.run_command("Notifications: Clear All Notifications")
    window.screenshot("masking-offer")

    window.button("Mask secrets").click()
    expect(window.chat.locator(".welcome")).to_contain_text("Secret masking is on.")
    window.expect_focus(window.box)
    window.screenshot("masking-on")
    reply = f"The key is {KEY}(production)."
    editor.model.script(call("read_file", file_path=".env"), say(reply))
    window.send("Read the settings")
    expect(window.chat.locator(".markdown")).to_have_text(reply)
    window.wait_until_idle()
    expect(mark).to_have_text("2 masked")
    expect(window.event_row("notice")).to_have_count(0)

    mark.press("Enter")
    expect(window.tab("last request.txt")).to_be_visible()
    expect(window.lines).to_contain_text("The last request of this chat")
    window.page.keyboard.press("Control+f")
    window.page.keyboard.type("PORT=3000")
    expect(window.lines).to_contain_text(f"API_KEY={KEY}")
    window.screenshot("masking-request")

    long_command = f"echo {KEY} > /dev/null" + "\n# more" * 40
    copy = call("write_file", file_path="copy.txt", content=f"{KEY}\n" + "more\n" * 40)
    editor.model.script(shell(long_command), copy, say("Over."))
    window.box.click()
    window.send("Use the key")
    window.wait_for_question("echo")
    reason = window.card.locator("p")
    expect(window.pick_row(f"secret {KEY}")).to_be_in_viewport()
    expect(reason).to_contain_text("API_KEY")
    expect(reason).to_be_in_viewport(ratio=0.9)
    window.screenshot("masking-command")
    window.pick_row("Allow").click()
    expect(reason).to_contain_text(re.compile(r"API_KEY.*copy\.txt", re.DOTALL))
    expect(reason).to_be_in_viewport(ratio=0.9)
    expect(window.tab("copy.txt (Proposed)")).to_be_visible()
    window.screenshot("masking-edit")
    window.button("Deny").click()
    window.wait_until_idle()
    expect(window.chat.locator(".tool .answer")).to_have_text(["Answer: Allow", "Answer: Deny"])
    assert not (editor.project / "copy.txt").exists()
    assert all(key not in request.text for request in editor.model.requests)

    window.new_chat()
    expect(mark).to_be_hidden()
    window.switch_to("Read the settings")
    with window.narrow_sidebar():
        expect(mark).to_be_in_viewport(ratio=1)
        window.screenshot("masking-narrow")
    window.reload()
    expect(mark).to_be_visible()
    window.chat.locator(".turn").first.hover()
    window.button("Undo from here").first.click()
    window.confirm("Undo")
    expect(mark).to_be_hidden()
    window.button("Redo").click()
    expect(mark).to_be_visible()
