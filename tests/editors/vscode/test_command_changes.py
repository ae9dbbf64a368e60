"""What a command changed: its row, and the question if a guard objects."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.replies import call, say, shell

FREEZE = (
    """grep -q '"file_path": *"[^"]*frozen' || exit 0; echo 'It is release week.' >&2; exit 2"""
)
SED = "sed -i s/old/new/ frozen.txt lib/frozen.py free.txt"


@pytest.fixture
def files(editor):
    """Sends a prompt whose command changes two guarded files and a third, and returns them."""
    paths = [editor.write(name, "old\n") for name in SED.split()[3:]]
    editor.set_hooks(PreToolUse={"freeze": FREEZE})
    editor.model.script(shell(SED), say("Over."))
    editor.window.send("Change them")
    editor.window.wait_for_question("freeze objects")
    return paths


def texts(paths):
    return [path.read_text().strip() for path in paths]


def test_what_a_guard_objects_to_is_put_back_from_the_card(editor, files):
    window = editor.window
    expect(window.status).to_contain_text("freeze objects")
    expect(window.pick_row("lib/frozen.py")).to_be_visible()
    window.screenshot("changes-pick")
    window.press("Escape")
    window.expect_focus(window.box)
    expect(window.card).to_contain_text(re.compile("freeze.*It is release week."))
    expect(window.card.locator(".diff .file")).to_have_text(["frozen.txt", "lib/frozen.py"])
    expect(window.button("Keep")).to_be_visible()
    assert texts(files) == ["new", "new", "new"]
    window.screenshot("changes-question")
    with window.narrow_sidebar():
        window.screenshot("changes-question-narrow")

    window.button("Put back 2 files").click()
    window.wait_until_idle()

    assert texts(files) == ["old", "old", "new"]
    put_back = window.chat.locator(".tool-changes li", has_text="put back")
    expect(put_back).to_contain_text(["frozen.txt", "frozen.py"])
    expect(window.chat.locator(".changes li")).to_contain_text(["free.txt"])
    expect(window.chat.locator(".changes")).to_contain_text("1 file changed")
    window.screenshot("changes-put-back")


def test_what_a_guard_objects_to_is_kept_from_the_quick_pick(editor, files):
    window = editor.window

    window.pick.locator(".label-name", has_text=re.compile("^Keep$")).click()
    window.wait_until_idle()

    assert texts(files) == ["new", "new", "new"]
    expect(window.chat.locator(".tool .answer")).to_have_text("Answer: Keep")
    expect(window.chat.locator(".changes")).to_contain_text("3 files changed")
    expect(window.chat.locator(".markdown")).to_have_text("Over.")


def test_enter_in_the_quick_pick_ends_the_turn_and_does_not_keep(editor, files):
    editor.window.press("Enter")
    editor.window.wait_until_idle()

    expect(editor.window.event_row("turnEnded")).to_be_visible()
    assert len(editor.model.requests) == 1


def test_a_commands_row_lists_its_files_with_their_diffs(editor):
    window, rows = editor.window, editor.window.chat.locator(".tool-changes li")
    editor.write("row/changed.txt", "before\n")
    editor.write("row/gone.txt", "gone\n")
    command = "echo after > changed.txt; rm gone.txt; echo hi > '<b>.txt'; printf '\\0' > zero.bin"
    editor.model.script(shell(f"cd row; {command}"), say("Over."))

    window.send("Change some")
    window.wait_until_idle()

    expect(rows).to_contain_text(["<b>.txt row", "changed.txt row", "gone.txt row", "binary"])
    for index, kind in enumerate(["created", "modified", "deleted", "created"]):
        expect(rows.nth(index).get_by_role("img")).to_have_accessible_name(kind)
    expect(rows.locator(".diff")).to_have_count(0)
    rows.get_by_role("button", name="changed.txt").click()
    expect(rows.locator(".diff :is(.removed, .added)")).to_have_text(["-before", "+after"])
    window.screenshot("command-row")
    with window.narrow_sidebar():
        window.screenshot("command-row-narrow")

    window.chat.get_by_title("Compare zero.bin").click()
    expect(window.notifications().filter(has_text="zero.bin")).to_be_visible()


def test_an_edits_row_adds_only_what_a_hook_changed_after_it(editor):
    window = editor.window
    editor.set_hooks(PostToolUse={"format": "sed -i s/messy/tidy/ formatted.txt"})
    write = call("write_file", file_path="formatted.txt", content="messy\n")
    editor.model.script(write, say("Over."))

    window.send("Write it")
    window.wait_until_idle()

    expect(window.chat.locator(".tool > .diff")).to_have_text("+messy")
    rows = window.chat.locator(".tool-changes li")
    expect(rows).to_have_text([re.compile("formatted.txt.*by a hook")])
    expect(window.chat.locator(".changes li")).to_have_text([re.compile(r"formatted.txt\s*\+1$")])


def test_long_lists_are_folded_and_count_what_is_left_out(editor):
    window = editor.window
    row, card = window.chat.locator(".tool-changes"), window.chat.locator(".changes")
    editor.model.script(shell("mkdir many; cd many; seq 1005 | xargs touch"), say("Over."))

    window.send("Make many")

    expect(card).to_contain_text("1,005 files changed")
    expect(row).to_contain_text("Changed 1,005 files")
    expect(row.locator("li")).to_have_count(3)
    expect(card.locator("li")).to_have_count(8)
    window.screenshot("many-files")
    card.locator(".fold").click()
    expect(card).to_contain_text("Not listed: 5 more files")
    card.get_by_text("Keep all").click()
    expect(card.locator(".verdict")).to_have_count(1000)

    card.get_by_text("Undo turn").click()
    expect(window.dialog).to_contain_text(
        re.compile("1,005 files will be restored.*1,000 more", re.S)
    )
    window.confirm("Undo")
    expect(window.button("Redo")).to_be_visible()
    assert not (editor.project / "many").exists()
