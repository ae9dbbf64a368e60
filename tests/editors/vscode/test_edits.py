"""Proposing, making and reviewing changes to files."""

from playwright.sync_api import expect

from tests.support.project import eventually
from tests.support.replies import call, say, think


def test_the_agent_reads_and_fixes_a_file(editor):
    window, source = editor.window, editor.project / "add.py"
    source.write_text("def add(a, b):\n    return a - b\n")
    editor.model.script(
        think("I should read it first.") + call("read_file", file_path="add.py"),
        call("replace", file_path="add.py", old_string="a - b", new_string="a + b"),
        say("**Fixed.** `add` subtracted:\n\n```python\nreturn a + b\n```\n\n- One\n- Two"),
    )

    window.open_file(source)
    window.button("Remove add.py").click()
    window.choose_mode("Ask")
    window.send("Fix add.py")
    expect(window.card).to_contain_text("add.py")
    expect(window.chat.locator(".question .diff")).not_to_contain_text("+++")
    expect(window.chat.locator(".diff .removed")).to_contain_text("return a - b")
    expect(window.tab("add.py (Proposed)")).to_be_visible()
    expect(window.page.locator(".editor.modified .view-line", has_text="a + b")).to_be_visible()
    assert "a - b" in source.read_text()
    window.screenshot("edit-question")
    window.page.locator(".editor-actions").get_by_role("button", name="Allow").click()
    window.wait_until_idle()

    expect(window.tab("Proposed")).to_be_hidden()
    expect(window.tab("add.py")).to_be_visible()
    window.expect_focus(window.box)
    expect(window.chat.locator(".tool > .diff .added")).to_contain_text("return a + b")
    assert source.read_text() == "def add(a, b):\n    return a + b\n"
    assert "return a - b" in editor.model.requests[1].text
    expect(window.chat.locator(".markdown strong")).to_have_text("Fixed.")
    window.chat.locator(".tool > .heading").first.click()
    expect(window.chat.locator(".tool .output")).to_contain_text("def add")
    expect(window.chat.get_by_text("I should read it first.")).to_be_hidden()
    window.chat.locator(".thought summary").click()
    expect(window.chat.get_by_text("I should read it first.")).to_be_visible()
    expect(window.chat.locator(".composer .chip")).to_have_count(0)
    window.screenshot("fixed")


def test_edits_are_answered_one_by_one_in_the_title_bar_or_all_at_once_on_the_card(editor):
    window = editor.window
    editor.set_hooks(mode="ask")
    names = [f"part{number}.txt" for number in range(3)]
    writes = (call("write_file", file_path=name, content="text\n") for name in names)
    editor.model.script(*writes, say("Written."))
    window.send("Write them")

    expect(window.tab("part0.txt (Proposed)")).to_be_visible()
    window.page.locator(".editor-actions").get_by_role("button", name="Deny").click()
    window.expect_focus(window.box)
    expect(window.card).to_contain_text("part1.txt")
    window.button("More ways to allow").click()
    window.button("Allow all edits in this chat").click()
    window.wait_until_idle()

    assert [(editor.project / name).exists() for name in names] == [False, True, True]
    expect(window.button("Mode: Edit")).to_be_visible()
    expect(window.page.locator(".tab")).to_have_count(0)


def test_an_edit_to_an_unsaved_buffer_keeps_the_typing_and_is_saved(editor):
    window, page, path = editor.window, editor.window.page, editor.project / "draft.txt"
    path.write_text("old\n")
    editor.set_hooks(PostToolUse={"copy": "cp draft.txt seen.txt"})
    window.open_file(path)
    window.lines.filter(has_text="old").click()
    page.keyboard.type("1234")
    expect(page.locator(".tab.dirty")).to_be_visible()
    edit = call("replace", file_path="draft.txt", old_string="old", new_string="new")
    editor.model.script(edit, say("Edited."))

    window.send("Edit it")
    window.wait_until_idle()

    assert (editor.project / "seen.txt").read_text() == path.read_text() == "new\n1234"
    expect(page.locator(".editor-instance .view-lines")).to_contain_text("new")
    expect(page.locator(".tab.dirty")).to_have_count(0)


def test_a_turns_changes_are_compared_kept_reverted_and_undone(editor):
    window = editor.window
    before = "top\n" + "same\n" * 10 + "bottom\n"
    hunks, other = editor.write("hunks.txt", before), editor.write("src/other.txt", "old\n")
    editor.model.script(
        call("read_file", file_path="hunks.txt") + call("read_file", file_path="src/other.txt"),
        call("write_file", file_path="hunks.txt", content=before.replace("o", "0"))
        + call("write_file", file_path="src/other.txt", content="new\n")
        + call("write_file", file_path="fresh.txt", content="fresh\n"),
        say("Changed three files."),
    )
    window.send("Change things")
    expect(window.chat.locator(".changes")).to_contain_text("3 files changed")

    window.button("Revert other.txt").click()
    window.expect_focus(window.chat.get_by_title("Compare other.txt"))
    window.button("Keep fresh.txt").press("Enter")
    expect(window.chat.locator(".changes .verdict")).to_have_text(["kept", "reverted"])
    window.expect_focus(window.chat.get_by_title("Compare fresh.txt"))
    assert other.read_text() == "old\n"

    window.chat.get_by_title("Compare hunks.txt").click()
    window.page.locator(".editor.modified .view-line", has_text="t0p").click()
    window.screenshot("review")
    window.page.locator(".monaco-diff-editor").get_by_label("Revert Block").first.click()
    expect(window.page.locator(".tab.dirty")).to_be_visible()
    window.run_command("File: Save All Files")
    eventually(lambda: hunks.read_text() == before.replace("bottom", "b0tt0m"))

    window.button("Undo turn").click()
    window.confirm("Undo")
    expect(window.box).to_have_value("Change things")
    expect(window.chat.locator(".changes")).to_be_hidden()
    assert hunks.read_text() == before
    assert not (editor.project / "fresh.txt").exists()


def test_the_light_bulb_asks_for_a_fix(editor):
    window = editor.window
    window.open_file(editor.write("data.json", '{"a": 1 "b": 2}'))
    expect(window.page.locator(".squiggly-error")).to_be_visible()
    editor.model.script(say("Add a comma."))

    window.lines.get_by_text('"b"').click()
    window.choose_code_action("Fix with agent-ls")
    expect(window.chat.locator(".markdown")).to_have_text("Add a comma.")

    expect(window.chat.locator(".prompt p")).to_have_text("Fix the problem at data.json:1.")
    assert "Expected comma" in editor.model.requests[0].text
