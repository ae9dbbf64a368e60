"""Keys that are meant for something else answer no question."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.hook_commands import asks
from tests.support.project import eventually
from tests.support.replies import call, say, shell

# Longer than any pause for which the extension waits. It is part of the scenario.
PAUSE_MS = 2_000


class HeldCall:
    """A tool call whose question comes only when the test has set the scene."""

    def __init__(self, editor, reply, verdict="true"):
        self._window = editor.window
        self._gate, self.proof = editor.project / "gate", editor.project / "proof.txt"
        self._gate.unlink(missing_ok=True)
        self.proof.unlink(missing_ok=True)
        hook = f"until [ -e gate ]; do sleep 0.1; done; {verdict}"
        editor.set_hooks(mode="ask", PreToolUse={"careful": hook})
        editor.model.script(reply, say("Over."))
        self._window.send("Do it")

    def ask_and_pause(self):
        self._gate.touch()
        expect(self._window.card).to_have_count(1)
        self._window.page.wait_for_timeout(PAUSE_MS)

    def expect_unanswered(self):
        """Shows that the question still waits, by being the one to answer it."""
        expect(self._window.card).to_be_visible()
        assert not self.proof.exists()
        self._window.button("Allow").click()
        self._window.wait_until_idle()
        expect(self._window.chat.locator(".tool .answer")).to_have_text(["Answer: Allow"])
        assert self.proof.exists()


def held_command(editor, verdict="true"):
    return HeldCall(editor, shell("touch proof.txt"), verdict)


def held_edit(editor):
    return HeldCall(editor, call("write_file", file_path="proof.txt", content="proof\n"))


def type_in_a_file(editor):
    editor.window.open_file(editor.write("letter.txt", "one\ntwo\nthree\nfour"))
    editor.window.lines.get_by_text("one").click()
    editor.window.press("End")
    editor.window.page.keyboard.type("!")


@pytest.mark.parametrize(
    ("hold", "downs", "text"),
    [
        pytest.param(held_command, 1, "one!\ntwo\n\nthree\nfour", id="down-and-enter"),
        pytest.param(held_command, 3, "one!\ntwo\nthree\nfour\n", id="down-three-times"),
        pytest.param(held_edit, 1, "one!\ntwo\n\nthree\nfour", id="an-edit"),
    ],
)
def test_keys_after_a_pause_in_a_file_go_to_that_file(editor, hold, downs, text):
    window, held = editor.window, hold(editor)
    type_in_a_file(editor)

    held.ask_and_pause()
    window.press(*["ArrowDown"] * downs, "Enter", "ControlOrMeta+s")

    eventually(lambda: (editor.project / "letter.txt").read_text() == text)
    expect(window.tab("letter.txt")).to_be_visible()
    expect(window.question_toast).to_contain_text("proof.txt")
    held.expect_unanswered()
    expect(window.question_toast).to_be_hidden()


def test_a_command_that_is_half_typed_in_the_terminal_stays_whole(editor):
    window, keyboard = editor.window, editor.window.page.keyboard
    held = held_command(editor)
    window.run_command("Terminal: Create New Terminal")
    terminal = window.page.locator(".terminal").get_by_role("textbox", name="Terminal 1")
    expect(terminal).to_be_focused()
    eventually(lambda: keyboard.type("touch ready\n") or (editor.project / "ready").exists())
    keyboard.type("touch first-half")

    held.ask_and_pause()
    keyboard.type("-second-half\n")

    eventually((editor.project / "first-half-second-half").exists)
    keyboard.press(window.CHAT_KEY)
    window.wait_for_question("touch proof.txt")
    window.press("Escape")
    expect(terminal).to_be_focused()
    keyboard.type("exit\n")
    expect(terminal).to_have_count(0)
    held.expect_unanswered()


def test_an_open_list_of_files_stays_open(editor):
    window, held = editor.window, held_command(editor)
    editor.write("letter.txt", "Dear")
    window.expect_focus(window.box)
    window.press("ControlOrMeta+p")
    expect(window.pick.locator("input")).to_be_focused()
    window.page.keyboard.type("lett")

    held.ask_and_pause()
    window.page.keyboard.type("er.txt")

    expect(window.pick.locator("input")).to_have_value("letter.txt")
    window.pick_row("letter.txt").click()
    expect(window.tab("letter.txt")).to_be_visible()
    held.expect_unanswered()


def test_a_search_in_the_sidebar_is_not_replaced_by_the_chat(editor):
    window, held = editor.window, held_command(editor)
    window.run_command("Search: Find in Files")
    search = window.page.locator(".search-view .search-container textarea")
    expect(search).to_be_focused()
    window.page.keyboard.type("need")

    held.ask_and_pause()
    window.page.keyboard.type("le")

    expect(search).to_have_value("needle")
    expect(window.badge).to_have_text("1")
    window.open_chat()
    held.expect_unanswered()


def test_a_half_written_prompt_keeps_the_keyboard(editor):
    window, held = editor.window, held_command(editor)
    window.expect_focus(window.box)
    window.page.keyboard.type("And ")

    held.ask_and_pause()
    window.page.keyboard.type("also")

    expect(window.box).to_have_value("And also")
    held.expect_unanswered()


@pytest.fixture
def picks_stay_open(editor):
    """The window's title shows when VS Code has read the settings."""
    settings = {"workbench.quickOpen.closeOnFocusLost": False, "window.title": "Picks stay open"}
    file = editor.write(".vscode/settings.json", json.dumps(settings))
    expect(editor.window.page).to_have_title("Picks stay open")
    yield
    shutil.rmtree(file.parent)
    expect(editor.window.page).not_to_have_title("Picks stay open")


