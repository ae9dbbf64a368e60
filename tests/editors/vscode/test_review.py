"""The changed-files card, undo and redo."""

import re

from playwright.sync_api import expect

from tests.support.replies import say, shell

LINES = "top\n" + "same\n" * 10 + "bottom\n"


def run_turn(editor, prompt, command):
    editor.model.script(shell(command), say(f"Done: {prompt}"))
    editor.window.send(prompt)
    expect(editor.window.chat.locator(".markdown").last).to_have_text(f"Done: {prompt}")
    editor.window.wait_until_idle()


def test_the_card_has_the_net_difference_and_its_marks_are_stored_with_the_chat(editor):
    window, card = editor.window, editor.window.chat.locator(".changes")
    changed, gone = editor.write("net/changed.txt", "1\n"), editor.write("net/gone.txt", "gone\n")
    editor.model.script(
        shell("cd net; echo 2 > changed.txt; echo made | tee made.txt brief.txt"),
        shell("cd net; echo 3 > changed.txt; rm gone.txt brief.txt"),
        say("Over."),
    )
    window.send("Mark these")

    lines = [r"changed.txt net\+1\u22121$", r"gone.txt net\u22121$", r"made.txt net\+1$"]
    expect(card.locator("li")).to_have_text([re.compile(line) for line in lines])
    for index, kind in enumerate(["modified", "deleted", "created"]):
        expect(card.get_by_role("img").nth(index)).to_have_accessible_name(kind)
    window.button("Keep changed.txt").click()
    window.button("Revert gone.txt").dblclick()
    expect(card.locator(".verdict")).to_have_text(["kept", "reverted"])
    assert (changed.read_text(), gone.read_text()) == ("3\n", "gone\n")
    window.screenshot("marks")
    with window.narrow_sidebar():
        window.screenshot("marks-narrow")

    with window.page.expect_navigation():
        window.run_command("Developer: Reload Window")
    window.wait_for_server()
    expect(card.locator(".verdict")).to_have_text(["kept", "reverted"])

    window.button("Reapply gone.txt").click()
    expect(card.locator(".verdict")).to_have_text(["kept", "kept"])
    assert not gone.exists()


def test_reverting_an_earlier_turn_keeps_a_later_turns_edit_or_says_why_it_cannot(editor):
    window, first = editor.window, editor.window.chat.locator(".changes").first
    apart, same = editor.write("apart.txt", LINES), editor.write("same.txt", "one\n")
    run_turn(editor, "First", "sed -i s/top/TOP/ apart.txt; echo two > same.txt")
    run_turn(editor, "Second", "sed -i s/bottom/BOTTOM/ apart.txt; echo three > same.txt")

    first.get_by_role("button", name="Revert apart.txt").click()
    expect(first.locator(".verdict")).to_have_text(["reverted"])
    first.get_by_role("button", name="Revert same.txt").click()

    expect(window.notifications().filter(has_text="same.txt was left as it is: ")).to_be_visible()
    expect(window.chat.locator(".verdict")).to_have_text(["reverted"])
    assert (apart.read_text(), same.read_text()) == (LINES.replace("bottom", "BOTTOM"), "three\n")


def test_undo_says_what_it_will_do_and_redo_takes_it_back(editor):
    window = editor.window
    theirs, mine = editor.write("theirs.txt", "old\n"), editor.write("mine.txt", "old\n")
    run_turn(editor, "Change both", "sed -i s/old/new/ theirs.txt mine.txt")
    mine.write_text("by hand\n")

    window.button("Undo turn").dblclick()
    expect(window.dialog).to_contain_text(re.compile(r"1 file will be restored:\s*• theirs.txt"))
    expect(window.dialog).to_contain_text(re.compile(r"1 file will be skipped:\s*• mine.txt: \w"))
    assert theirs.read_text() == "new\n"
    window.screenshot("undo-preview")
    window.confirm("Undo")
    expect(window.box).to_have_value("Change both")
    expect(window.button("Redo")).to_be_visible()
    expect(window.dialog).to_have_count(0)
    assert (theirs.read_text(), mine.read_text()) == ("old\n", "by hand\n")
    window.screenshot("undone")

    window.button("Redo").click()

    expect(window.chat.locator(".markdown")).to_have_text("Done: Change both")
    expect(window.box).to_have_value("")
    expect(window.button("Redo")).to_be_hidden()
    assert (theirs.read_text(), mine.read_text()) == ("new\n", "by hand\n")
    window.screenshot("redone")


def test_the_redo_command_leaves_a_prompt_that_the_user_has_changed(editor):
    window = editor.window
    run_turn(editor, "Make it", "echo made > redone.txt")
    window.button("Undo turn").click()
    window.confirm("Undo")
    expect(window.box).to_have_value("Make it")
    window.box.fill("Make it better")

    window.run_command("agent-ls: Redo Undone Turn")

    expect(window.chat.locator(".changes")).to_contain_text("redone.txt")
    expect(window.box).to_have_value("Make it better")
    assert (editor.project / "redone.txt").exists()
