"""A VS Code window, driven as a user would drive it."""

import base64
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Locator, Page, ViewportSize, expect, sync_playwright
from playwright.sync_api import TimeoutError as WaitTimeout

from tests.editors.vscode.code_server import EXTENSION, ROOT
from tests.support.client import TIMEOUT_SECONDS

# On a busy machine, the first start takes over a minute.
FIRST_START_MS = 3 * TIMEOUT_SECONDS * 1000
STEP_MS = TIMEOUT_SECONDS * 1000
CODE_ACTIONS_MS = 5_000
# Far longer than the 50 ms that VS Code takes to pass the focus from a webview's frame to its page.
PASS_FOCUS_MS = 3_000
PASS_FOCUS = """(inner) => {
    if (document.hasFocus() && document.activeElement !== inner) inner.contentWindow.focus();
}"""
# A frame's timers fire in order, so this ends after VS Code's next poll of the webview's focus.
AFTER_FOCUS_POLL = "() => new Promise((resolve) => setTimeout(resolve, 250))"
# VS Code gives its sidebar a quarter of this, which is the 280 pixels that the chat must fit.
VIEWPORT: ViewportSize = {"width": 1120, "height": 800}
NARROWER_PX = 100
# VS Code follows the system's colour scheme and forced colours. It stays with the last one.
THEMES = (("light", "light", "none"), ("high-contrast", "dark", "active"), ("dark", "dark", "none"))
BROWSER_FLAGS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-quic"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
NOTE_NEXT_KEY = """() => {
    delete document.body.dataset.key;
    const note = (event) => { document.body.dataset.key = event.key; };
    window.addEventListener("keydown", note, { capture: true, once: true });
}"""
HAND_OVER_IMAGE = """(box, [how, data, type, text]) => {
    const transfer = new DataTransfer();
    if (text) transfer.setData("text/plain", text);
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    transfer.items.add(new File([bytes], type.replace("image/", "shot."), { type }));
    const options = { clipboardData: transfer, dataTransfer: transfer, bubbles: true };
    box.dispatchEvent(new (how === "paste" ? ClipboardEvent : DragEvent)(how, options));
}"""


