"""One file, so that one worker runs them all in one window."""

import base64
import json
import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.project import eventually
from tests.support.replies import call, cut, http_error, say, shell, stall, think
from tests.vscode.code_server import EXTENSION
from tests.vscode.window import Window

HOSTILE = """\
<img src="http://127.0.0.1:1/a.png" onerror="document.title='hit'"> <b>bold</b>

![image](http://127.0.0.1:1/b.png) [run](command:workbench.action.files.newUntitledFile)
"""
HAND_OVER_IMAGE = """(box, [how, data]) => {
    const transfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    transfer.items.add(new File([bytes], "shot.png", { type: "image/png" }));
    const options = { clipboardData: transfer, dataTransfer: transfer, bubbles: true };
    box.dispatchEvent(new (how === "paste" ? ClipboardEvent : DragEvent)(how, options));
}"""


def prints(**output) -> str:
    return f"printf %s {shlex.quote(json.dumps(output))}"


def before_tool(**fields) -> dict:
    return {"hookEventName": "PreToolUse", **fields}


def asks(reason: str, **output) -> str:
    verdict = before_tool(permissionDecision="ask", permissionDecisionReason=reason)
    return prints(hookSpecificOutput=verdict, **output)


def click(label):
    return lambda window: window.pick_row(label).click()


def press(*keys):
    def answer(window):
        for key in keys:
            window.page.keyboard.press(key)

    return answer


def test_the_server_runs_from_a_private_environment_that_uv_built(editor):
    environment = Path(editor.server_process().cmdline()[0]).parents[1]

    assert environment.parent.name == "agent-ls.agent-ls"
    assert "uv = " in (environment / "pyvenv.cfg").read_text()


def test_the_agent_reads_and_fixes_a_file(editor):
    window, source = editor.window, editor.project / "add.py"
    source.write_text("def add(a, b):\n    return a - b\n")
    editor.model.script(
        think("I should read it first.") + call("read_file", file_path="add.py"),
        call("replace", file_path="add.py", old_string="a - b", new_string="a + b"),
        say("**Fixed.** `add` subtracted:\n\n```python\nreturn a + b\n```\n\n- One\n- Two"),
    )

    window.choose_mode("Ask")
    window.send("Fix add.py")
    window.wait_for_question("add.py")
    expect(window.chat.locator(".diff .removed")).to_contain_text("return a - b")
    expect(window.tab("add.py (Proposed)")).to_be_visible()
    expect(window.page.locator(".editor.modified .view-line", has_text="a + b")).to_be_visible()
    assert "a - b" in source.read_text()
    window.screenshot("edit-question")
    window.pick_row("Allow").click()
    window.wait_until_idle()

    expect(window.tab("Proposed")).to_be_hidden()
    expect(window.chat.locator(".tool > .diff .added")).to_contain_text("return a + b")
    assert source.read_text() == "def add(a, b):\n    return a + b\n"
    assert "return a - b" in editor.model.requests[1].text
    expect(window.chat.locator(".markdown strong")).to_have_text("Fixed.")
    window.chat.locator(".tool > .heading").first.click()
    expect(window.chat.locator(".tool .output")).to_contain_text("def add")
    expect(window.chat.get_by_text("I should read it first.")).to_be_hidden()
    window.chat.locator(".thought summary").click()
    expect(window.chat.get_by_text("I should read it first.")).to_be_visible()
    window.screenshot("fixed")


def test_stop_ends_the_running_turn_and_the_queued_one(editor):
    window = editor.window
    editor.model.script(stall("Once upon a time"))
    window.send("Tell a story")
    expect(window.chat.locator(".markdown")).to_have_text("Once upon a time")
    window.send("And another")
    expect(window.chat.locator('.turn[data-phase="queued"]')).to_contain_text("And another")
    window.screenshot("streaming")

    window.button("Stop").click()

    expect(window.note("turnEnded")).to_contain_text(["Stopped", "Stopped"])
    assert len(editor.model.requests) == 1


