"""Background commands stay in sight, can be stopped, and end with their server."""

from playwright.sync_api import expect

from tests.support.replies import say, shell

SERVER = "python3 -m http.server 0 --bind 127.0.0.1"
PROGRESS = r"printf '\033[32mFetching\033[0m\n\r10%%\r60%%'; until [ -e go ]; do sleep 0.05; done"


def test_a_server_is_listed_until_the_user_stops_it_or_agent_ls_restarts(editor):
    window = editor.window
    jobs = window.chat.get_by_role("list", name="Running in the background").get_by_role("listitem")
    editor.set_hooks()
    editor.model.script(
        shell(SERVER, is_background=True, wait_for="Serving HTTP"),
        shell("echo watching; sleep 300", is_background=True, wait_for="watching"),
        shell(PROGRESS),
        say("Both run."),
        say("So it has."),
    )

    window.send("Start them")
    expect(window.chat.locator(".output.live")).to_have_text("Fetching\n60%")
    window.screenshot("background-progress")
    editor.write("go", "")
    window.wait_until_idle()
    window.run_command("Developer: Reload Webviews")
    expect(jobs).to_contain_text([SERVER, "sleep 300"])

    window.button(f"End {SERVER}").click()
    expect(jobs).to_have_count(1)
    expect(window.event_row("notice")).to_contain_text("Background command 1 was stopped")
    window.send("Is it up?")
    expect(window.chat.locator(".markdown").last).to_have_text("So it has.")
    assert "1 was stopped by the user" in editor.model.requests[-1].text
    with window.narrow_sidebar():
        window.screenshot("background-stopped")

    editor.crash_server_and_wait_for_restart()
    expect(jobs).to_have_count(0)
