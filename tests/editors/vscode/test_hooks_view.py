"""The Hooks view and the status bar follow the disk, and a switch belongs to its project."""

import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.window import Window
from tests.support.replies import say, shell

SETTINGS = ".agent-ls/settings.json"


def group(name, command="echo Frozen. >&2; exit 2", matcher="Bash"):
    return {"matcher": matcher, "hooks": [{"name": name, "command": command}]}


def settings(**groups_by_event):
    return json.dumps({"hooks": groups_by_event}, indent=1)


def header(window, title):
    return window.page.locator(".sidebar .pane-header", has_text=title)


def row(window, text):
    return window.page.locator(".sidebar").get_by_role("treeitem").filter(has_text=text)


def send_and_trust(window, prompt):
    window.send(prompt)
    window.wait_for_question("Trust")
    window.trust_button().click()


@pytest.fixture
def window(editor):
    header(editor.window, "Hooks").click()
    yield editor.window
    if header(editor.window, "Chat").get_attribute("aria-expanded") == "false":
        header(editor.window, "Chat").click()
    header(editor.window, "Hooks").click()
    for folder in (".git", "guards", ".claude"):
        shutil.rmtree(editor.project / folder, ignore_errors=True)
    shutil.rmtree(editor.agent_home / "trust", ignore_errors=True)


def test_the_view_and_the_status_bar_follow_a_switch_of_branches(editor, window):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=editor.project, check=True)

    git("init", "-qb", "bare")
    git("commit", "-qm", "Start", "--allow-empty")
    git("checkout", "-qb", "guarded")
    editor.write("guards/embargo.sh", "echo Frozen. >&2; exit 2\n")
    # Runs follow a hook by its name, so no other test in this shared project may use that.
    editor.write(SETTINGS, settings(PreToolUse=[group("embargo", "sh guards/embargo.sh")]))
    git("add", ".agent-ls", "guards")
    git("commit", "-qm", "Guard")
    git("checkout", "-qb", "no-script")
    git("rm", "-qr", "guards")
    git("commit", "-qm", "Lose the script")
    git("checkout", "-q", "guarded")
    expect(row(window, "embargo")).to_contain_text("not trusted")
    editor.model.script(shell("echo deploy"), say("Stopped."), say("Unguarded."))
    send_and_trust(window, "Deploy")
    expect(window.event_row("hookBlocked")).to_contain_text("Frozen.")
    window.wait_until_idle()
    expect(window.status).to_contain_text("agent-ls: ready")

    git("checkout", "-q", "no-script")
    expect(window.status).to_contain_text("agent-ls: embargo cannot run")
    expect(row(window, "There is no script embargo.sh")).to_be_visible()

    git("checkout", "-q", "bare")
    expect(window.status).to_contain_text("agent-ls: embargo is gone")
    expect(row(window, "Gone since the last turn")).to_be_visible()
    expect(window.page.locator(".sidebar").get_by_role("checkbox")).to_have_count(0)
    window.screenshot("guard-gone")

    git("checkout", "-q", "guarded")
    expect(window.status).to_contain_text("agent-ls: ready")
    expect(row(window, "embargo")).to_contain_text("project · 1 run")

    git("checkout", "-q", "bare")
    window.new_chat()
    window.send("Again")
    expect(window.event_row("notice")).to_contain_text(f"embargo from {SETTINGS} is gone")
    window.wait_until_idle()
    expect(window.status).to_contain_text("agent-ls: ready")


def test_a_guard_that_is_off_in_one_project_still_blocks_in_another(editor, window):
    editor.write(SETTINGS, settings(PreToolUse=[group("lock")]))
    other = editor.project.with_name("other")
    shutil.copytree(editor.project / ".agent-ls", other / ".agent-ls")

    row(window, "lock").get_by_role("checkbox").click()
    expect(row(window, "Off in this project only")).to_be_visible()

    address = window.page.url.partition("?")[0]
    with window.page.expect_popup() as opened:
        window.page.evaluate("url => void window.open(url)", f"{address}?folder={other}")
    with opened.value as page:
        second = Window(page)
        second.open_chat()
        second.leave_restricted_mode()
        if header(second, "Hooks").get_attribute("aria-expanded") == "false":
            header(second, "Hooks").click()
        expect(row(second, "lock").get_by_role("checkbox")).to_be_checked()
        editor.model.script(shell("echo deploy"), say("Stopped."))
        send_and_trust(second, "Deploy")
        expect(second.event_row("hookBlocked")).to_contain_text("Frozen.")
        second.wait_until_idle()

    edited = [group("lock", matcher="Bash|Edit"), group("fresh", "true")]
    editor.write(SETTINGS, settings(PreToolUse=edited))
    expect(row(window, "fresh").get_by_role("checkbox")).to_be_checked()
    expect(row(window, "lock").get_by_role("checkbox")).not_to_be_checked()


def test_hooks_that_never_run_show_their_findings_and_open_at_them(editor, window):
    guards = [group("twin"), group("twin", matcher="Edti")]
    text = settings(PreToolUse=guards, Stpo=[group("tests")])
    header(window, "Chat").click()

    (editor.agent_home / "settings.json").write_text(text)
    expect(window.status).to_contain_text("agent-ls: twin never runs")
    editor.write(".claude/settings.json", '{"hooks": {oops}}')

    expect(window.status).to_contain_text("agent-ls: 2 guard problems")
    for words in ("cannot be read", 'There is no event "Stpo"', "twin (Edti)"):
        expect(row(window, words)).to_be_visible()
    row(window, "twin (Bash)").hover()
    for action in ("Test", "Show Runs", "Try on Past Calls"):
        expect(row(window, "twin (Bash)").get_by_role("button", name=action)).to_be_visible()
    window.page.screenshot(path=window.screenshots / "hook-findings.png")
    row(window, 'matcher "Edti"').click()
    line = next(number for number, each in enumerate(text.splitlines(), 1) if "Edti" in each)
    expect(window.status).to_contain_text(f"Ln {line},")
