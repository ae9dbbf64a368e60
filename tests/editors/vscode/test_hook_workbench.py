"""Debugging a hook's run, and trying a guard on past calls."""

import json
import re
import shlex
import shutil
import sys

from playwright.sync_api import expect

from tests.support.replies import say, shell
from tests.support.stored_calls import store_commands

BROKEN = """import json, sys
command = json.load(sys.stdin)["tool_input"]["command"]
if "deploy" in command:
    print(reason, file=sys.stderr)
    sys.exit(2)
"""


def test_from_a_crash_in_the_chat_to_the_fixed_script_and_a_saved_case(editor):
    window, page = editor.window, editor.window.hook_page
    command = f"{shlex.quote(sys.executable)} -I .agent-ls/hooks/guard.py"
    editor.write(".agent-ls/hooks/guard.py", BROKEN)
    group = {"matcher": "Bash", "hooks": [{"command": command}]}
    editor.write(".agent-ls/settings.json", json.dumps({"hooks": {"PreToolUse": [group]}}))
    editor.model.script(shell("echo deploy '<b>now</b>'"), shell("ls"), say("I listed instead."))
    window.send("Deploy")
    window.wait_for_question("Trust")
    window.trust_button().click()
    expect(window.card).to_contain_text("The guard guard.py failed")
    window.button("Deny").click()
    expect(window.chat.locator(".hook-runs").last).to_have_text(re.compile("guard.py · "))
    window.wait_until_idle()

    window.chat.get_by_role("button", name="guard.py: failed").click()
    expect(page.get_by_text("Bash: echo deploy '<b>now</b>': failed")).to_be_visible()
    expect(page.locator("pre").first).to_contain_text("NameError")
    window.screenshot("hook-run")
    page.get_by_role("button", name="Go to guard.py:4").click()
    expect(window.status).to_contain_text("Ln 4, Col 1")
    expect(window.page.locator(".codelens-decoration")).to_contain_text("2 runs, 1 failed")

    window.press("End", "Shift+Home")
    window.page.keyboard.insert_text('print("No deploys.", file=sys.stderr)')
    expect(window.page.locator(".tab.dirty")).to_be_visible()
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("status")).to_contain_text("guard.py was saved first.")
    expect(page.get_by_role("status")).to_contain_text("1 passed")
    expect(page.locator("pre").first).to_have_text("No deploys.")
    window.screenshot("hook-replay")

    page.get_by_role("button", name="deny", exact=True).click()
    expect(window.tab("hook-tests.json")).to_be_visible()
    window.page.locator(".codelens-decoration").get_by_text("Run these cases").click()
    expect(page.get_by_role("heading")).to_have_text("Test of hook-tests.json")
    expect(page.get_by_role("status")).to_contain_text("1 case: 1 passed")
    (case,) = json.loads((editor.project / ".agent-ls/hook-tests.json").read_text())["cases"]
    assert case["expect"] == {"verdict": "deny"}


def test_a_guard_is_tried_on_two_thousand_past_calls_until_that_is_cancelled(editor):
    window, page = editor.window, editor.window.hook_page
    commands = [f"echo step {number}" for number in range(2000)]
    log = store_commands(editor.agent_home, editor.project, commands)
    script = editor.agent_home / "steps.sh"
    script.write_text(
        "case $(cat) in\n*'step 2\"'*) echo Not that one. >&2; exit 2;;\n"
        "*'step 40\"'*) sleep 600;;\nesac\n"
    )
    editor.set_hooks(PreToolUse={"steps": f"sh '{script}'"})
    window.open_file(script)
    lenses = window.page.locator(".codelens-decoration")

    lenses.get_by_text("Test").click()
    expect(page.get_by_role("status")).to_contain_text("1 passed")
    lenses.get_by_text("Try on past calls").click()
    page.get_by_role("button", name="Run It 2,").click()
    expect(page.get_by_text("40 of 2,")).to_be_visible()
    window.screenshot("past-calls-running")
    page.get_by_role("button", name="Cancel").click()

    expect(page.get_by_role("status")).to_contain_text("Cancelled after 40 of 2,")
    page.get_by_role("button", name="Run echo step 2 would be blocked").click()
    expect(page.get_by_text("Its reason: Not that one.")).to_be_visible()
    window.screenshot("past-calls")
    shutil.rmtree(log.folder)