def test_hostile_markdown_stays_text(editor):
    window = editor.window
    editor.model.script(say(HOSTILE))

    window.send("Say something <i>odd</i>")

    expect(window.chat.locator(".markdown")).to_contain_text("<b>bold</b>")
    expect(window.chat.locator(".markdown")).to_contain_text("[run](command:")
    expect(window.chat.locator('.turn :is(img, b, i, a[href^="command"])')).to_have_count(0)


def test_a_sub_agent_nests_under_its_call(editor):
    window = editor.window
    (editor.project / "notes.txt").write_text("The answer is 42.\n")
    editor.model.script(
        call("explorer", request="Find the answer"),
        call("read_file", file_path="notes.txt"),
        say("The notes give 42."),
        say("It is 42."),
    )

    window.send("What is the answer?")
    window.wait_until_idle()

    expect(window.chat.locator(".markdown")).to_have_text(["It is 42."])
    window.chat.locator(".tool > .heading").click()
    expect(window.chat.locator(".tool .tool")).to_contain_text("notes.txt")
    expect(window.chat.locator(".tool .markdown")).to_have_text("The notes give 42.")
    window.screenshot("sub-agent")


def test_after_the_server_dies_the_chat_goes_on(editor):
    window = editor.window
    editor.model.script(say("Noted."), stall("Thinking it over"))
    window.send("Remember the word quince")
    window.wait_until_idle()
    window.send("Take your time")
    expect(window.chat.locator(".markdown").last).to_have_text("Thinking it over")

    editor.server_process().kill()
    expect(window.note("turnEnded")).to_contain_text("stopped unexpectedly")
    expect(window.status).to_contain_text("agent-ls: ready")
    window.screenshot("crashed")
    editor.model.script(say("I remember."))
    window.button("Retry").click()

    expect(window.chat.locator(".markdown").last).to_have_text("I remember.")
    assert "quince" in editor.model.requests[-1].text


def test_a_reload_in_the_middle_of_a_turn_keeps_the_chat_and_the_draft(editor):
    window = editor.window
    editor.model.script(stall("Half a thought"))
    window.send("Begin")
    expect(window.chat.locator(".markdown")).to_have_text("Half a thought")
    window.box.fill("Not sent yet")
    window.chat.locator("body").evaluate("body => body.dataset.old = 'yes'")

    with window.page.expect_navigation():
        window.run_command("Developer: Reload Window")
    window.wait_for_server()

    expect(window.chat.locator("body:not([data-old]) .markdown")).to_have_text("Half a thought")
    expect(window.box).to_have_value("Not sent yet")
    editor.model.script(say("And the rest."))
    window.send("Go on")
    expect(window.chat.locator(".markdown").last).to_have_text("And the rest.")
    assert "Begin" in editor.model.requests[-1].text


def test_a_reply_cut_at_the_output_limit_reads_as_one(editor):
    editor.model.script(cut(say("It was the **be")), say("st** of times."))

    editor.window.send("Write at length")

    expect(editor.window.chat.locator(".markdown")).to_have_text("It was the best of times.")
    expect(editor.window.note("lengthContinued")).to_be_visible()


@pytest.mark.parametrize(
    ("answer", "runs"),
    [
        pytest.param(lambda window: window.button("Allow").click(), True, id="allow-by-card"),
        pytest.param(press("ArrowDown", "Enter"), True, id="allow-by-keyboard"),
        pytest.param(click("Deny"), False, id="deny"),
        pytest.param(press("Escape"), False, id="escape"),
        pytest.param(press("Enter"), False, id="stray-enter"),
        pytest.param(press("a", "l", "Enter"), False, id="stray-typing"),
    ],
)
def test_only_a_deliberate_allow_runs_what_a_hook_asked_about(editor, answer, runs):
    window, proof = editor.window, editor.project / "ran.txt"
    proof.unlink(missing_ok=True)
    editor.set_hooks(PreToolUse={"careful": asks("This writes a file.")})
    editor.model.script(call("run_shell_command", command="echo $(pwd) > ran.txt"), say("Over."))

    window.send("Run it")
    window.wait_for_question("careful")
    expect(window.pick_row("echo $(pwd) > ran.txt")).to_be_visible()
    answer(window)
    window.wait_until_idle()

    assert proof.exists() == runs
    expect(window.pick).to_be_hidden()
    expect(window.chat.locator(".tool")).to_have_attribute(
        "data-status", "ok" if runs else "denied"
    )
    expect(window.chat.locator(".question .answer")).to_contain_text("Allow" if runs else "Deny")


