"""A VS Code window, driven as a user would drive it."""

from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Locator, Page, expect, sync_playwright

from tests.vscode.code_server import ROOT

# On a busy machine, the first start takes over a minute.
FIRST_START_MS = 180_000
STEP_MS = 30_000
BROWSER_FLAGS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-quic"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Window:
    screenshots = ROOT / "test-output/vscode"

    def __init__(self, page: Page) -> None:
        self.page = page
        frame = page.frame_locator('iframe.webview.ready[src*="extensionId=agent-ls.agent-ls"]')
        self.chat = frame.frame_locator("#active-frame")
        self.pick = page.locator(".quick-input-widget")

    def open_chat(self) -> None:
        tab = self.page.locator(".activitybar").get_by_role("tab", name="agent-ls")
        tab.click(timeout=FIRST_START_MS)

    def wait_for_server(self, phase: str = "running") -> None:
        app = self.chat.locator(".app")
        expect(app).to_have_attribute("data-server", phase, timeout=FIRST_START_MS)

    def run_command(self, title: str) -> None:
        self.page.locator(".statusbar").focus()
        self.page.keyboard.press("F1")
        self.pick.locator("input").fill(f">{title}")
        self.pick_row(title).click()

    def send(self, text: str) -> None:
        box = self.chat.get_by_role("textbox", name="Prompt")
        box.fill(text)
        box.press("Enter")
        expect(self.chat.locator(".turn .prompt", has_text=text)).to_be_visible()

    def wait_until_idle(self) -> None:
        expect(self.chat.get_by_role("button", name="Stop", exact=True)).to_be_hidden()

    def wait_for_question(self, title: str) -> None:
        expect(self.pick.locator(".quick-input-title", has_text=title)).to_be_visible()
        expect(self.pick.locator(".monaco-list-row.focused")).to_be_visible()
        expect(self.pick.locator("input")).to_be_focused()

    def pick_row(self, text: str) -> Locator:
        return self.pick.locator(".monaco-list-row", has_text=text).first

    def note(self, event_type: str) -> Locator:
        return self.chat.locator(f'.note[data-type="{event_type}"]')

    def notifications(self) -> Locator:
        """From the notification centre, since only three toasts show at once, and not for long."""
        self.run_command("Notifications: Show Notifications")
        return self.page.locator(".notifications-center .notification-list-item-message")

    def screenshot(self, name: str) -> None:
        for scheme, workbench in (("light", "vs"), ("dark", "vs-dark")):
            self.page.emulate_media(color_scheme=scheme)
            expect(self.page.locator(f".monaco-workbench.{workbench}")).to_be_visible()
            expect(self.chat.locator(f"body.vscode-{scheme}")).to_be_visible()
            path = self.screenshots / f"{name}-{scheme}.png"
            self.page.screenshot(path=path, animations="disabled")


@contextmanager
def open_window(chromium: str, url: str) -> Iterator[Window]:
    expect.set_options(timeout=STEP_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 800}, color_scheme="dark")
        page.set_default_timeout(STEP_MS)
        page.goto(url, timeout=FIRST_START_MS)
        yield Window(page)
        browser.close()
