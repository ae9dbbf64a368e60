"""A quick fix in a hook file, and a hook's own diagnostics."""

import json

from playwright.sync_api import expect

from tests.editors.vscode.hook_commands import prints
from tests.support.project import eventually
from tests.support.replies import call, say


def test_a_misspelled_event_is_merged_and_its_hooks_finding_goes_with_the_line(editor):
    window, page = editor.window, editor.window.page
    finding = {"file": "linted.txt", "line": 2, "message": "This line is bad."}
    editor.set_hooks(
        PostToolUse={"other": "true"},
        PostTolUse={"lint": prints(agentLs={"diagnostics": [finding]})},
    )
    settings, linted = editor.agent_home / "settings.json", editor.write("linted.txt", "old\n")
    errors, warnings = (page.locator(f".squiggly-{each}") for each in ("error", "warning"))
    try:
        window.open_file(settings)
        expect(errors).to_have_count(1)
        page.locator(".view-lines").get_by_text("PostTolUse").click()
        window.choose_code_action('Merge into "PostToolUse"')
        expect(errors).to_have_count(0)
        window.press("Control+s")
        eventually(lambda: "PostTolUse" not in (settings.read_text() or "PostTolUse"))
        groups = json.loads(settings.read_text())["hooks"]["PostToolUse"]
        assert [group["hooks"][0]["name"] for group in groups] == ["other", "lint"]
        window.screenshot("merged-event")

        window.open_file(linted)
        write = call("run_shell_command", command="printf 'good\\nbad\\n' > linted.txt")
        editor.model.script(write, say("Written."))
        window.send("Write it")
        window.wait_until_idle()
        bad_line = page.locator(".view-lines").get_by_text("bad")
        expect(bad_line).to_be_visible()
        expect(warnings).to_have_count(1)
        window.screenshot("hook-diagnostic")

        bad_line.click()
        window.press("Control+Shift+k")
        expect(bad_line).to_be_hidden()
        expect(warnings).to_have_count(0)
        window.press("Control+s")
        expect(page.locator(".tab.dirty")).to_have_count(0)
    finally:
        linted.unlink()