def test_a_question_that_comes_amid_typing_is_not_approved_by_it(editor):
    window, keyboard = editor.window, editor.window.page.keyboard
    editor.set_hooks(
        PreToolUse={"careful": f"until [ -e typing ]; do sleep 0.1; done; {asks('Sure?')}"}
    )
    editor.model.script(shell("touch approved"), say("Over."))
    window.open_file(editor.write("letter.txt", "Dear"))
    window.button("Remove letter.txt").click()
    window.send("Run it")

    window.lines.click()
    keyboard.type(" all")
    editor.write("typing", "")
    eventually(lambda: keyboard.type("al\n", delay=50) or window.chat.locator(".question").count())
    keyboard.type("al\n", delay=50)
    # If the typing stalled for long enough, the quick pick has come and taken it for a no.
    eventually(lambda: keyboard.press("Escape") or window.chat.locator(".answer").count())
    window.wait_until_idle()

    assert not (editor.project / "approved").exists()
    expect(window.chat.locator(".tool")).to_have_attribute("data-status", "denied")


def test_a_question_shows_every_hooks_message_and_stop_withdraws_it(editor):
    window = editor.window
    command = "echo " + " ".join(f"word{number}" for number in range(120))
    editor.set_hooks(
        PreToolUse={
            "audit": prints(systemMessage="This call is logged."),
            "careful": asks("It is a long command.", systemMessage="Read it to the end."),
        }
    )
    editor.model.script(call("run_shell_command", command=command))

    window.send("Run the long one")
    window.wait_for_question("careful")

    expect(window.pick_row("[audit] This call is logged.")).to_be_visible()
    expect(window.pick_row("[careful] Read it to the end.")).to_be_visible()
    expect(window.pick_row("It is a long command.")).to_be_visible()
    expect(window.chat.locator(".question .command")).to_have_text(command)
    expect(window.page.locator(".activitybar .badge-content", has_text="1")).to_be_visible()
    expect(window.status).to_contain_text("agent-ls: waits for you")
    window.screenshot("two-hooks")
    window.button("Stop").click()
    expect(window.pick).to_be_hidden()
    expect(window.note("turnEnded")).to_contain_text("Stopped")
    expect(window.page.locator(".activitybar .badge-content", has_text="1")).to_be_hidden()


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
        expect(window.note(event_type).filter(has_text=hook)).to_contain_text(text)
    expect(notifications.filter(has_text="freeze")).to_contain_text("It is release week.")
    expect(notifications.filter(has_text="greeter")).to_contain_text("Welcome. [Click]")
    expect(notifications.locator("a")).to_have_count(0)
    expect(window.note("stopContinued")).to_contain_text("1 of 8")
    expect(window.chat.locator(".hook-runs")).to_have_text(re.compile(r"freeze: deny · [\d.]+ m?s"))
    window.note("stopContinued").get_by_role("button", name="tests").click()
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

    expect(window.note("hookRewrote")).to_contain_text("soften")
    expect(window.chat.get_by_label("Run echo softly, ")).to_be_visible()
    expect(window.note("notice")).to_contain_text("No formatter here.")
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


def test_an_edit_to_an_unsaved_buffer_keeps_the_typing_and_is_saved(editor):
    window, page, path = editor.window, editor.window.page, editor.project / "draft.txt"
    path.write_text("old\n")
    editor.set_hooks(PostToolUse={"copy": "cp draft.txt seen.txt"})
    window.open_file(path)
    window.lines.filter(has_text="old").click()
    page.keyboard.type("1234")
    expect(page.locator(".tab.dirty")).to_be_visible()
    edit = call("replace", file_path="draft.txt", old_string="old", new_string="new")
    editor.model.script(edit, say("Edited."))

    window.send("Edit it")
    window.wait_until_idle()

    assert (editor.project / "seen.txt").read_text() == path.read_text() == "new\n1234"
    expect(page.locator(".editor-instance .view-lines")).to_contain_text("new")
    expect(page.locator(".tab.dirty")).to_have_count(0)