def test_the_end_of_a_pick_that_stayed_open_leaves_the_keyboard_in_a_file(editor, picks_stay_open):
    window = editor.window
    window.open_file(editor.write("long.txt", "line\n" * 60))
    window.button("Remove long.txt").click()
    held_command(editor).ask_and_pause()
    window.wait_for_question("touch proof.txt")
    window.lines.click(position={"x": 20, "y": 500})
    expect(window.pick).to_be_visible()

    window.button("Stop").dispatch_event("click")

    window.wait_until_idle()
    expect(window.pick).to_be_hidden()
    window.page.wait_for_timeout(PAUSE_MS)
    expect(window.page.locator(".editor-instance .monaco-editor.focused")).to_be_visible()


def escape(window):
    window.press("Escape")
    window.expect_focus(window.box)


def go_to_file(window):
    window.press("ControlOrMeta+p")
    expect(window.pick.get_by_placeholder("Search files by name")).to_be_focused()
    window.press("Escape")


def palette(window):
    window.press("F1")
    expect(window.pick.locator("input")).to_have_value(">")
    expect(window.pick.locator("input")).to_be_focused()
    window.press("Escape")


def escape_in_the_find_box(window):
    window.lines.click(position={"x": 20, "y": 500})
    window.press("ControlOrMeta+f")
    expect(window.page.locator(".find-widget").get_by_role("textbox", name="Find")).to_be_focused()
    window.press("Escape")


def type_and_enter(window):
    window.page.keyboard.type("al\n")
    expect(window.box).to_have_value("al")


def escape_in_the_note_box(window):
    window.pick_row("tell the agent why").click()
    window.wait_for_pick("instead")
    window.page.keyboard.type("Never mind")
    escape(window)


def up_and_enter(window):
    window.press("ArrowUp", "Enter")
    window.expect_focus(window.card)


def up_as_far_as_allow_and_enter(window):
    active = window.pick.locator(".monaco-list-row.focused")
    eventually(lambda: window.press("ArrowUp") or active.inner_text().strip() == "Allow")
    window.press("Enter")
    window.expect_focus(window.card)


@pytest.mark.parametrize(
    "close",
    [
        escape,
        go_to_file,
        palette,
        escape_in_the_find_box,
        type_and_enter,
        escape_in_the_note_box,
        up_and_enter,
        up_as_far_as_allow_and_enter,
    ],
)
def test_closing_the_pick_answers_nothing(editor, close):
    window = editor.window
    window.open_file(editor.write("long.txt", "line\n" * 60))
    window.button("Remove long.txt").click()
    held = held_command(editor, asks("Sure?"))
    held.ask_and_pause()
    window.wait_for_question("careful")

    close(window)

    expect(window.pick).to_be_hidden()
    window.status.get_by_text("agent-ls: careful asks").click()
    window.wait_for_question("careful")
    held.expect_unanswered()


def test_no_pick_covers_a_diff_and_closing_the_diff_answers_nothing(editor):
    window, held = editor.window, held_edit(editor)

    held.ask_and_pause()

    expect(window.tab("proof.txt (Proposed)")).to_be_visible()
    expect(window.pick).to_be_hidden()
    expect(window.question_toast).to_be_hidden()
    window.expect_focus(window.box)
    window.tab("Proposed").get_by_role("button", name="Close").click()
    expect(window.tab("Proposed")).to_be_hidden()
    window.button("Open the diff").click()
    expect(window.page.locator(".editor.modified .view-line", has_text="proof")).to_be_visible()
    held.expect_unanswered()
    expect(window.tab("Proposed")).to_be_hidden()


@pytest.mark.parametrize(("key", "is_written"), [("y", True), ("r", False)])
def test_the_keys_for_an_edit_act_only_in_its_diff(editor, key, is_written):
    window, held = editor.window, held_edit(editor)
    other_key = "r" if key == "y" else "y"
    type_in_a_file(editor)
    held.ask_and_pause()
    diff = window.page.locator(".editor.modified .monaco-editor.focused")

    window.question_toast.get_by_role("link", name="Answer").click()
    expect(diff).to_be_visible()
    expect(window.question_toast).to_be_hidden()
    window.page.locator(".tab", has_text="letter.txt").click()
    expect(window.tab("letter.txt")).to_be_visible()
    window.press(f"{window.MODIFIERS}+{other_key}", window.CHAT_KEY)
    expect(diff).to_be_visible()
    window.press(f"{window.MODIFIERS}+{key}")
    window.wait_until_idle()

    assert held.proof.exists() == is_written
    expect(window.page.locator(".tab")).to_have_text(["letter.txt"])
    expect(window.page.locator(".editor-instance .monaco-editor.focused")).to_be_visible()
