"""The tour, which opens in a window of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

from tests.editors.vscode.editor import Editor
from tests.editors.vscode.window import Window
from tests.support.replies import say

PROMPT = "Make the tests pass."


class TourWindow(Window):
    def __init__(self, page: Page, scratch: Path) -> None:
        super().__init__(page)
        self.guide = self.chat.get_by_role("region", name="Tour")
        self.folder = max(scratch.glob("agent-ls-tour-*"), key=lambda path: path.stat().st_mtime)
        self.folder /= "shop"

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()

    def send_with_enter(self) -> None:
        expect(self.guide).to_contain_text("Step 1 of 5")
        expect(self.box).to_have_value(PROMPT)
        self.expect_focus(self.box)
        self.press_in_chat("Enter")

    def answer_with_keys(self, title: str, *, row: int) -> None:
        self.wait_for_question(title)
        self.press(*["ArrowDown"] * row, "Enter")

    def press_by_keyboard(self, button: Locator) -> None:
        """Goes back from the prompt box to the guide's last button, and presses it."""
        expect(button).to_be_visible()
        self.expect_focus(self.box)
        self.press("Shift+Tab")
        self.expect_focus(button)
        self.press_in_chat("Enter")


@contextmanager
def take_the_tour(editor: Editor) -> Iterator[TourWindow]:
    with editor.window.page.expect_popup() as opened:
        editor.window.button("Take the tour").click()
    with opened.value as page:
        tour = TourWindow(page, editor.project.parent)
        tour.wait_for_server("failed")
        expect(tour.guide).to_contain_text("First, trust this folder")
        tour.screenshot("tour-restricted")
        tour.press_by_keyboard(tour.button("Manage Workspace Trust"))
        page.locator(".workspace-trust-editor").get_by_role("button", name="Trust").first.click()
        tour.wait_for_server()
        tour.run_command("View: Close All Editors")
        yield tour


def test_with_a_key_the_tour_spends_nothing_and_can_be_played_again(editor):
    with take_the_tour(editor) as tour:
        tour.reload()
        expect(tour.guide).to_contain_text("Step 1 of 5")
        tour.screenshot("tour-1-prompt")
        tour.box.press("Enter")
        expect(tour.guide).to_contain_text("Step 2 of 5")
        tour.wait_for_question("Trust")
        tour.screenshot("tour-2-trust")
        tour.trust_button().click()
        tour.wait_for_question("command-guard")
        expect(tour.guide).to_contain_text("command-guard blocked rm -r. Now it asks you about cp.")
        expect(tour.button("Allow")).to_be_in_viewport()
        tour.screenshot("tour-3-guard")
        tour.button("Allow").click()
        expect(tour.guide).to_contain_text("price-lock guards edits, and caught this too.")
        tour.screenshot("tour-4-changes")
        tour.button("Put back 1 file").click()
        expect(tour.button("Use a Real Model")).to_be_visible()
        expect(tour.guide).to_contain_text("tests-must-pass sent the agent back")
        tour.screenshot("tour-5-end")
        assert "1299" in tour.read("prices.csv")
        assert "goods >= FREE_SHIPPING_FROM" in tour.read("cart.py")

        tour.open_file(Path("cart.py"))
        tour.lines.click()
        tour.page.keyboard.type("unsaved")
        expect(tour.page.locator(".tab.dirty")).to_be_visible()
        tour.button("Play Again").click()
        expect(tour.chat.locator(".welcome")).to_contain_text("The tour")
        expect(tour.page.locator(".tab.dirty")).to_be_hidden()
        assert "goods > FREE_SHIPPING_FROM" in tour.read("cart.py")
        assert not (tour.folder / "cart.py.bak").exists()

        tour.send_with_enter()
        tour.button("Allow").click()
        tour.button("Keep").click()
        expect(tour.button("Use a Real Model")).to_be_visible()
        assert editor.model.requests == []
        tour.button("Use a Real Model").click()
        expect(tour.guide).to_be_hidden()
        editor.model.script(say("I am real."))
        tour.send("Who are you?")
        expect(tour.chat.locator(".markdown")).to_have_text("I am real.")


def test_with_no_key_and_the_preselected_answers_the_keyboard_reaches_the_end(editor):
    window = editor.window
    editor.set_hooks(mode="ask")
    window.run_command("agent-ls: Set API Key")
    window.enter_key("")
    expect(window.button("Set API Key")).to_be_visible()

    with take_the_tour(editor) as tour:
        tour.press(tour.CHAT_KEY)
        tour.send_with_enter()
        tour.answer_with_keys("Trust", row=0)
        tour.wait_for_question("unittest")
        expect(tour.guide).to_contain_text("The tour is missing its hooks")
        tour.screenshot("tour-no-hooks")
        tour.press("Escape")
        tour.expect_focus(tour.box)
        tour.press_by_keyboard(tour.button("Review Project Trust"))
        tour.answer_with_keys("Trust", row=1)
        tour.press_by_keyboard(tour.button("Play Again"))
        expect(tour.guide).to_contain_text("Step 1 of 5")

        tour.send_with_enter()
        tour.answer_with_keys("command-guard", row=0)
        tour.answer_with_keys("prices.csv", row=0)
        expect(tour.button("Go On")).to_be_visible()
        tour.reload()
        expect(tour.guide).to_contain_text("changed the prices, and they were not put back.")
        tour.screenshot("tour-stopped")
        tour.press(tour.CHAT_KEY)
        tour.press_by_keyboard(tour.button("Go On"))
        expect(tour.button("Use a Real Model")).to_be_visible()
        assert "goods >= FREE_SHIPPING_FROM" in tour.read("cart.py")

    window.button("Set API Key").click()
    window.enter_key(editor.model.key)
    expect(window.button("Set API Key")).to_be_hidden()
