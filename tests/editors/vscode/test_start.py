"""Installing, the first steps, and coming back after a crash or a reload."""

import json
from pathlib import Path

from playwright.sync_api import expect

from tests.editors.vscode.hook_commands import asks
from tests.editors.vscode.window import FIRST_START_MS
from tests.support.replies import say, shell, stall


def test_the_server_runs_from_a_private_environment_that_uv_built(editor):
    environment = Path(editor.server_process().cmdline()[0]).parents[1]

    assert environment.parent.name == "agent-ls.agent-ls"
    assert "uv = " in (environment / "pyvenv.cfg").read_text()


def test_after_the_server_dies_the_chat_goes_on(editor):
    window = editor.window
    editor.model.script(say("Noted."), stall("Thinking it over"))
    window.send("Remember the word quince")
    window.wait_until_idle()
    window.send("Take your time")
    expect(window.chat.locator(".markdown").last).to_have_text("Thinking it over")

    editor.crash_server_and_wait_for_restart()
    expect(window.event_row("turnEnded")).to_contain_text("stopped unexpectedly")
    expect(window.status).to_contain_text("agent-ls: ready")
    window.screenshot("crashed")
    for _ in range(2):
        editor.crash_server_and_wait_for_restart()
    editor.server_process().kill()
    window.wait_for_server("failed")
    expect(window.button("Continue")).to_be_hidden()
    window.button("Try Again").click()
    window.wait_for_server()
    editor.model.script(say("I remember."))
    window.button("Continue").click()

    expect(window.chat.locator(".markdown").last).to_have_text("I remember.")
    assert "quince" in editor.model.requests[-1].text


def test_a_reload_in_the_middle_of_a_turn_keeps_the_chat_and_the_draft(editor):
    window = editor.window
    editor.set_hooks(PreToolUse={"careful": asks("Sure?")})
    editor.model.script(say("Half a thought") + shell("touch never"))
    window.send("Begin")
    window.wait_for_question("careful")
    window.pick_row("Review in the chat").click()
    window.expect_focus(window.card)
    window.box.fill("Not sent yet")
    window.hand_over_image("paste")
    expect(window.button("Remove image")).to_be_visible()
    window.chat.locator("body").evaluate("body => body.dataset.old = 'yes'")

    with window.page.expect_navigation():
        window.run_command("Developer: Reload Window")
    window.wait_for_server()

    expect(window.chat.locator("body:not([data-old]) .markdown")).to_have_text("Half a thought")
    expect(window.box).to_have_value("Not sent yet")
    expect(window.button("Remove image")).to_be_visible()
    expect(window.chat.locator(".tool .answer")).to_have_text("Not answered")
    editor.model.script(say("And the rest."))
    window.send("Go on")
    expect(window.chat.locator(".markdown").last).to_have_text("And the rest.")
    assert "Begin" in editor.model.requests[-1].text
    assert len(editor.model.requests[-1].images) == 1


def test_the_list_of_chats_keeps_the_keyboard_while_the_chat_first_loads(editor):
    window = editor.window
    window.run_command("View: Show Explorer")
    expect(window.page.locator(".explorer-folders-view")).to_be_visible()
    with window.page.expect_navigation():
        window.run_command("Developer: Reload Window")
    expect(window.status).to_contain_text("agent-ls: not started", timeout=FIRST_START_MS)
    # With the server running, the list opens before the chat has loaded.
    window.run_command("agent-ls: Run Doctor")
    expect(window.lines).to_contain_text("gemini")

    window.run_command("agent-ls: Switch Chat")
    window.wait_for_server()

    window.wait_for_pick("Chats")


def test_an_empty_chat_lists_a_projects_hooks_and_mends_their_trust(editor):
    window = editor.window
    hook = {"type": "command", "name": "house-rules", "command": "echo Use tabs."}
    hooks = {"UserPromptSubmit": [{"hooks": [hook]}]}
    editor.write(".agent-ls/settings.json", json.dumps({"hooks": hooks}))
    window.run_command("agent-ls: New Chat")
    listed = window.chat.locator(".hook-list li")
    expect(listed).to_contain_text("not trusted")
    window.screenshot("untrusted")

    window.button("Review Project Trust").click()
    window.wait_for_question("Trust")
    expect(window.chat.locator(".question")).to_contain_text("echo Use tabs.")
    expect(window.card.locator(".diff")).to_have_count(0)
    window.screenshot("trust")
    window.pick_row("Show details").click()
    expect(window.lines).to_contain_text("echo Use tabs.")
    window.button("Close without answering").click()
    expect(listed).to_contain_text("not trusted")
    window.run_command("View: Close All Editors")
    window.run_command("agent-ls: Review Project Trust")
    window.wait_for_question("Trust")
    window.button("Show details").click()
    expect(window.tab("details")).to_be_visible()
    window.trust_button().click()

    expect(listed).to_contain_text("UserPromptSubmit")
    editor.model.script(say("One."))
    window.send("First")
    expect(window.event_row("contextInjected")).to_contain_text("Use tabs.")
    window.wait_until_idle()


def test_doctor_and_the_walkthrough_open(editor):
    window = editor.window
    window.run_command("agent-ls: Run Doctor")
    expect(window.lines).to_contain_text("gemini")

    window.run_command("Welcome: Open Walkthrough")
    window.pick_row("Get Started with agent-ls").click()
    expect(window.page.get_by_text("A tiny project with five hooks")).to_be_visible()
    window.screenshot("walkthrough")