class Window:
    MODIFIERS = "Control+Meta" if sys.platform == "darwin" else "Control+Alt"
    CHAT_KEY = f"{MODIFIERS}+h"
    screenshots = ROOT / "test-output/vscode"

    def __init__(self, page: Page, *, is_chat_in_tab: bool = False) -> None:
        self.page = page
        in_sidebar = '[src*="purpose=webviewView"]'
        place = f":not({in_sidebar})" if is_chat_in_tab else in_sidebar
        ours = f'iframe.webview.ready[src*="extensionId=agent-ls.agent-ls"]{place}'
        self._webview = page.locator(ours)
        self._inner_frame = self._webview.content_frame.locator("#active-frame")
        self.chat = self._inner_frame.content_frame
        tab = page.locator(f'iframe.webview.ready[src*="agent-ls.agent-ls"]:not({in_sidebar})')
        self.hook_page = tab.content_frame.locator("#active-frame").content_frame
        self.pick = page.locator(".quick-input-widget")
        self.box = self.chat.get_by_role("textbox", name="Prompt")
        self.title = self.chat.locator(".chat-header .title")
        self.card = self.chat.locator(".card.question")
        self.dialog = page.locator(".monaco-dialog-box")
        self.lines = page.locator(".editor-instance .view-lines")
        self.status = page.locator(".statusbar")
        self.badge = (
            page.locator(".activitybar")
            .get_by_role("tab", name="agent-ls")
            .locator(".badge-content")
        )
        self.question_toast = page.locator(".notification-toast", has_text="Answer")

    def open_chat(self) -> None:
        tab = self.page.locator(".activitybar").get_by_role("tab", name="agent-ls")
        tab.click(timeout=FIRST_START_MS)

    def wait_for_server(self, phase: str = "running") -> None:
        app = self.chat.locator(".app")
        expect(app).to_have_attribute("data-server", phase, timeout=FIRST_START_MS)

    def leave_restricted_mode(self) -> None:
        self.wait_for_server("failed")
        expect(self.chat.get_by_role("alert")).to_contain_text("Restricted Mode")
        self.screenshot("restricted")
        self.button("Manage Workspace Trust").click()
        self.page.locator(".workspace-trust-editor").get_by_role(
            "button", name="Trust"
        ).first.click()
        self.wait_for_server()
        self.run_command("View: Close All Editors")

    def enter_key(self, key: str) -> None:
        self.pick_row("Gemini").click()
        box = self.pick.locator('input[type="password"]')
        box.fill(key)
        box.press("Enter")

    def run_command(self, title: str) -> None:
        self.status.focus()
        self.page.keyboard.press("F1")
        self.pick.locator("input").fill(f">{title}")
        self.pick_row(title).click()

    def send(self, text: str) -> None:
        self.box.fill(text)
        self.box.press("Enter")
        expect(self.chat.locator(".turn .prompt", has_text=text)).to_be_visible()

    def new_chat(self) -> None:
        self.run_command("agent-ls: New Chat")
        expect(self.chat.locator(".welcome")).to_be_visible()
        self.expect_focus(self.box)

    def switch_to(self, title: str) -> None:
        self.title.press("Enter")
        self.wait_for_pick("Chats")
        self.pick_row(title).click()
        expect(self.title).to_have_text(title)
        self.expect_focus(self.box)

    def other_chats(self, state: str) -> Locator:
        return self.chat.locator(f'.chat-header [data-state="{state}"]')

    def reload(self) -> None:
        self.chat.locator("body").evaluate("body => body.dataset.old = 'yes'")
        with self.page.expect_navigation():
            self.run_command("Developer: Reload Window")
        expect(self.chat.locator("body:not([data-old])")).to_be_visible(timeout=FIRST_START_MS)
        self.wait_for_server()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def press_in_chat(self, key: str) -> None:
        """Also waits until VS Code has the key. It comes late, and could act on the next pick."""
        self.page.evaluate(NOTE_NEXT_KEY)
        self.page.keyboard.press(key)
        expect(self.page.locator("body")).to_have_attribute("data-key", key)

    def hand_over_image(self, how: str, mime_type: str = "image/png", text: str = "") -> None:
        """Gives the prompt box an image, by "paste" or by "drop"."""
        image = base64.b64encode((EXTENSION / "media/icon.png").read_bytes()).decode()
        self.box.evaluate(HAND_OVER_IMAGE, [how, image, mime_type, text])

    def expect_focus(self, element: Locator) -> None:
        """Waits until the element has the keyboard, which a frame's active element may not.

        VS Code polls a webview's focus every 250 ms. If the focus returns just as a poll reports
        that it left, VS Code leaves it in the outer frame. Only then does this pass it on.
        """
        webview = self._webview
        focused = element.and_(self.chat.locator(":focus"))
        expect(webview).to_be_focused()
        try:
            focused.wait_for(timeout=PASS_FOCUS_MS)
        except WaitTimeout:
            self._inner_frame.evaluate(PASS_FOCUS)
        expect(focused).to_be_visible()
        expect(webview).to_be_focused()

    def trust_button(self) -> Locator:
        """Its label may go on to name the guards that an earlier test trusted."""
        return self.chat.get_by_role("button", name="Trust until they change")

    def button(self, name: str) -> Locator:
        return self.chat.get_by_role("button", name=name, exact=True)

    def choose_mode(self, name: str) -> None:
        self.chat.get_by_role("button", name="Mode: ").click()
        self.wait_for_pick("Mode")
        self.pick.locator(".label-name", has_text=name).click()
        expect(self.button(f"Mode: {name}")).to_be_visible()
        self.expect_focus(self.box)

    def open_file(self, path: Path) -> None:
        self.status.focus()
        self.page.keyboard.press("F1")
        self.pick.locator("input").fill(str(path))
        self.pick_row(path.name).click()
        expect(self.tab(path.name)).to_be_visible()

    def tab(self, title: str) -> Locator:
        return self.page.locator(".tab.active", has_text=title)

    def confirm(self, button: str) -> None:
        self.dialog.get_by_role("button", name=button).click()

    def choose_code_action(self, title: str) -> None:
        """Opens the list until it has that action.

        VS Code asks only once, and shows none if the diagnostics change while it waits.
        """
        rows = self.page.locator(".action-widget .monaco-list-row")
        row = rows.filter(has_text=title).first
        for _ in range(STEP_MS // CODE_ACTIONS_MS):
            self.page.keyboard.press("Control+.")
            with suppress(WaitTimeout):
                row.wait_for(timeout=CODE_ACTIONS_MS)
                break
            if rows.count():
                self.page.keyboard.press("Escape")
        # A shield lies over the list until the mouse has moved.
        row.hover(force=True)
        row.click()

    def wait_until_idle(self) -> None:
        expect(self.button("Stop")).to_be_hidden()

    def wait_for_pick(self, title: str) -> None:
        """Waits until that quick pick or input box has the keyboard.

        All of them share one widget, which keeps the last one's title and text while it is hidden.
        """
        expect(self.pick.locator(".quick-input-title", has_text=title)).to_be_visible()
        expect(self.pick.locator("input")).to_be_focused()

    def wait_for_question(self, title: str) -> None:
        """Also waits until VS Code knows that the focus has left the chat.

        A quicker answer could leave the focus in the outer frame, as `expect_focus` explains. The
        next question would then come as a notification.
        """
        self.wait_for_pick(title)
        expect(self.pick.locator(".monaco-list-row.focused")).to_be_visible()
        self._inner_frame.evaluate(AFTER_FOCUS_POLL)

    def pick_row(self, text: str) -> Locator:
        return self.pick.locator(".monaco-list-row", has_text=text).first

    def event_row(self, event_type: str) -> Locator:
        return self.chat.locator(f'.event-row[data-type="{event_type}"]')

    def notifications(self) -> Locator:
        """Returns the messages in the notification centre, since toasts are few and brief."""
        self.run_command("Notifications: Show Notifications")
        return self.page.locator(".notifications-center .notification-list-item-message")

    @contextmanager
    def narrow_sidebar(self) -> Iterator[None]:
        """Drags the sidebar's edge in to 180 pixels, and then back."""
        self._drag_sidebar_edge(-NARROWER_PX)
        yield
        self._drag_sidebar_edge(NARROWER_PX)

    def _drag_sidebar_edge(self, pixels: int) -> None:
        sidebar, mouse = self.page.locator(".part.sidebar").bounding_box(), self.page.mouse
        assert sidebar
        edge, middle = sidebar["x"] + sidebar["width"], sidebar["height"] / 2
        width = self.chat.locator("body").evaluate("body => body.clientWidth")
        mouse.move(edge, middle)
        mouse.down()
        mouse.move(edge + pixels, middle)
        mouse.up()
        expect(self.chat.locator("body")).not_to_have_js_property("clientWidth", width)

    def screenshot(self, name: str) -> None:
        """Saves one in each theme, but only on request, since changing themes is slow."""
        if not os.environ.get("AGENT_LS_TEST_SCREENSHOTS"):
            return
        for theme, scheme, forced in THEMES:
            self.page.emulate_media(color_scheme=scheme, forced_colors=forced)
            expect(self.chat.locator(f"body.vscode-{theme}")).to_be_visible()
            path = self.screenshots / f"{name}-{theme}.png"
            self.page.screenshot(path=path, animations="disabled")


@contextmanager
def open_window(chromium: str, url: str) -> Iterator[Window]:
    expect.set_options(timeout=STEP_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        page = browser.new_page(viewport=VIEWPORT, color_scheme="dark")
        page.set_default_timeout(STEP_MS)
        page.goto(url, timeout=FIRST_START_MS)
        yield Window(page)
        browser.close()