def test_a_plan_is_carried_out_with_live_output_a_note_and_a_rule(editor):
    window, page = editor.window, editor.window.page
    editor.set_hooks()
    waits = "echo building; until test -e built; do sleep 0.1; done"
    commands = [call("run_shell_command", command=line) for line in ("touch no", waits)]
    editor.model.script(say("The plan."), *commands, say("Built."))

    def choose(text):
        page.locator(".quick-input-widget .monaco-list-row", has_text=text).click()

    window.choose_mode("Plan")
    window.send("Plan it")
    choose("ask before each change")
    expect(page.locator(".quick-input-widget")).to_contain_text("Always allow: Bash(touch no)")
    window.screenshot("rule")
    choose("tell the agent why")
    expect(page.locator(".quick-input-title")).to_contain_text("instead")
    page.keyboard.type("Build first")
    page.keyboard.press("Enter")
    expect(page.locator(".quick-input-title")).to_contain_text("echo building")
    page.locator(".quick-input-widget .monaco-list-row").nth(1).click()
    expect(window.chat.locator(".live")).to_have_text("building")
    window.screenshot("live-output")
    (editor.project / "built").touch()
    window.wait_until_idle()

    assert "Build first" in editor.model.requests[-1].text
    expect(window.button("Mode: Ask")).to_be_visible()


def test_an_earlier_chat_is_found_renamed_exported_carried_on_and_deleted(editor):
    window = editor.window
    editor.model.script(say("It is teal."), say("Still teal."))
    window.send("Pick a colour")
    window.wait_until_idle()

    def find(title):
        expect(window.pick.locator(".quick-input-title")).to_have_text("Earlier Chats")
        window.pick.locator("input").fill(title)
        expect(window.pick.locator(".monaco-list-row")).to_have_count(1)
        return window.pick_row(title)

    window.run_command("agent-ls: New Chat")
    window.run_command("agent-ls: Open Earlier Chat")
    find("Pick a colour").get_by_label("Rename").click()
    expect(window.pick.locator("input")).to_have_value("Pick a colour")
    window.pick.locator("input").fill("Paint")
    window.page.keyboard.press("Enter")
    find("Paint").click()
    expect(window.chat.locator(".markdown")).to_have_text("It is teal.")
    window.send("And now?")
    window.wait_until_idle()
    assert "It is teal." in editor.model.requests[-1].text

    window.run_command("agent-ls: Open Earlier Chat")
    find("Paint").get_by_label("Export as Markdown").click()
    expect(window.lines).to_contain_text("Still teal.")

    window.run_command("agent-ls: Open Earlier Chat")
    find("Paint").get_by_label("Delete").click()
    window.confirm("Delete")
    expect(window.chat.locator(".welcome")).to_be_visible()
    expect(window.pick.locator(".quick-input-title")).to_have_text("Earlier Chats")
    expect(window.pick_row("Paint")).to_be_hidden()


def test_an_empty_chat_lists_a_projects_hooks_and_mends_their_trust(editor):
    window = editor.window
    hook = {"type": "command", "name": "house-rules", "command": "echo Use tabs."}
    hooks = {"UserPromptSubmit": [{"hooks": [hook]}]}
    editor.write(".agent-ls/settings.json", json.dumps({"hooks": hooks}))
    window.run_command("agent-ls: New Chat")
    found = window.chat.locator(".found-hooks li")
    expect(found).to_contain_text("not trusted")
    window.screenshot("untrusted")

    window.button("Review Project Trust").click()
    window.wait_for_question("Trust")
    expect(window.chat.locator(".question")).to_contain_text("echo Use tabs.")
    window.screenshot("trust")
    window.button("Trust until they change").click()

    expect(found).to_contain_text("UserPromptSubmit")
    editor.model.script(say("One."))
    window.send("First")
    expect(window.note("contextInjected")).to_contain_text("Use tabs.")
    window.wait_until_idle()


