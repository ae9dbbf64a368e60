"""Making a rule or a guard from a tool's row, and a hook's own choices."""

import re

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.hook_commands import prints
from tests.support.replies import call, say, shell

MAKE = "Make a rule or guard for this"


@pytest.fixture
def earlier_trust(editor):
    """Puts back the stored trust, which the user's own edits extend."""
    folder = editor.agent_home / "trust"
    records = {path: path.read_bytes() for path in folder.glob("*.json")}
    yield
    for path in folder.glob("*.json"):
        path.unlink()
    for path, record in records.items():
        path.write_bytes(record)


def test_a_row_makes_a_rule_by_keyboard_and_a_guard_by_mouse(editor, earlier_trust):
    window, rows = editor.window, editor.window.chat.locator(".tool")
    editor.model.script(shell("rm -f no-such-file") + shell("rmdir no-such-folder"), say("Tidy."))
    window.send("Tidy up")
    expect(window.chat.locator(".markdown")).to_have_text("Tidy.")
    window.wait_until_idle()

    rows.first.locator(".heading").focus()
    window.press("Tab")
    window.expect_focus(rows.first.get_by_role("button", name=MAKE))
    window.screenshot("make-rule-row")
    window.press("Enter")
    window.wait_for_question("Make a Rule or Guard for: Run rm -f no-such-file")
    window.screenshot("make-rule-offers")
    window.press("Enter")
    window.wait_for_question("Deny Bash(rm -f no-such-file)")
    window.screenshot("make-rule-scopes")
    window.press("Enter")
    expect(window.tab("settings.json")).to_be_visible()
    expect(window.status).to_contain_text("Ln 4,")

    rows.last.locator(".heading").hover()
    rows.last.get_by_role("button", name=MAKE).click()
    window.wait_for_pick("Run rmdir no-such-folder")
    window.pick_row("Write a guard script").click()
    window.wait_for_pick("Write a guard script")
    window.pick_row("only for me").click()
    expect(window.tab("block-rmdir.py")).to_be_visible()
    window.page.get_by_role("button", name="Try It on Past Calls").click()
    expect(window.hook_page.get_by_role("button", name="Run It")).to_be_visible()
    rows.last.locator(".heading").click()
    expect(rows.last.get_by_text(MAKE)).to_be_visible()
    window.screenshot("make-guard")

    editor.model.script(shell("rm -f no-such-file") + shell("rmdir other"), say("Stopped."))
    window.send("Again")
    expect(window.chat.locator(".tool[data-status=denied]")).to_have_count(2)
    expect(window.event_row("hookBlocked")).to_contain_text("block-rmdir")
    window.wait_until_idle()


def test_a_hooks_choices_say_what_they_do_and_no_allow_stands_out(editor):
    window = editor.window
    draft = {"file_path": "draft.txt", "content": "a"}
    choices = [
        {"label": "Write a draft instead", "decision": "allow", "updatedInput": draft},
        {"label": "Not today", "decision": "deny"},
    ]
    editor.set_hooks(PreToolUse={"chooser": prints(agentLs={"choices": choices})})
    editor.model.script(call("write_file", file_path="final.txt", content="a"), say("Skipped."))
    labels = ["Deny", "Allow: Write a draft instead", "Deny: Not today", "Allow as it is"]

    window.send("Write it")

    window.wait_for_question("chooser asks")
    for index, icon in enumerate(("close", "check", "close", "check")):
        row = window.pick.locator(f'.monaco-list-row[data-index="{index}"]')
        expect(row).to_have_text(re.compile(labels[index]))
        expect(row.locator(f".codicon-{icon}")).to_be_visible()
    card = window.chat.locator(".card.question")
    expect(card.locator(".answers button")).to_have_text(labels)
    expect(card.locator(".primary")).to_have_count(0)
    window.screenshot("hook-choices")
    window.pick_row("Not today").click()
    expect(window.chat.locator(".tool .answer")).to_have_text("Answer: Deny: Not today")
    window.wait_until_idle()
    assert not (editor.project / "final.txt").exists()
