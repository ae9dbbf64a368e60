"""How hooks show, and the help with writing them."""

import json
import re

from playwright.sync_api import expect

from tests.editors.vscode.hook_commands import before_tool, prints
from tests.support.replies import call, say, shell


def test_what_hooks_do_shows_as_rows_and_notifications(editor):
    window = editor.window
    link = "[Click](command:workbench.action.files.newUntitledFile)"
    editor.set_hooks(
        SessionStart={"greeter": prints(systemMessage=f"Welcome. {link}")},
        UserPromptSubmit={"branch": "echo You are on main."},
        PreToolUse={"freeze": "echo It is release week. >&2; exit 2"},
        Stop={"tests": "grep -q 'stop_hook_active\": *true' || { echo One fails. >&2; exit 2; }"},
    )
    editor.model.script(
        call("run_shell_command", command="echo deploy"), say("I was stopped."), say("Now done.")
    )

    window.send("Deploy")
    window.wait_until_idle()

    window.screenshot("hook-rows")
    notifications = window.notifications()
    for event_type, hook, text in (
        ("hookMessage", "greeter", "Welcome. [Click]"),
        ("contextInjected", "branch", "You are on main."),
        ("hookBlocked", "freeze", "It is release week."),
        ("stopContinued", "tests", "One fails."),
    ):
        expect(window.event_row(event_type).filter(has_text=hook)).to_contain_text(text)
    blocked = "Blocked by freeze (PreToolUse): It is release week."
    expect(notifications.filter(has_text="freeze")).to_contain_text(blocked)
    expect(window.chat.locator(".announcer p", has_text="release week")).to_have_text(blocked)
    expect(notifications.filter(has_text="greeter")).to_contain_text("Welcome. [Click]")
    expect(notifications.locator("a")).to_have_count(0)
    expect(window.event_row("stopContinued")).to_contain_text("1 of 8")
    expect(window.chat.locator(".hook-runs")).to_have_text(re.compile(r"freeze: deny · [\d.]+ m?s"))
    window.event_row("stopContinued").get_by_role("button", name="sent the agent back").click()
    expect(window.hook_page.locator("pre").first).to_have_text("One fails.")
    window.run_command("View: Close All Editors")
    window.event_row("stopContinued").get_by_role("button", name="tests").click()
    expect(window.tab("settings.json")).to_be_visible()
    line = editor.line_of_hook("tests")
    expect(window.status).to_contain_text(
        re.compile(rf"Ln ({line - 2}|{line - 1}|{line}|{line + 1}),")
    )


def test_a_rewrite_and_a_failed_hook_are_shown(editor):
    window = editor.window
    rewrite = before_tool(permissionDecision="allow", updatedInput={"command": "echo softly"})
    editor.set_hooks(
        PreToolUse={"soften": prints(hookSpecificOutput=rewrite)},
        PostToolUse={"broken": "echo No formatter here. >&2; exit 1"},
    )
    editor.model.script(call("run_shell_command", command="echo LOUDLY"), say("Said."))

    window.send("Say it")
    window.wait_until_idle()

    expect(window.event_row("hookRewrote")).to_contain_text("soften")
    expect(window.chat.get_by_label("Run echo softly, ")).to_be_visible()
    expect(window.event_row("notice")).to_contain_text("No formatter here.")
    window.screenshot("rewrite")
    expect(window.notifications().filter(has_text="broken")).to_be_visible()


def test_a_hooks_status_message_shows_while_it_runs(editor):
    window, gate = editor.window, editor.project / "go-on"
    hook = {"command": "until [ -e go-on ]; do sleep 0.1; done", "statusMessage": "Linting"}
    (editor.agent_home / "settings.json").write_text(
        json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})
    )
    editor.model.script(say("Done."))
    status = window.page.locator(".statusbar").get_by_text("Linting")

    window.send("Go")
    expect(status).to_be_visible()
    gate.touch()

    window.wait_until_idle()
    expect(status).to_be_hidden()


def test_the_hooks_view_counts_runs_switches_a_hook_off_and_adds_one(editor):
    window, page = editor.window, editor.window.page
    editor.set_hooks(UserPromptSubmit={"greeter": "echo Hello."})
    editor.model.script(say("One."), say("Two."))
    header = page.locator(".sidebar .pane-header", has_text="Hooks")
    header.click()
    window.send("First")
    window.wait_until_idle()
    row = page.locator(".sidebar").get_by_role("treeitem").filter(has_text="greeter")
    expect(row).to_contain_text("user · 1 run")
    window.screenshot("hooks-view")

    row.get_by_role("checkbox").click()
    expect(row).to_contain_text("off · user")
    window.send("Second")
    window.wait_until_idle()
    expect(window.event_row("contextInjected")).to_have_count(1)

    window.run_command("agent-ls: New Hook")
    window.wait_for_pick("New Hook")
    window.pick.locator(".monaco-list-row").first.click()
    window.pick_row("All my projects").click()
    expect(page.locator(".tab")).to_have_count(1)
    expect(page.locator(".sidebar").get_by_role("checkbox")).to_have_count(2)
    header.click()


def test_a_misspelt_event_is_fixed_and_its_hook_is_replayed(editor):
    window, page = editor.window, editor.window.page
    hook = {"type": "command", "name": "freeze", "command": "echo Frozen. >&2; exit 2"}
    text = json.dumps({"hooks": {"PreToolUze": [{"hooks": [hook]}]}}, indent=2)
    window.open_file(editor.write(".agent-ls/settings.json", text))
    squiggle = page.locator(".squiggly-error, .squiggly-warning")
    expect(squiggle.first).to_be_visible()

    window.lines.get_by_text("PreToolUze").click()
    window.choose_code_action("PreToolUse")
    expect(window.lines).to_contain_text("PreToolUse")
    window.run_command("File: Save All Files")
    expect(page.locator(".tab.dirty")).to_be_hidden()
    expect(squiggle).to_have_count(0)

    editor.model.script(shell("echo deploy"), say("Stopped."))
    window.button("Remove settings.json").click()
    window.send("Deploy")
    window.wait_for_question("Trust")
    window.trust_button().click()
    expect(window.event_row("hookBlocked")).to_contain_text("Frozen.")
    expect(window.status).to_contain_text("agent-ls: ready")
    page.locator(".codelens-decoration").get_by_text("Replay").click()

    expect(window.hook_page.get_by_text("Bash: echo deploy: deny")).to_be_visible()


def test_a_hook_with_no_name_is_shown_by_its_script(editor):
    window = editor.window
    scripts = {
        "no-deploy.sh": prints(decision="block", reason="It is release week.", systemMessage="No."),
        "audit.sh": prints(systemMessage="Logged."),
    }
    for name, code in scripts.items():
        (editor.agent_home / name).write_text(code)
    hooks = [{"command": f"sh '{editor.agent_home / name}'"} for name in scripts]
    settings = {"mode": "auto", "hooks": {"PreToolUse": [{"hooks": hooks}]}}
    (editor.agent_home / "settings.json").write_text(json.dumps(settings))
    editor.model.script(shell("echo deploy"), say("I was stopped."))

    window.send("Deploy")
    window.wait_until_idle()

    window.screenshot("unnamed-hook")
    expect(window.event_row("hookBlocked")).to_contain_text("no-deploy.sh blocked")
    expect(window.event_row("hookMessage")).to_contain_text("[audit.sh] Logged.")
    expect(window.chat.locator(".hook-runs")).to_contain_text("no-deploy.sh: deny")
    expect(window.notifications().filter(has_text="Blocked by no-deploy.sh")).to_have_count(1)