def test_doctor_and_the_walkthrough_open(editor):
    window = editor.window
    window.run_command("agent-ls: Run Doctor")
    expect(window.lines).to_contain_text("gemini")

    window.run_command("Welcome: Open Walkthrough")
    window.pick_row("Get Started with agent-ls").click()
    expect(window.page.get_by_text("A tiny project with four hooks")).to_be_visible()
    window.screenshot("walkthrough")


def test_mentions_a_selection_and_an_image_go_with_the_prompt(editor):
    window, image = (
        editor.window,
        base64.b64encode((EXTENSION / "media/icon.png").read_bytes()).decode(),
    )
    editor.write("shop/basket_total.py", "TOTAL = 'from the mention'\n")
    window.open_file(editor.write("poem.txt", "first line\nsecond line\nthird line\n"))
    chips = window.chat.locator(".composer .chip")
    expect(chips).to_have_text(["poem.txt"])
    window.button("Remove poem.txt").click()
    expect(chips).to_have_count(0)
    window.lines.get_by_text("second").dblclick()
    expect(chips).to_have_text(["poem.txt:2"])

    window.box.press_sequentially("Look at @bsktot")
    expect(window.chat.get_by_role("option").first).to_contain_text("basket_total.py")
    window.screenshot("mention")
    # Tab does nothing until the list is the one for the whole word.
    eventually(lambda: window.box.press("Tab") or "shop/" in window.box.input_value())
    window.box.evaluate(HAND_OVER_IMAGE, ["drop", image])
    window.button("Remove image").click()
    window.box.evaluate(HAND_OVER_IMAGE, ["paste", image])
    expect(chips).to_have_text(["basket_total.py", "image", "poem.txt:2"])
    window.screenshot("chips")
    editor.model.script(say("Seen."))
    window.box.press("Enter")
    expect(window.chat.locator(".markdown")).to_have_text("Seen.")

    request = editor.model.requests[0]
    assert "from the mention" in request.text
    assert "second line" in request.text
    assert "third line" not in request.text
    assert len(request.images) == 1
    expect(chips).to_have_count(0)
    expect(window.chat.get_by_role("meter")).to_have_attribute("title", re.compile("110 of 1M"))


def test_a_slash_command_is_completed_run_on_a_chosen_model_and_recalled(editor):
    window, command = editor.window, editor.agent_home / "commands/haiku.md"
    command.parent.mkdir()
    command.write_text("---\ndescription: Write a haiku\n---\nWrite a haiku on $ARGUMENTS.\n")
    editor.model.script(say("Leaves fall."))
    window.chat.get_by_role("button", name="Model: ").click()
    window.pick_row(editor.model.name).click()

    window.box.fill("/")
    option = window.chat.get_by_role("option", name="haiku")
    expect(option).to_contain_text("Write a haiku")
    window.screenshot("commands")
    option.click()
    window.page.keyboard.type("autumn\n")
    expect(window.chat.locator(".markdown")).to_have_text("Leaves fall.")

    assert "Write a haiku on autumn." in editor.model.requests[0].text
    window.box.press("ArrowUp")
    expect(window.box).to_have_value("/haiku autumn")


def test_a_blocked_prompt_returns_and_a_failed_one_is_retried(editor):
    window = editor.window
    editor.set_hooks(
        UserPromptSubmit={"secrets": "! grep -q hunter2 || { echo A password. >&2; exit 2; }"}
    )
    window.send("Log in with hunter2")
    expect(window.note("hookBlocked")).to_contain_text("A password.")
    expect(window.box).to_have_value("Log in with hunter2")

    editor.model.script(http_error(400, "Bad day."), say("Logged in."))
    window.send("Log in by key")
    expect(window.button("Retry")).to_be_visible()
    window.screenshot("blocked-and-failed")
    window.button("Retry").click()

    expect(window.chat.locator(".markdown")).to_have_text("Logged in.")
    assert "hunter2" not in editor.model.requests[-1].text


