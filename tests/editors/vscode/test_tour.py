"""The tour, which opens in a window of its own."""

from pathlib import Path

from playwright.sync_api import expect

from tests.editors.vscode.window import Window


def test_without_a_key_the_tour_plays_its_script_in_a_new_window(editor):
    window = editor.window
    window.run_command("agent-ls: Set API Key")
    window.enter_key("")
    expect(window.button("Set API Key")).to_be_visible()

    with window.page.expect_popup() as opened:
        window.button("Take the tour").click()
    with opened.value as page:
        tour = Window(page)
        tour.leave_restricted_mode()
        expect(tour.chat.locator(".hook-list")).to_contain_text("command-guard")
        expect(tour.box).to_have_value("Make the tests pass.")
        tour.screenshot("tour-start")
        tour.open_file(Path("cart.py"))
        tour.button("Remove cart.py").click()
        tour.box.press("Enter")
        tour.button("Trust in this chat").click()
        tour.wait_for_question("command-guard")
        expect(tour.button("Allow")).to_be_in_viewport()
        tour.screenshot("tour")
        tour.button("Allow").click()
        expect(tour.chat.locator(".markdown").last).to_contain_text("That is the tour.")
        expect(tour.chat.locator(".changes")).to_contain_text("cart.py")
        expect(tour.status).to_contain_text("agent-ls: ready")
        tour.screenshot("tour-end")

    assert editor.model.requests == []
    window.button("Set API Key").click()
    window.enter_key(editor.model.key)
    expect(window.button("Set API Key")).to_be_hidden()
