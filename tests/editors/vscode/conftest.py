"""One window for all the tests, since starting one takes longer than any test."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.editor import NEEDS, start_editor


def pytest_collection_modifyitems(items):
    """Gives them all to one worker, as each would start a window of its own."""
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.xdist_group("vscode"))


@pytest.fixture(scope="package")
def shared_editor(tmp_path_factory):
    for variable, what in NEEDS.items():
        if not os.environ.get(variable):
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"needs {what}, which scripts/test looks for and names in {variable}")
    with start_editor(tmp_path_factory.mktemp("vscode")) as editor:
        yield editor


@pytest.fixture
def editor(shared_editor, request):
    window = shared_editor.window
    shared_editor.forget_guards()
    shared_editor.set_hooks()
    failures = request.session.testsfailed
    yield shared_editor
    if request.session.testsfailed > failures:
        window.page.screenshot(path=window.screenshots / f"failed/{request.node.name}.png")
    # A webview forwards its keys late, so an Escape sent there could close the palette below.
    if not window.page.evaluate("() => document.activeElement.matches('iframe.webview')"):
        window.page.keyboard.press("Escape")
    if window.page.locator(".notification-list-item").count():
        window.run_command("Notifications: Clear All Notifications")
    while tabs := window.page.locator(".tab").count():
        window.run_command("View: Revert and Close Editor")
        expect(window.page.locator(".tab")).to_have_count(tabs - 1)
    # A new chat leaves the last one running, where it would take the next test's replies.
    if window.button("Stop").count():
        window.run_command("agent-ls: Stop")
        window.wait_until_idle()
    shutil.rmtree(shared_editor.project / ".agent-ls", ignore_errors=True)
    window.page.locator(".sidebar .pane-header", has_text="Chat").hover()
    window.page.locator(".sidebar").get_by_role("button", name="New Chat").click()
    expect(window.chat.locator(".welcome")).to_be_visible()
    # The focus arrives late, and would close a quick pick that the next test had opened.
    window.expect_focus(window.box)
    window.box.fill("")
    shared_editor.model.forget()