def test_a_turn_with_a_to_do_list_is_steered(editor):
    window = editor.window
    steps = {"Read the code": "completed", "Paint the shed": "in_progress", "Tidy up": "pending"}
    editor.model.script(
        call("write_todos", todos=[{"content": c, "status": s} for c, s in steps.items()]),
        shell("until test -e steered; do sleep 0.1; done"),
        say("Blue it is."),
    )
    window.send("Paint it")
    expect(window.chat.locator('.tool[data-status="running"]')).to_contain_text("until")
    window.chat.locator(".todos summary", has_text="1/3").click()
    expect(window.chat.locator(".todos li")).to_contain_text(list(steps))

    window.box.fill("Make it blue")
    window.screenshot("todos")
    window.box.press("Control+Enter")
    expect(window.chat.locator('.turn[data-phase="queued"]')).to_be_visible()
    editor.write("steered", "")
    window.wait_until_idle()

    assert "Make it blue" in editor.model.requests[2].text
    expect(window.chat.locator(".turn")).to_have_text(
        [re.compile("SteeredMake it blue.*Blue it is")]
    )


def test_code_is_highlighted_copied_and_inserted_and_a_reference_opens(editor):
    window = editor.window
    editor.write("lib/prices.py", "one = 1\ntwo = 2\n\nfour = 4\n")
    editor.model.script(say("Put this at `prices.py:3`:\n\n```python\nthree = len('abc')\n```"))
    window.send("Where?")
    expect(window.chat.locator(".hljs-string")).to_have_text("'abc'")
    window.screenshot("code")

    window.chat.get_by_role("link", name="prices.py:3").click()
    expect(window.status).to_contain_text("Ln 3,")
    window.button("Insert at cursor").click()
    expect(window.lines.locator(".view-line", has_text="three")).to_be_visible()
    window.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    window.button("Copy").click()

    eventually(
        lambda: window.page.evaluate("navigator.clipboard.readText()") == "three = len('abc')"
    )


def test_the_chat_follows_the_stream_only_from_the_bottom(editor):
    window, log = editor.window, editor.window.chat.get_by_role("log")
    long = say("".join(f"Paragraph {number}.\n\n" for number in range(60)))
    editor.model.script(long + shell("until test -e read; do sleep 0.1; done"), say("The end."))
    window.send("Go on and on")
    expect(window.chat.locator(".tool")).to_be_in_viewport()

    log.press("Home")
    expect(window.chat.locator(".prompt")).to_be_in_viewport()
    editor.write("read", "")
    window.wait_until_idle()

    expect(window.chat.locator(".prompt")).to_be_in_viewport()
    window.button("Jump to the latest").click()
    expect(log.get_by_text("The end.")).to_be_in_viewport()


def test_a_long_chat_opens_at_its_end_and_shows_the_rest_on_request(editor):
    window = editor.window
    listings = (call("list_directory", dir_path=".") for _ in range(70))
    editor.model.script(sum(listings, say("First words.")), say("Last words."))
    window.send("Look around")
    window.wait_until_idle()

    window.run_command("Developer: Reload Webviews")
    expect(window.button("Show earlier messages")).to_be_attached()
    expect(window.chat.locator(".markdown")).to_have_text(["Last words."])
    expect(window.chat.locator(".markdown")).to_be_in_viewport()
    window.button("Show earlier messages").click()

    expect(window.chat.locator(".markdown")).to_have_text(["First words.", "Last words."])
    expect(window.chat.locator(".tool").nth(12)).to_be_in_viewport()


def test_a_turns_changes_are_compared_kept_reverted_and_undone(editor):
    window = editor.window
    before = "top\n" + "same\n" * 10 + "bottom\n"
    hunks, other = editor.write("hunks.txt", before), editor.write("src/other.txt", "old\n")
    editor.model.script(
        call("read_file", file_path="hunks.txt") + call("read_file", file_path="src/other.txt"),
        call("write_file", file_path="hunks.txt", content=before.replace("o", "0"))
        + call("write_file", file_path="src/other.txt", content="new\n")
        + call("write_file", file_path="fresh.txt", content="fresh\n"),
        say("Changed three files."),
    )
    window.send("Change things")
    expect(window.chat.locator(".changes")).to_contain_text("3 files changed")

    window.button("Revert other.txt").click()
    window.button("Keep fresh.txt").click()
    expect(window.chat.locator(".changes .verdict")).to_have_text(["reverted", "kept"])
    assert other.read_text() == "old\n"

    window.chat.get_by_title("Compare hunks.txt").click()
    window.page.locator(".editor.modified .view-line", has_text="t0p").click()
    window.screenshot("review")
    window.page.locator(".monaco-diff-editor").get_by_label("Revert Block").first.click()
    expect(window.page.locator(".tab.dirty")).to_be_visible()
    window.run_command("File: Save All Files")
    eventually(lambda: hunks.read_text() == before.replace("bottom", "b0tt0m"))

    window.button("Undo turn").click()
    window.confirm("Undo")
    expect(window.box).to_have_value("Change things")
    expect(window.chat.locator(".changes")).to_be_hidden()
    expect(window.note("notice")).to_contain_text("hunks.txt has changed since")
    assert not (editor.project / "fresh.txt").exists()


