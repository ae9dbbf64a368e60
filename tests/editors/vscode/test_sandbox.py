"""Sandbox mode: its offers, the marks on a command's row, and the questions about hosts."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.replies import say, shell, stall

pytestmark = pytest.mark.usefixtures("sandbox")

USE_SANDBOX = "Allow edits and commands, in the sandbox"


def get(site):
    """The window's server has no proxy of the user's, so this names a host that needs no lookup."""
    return f"curl -sSf --noproxy '' {site.url}/long | tail -c 7"


def expect_same_after_reload(window):
    turns = window.chat.locator(".turn")
    before = turns.all_text_contents()
    marks = window.chat.locator(".sandbox-mark").count()
    with window.page.expect_navigation():
        window.run_command("Developer: Reload Window")
    window.wait_for_server()
    expect(turns).to_have_text(before)
    expect(window.chat.locator(".sandbox-mark")).to_have_count(marks)


@pytest.fixture
def claude_settings(editor):
    folder = editor.agent_home.parent / ".claude"
    folder.mkdir()
    (folder / "settings.json").write_text(json.dumps({"sandbox": {"enabled": True}}))
    yield
    shutil.rmtree(folder)


def test_the_welcome_offers_the_sandbox_until_it_is_the_mode(editor):
    window = editor.window
    editor.model.script(shell("echo confined"), say("Over."))
    offer = window.button("Use sandbox mode")
    expect(offer).to_be_visible()
    window.screenshot("sandbox-welcome")

    offer.click()
    expect(window.button("Mode: Sandbox")).to_be_visible()
    expect(offer).to_be_hidden()
    window.expect_focus(window.box)
    window.choose_mode("Edit")
    expect(offer).to_be_visible()
    window.choose_mode("Sandbox")
    window.send("Run it")

    expect(window.button("Run echo confined, done. Ran in the sandbox.")).to_be_visible()


@pytest.mark.parametrize("where", ["card", "pick"])
def test_a_commands_question_turns_the_sandbox_on(editor, where):
    window = editor.window
    editor.set_hooks(mode="ask")
    editor.model.script(shell("python3 -m unittest -h"), shell("touch unasked"), say("Over."))
    window.send("Run them")
    window.wait_for_question("python3")

    if where == "card":
        window.screenshot("sandbox-question")
        window.button(USE_SANDBOX).click()
    else:
        window.press("ArrowDown", "ArrowDown", "Enter")
    window.wait_until_idle()

    expect(window.chat.locator(".tool .answer")).to_have_text([f"Answer: {USE_SANDBOX}"])
    expect(window.chat.locator("[data-sandbox=inside]")).to_have_count(2)
    expect(window.button("Mode: Sandbox")).to_be_visible()


def test_rows_show_where_commands_ran_and_what_was_refused(editor, site):
    window, rows = editor.window, editor.window.chat.locator(".tool")
    editor.model.script(shell("echo off"), say("That was auto mode."))
    window.send("Run it")
    window.wait_until_idle()
    window.choose_mode("Sandbox")
    editor.model.script(shell(get(site)), shell("touch out", outside_sandbox=True), say("Over."))

    window.send("Fetch it")
    window.wait_for_question("Let the command connect to 127.0.0.1")
    expect(rows.nth(1)).to_have_attribute("data-status", "running")
    window.screenshot("sandbox-host")
    window.pick_row("tell the agent why").click()
    window.wait_for_pick("instead")
    window.page.keyboard.type("Use the <b>vendored</b> copy.\n")
    window.wait_for_question("outside the sandbox")
    window.button("Allow").click()
    window.wait_until_idle()

    off, inside, outside = (rows.nth(index) for index in range(3))
    expect(off.locator(".sandbox-mark")).to_have_count(0)
    expect(off.locator(".heading")).to_have_attribute("title", "Ran with the sandbox off.")
    expect(inside).to_have_attribute("data-status", "ok")
    expect(inside.locator("[data-sandbox=inside]")).to_be_visible()
    expect(inside.locator(".answer")).to_contain_text("Let the command connect to 127.0.0.1")
    expect(inside.locator(".refusals")).to_contain_text("Use the <b>vendored</b> copy.")
    expect(outside.locator("[data-sandbox=outside]")).to_have_text("outside")
    assert site.seen == []
    window.screenshot("sandbox-rows")
    with window.narrow_sidebar():
        window.screenshot("sandbox-rows-narrow")
        assert window.chat.locator(".log").evaluate("log => log.scrollWidth <= log.clientWidth")
    expect_same_after_reload(window)


@pytest.mark.usefixtures("claude_settings")
def test_questions_that_belong_to_no_row_keep_their_titles(editor, site):
    window = editor.window
    command = f"until [ -e connect ]; do sleep 0.05; done; {get(site)}"
    editor.model.script(shell(command, is_background=True), stall("It runs."))

    window.send("Start it")
    window.wait_for_question("Apply the sandbox settings of Claude Code")
    expect(window.card.get_by_role("button")).to_have_text(["Do not apply", "Apply"])
    window.screenshot("sandbox-apply")
    window.press("ArrowDown", "Enter")
    expect(window.chat.locator(".markdown")).to_contain_text("It runs.")
    editor.write("connect", "")
    expect(window.card).to_contain_text("Let the command connect to 127.0.0.1")
    window.button("Allow").click()

    closed = window.chat.locator("details.question summary")
    expect(closed).to_contain_text(["in this project? Answer: Apply", "? Answer: Allow"])
    expect(window.chat.locator(".tool .answer")).to_have_count(0)
    window.screenshot("sandbox-background")