def test_the_light_bulb_asks_for_a_fix_and_the_agent_hears_of_a_new_error(editor):
    window = editor.window
    window.open_file(editor.write("data.json", '{"a": 1 "b": 2}'))
    expect(window.page.locator(".squiggly-error")).to_be_visible()
    worse = call("replace", file_path="data.json", old_string='1 "b": 2', new_string='1, "b": ')
    editor.model.script(worse, say("Oops."))

    window.lines.get_by_text('"b"').click()
    window.choose_code_action("Fix with agent-ls")
    expect(window.chat.locator(".markdown")).to_have_text("Oops.")

    expect(window.chat.locator(".prompt p")).to_have_text("Fix the problem at data.json:1.")
    assert "Expected comma" in editor.model.requests[0].text
    assert "Value expected" in editor.model.requests[1].results[-1]


def test_a_selection_is_explained_or_added_to_the_chat(editor):
    window = editor.window
    window.open_file(editor.write("riddle.txt", "alpha\nomega\n"))
    editor.model.script(say("It is the last letter."))

    window.lines.get_by_text("omega").dblclick()
    window.choose_code_action("Explain with agent-ls")
    expect(window.chat.locator(".markdown")).to_have_text("It is the last letter.")
    assert "omega" in editor.model.requests[0].text

    window.lines.get_by_text("alpha").dblclick()
    window.run_command("agent-ls: Add to Chat")
    window.run_command("View: Close Editor")
    expect(window.chat.locator(".composer .chip")).to_have_text(["riddle.txt:1"])
    window.button("Remove riddle.txt:1").click()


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
    expect(window.note("contextInjected")).to_have_count(1)

    window.run_command("agent-ls: New Hook")
    expect(window.pick.locator(".quick-input-title")).to_have_text("New Hook")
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
    window.button("Trust until they change").click()
    expect(window.note("hookBlocked")).to_contain_text("Frozen.")
    expect(window.status).to_contain_text("agent-ls: ready")
    page.locator(".codelens-decoration").get_by_text("Replay").click()

    expect(window.tab(".md")).to_be_visible()
    expect(window.lines.filter(has_text="echo deploy")).to_be_visible()
    window.screenshot("replay")


def test_without_a_key_the_tour_plays_its_script_in_a_new_window(editor):
    window = editor.window
    window.run_command("agent-ls: Set API Key")
    window.enter_key("")
    expect(window.button("Set API Key")).to_be_visible()

    with window.page.expect_popup() as opened:
        window.button("Take the tour").click()
    with opened.value as page:
        tour = Window(page)
        tour.leave_restricted_mode()
        expect(tour.chat.locator(".found-hooks")).to_contain_text("command-guard")
        expect(tour.box).to_have_value("Make the tests pass.")
        tour.screenshot("tour-start")
        tour.open_file(Path("cart.py"))
        tour.button("Remove cart.py").click()
        tour.box.press("Enter")
        tour.button("Trust until they change").click()
        tour.wait_for_question("command-guard")
        tour.screenshot("tour")
        tour.button("Allow").click()
        expect(tour.chat.locator(".markdown").last).to_contain_text("That is the tour.")
        expect(tour.chat.locator(".changes")).to_contain_text("cart.py")
        tour.screenshot("tour-end")

    assert editor.model.requests == []
    window.button("Set API Key").click()
    window.enter_key(editor.model.key)
    expect(window.button("Set API Key")).to_be_hidden()
